"""Which names are one, which are only suggested, and which uses of a station lend their cuts."""

import datetime

import numpy as np
import pytest

from osce.series.cuts import Pool, Spread
from osce.series.digest import Digest, Marks, Sat, Used
from osce.series.identities import raters_of, stations_of
from osce.series.joining import join
from osce.series.lending import borrowed_cuts
from osce.series.likely import likely_matches
from osce.series.matches import Match
from tests.years import as_sat, simulate_years


def sitting(exam, raters=(), stations=()):
    used = [each if isinstance(each, Used) else Used(label=each, station=each, items={"": 20}) for each in stations]
    marks = Marks(posts=[("S", rater) for rater in raters], post=[], candidate=[], percent=[], counts=[], circuit=[])
    return Sat(exam, datetime.date(2020 + exam, 1, 1), 1, Digest(marks=marks, stations=used, length=1))


def where(identities):
    return {name: [each.sitting for each in appearances] for name, appearances in identities.items()}


def suggested(of, *years, matches=()):
    sittings = [sitting(n, **{f"{of}s": names}) for n, names in enumerate(years)]
    known = (raters_of if of == "rater" else stations_of)(sittings, matches)
    return [each.names for each in likely_matches(of, known, sittings, matches)]


@pytest.mark.parametrize(
    ("of", "first", "second", "is_likely"),
    [
        ("rater", "Dr H Reid", "Helen Reid", True),
        ("rater", "Reid, Helen", "Prof. Helen M. Reid", True),
        ("rater", "Siobhán O'Brien", "Siobhan OBrien", True),
        ("rater", "Mohammed Al-Farsi", "Mohamed Al Farsi", True),
        ("rater", "Dr Patel", "Anita Patel", True),
        ("rater", "Rater 07", "Rater 7", True),
        ("rater", "Dr J Reid", "Helen Reid", False),
        ("rater", "Helen Reid", "Helen Jones", False),
        ("rater", "Examiner 12", "Examiner 21", False),
        ("rater", "Examiner A", "Examiner B", False),
        ("station", "3. Suturing", "Station 11: Suturing", True),
        ("station", "Abdominal exam", "Abdominal examination", True),
        ("station", "Chest Pain Hx", "Chest pain history", True),
        ("station", "Station 1", "Station 2", False),
        ("station", "S01", "S02", False),
        ("station", "History 1", "History 2", False),
        ("station", "Hip examination", "Knee examination", False),
        ("station", "Ear examination", "Eye examination", False),
    ],
)
def test_likely_names_are_suggested_unless_one_sitting_has_both(of, first, second, is_likely):
    assert suggested(of, [first], [second]) == ([(first, second)] if is_likely else [])
    assert suggested(of, [first, second]) == []
    assert suggested(of, [first], [second], matches=[Match(0, of, "keep_apart", first, second)]) == []


def test_the_more_usual_spelling_is_the_one_that_a_merge_would_keep():
    assert suggested("rater", ["Tom Okafor"], ["Tom Okafor"], ["Tom Okafur"]) == [("Tom Okafur", "Tom Okafor")]


def test_a_merge_holds_for_later_sittings_and_a_split_for_its_own():
    years = [["Dr H Reid", "J Smith"], ["helen reid", "J Smith"], ["Helen Reid.", "J Smith"], ["Dr H Reid", "J Smith"]]
    sittings = [sitting(n, names) for n, names in enumerate(years)]
    matches = [Match(0, "rater", "merge", "Dr H Reid", "Helen Reid"), Match(1, "rater", "split", "J Smith", "Jo Smith")]
    assert where(raters_of(sittings, matches)) == {"Helen Reid.": [0, 1, 2, 3], "J Smith": [0, 2, 3], "Jo Smith": [1]}
    assert "Dr H Reid" in raters_of(sittings[:1], matches[:1])
    undone = [*matches, Match(0, "rater", "split", "Dr H Reid", "Dr H Reid")]
    assert where(raters_of(sittings, undone))["Dr H Reid"] == [0, 3]


def test_a_variant_is_followed_into_a_year_that_used_no_other():
    def variant(letter, label):
        return Used(label=label, station="Knee", variant=letter, items={"": 20})

    years = [[variant("B", "Knee")], [variant("A", "Knee (A)"), variant("B", "Knee (B)")]]
    found = stations_of([sitting(n, stations=each) for n, each in enumerate(years)], [])
    assert where(found) == {"Knee (B)": [0, 1], "Knee (A)": [1]}


def test_other_items_make_another_version_unless_an_officer_says_that_the_task_is_the_same():
    lists = [
        {"Q1": 2, "Q2": 3},
        {"q2": 3, "Q1": 2},
        {"": 5},
        {"Q1": 3, "Q2": 2},
        {"Q1": 2, "Q2": 3},
        {"Q1": 3, "Q2": 2},
    ]
    sittings = [sitting(n, stations=[Used(label="K", station="K", items=items)]) for n, items in enumerate(lists)]
    assert [use.version for use in stations_of(sittings, [])["K"]] == [1, 1, 1, 2, 1, 2]
    assert {use.version for use in stations_of(sittings, [Match(3, "station", "same_items", "K")])["K"]} == {1}


def test_borrowed_cuts_are_the_weighted_means_of_earlier_like_uses():
    tables, _ = simulate_years(sittings=5, candidates=60, stations=3, bank=3, circuits=3, pool=12)
    tables = [table.assign(rater=table["rater"] + f" of {n}") for n, table in enumerate(tables)]
    changed = {"Station 3": {"Q1": 30, "Q2": 5}}
    series = join([as_sat(table, n, items=changed if n == 3 else None) for n, table in enumerate(tables)])
    change, uses = borrowed_cuts(series, 4), series.stations[0].uses[:3]
    own = (table[table["station"] == "Station 1"] for table in tables[:3])
    cuts = [np.polyval(np.polyfit(each["global"], 2.5 * each["score"], 1), 2) for each in own]
    weights = np.array([use.error**-2 for use in uses])
    assert set(change.cuts) == {"Station 1", "Station 2"}
    assert change.cuts["Station 1"] == pytest.approx(np.average(cuts, weights=weights))
    assert change.errors["Station 1"] == pytest.approx(weights.sum() ** -0.5)
    assert (change.sem, change.length) == (pytest.approx(4), 3)
    assert (list((second := borrowed_cuts(series, 4, ["Station 2"])).cuts), second.sem) == (["Station 2"], None)


def test_a_change_of_items_is_told_truly_across_a_year_of_totals():
    lists = [{"Q1": 20, "Q2": 20}, {"": 40}, {"Q1": 20, "Q3": 20}, {"": 100}]
    tables, _ = simulate_years(sittings=4, candidates=10, stations=1, bank=1, circuits=1)
    series = join([as_sat(table, n, None, False, {"Station 1": lists[n]}) for n, table in enumerate(tables)])
    first, second = sorted(finding.message for finding in series.findings)
    assert "15 Jun 2020 than at its use before: 1 item added and 1 item removed." in first
    assert "out of 100 on 22 Jun 2020, and out of 40 at" in second


def test_the_same_rater_again_makes_a_cut_no_surer_of_other_raters():
    line = as_sat(simulate_years(sittings=1, stations=1, circuits=1)[0][0], 0).digest.stations[0].line
    same, others = Pool(Spread(of_a_rater=25)), Pool(Spread(of_a_rater=25))
    for year in range(4):
        same.add(line, {0})
        others.add(line, {year})
    assert (same.cut.error**2, others.cut.error**2) == pytest.approx((line.se**2 / 4 + 25, (line.se**2 + 25) / 4))
