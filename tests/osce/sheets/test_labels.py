import pandas as pd
import pytest

from tests.support import codes, item_marks, read, upload

MARKS = item_marks(items=2)
LABELS = {"Q1": "Greets the patient", "Q2": "Asks about pain"}


def labels(*tables):
    return {(row.station, row.item): row.label for row in read(*tables).labels}


@pytest.mark.parametrize("heading", ["label", "Description", "Item name"])
def test_a_column_beside_the_marks(heading):
    marks = MARKS.assign(**{heading: MARKS["item"].map(LABELS)})
    assert labels(marks) == {("History", item): label for item, label in LABELS.items()}
    assert read(marks).scores.equals(read(MARKS).scores)


@pytest.mark.parametrize("heading", ["label", "Item name"])
def test_a_list_of_items_is_no_station_and_serves_them_all(heading):
    listed = upload(f"Item,{heading}\nq1,Greets the patient\nQ9,Unused\n", "items.csv")
    ratings = read(MARKS.drop(columns="station"), listed)
    assert ratings.stations == ["Station 1"]
    assert [(row.item, row.label) for row in ratings.labels] == [("Q1", "Greets the patient")]
    assert "labels_set_aside" in codes(ratings)


def test_labels_keep_to_their_station():
    both = pd.concat([MARKS, MARKS.assign(station="Suturing")])
    assert labels(both, upload("station,item,label\nSuturing,Q1,Gloves\n", "items.csv")) == {
        ("Suturing", "Q1"): "Gloves"
    }
    files = [
        upload(item_marks(seed, items=2).drop(columns="station").assign(label=name), f"{name}.csv")
        for seed, name in enumerate("AB")
    ]
    assert labels(*files) == {(name, item): name for name in "AB" for item in LABELS}


def test_a_merged_station_cell_covers_the_rows_below_it():
    listed = upload("station,item,label\nHistory,Q1,a\n,Q2,b\nKnee,Q1,c\n,Q2,d\n", "items.csv")
    assert list(labels(pd.concat([MARKS, MARKS.assign(station="Knee")]), listed).values()) == list("abcd")


def test_each_variant_has_its_own_labels_or_else_its_station_s():
    marks = MARKS.assign(variant=["AB"[int(name) % 2] for name in MARKS["candidate"]])
    worded = marks.assign(label=marks["item"].map(LABELS) + " in " + marks["variant"])
    assert labels(worded) == {(f"History ({v})", item): f"{LABELS[item]} in {v}" for v in "AB" for item in LABELS}
    listed = upload("Station,Item,label\nHistory,Q1,Greets\n", "items.csv")
    assert labels(marks, listed) == {("History (A)", "Q1"): "Greets", ("History (B)", "Q1"): "Greets"}
