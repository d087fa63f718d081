"""Domains from a blueprint that stands beside the marks."""

import pandas as pd
import pytest

from tests.support import item_marks, problems, read, upload, workbook

MARKS = pd.concat([item_marks(items=2, raters=1).assign(station=name) for name in ("History", "Suturing")])
TALK, HANDS = "Communication", "Procedural skills"
BY_STATION = {("History", "Q1", TALK), ("History", "Q2", TALK)}
BY_STATION |= {("Suturing", item, domain) for item in ("Q1", "Q2") for domain in (TALK, HANDS)}
BY_ITEM = {("History", "Q1", TALK), ("Suturing", "Q1", TALK), ("Suturing", "Q2", HANDS)}


def rows(ratings):
    return {(row.station, row.item, row.domain) for row in ratings.blueprint.domains}


def side(text, name="plan.csv"):
    return upload(text.replace("TALK", TALK).replace("HANDS", HANDS), name)


def said(ratings, code):
    return " ".join(finding.message for finding in ratings.findings if finding.code == code)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Station,Item,Domain\nHistory,Q1,TALK\nHistory,Q2,\nsuturing,q1,TALK\nSuturing,Q2,HANDS", BY_ITEM),
        ("Finals\n\nStation,Item,Domain\nHistory,Q1,TALK\nSuturing,Q1,TALK\n,Q2,HANDS\nChecked by us", BY_ITEM),
        ("Domain,Station,Item\nTALK,History,Q1\n,Suturing,Q1\nHANDS,Suturing,Q2", BY_ITEM),
        ("Station,Item,TALK,HANDS\nHistory,Q1,1,0\nHistory,Q2,0,0\nSuturing,Q1,1,0\nSuturing,Q2,0,1", BY_ITEM),
        ("Item,Domain\nQ1,TALK", {("History", "Q1", TALK), ("Suturing", "Q1", TALK)}),
        ("Station,Domain\nHistory,TALK\nSuturing,TALK\nSuturing,HANDS", BY_STATION),
        ("Station no,Station name,Domains\n1,History,TALK\n2,Suturing,TALK; HANDS", BY_STATION),
        ("Station,Domain 1,Domain 2\nHistory,TALK,\nSuturing,TALK,HANDS", BY_STATION),
        ('Station,Domain\nHistory,TALK\nSuturing,"TALK\nHANDS"', BY_STATION),
        ("Station,TALK,HANDS\nHistory,1.00,0\nSuturing,1,1", BY_STATION),
        ("Station,Specialty,TALK,HANDS,Total\nHistory,GP,x,,1\nSuturing,Surgery,X,x,2\nTotal,,2,1,3", BY_STATION),
        ("Year 5,2026\n\n,TALK,HANDS\nSuturing,✓,✓\nHistory,✓,✗", BY_STATION),
        ("Domain,History,Suturing\nTALK,1,1\nHANDS,0,1", BY_STATION),
    ],
)
def test_lists_and_grids_give_domains_and_no_marks(text, expected):
    ratings = read(MARKS, side(text))
    assert rows(ratings) == expected
    assert not said(ratings, "not_in_the_marks")
    pd.testing.assert_frame_equal(ratings.scores, read(MARKS).scores)


def test_a_sheet_of_the_workbook_may_be_a_mark_scheme_too():
    marks = MARKS.drop(columns="max")
    scheme = [["Item", "Description", "Max", "Domain"], ["Q1", "Greets", 3, TALK], ["Q2", "Ties a knot", 4, HANDS]]
    ratings = read(workbook(Marks=[list(marks.columns), *marks.to_numpy().tolist()], Scheme=scheme))
    assert ("Suturing", "Q2", HANDS) in rows(ratings)
    assert (ratings.labels[0].label, set(ratings.scores["max"])) == ("Greets", {3, 4})


def test_it_outranks_the_marks_where_it_speaks_and_the_settings_outrank_it():
    ratings = read(MARKS.assign(Domain="Old"), side("Station,Item,Domain\nHistory,Q1,TALK"))
    assert rows(ratings) == {("History", "Q1", TALK), ("Suturing", "Q1", "Old"), ("Suturing", "Q2", "Old")}
    assert "leaves out Suturing" in said(ratings, "blueprint_used")
    ratings = read(MARKS, side("Item,Domain\nQ1,TALK"), sheets={"domains": {"History / Q1": "Mine"}})
    assert rows(ratings) == {("History", "Q1", "Mine"), ("Suturing", "Q1", TALK)}


def test_an_empty_blueprint_takes_no_domain_away():
    ratings = read(MARKS.assign(Domain="Old"), side("Station,Item,Domain\nHistory,Q1,"))
    assert (len(rows(ratings)), bool(said(ratings, "blueprint_empty"))) == (4, True)


def test_a_station_covers_its_variants_and_its_new_name():
    marks = MARKS.assign(Variant=["A", "A", "B", "B"] * 12 + ["A"] * 48)
    renames = [{"of": "station", "name": "Suturing", "to": "Stitches"}]
    ratings = read(marks, side("Station,Item,Domain\nHistory,Q1,TALK\nSuturing,Q2,HANDS"), renames=renames)
    assert rows(ratings) == {("History (A)", "Q1", TALK), ("History (B)", "Q1", TALK), ("Stitches", "Q2", HANDS)}


def test_at_a_station_that_is_marked_by_domains_a_tick_is_for_that_item():
    ratings = read(MARKS.replace({"Q1": TALK, "Q2": HANDS}), side("Station,TALK,HANDS\nHistory,x,\nSuturing,x,x"))
    assert rows(ratings) == {("History", TALK, TALK), ("Suturing", TALK, TALK), ("Suturing", HANDS, HANDS)}


def test_what_the_marks_lack_is_named_with_its_cell():
    ratings = read(MARKS, side("Station,Item,Domain\nHistory,Q1,TALK\nHistory,Q9,TALK\nKnee,Q1,HANDS"))
    assert "the item Q9 at History (B3) and the station Knee (B4)" in said(ratings, "not_in_the_marks")


@pytest.mark.parametrize(
    ("file", "code"),
    [
        (side("Station,Red,Blue\nHistory,1,0\nSuturing,1,1"), "blueprint_in_doubt"),
        (side("Station,TALK,HANDS\nHistory,100%,\nSuturing,40%,60%", "blueprint.csv"), "not_a_tick"),
    ],
)
def test_an_unclear_grid_is_asked_about(file, code):
    (problem,) = problems(MARKS, file)
    assert problem.code == code
    used, aside = (read(MARKS, file, **answer.merged_into({})) for answer in problem.question.answers[:2])
    assert (len(rows(used)), rows(aside)) == (6, set())


def test_marks_of_0_and_1_with_a_column_for_each_candidate_stay_marks():
    knee = side("station,item,domain,max,000,001,002\nKnee,Q1,HANDS,1,1,0,1\nKnee,Q2,HANDS,1,0,1,1")
    assert "Knee" in read(MARKS, knee).stations


def test_a_sheet_that_is_said_to_be_a_blueprint_must_be_one():
    (problem,) = problems(MARKS, side("who,what\na,b"), sheets={"by_sheet": {"plan.csv": {"holds": "blueprint"}}})
    assert problem.code == "not_a_blueprint"
