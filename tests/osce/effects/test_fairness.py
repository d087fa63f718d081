"""Facets, drift, groups and halo, on simulated exams whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from osce.effects.fairness.observed import level_means
from osce.effects.fairness.slopes import Marking, Slopes
from osce.exam.order import places_in_the_day
from osce.exam.privacy.groups import THE_REST, Grouping, groupings
from tests.support import analyse, modelled, upload

HABITS = ("rater_drift", "rater_group_gap", "rater_halo")
DOMAINS = ["Communication", "Examination", "Management", "Safety"]


def exam(seed=0, stations=6, circuits=4, each=40, trend=0.0, gap=0.0, mixed=False):
    """A row for each rating, with the `true` percentage that a fair rater sees. Circuits 0 and 1 are at North."""
    rng, count = np.random.default_rng(seed), circuits * each
    people = pd.DataFrame({"candidate": [f"C{n:04d}" for n in range(count)], "in_b": rng.random(count) < 0.5})
    people["late"] = np.arange(count) // circuits / (each - 1) - 0.5
    ability, rows = rng.normal(60, 7, count) + trend * people["late"] + gap * people["in_b"], []
    for s in range(stations):
        room = (np.arange(count) + mixed * s * (np.arange(count) // circuits)) % circuits
        at = {"station": f"S{s}", "room": room, "rater": [f"R{s}{r}" for r in room]}
        rows.append(people.assign(**at, true=ability + rng.normal(0, 7, count)))
    table = pd.concat(rows, ignore_index=True)
    table["order"] = table.groupby("rater")["late"].rank().astype(int)
    return table.assign(
        site=np.where(table["room"] < 2, "North", "South"), circuit=np.where(table["room"] % 2, "Red", "Blue")
    )


def sheet(table, *facets):
    marks = table[["candidate", "station", "rater", *facets]].assign(score=table["true"].clip(0, 100).round(), max=100)
    noise = np.random.default_rng(1).normal(0, 0.4, len(table))
    return marks.assign(**{"global": ((table["true"] - 30) / 10 + noise).round().clip(1, 5).astype(int)})


def grouped(table, *facets, **columns):
    people = table.drop_duplicates("candidate")
    columns = columns or {"Route": np.where(people["in_b"], "B", "A")}
    listed = pd.DataFrame({"candidate": people["candidate"], "name": "Simulated", **columns})
    return modelled(sheet(table, *facets), upload(listed, "class.csv"), fairness={"groups": list(columns)})


def of(result, facet):
    return {row.level: row for row in result.effects if row.facet == facet}


def named(result):
    return {(finding.code, finding.subject) for finding in result.findings if finding.code in HABITS}


def unknown(result):
    return {finding.entry for finding in result.findings if finding.code == "fairness_unknown"}


def test_an_exam_with_nothing_to_compare_has_no_fairness():
    result = modelled(sheet(exam(each=10).assign(site="North"), "site"))
    assert (result.effects, result.fairness, unknown(result)) == ([], None, set())


def test_a_circuit_is_its_name_within_its_site():
    table = exam()
    table["true"] += 12 * (table["room"].isin([0, 3]))
    marks = sheet(table, "site", "circuit")
    first = marks[marks["station"] == "S0"]
    between = first.groupby(["site", "circuit"])["score"].transform("mean").var() / first["score"].var()
    station = analyse(marks).quality.stations[0]
    assert (station.circuits, station.between_circuits) == (4, pytest.approx(between)) and between > 0.15
    assert list(of(modelled(marks), "circuit")) == ["North, Blue", "North, Red", "South, Blue", "South, Red"]


def test_unlinked_sites_have_observed_gaps_and_pass_rates_but_no_part_due_to_raters():
    table = exam()
    table["true"] -= 10 * (table["site"] == "South")
    result = modelled(marks := sheet(table, "site"))
    south, own = of(result, "site")["South"], marks[marks["site"] == "South"]
    passed = [row.decision == "pass" for row in result.candidates if row.candidate in set(own["candidate"])]
    assert south.observed == pytest.approx(own["score"].mean() - marks["score"].mean())
    assert south.mean_interval[1] - south.mean == pytest.approx(
        1.99 * own.groupby("candidate")["score"].mean().sem(), 1e-2
    )
    wilson = binomtest(sum(passed), len(passed)).proportion_ci(method="wilson")
    assert south.pass_rate_interval == pytest.approx(tuple(wilson), abs=1e-3)
    assert (south.from_raters, south.from_raters_interval) == (None, None)
    assert "not_linked_across" in unknown(result) and "facet_gap" in {finding.code for finding in result.findings}


def test_videos_part_a_sites_severe_raters_from_its_able_candidates():
    table = exam()
    table["true"] += 4 * (table["site"] == "South")
    posts, rng = table.drop_duplicates("rater"), np.random.default_rng(2)
    videos = [posts.assign(candidate=f"V{n}", true=rng.normal(50 + 10 * n, 3, len(posts))) for n in range(3)]
    table = pd.concat([table, *videos], ignore_index=True)
    table["true"] -= 10 * (table["site"] == "South")
    marks, linking = sheet(table, "site"), {"candidates": ["V0", "V1", "V2"]}
    result = modelled(marks, linking=linking)
    north, south = of(result, "site").values()
    assert north.from_raters - south.from_raters == pytest.approx(10, abs=1.5)
    assert "raters_differ_by_facet" in {finding.code for finding in result.findings}
    change = {"action": "remove_severity", "allowances": result.removal().allowances, "reason": "Allowed"}
    assert abs(of(modelled(marks, linking=linking, changes=[change]), "site")["South"].from_raters) < 1.5


def test_a_harder_variant_is_no_gap_between_days_and_its_raters_cannot_be_compared():
    table = exam(mixed=True).assign(day=lambda rows: 1 + (rows["late"] > 0))
    marks = sheet(table, "day").assign(variant=np.where(table["day"] == 2, "B", "A"))
    marks["score"] -= 15 * (table["day"] == 2)
    result = modelled(marks)
    first, second = of(result, "day").values()
    assert first.mean - second.mean > 12 and abs(first.observed - second.observed) < 3
    assert second.from_raters is None and "goes_with_variants" in unknown(result)


@pytest.mark.parametrize("swapped", [False, True])
def test_a_simulated_patient_is_told_from_the_raters_only_if_they_change_rooms(swapped):
    table = exam(mixed=True)
    table["patient"] = "P" + table["station"] + ((table["room"] + swapped * (table["late"] > 0)) % 4).astype(str)
    table["true"] -= 15 * (table["patient"] == "PS00")
    found = of(modelled(sheet(table, "patient")), "patient")["PS00"]
    assert found.observed == pytest.approx(-11.25, abs=3) and not found.whole_exam
    assert abs(found.from_raters) < 3 if swapped else found.from_raters is None


def test_raters_with_a_drift_or_a_gap_are_named_with_its_size_and_the_same_every_time():
    table = exam()
    table["true"] -= 35 * table["late"] * (table["rater"] == "R10") + 22 * table["in_b"] * (table["rater"] == "R32")
    result = grouped(table, "order")
    assert named(result) == {("rater_drift", "R10"), ("rater_group_gap", "R32")}
    sizes = {finding.code: finding.size for finding in result.findings}
    assert (sizes["rater_drift"], sizes["rater_group_gap"]) == pytest.approx((35, 22), rel=0.3)
    assert all(10 < search.detectable < 30 for search in result.fairness.searches)
    assert grouped(table, "order") == result
    assert "group_gap" not in {row.habit for row in result.beyond_the_office().fairness.raters}
    assert named(result.beyond_the_office()) == {("rater_drift", "R10")}


def test_a_weak_group_and_weak_latecomers_are_about_the_exam_whatever_the_raters_spread():
    table = exam(trend=-25, gap=-14)
    table["true"] = 55 + (table["true"] - 55) * table["rater"].map({"R00": 1.8, "R11": 0.4}).fillna(1)
    table["true"] += 42 * (table["rater"] == "R22")
    result = grouped(table, "order")
    assert named(result) == set()
    assert {"group_gap", "exam_drift"} <= {finding.code for finding in result.findings}
    drift = of(result, "order")["first to last"]
    assert (drift.observed, drift.from_raters) == (pytest.approx(-25, abs=6), None)


def test_a_gap_that_all_of_a_stations_raters_share_is_about_the_station():
    table = exam()
    table["true"] -= 20 * table["in_b"] * (table["station"] == "S2")
    result = grouped(table)
    assert named(result) == set()
    assert [finding.station for finding in result.findings if finding.code == "station_group_gap"] == ["S2"]


def test_with_two_stations_a_drift_is_not_put_to_the_rater_next_door():
    table = exam(stations=2, circuits=6)
    table["true"] -= 60 * table["late"] * (table["rater"] == "R10")
    assert named(modelled(sheet(table, "order"))) == {("rater_drift", "R10")}


def test_a_drift_that_all_share_is_parted_from_ability_where_the_order_varies():
    table = exam()
    table["order"] = table.groupby("rater")["order"].transform(np.random.default_rng(3).permutation)
    table["true"] -= 8 * (table["order"] - 1) / 39
    result = modelled(sheet(table, "order"))
    assert of(result, "order")["first to last"].from_raters == pytest.approx(-8, abs=2) and named(result) == set()


def test_halo_is_named_and_a_ceiling_or_a_narrow_range_is_not():
    table, rng = exam(), np.random.default_rng(4)
    marks = sheet(table).drop(columns=["score", "max"])
    for domain in DOMAINS:
        seen = table["true"] + rng.normal(0, 12, len(table)) * np.where(table["rater"] == "R00", 0.3, 1)
        seen = np.select([table["rater"] == "R11", table["rater"] == "R22"], [seen + 40, 30 + seen / 2], seen)
        marks[f"{domain} /20"] = (seen / 5).round().clip(0, 20)
    result = modelled(marks, sheets={"domains": {name: name for name in DOMAINS}})
    assert named(result) == {("rater_halo", "R00")}
    low, high = next(row.interval for row in result.fairness.raters if (row.habit, row.rater) == ("halo", "R00"))
    assert low < 12 * (1 - 0.3) < high
    # Three colleagues' SD of 12 is itself known only to about a point either way.
    assert 2 < high - low < 6


@pytest.mark.parametrize(
    ("name", "texts", "places"),
    [
        ("order", ["10", "2", "1"], [1, 0.5, 0]),
        ("order", ["Slot 10", "Slot 2", "3rd"], [1, 0, 0.5]),
        ("order", ["09:30", "13:00", "9:00"], [0.5, 1, 0]),
        ("time", ["1:10 PM", "12:50 pm", "11:00 AM"], [1, 0.5, 0]),
        ("time", ["2/6/26 09:00", "2/6/26 10:00", "2026-06-03T08:00:00", "2026-06-03T09:00:00"], [0, 1, 0, 1]),
        ("time", ["11:50", "12:50", "1:10"], None),
        ("time", ["00:07:45", "00:06:10", "00:08:00"], None),
        ("time", ["17:00:01", "17:00:02", "17:00:04"], None),
        ("order", ["early", "late", "middle"], None),
    ],
)
def test_places_in_the_day_are_read_only_where_they_are_clear(name, texts, places):
    found = places_in_the_day(pd.DataFrame({"rater": "R", "station": "S", name: texts}).astype("category"))
    np.testing.assert_array_equal(found, places or [np.nan] * len(texts))


def labels(**counts):
    return np.repeat(list(counts), list(counts.values()))


@pytest.mark.parametrize(
    ("counts", "shown"),
    [
        ({"A": 50, "B": 10}, ["A", "B"]),
        ({"A": 50, "B": 9}, []),
        ({"A": 50, "B": 20, "C": 3}, ["A", THE_REST]),
        ({"A": 50, "B": 20, "C": 6, "D": 6}, ["A", "B", THE_REST]),
        ({"A": 50, "B": 20, "": 1}, ["A", THE_REST]),
    ],
)
def test_no_small_group_is_shown_or_left_over(counts, shown):
    assert Grouping.of("Route", pd.Series(labels(**counts)).replace("", None).astype("str")).names == shown


def test_a_heading_is_withheld_if_it_differs_from_an_earlier_one_by_a_few_people():
    listed = pd.DataFrame({"candidate": list(map(str, range(100))), "Broad": labels(A=44, B=56)})
    listed = listed.assign(Fine=labels(A1=25, A2=15, B=60), Other=np.tile(["X", "Y"], 50))
    found = groupings(listed, ["Broad", "Fine", "Other"], list(listed["candidate"]))
    assert [each.names for each in found] == [["A", "B"], [], ["X", "Y"]]


def test_pass_rates_and_stations_are_withheld_where_they_would_point_at_people():
    grouping, number = Grouping.of("Route", pd.Series(labels(A=50, B=50))), np.arange(100)
    assert grouping.can_show_rates(number % 5 > 0)
    assert not grouping.can_show_rates(number % 20 > 0) and not grouping.can_show_rates(number >= 15)
    assert grouping.can_show(number % 2 > 0)
    assert not grouping.can_show(number > 2) and not grouping.can_show(number > 45)


def test_a_result_has_no_small_group_and_no_exact_figure_of_a_group():
    result = grouped(exam(gap=-8), Route=labels(Graduate=83, School=74, Refugee=3))
    rows = of(result, "Route")
    assert [(row.level, row.candidates) for row in rows.values()] == [("Graduate", 85), (THE_REST, 75)]
    assert not any(word in result.model_dump_json() for word in ("Refugee", "School"))
    assert all(row.mean == round(row.mean, 1) and len(row.stations) == 6 for row in rows.values())
    assert all(gap.observed % 1 == 0 for row in rows.values() for gap in row.stations)


def test_a_ruling_on_one_candidate_moves_no_figure_of_their_group():
    table = exam()
    people = table.drop_duplicates("candidate")
    listed = upload(
        people[["candidate"]].assign(name="Simulated", Route=people["in_b"].map({True: "B", False: "A"})), "c.csv"
    )
    results = [
        modelled(sheet(table), listed, fairness={"groups": ["Route"]}, rule={"sem_added": 1}, changes=changes)
        for changes in ([], [{"action": "void", "candidate": "C0001", "reason": "Ill"}])
    ]
    assert results[0].effects == results[1].effects and results[0].effects[0].pass_rate


def test_with_no_raters_or_grades_there_are_still_observed_gaps():
    result = modelled(sheet(exam(each=12), "site", "order").drop(columns=["rater", "global"]))
    assert [(row.from_raters, row.pass_rate) for row in of(result, "site").values()] == [(None, None)] * 2
    assert "no_raters_to_judge" in unknown(result)


def test_an_exams_gap_that_one_rater_made_does_not_clear_the_raters():
    table = exam(stations=3, circuits=2, each=150, mixed=True)
    table["true"] -= 40 * (table["in_b"] & (table["rater"] == "R11"))
    result = grouped(table)
    (said,) = (finding.message for finding in result.findings if finding.code == "group_gap")
    assert ("rater_group_gap", "R11") in named(result)
    assert "from the marking" in said and "no one rater" not in said and "R11" not in said


def test_a_small_imbalance_between_unlinked_raters_widens_the_interval_of_their_part():
    table = exam(circuits=2, each=100)
    table["true"] -= 20 * table["room"]
    table["in_b"] = table["order"] % 50 < np.where(table["room"], 27, 23)
    # Of group B, 54% met the raters who are 20 points more severe, against 50% of everyone.
    low, high = of(grouped(table), "Route")["B"].from_raters_interval
    assert low <= -20 * 0.04 <= high


def test_one_raters_drift_is_not_the_exams():
    table = exam(stations=3, circuits=2, each=60)
    table["true"] -= 45 * table["late"] * (table["rater"] == "R10")
    result = modelled(sheet(table, "order"))
    assert of(result, "order")["first to last"].observed_interval[1] < -1
    assert named(result) == {("rater_drift", "R10")} and "exam_drift" not in {each.code for each in result.findings}


def test_grades_make_a_drift_clearer_and_chance_keeps_its_meaning():
    rng, post = np.random.default_rng(0), np.arange(100_000) // 50
    ability, late, drifts = rng.normal(0, 8, len(post)), np.arange(len(post)) % 50 / 49, post % 10 == 0
    shown = rng.normal(ability, 6) - 22 * late * drifts
    given = rng.normal(shown, 10), rng.normal(shown / 10, 0.5), ability
    slopes = Slopes(Marking(np.arange(len(post)), post, np.arange(2000), np.arange(2000), *given), late)
    fair = ~drifts[::50]
    assert (slopes.chance[~fair] < 0.001).mean() > (slopes.estimates.chance[~fair] < 0.001).mean() + 0.15
    assert 0.003 < (slopes.chance[fair] < 0.01).mean() < 0.016


@pytest.mark.parametrize("less_everyone", [False, True])
def test_a_level_of_two_candidates_has_an_interval_that_is_neither_nothing_nor_absurd(less_everyone):
    rng, level = np.random.default_rng(0), np.repeat([0, 1, 2], [2, 4, 6])
    samples = [level_means(rng.normal(0, 8, 12), level, np.arange(12), less_everyone) for _ in range(600)]
    values, reaches = (np.array([getattr(each, name)[0] for each in samples]) for name in ("value", "reach"))
    assert 0.93 < (np.abs(values) < reaches).mean() < 0.98
    assert 3 < reaches.min() < reaches.max() < 30
