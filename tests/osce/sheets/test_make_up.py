"""Variants, forms, stages and domains. All data are simulated."""

import numpy as np
import pandas as pd
import pytest

from osce.exam.choices.settings import Settings
from osce.sheets import read_upload
from osce.sheets.comparing import changes_in_ratings
from tests.support import problems, read, totals, upload, workbook

DOMAINS = ["Communication", "Data gathering", "Management"]


def wide(items=("Q1", "Q2", "Q3"), candidates=20, stations=3, seed=0):
    """A row for each rating, and a column for each item. The first ten candidates have their own raters."""
    rng, table = np.random.default_rng(seed), totals(seed, candidates, stations)
    table["rater"] = "Dr " + table["station"] + np.where(table["candidate"] < "0010", " early", " late")
    for item in items:
        table[f"{item} /4"] = (table["global"] - 1 + rng.integers(-1, 2, len(table))).clip(0, 4)
    return table[["candidate", "station", "rater", *(f"{item} /4" for item in items), "global"]]


def reading(*tables, **settings):
    return read_upload([upload(table) for table in tables], Settings(**settings))[0]


def answered(problem, n=0):
    return problem.question.answers[n].merged_into({})


WIDE = wide()
IS_LATE = WIDE["candidate"] >= "0010"
VARIED = WIDE.assign(Variant=np.where(IS_LATE & (WIDE["station"] == "S1"), "B", "A"))
LABELS = ["S1 (A)", "S1 (B)", "S2", "S3"]


@pytest.mark.parametrize("heading", ["Variant", "Version", "Station version", "VARIANT NO."])
def test_each_variant_is_a_station_and_the_other_is_no_gap(heading):
    table = VARIED.rename(columns={"Variant": heading})
    ratings, seen = read(table), reading(table)
    assert ratings.stations == LABELS
    rows = [(each.label, each.station, each.variant) for each in ratings.blueprint.variants]
    assert rows == [("S1 (A)", "S1", "A"), ("S1 (B)", "S1", "B"), ("S2", "S2", "A"), ("S3", "S3", "A")]
    assert set(ratings.context.query("station == 'S1 (B)'")["candidate"]) == set(WIDE["candidate"][IS_LATE])
    assert (seen.counts["station"], seen.lacking, seen.blanks, seen.slips) == (3, {}, [], [])
    assert not ratings.blueprint.forms


def test_variants_in_files_of_their_own_have_their_own_items_and_maxima():
    is_b = VARIED["Variant"] == "B"
    second = VARIED[is_b].drop(columns="Q3 /4").rename(columns={"Q1 /4": "Q1 /5", "Q2 /4": "Q9 /4"})
    files = VARIED[~is_b], upload(second, "day 2.csv")
    assert read(*files).station_maxima().to_dict() == {"S1 (A)": 12, "S1 (B)": 9, "S2": 12, "S3": 12}
    assert reading(*files).blanks == []


def test_a_title_can_name_the_variant():
    def sheet(station, variant):
        rows = VARIED.query("station == @station and Variant == @variant").drop(columns=["station", "Variant"])
        return [[f"Station: {station}"], [f"Variant: {variant}"], list(rows), *rows.to_numpy().tolist()]

    assert read(workbook(a=sheet("S1", "A"), b=sheet("S1", "B"), c=sheet("S2", "A"))).stations == LABELS[:3]


def test_settings_name_a_station_for_all_its_variants_or_a_label_for_one():
    sheets = {"maxima": {"S1 / Q1": 5}, "weights": {"S1 (B) / Q2": 2}}
    assert list(read(VARIED, sheets=sheets).station_maxima()) == [13, 17, 12, 12]

    def renamed(name, to):
        return read(VARIED, renames=[{"of": "station", "name": name, "to": to}])

    assert renamed("S1", "Chest").stations[:2] == ["Chest (A)", "Chest (B)"]
    assert renamed("S1 (B)", "S1 hard").blueprint.station_of("S1 hard") == "S1"
    assert renamed("S1 (B)", "S1 (A)").stations == ["S1 (A)", "S2", "S3"]
    assert problems(VARIED, renames=[{"of": "station", "name": "S1 (B)", "to": "S2"}])[0].code == "bad_setting"


def test_a_blank_or_second_variant_is_refused_by_cell_and_can_be_corrected():
    blank = VARIED.assign(Variant=VARIED["Variant"].mask(VARIED.index.isin([3, 25]), ""))
    (problem,) = problems(blank)
    assert (problem.code, problem.cell.place) == ("blank_variant", "marks.csv, H5")
    assert read(blank, corrections=[problem.cell.model_dump() | {"value": "a", "reason": "Slip"}]).stations == LABELS
    (problem,) = problems(pd.concat([VARIED, VARIED[3:4].assign(Variant="B", rater="Dr Other")]))
    assert (problem.code, {problem.cell.place, problem.rival.place}) == (
        "two_variants",
        {"marks.csv, H5", "marks.csv, H62"},
    )


def test_blanks_beside_a_second_variant_alone_are_asked_about():
    table = VARIED.replace({"Variant": {"A": ""}})
    (problem,) = problems(table)
    assert read(table, **answered(problem)).stations == ["S1 (B)", "S1 (unnamed)", "S2", "S3"]
    assert read(table, **answered(problem, 1)).stations == ["S1", "S2", "S3"]


def test_a_video_or_an_absence_goes_with_its_raters_variant():
    videos = WIDE.loc[[0, 15]].assign(candidate="Video", linking="yes")
    absent = VARIED.astype(object)
    absent.loc[16, ["Q1 /4", "Q2 /4", "Q3 /4", "global", "Variant"]] = ["ABS", "ABS", "ABS", "", ""]
    files = absent, upload(videos, "videos.csv")
    seen = read(*files).context.query("candidate == 'Video'")
    assert seen[["rater", "station"]].to_numpy().tolist() == [["Dr S1 early", "S1 (A)"], ["Dr S1 late", "S1 (B)"]]
    assert (read(*files).stations, reading(*files).lacking) == (LABELS, {"S1": ["0016"]})


def test_an_exam_total_is_checked_across_variants():
    sums = WIDE.filter(like="Q").sum(axis=1).groupby(WIDE["candidate"]).sum().reset_index(name="Total")
    sums.loc[12, "Total"] += 3
    sheets = {name: [list(t), *t.to_numpy().tolist()] for name, t in (("Marks", VARIED), ("Overall", sums))}
    assert [(problem.code, problem.row) for problem in problems(workbook(**sheets))] == [("wrong_total", 14)]


@pytest.mark.parametrize(
    "versions", ["1.0", 3, "A", np.where(IS_LATE, "3.2.1", "3.2.2"), np.where(WIDE.index % 20 == 4, 2, 1)]
)
def test_a_forms_own_version_is_idle(versions):
    ratings = read(WIDE.assign(Version=versions))
    assert (ratings.stations, ratings.blueprint.variants) == (["S1", "S2", "S3"], [])


def test_variants_that_the_settings_ignore_share_a_cut_by_assumption():
    assert "variants_pooled" in {f.code for f in read(VARIED, sheets={"columns": {"Variant": "ignore"}}).findings}


SIX = totals(candidates=24, stations=6)
NUMBER, STATION = SIX["candidate"].astype(int), SIX["station"].str[1].astype(int)


def sitting(*sets):
    """Candidates take these sets of stations in turn."""
    return SIX[[station in sets[number % len(sets)] for number, station in zip(NUMBER, STATION, strict=True)]]


def forms(table, **settings):
    return [("".join(f.stations), len(f.candidates)) for f in read(table, **settings).blueprint.forms]


@pytest.mark.parametrize(
    ("sets", "expected"),
    [
        (([1, 2, 3], [4, 5, 6]), [("S1S2S3", 12), ("S4S5S6", 12)]),
        (([1, 2, 3, 4], [1, 2, 3, 5]), [("S1S2S3S4", 12), ("S1S2S3S5", 12)]),
        (([1, 2, 3], [4, 5, 6], [4, 5]), [("S1S2S3", 8), ("S4S5S6", 16)]),
        (([1, 2, 3, 4], [1, 2, 3]), []),
        (([1, 2, 3], [1, 2, 4], [1, 2, 3, 4]), []),
        (([1], [2], [3]), []),
        (([1, 2], [2, 3], [4], [5, 6], [1, 6], [3, 4, 5], [2], [1, 4]), []),
    ],
    ids=["two days", "one replaced", "a late file", "one day short", "some took all", "one each", "a resit"],
)
def test_forms_are_sets_that_groups_took_and_that_none_contains(sets, expected):
    assert forms(sitting(*sets)) == expected


@pytest.mark.parametrize("sets", [([1, 2], [3, 4], [1, 3]), ([1, 2, 3, 4], [5, 6])])
def test_uneven_groups_are_asked_about_unless_they_are_days(sets):
    table = sitting(*sets)
    (problem,) = problems(table)
    yes, no = (answer.merged_into({}) for answer in problem.question.answers)
    assert (problem.code, len(forms(table, **yes)), forms(table, **no)) == ("forms_in_doubt", len(sets), [])
    assert len(forms(table.assign(day=1 + NUMBER[table.index] % len(sets)))) == len(sets)


def test_marks_outside_a_form_must_be_confirmed():
    table = pd.concat([sitting([1, 2, 3], [4, 5, 6]), SIX.query("candidate == '0000' and station == 'S4'")])
    (finding,) = [finding for finding in read(table).findings if finding.code == "outside_their_form"]
    assert (finding.topic, finding.fields) == ("assumption", {"whose": "0000 at S4"})


def test_forms_are_assumed_until_the_office_says_that_everyone_was_due():
    table = sitting([1, 2, 3], [4, 5, 6])
    assert [f.topic for f in read(table).findings if f.code == "forms_assumed"] == ["assumption"]
    assert reading(table).lacking == {}
    assert forms(table, sheets={"every_station_due": True}) == []
    assert len(reading(table, sheets={"every_station_due": True}).lacking["S1"]) == 12


@pytest.mark.parametrize("sign", ["day", "rater"])
def test_whoever_missed_the_station_that_differs_stays_with_their_day(sign):
    table = sitting([1, 2, 3], [1, 2, 4]).assign(**{sign: lambda t: "D" + (NUMBER[t.index] % 2).astype(str)})
    table = table[~(table["candidate"].isin(["0004", "0007"]) & (table["station"] > "S2"))]
    assert reading(table).lacking == {"S3": ["0004"], "S4": ["0007"]}


def test_a_station_that_most_of_a_day_lack_is_a_gap():
    table = sitting([1, 2, 3], [4, 5, 6]).query("station != 'S3' or candidate == '0000'")
    assert {station: len(names) for station, names in reading(table).lacking.items()} == {"S3": 11}


def test_groups_that_are_recorded_as_absent_were_due():
    scores = SIX["score"].astype(object).mask((STATION == 5 + NUMBER % 2), "ABS")
    assert forms(SIX.assign(score=scores, **{"global": SIX["global"].mask(scores == "ABS")})) == []


def test_a_small_site_has_its_own_form():
    table = SIX[(NUMBER < 3) == (STATION > 3)]
    assert forms(table) == []
    assert forms(table.assign(site=np.where(table["station"] > "S3", "Isle", "City"))) == [
        ("S1S2S3", 21),
        ("S4S5S6", 3),
    ]


def test_halves_of_an_exam_with_other_identifiers_are_not_two_days():
    table = SIX.assign(candidate=SIX["candidate"].mask(STATION > 3, "s" + SIX["candidate"] + "@example.org"))
    assert [problem.code for problem in problems(table)] == ["candidate_in_doubt"]


def test_one_station_under_two_names_is_still_asked_about():
    table = sitting([1, 2, 3], [1, 2, 4]).replace({"station": {"S3": "Suturing", "S4": "Sutureing"}})
    assert [problem.code for problem in problems(table)] == ["station_in_doubt"]


def test_stations_that_are_lettered_like_variants_are_noticed_where_they_make_no_forms():
    letters = np.random.default_rng(0).choice([" A", " B"], len(SIX))
    assert "variants_in_names" in {f.code for f in read(SIX.assign(station=SIX["station"] + letters)).findings}


SECOND = wide(stations=2, seed=1).query("candidate < '0008'").replace({"station": {"S2": "S9"}})


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [("Stage", 1, 2), ("stage", "first", "Second"), ("Sequence", "Sequence 1", "Seq. 2"), ("Stage", "", "Stage 2")],
)
def test_a_station_is_in_one_stage_and_not_being_recalled_is_no_gap(heading, first, second):
    table = pd.concat([WIDE.assign(**{heading: first}), SECOND[:-1].assign(**{heading: second})])
    ratings = read(table)
    assert ratings.context.groupby("station").size().to_dict() == {
        "S1": 20,
        "S1 (stage 2)": 8,
        "S2": 20,
        "S3": 20,
        "S9": 7,
    }
    assert (ratings.blueprint.second_stage, ratings.blueprint.forms) == (["S1 (stage 2)", "S9"], [])
    assert reading(table).lacking == {"S9": ["0007"]}


def test_a_whole_file_can_be_the_second_stage():
    chosen = {"by_sheet": {"recall.csv": {"stage": 2}}}
    assert read(WIDE, upload(SECOND, "recall.csv"), sheets=chosen).blueprint.second_stage == ["S1 (stage 2)", "S9"]
    assert [problem.code for problem in problems(upload(SECOND, "recall.csv"), sheets=chosen)] == ["no_first_stage"]


def test_the_order_of_two_stations_is_no_stage():
    table = wide(stations=2).assign(Sequence=lambda t: (t.index // 20 + t.index) % 2 + 1)
    assert reading(table).blueprint.second_stage == []


def test_a_second_stage_with_no_marks_yet_leaves_no_gap():
    awaited = SECOND[["candidate", "station", "rater"]].assign(Stage=2)
    assert read(pd.concat([WIDE.assign(Stage=1), awaited])).stations == ["S1", "S2", "S3"]
    half = pd.concat([WIDE.assign(Stage=1), SECOND[:8].assign(Stage=2), awaited[8:]])
    assert list(map(len, reading(half).lacking.values())) == [8]


@pytest.mark.parametrize(("text", "code"), [("3", "bad_stage"), ("", "blank_stage")])
def test_a_slip_in_the_stage_is_refused_by_cell(text, code):
    table = pd.concat([WIDE.assign(Stage="1"), SECOND.assign(Stage="2")], ignore_index=True)
    table.loc[61, "Stage"] = text
    assert [(problem.code, problem.cell.place) for problem in problems(table)] == [(code, "marks.csv, H63")]


@pytest.mark.parametrize("years", [4, 2, 1 + IS_LATE, 2 + IS_LATE])
def test_a_year_of_study_is_no_stage(years):
    ratings = read(WIDE.assign(Stage=years))
    assert (ratings.stations, ratings.blueprint.second_stage) == (["S1", "S2", "S3"], [])


def domains(*tables, station="S1", **settings):
    return [(row.item, row.domain) for row in read(*tables, **settings).blueprint.domains if row.station == station]


LONG = WIDE.melt(["candidate", "station", "rater", "global"], var_name="item", value_name="score")
LONG = LONG.assign(item=LONG["item"].str[:2], max=4)


def test_a_domain_column_and_a_weight_column_describe_the_item():
    names = LONG["item"].map({"Q1": "Data gathering", "Q2": "Data gathering; Safety", "Q3": ""})
    table = LONG.assign(domain=names.mask(LONG["station"] == "S3", names.str.upper()), weight=LONG["item"].str[1])
    assert domains(table, station="S3") == [("Q1", "Data gathering"), ("Q2", "Data gathering"), ("Q2", "Safety")]
    assert read(table).scores["score"].sum() == (LONG["score"] * table["weight"].astype(int)).sum()
    table.loc[0, "domain"] = "Ethics"
    assert [(problem.code, problem.row) for problem in problems(table)] == [("domains_differ", 2)]


def test_a_domain_column_alone_names_the_item():
    assert list(read(LONG.rename(columns={"item": "domain"})).scores["item"].unique()) == ["Q1", "Q2", "Q3"]


@pytest.mark.parametrize(
    ("items", "stations", "expected"),
    [
        ([*DOMAINS, "SP rating"], 3, DOMAINS),
        (["Rapport", "Ethics and law", "Investigations"], 2, ["Ethics and law", "Investigations", "Rapport"]),
        (DOMAINS, 1, []),
        (["Q1", "Item 3", "Question 4b"], 3, []),
        (["Washes hands", "Introduces self", "Gains consent"], 3, []),
        (["Rapport: greets", "Rapport: listens", "Plan - tests"], 1, ["Plan", "Rapport", "Rapport"]),
        (["Q1: greets", "Q1: listens", "Section B: tests"], 1, []),
    ],
)
def test_domains_come_from_recurring_headings_and_from_prefixes(items, stations, expected):
    assert [domain for _, domain in domains(wide(items, stations=stations))] == expected


def test_one_shared_line_among_many_is_no_domain():
    items = LONG["item"].mask(LONG["item"] != "Q1", "Point about " + LONG["station"] + LONG["item"])
    assert domains(LONG.assign(item=items.replace("Q1", "Hand hygiene"))) == []


@pytest.mark.parametrize(
    ("above", "expected"),
    [
        (",,,Rapport,,Plan,", [("Q1", "Rapport"), ("Q2", "Rapport"), ("Q3", "Plan")]),
        ("Domain,,,Rapport,Plan,Safety,", [("Q1", "Rapport"), ("Q2", "Plan"), ("Q3", "Safety")]),
        ("Finals,,,Summer sitting,,,", []),
        (",,,Greeting,Listening,Closing,", []),
        (",,,Part A,,Part B,", []),
    ],
)
def test_a_band_over_the_items_names_their_domains(above, expected):
    assert domains(f"{above}\n{WIDE.to_csv(index=False)}") == expected


def test_the_settings_outrank_the_files_domains():
    stated = {"S1 / Management": ["Safety", "communication"], "Data gathering": "", "Gone": "Safety"}
    expected = [("Communication", "Communication"), ("Management", "Safety"), ("Management", "Communication")]
    table = wide(DOMAINS)
    assert domains(table, sheets={"domains": stated}) == expected
    assert [f.fields for f in read(table, sheets={"domains": stated}).findings if f.code == "domains_unused"] == [
        {"items": ["Gone"]}
    ]


def test_two_readings_are_told_apart_by_their_make_up():
    both = WIDE, upload(SECOND.query("station == 'S9'"), "recall.csv")
    assert changes_in_ratings(read(*both), read(*both, sheets={"by_sheet": {"recall.csv": {"stage": 2}}})) == [
        "Now in the second stage: S9."
    ]
    assert changes_in_ratings(read(WIDE, sheets={"domains": {"S1 / Q1": "Plan"}}), read(WIDE)) == [
        "No longer in a domain: Q1 at S1 (Plan)."
    ]
    assert "Now a variant with its own cut: A of S1, B of S1, A of S2 and A of S3." in changes_in_ratings(
        read(WIDE), read(VARIED)
    )
    assert changes_in_ratings(read(VARIED), read(VARIED[::-1])) == []
