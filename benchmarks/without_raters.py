"""Whether taking severity off gives the right standard and decisions: `python -m benchmarks.without_raters [EXAMS]`.

The truth is the same performances, marked and graded by each station's average rater. The rule adds one SEM.
Its standard and decisions are worked out here, without the product.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.exams import ABILITY_SD, INTERACTION_SD, LUCK_SD, Exam, make_exam
from benchmarks.study import print_headings, print_row
from osce import analysis
from osce.exam.choices.settings import Settings
from tests.support import read

BORDERLINE = 2
FIRST_SEED = 5000
"""Lower seeds were used in choosing the method, and so cannot test it."""
CORRELATED = {"own_grading": 0.5 * np.sqrt(0.76**-2 - 1)}
UNLINKED = {"design": "circuits", "circuit_sd": 0.3}
CASES = {
    "300 candidates, 16 stations, 6 mixed circuits": {},
    "raters equally severe": {"severity_sd": 0},
    "60 candidates, 8 stations, 3 circuits": {"candidates": 60, "stations": 8, "circuits": 3},
    "12 candidates, 8 stations, 2 circuits": {"candidates": 12, "stations": 8, "circuits": 2},
    "a ceiling: the mean mark is about 90%": {"difficulty": -1.5},
    "double marking": {"marked_by": 2},
    "unequal circuits, linked by 3 videos a station": UNLINKED | {"videos": 3},
    "the same, with raters equally severe": UNLINKED | {"videos": 3, "severity_sd": 0},
    "unlinked circuits, drawn by lot": {"design": "circuits", "by_lot": True},
    "unlinked, unequal circuits": UNLINKED,
    "the same, with raters equally severe ": UNLINKED | {"severity_sd": 0},
}
ORACLES = ("knowing severity", "knowing all but luck")
QUANTILES = ndtri((np.arange(200) + 0.5) / 200)


def settings_for(videos=0, by_lot=False):
    linking = {"candidates": [f"Video {n + 1}" for n in range(videos)], "allocated_at_random": by_lot}
    standard = {"grades": [1, 2, 3, 4, 5], "borderline_grade": BORDERLINE}
    return {"rule": {"sem_added": 1}, "standard": standard, "linking": linking, "model": {"name": "none"}}


def as_ratings(scores, settings):
    totals = scores.groupby(["candidate", "station", "rater", "global"], as_index=False)[["score", "max"]].sum()
    return read(totals, **settings)


def live_ratings(scores):
    """In the order of the truth's `seen`, with each one's percentage and grade."""
    live = scores[~scores["candidate"].str.startswith("Video")]
    totals = live.groupby(["station", "candidate", "rater", "global"], sort=False)[["score", "max"]].sum().reset_index()
    return totals.assign(percent=100 * totals["score"] / totals["max"], grade=totals["global"])


def cuts(percents, grades):
    """Along the last axis. NaN where the line does not rise."""
    away = grades - grades.mean(axis=-1, keepdims=True)
    rise = (away * percents).sum(axis=-1)
    slope = rise / np.where(rise > 1e-9, (away**2).sum(axis=-1), np.nan)
    return percents.mean(axis=-1) + slope * (BORDERLINE - grades.mean(axis=-1))


def decided(rated):
    """The standard, and whether each candidate passes."""
    stations = rated["station"].nunique()
    standard = cuts(*(rated[column].to_numpy().reshape(stations, -1) for column in ("percent", "grade"))).mean()
    table = rated.groupby(["candidate", "station"])["percent"].mean().unstack()
    score = table.mean(axis=1)
    alpha = stations / (stations - 1) * (1 - table.var().sum() / (stations**2 * score.var()))
    return standard, score >= standard + score.std() * np.sqrt(1 - alpha)


def expected_standard(stations, sittings, rng):
    """What the average raters would set on these performances, over many markings. A cut is linear in the marks."""
    found = []
    for station, seen in zip(stations, sittings, strict=True):
        percents, chances = station.average().expected(seen["shown"].to_numpy(), seen["place"].to_numpy())
        grades = 1 + (rng.random((200, len(seen), 1)) > chances.cumsum(axis=1)).sum(axis=2)
        found.append(np.nanmean(cuts(percents, grades)))
    return np.mean(found)


def oracles(rated, truth, sittings, levels, exam):
    """The ratings as two oracles would adjust them. Both know every item, ability and habit.

    The first knows each severity too. The second knows only how each performance stands against its rater's severity,
    so it cannot tell a lenient rater from one whose candidates were lucky. No marks could tell more than that.
    """
    first, second, grades = [], [], []
    for station, seen, level in zip(truth["stations"], sittings, levels, strict=True):
        shown, place = seen["shown"].to_numpy(), seen["place"].to_numpy()
        luck = (seen["shown"] - seen["candidate"].map(truth["ability"])).groupby(place).mean().to_numpy()
        error = _error_of_severity(station, luck, LUCK_SD**2 * len(luck) / len(seen), exam)[place]
        own, average = station.expected(shown, place)[0], station.average()
        first.append(average.expected(shown, place)[0] - own)
        second.append(average.expected(shown + error, place)[0] - own)
        grades.append(-level[place, 1])
    graded = rated.assign(grade=rated["grade"] + np.concatenate(grades))
    return [graded.assign(percent=rated["percent"] + np.concatenate(gains)) for gains in (first, second)]


def _error_of_severity(station, luck, variance_of_luck, exam):
    """Of the posterior mean, from the severities in marks and in grades, each less its candidates' mean luck."""
    prior = exam.severity_sd**2 * np.array([[1, 0.5], [0.5, 0.25 + exam.own_grading**2]])
    prior[0, 0] += INTERACTION_SD**2 / exam.items
    true = np.array([station.location.mean(axis=1), station.in_grades])
    apparent = true - luck - (true - luck).mean(axis=1, keepdims=True)
    return prior[0] @ np.linalg.pinv(prior + variance_of_luck) @ apparent - (true[0] - true[0].mean())


def judged(scores, settings, right, standard):
    """The product's result, and how it stands against the `right` passes and `standard`. None with no pass mark."""
    ratings, chosen = as_ratings(scores, settings), Settings(**settings)
    result = analysis.analyse(ratings, chosen).with_fit(analysis.model_ratings(ratings, chosen))
    if result.standard is None or result.standard.pass_mark is None or np.isnan(standard):
        return None

    def wrong(decisions):
        return sum((decision == "pass") != right[candidate] for candidate, decision in decisions.items())

    raw = {row.candidate: row.decision for row in result.candidates}
    found = {"raw bias": result.standard.cut - standard, "raw wrong": wrong(raw)}
    if effect := result.rater_effect:
        adjusted = raw | {row.candidate: row.adjusted_decision for row in effect.candidates}
        found |= {"bias": effect.cut - standard, "wrong": wrong(adjusted)}
    return result, found


def true_levels(stations, performances):
    """Stations by raters by marks and grades: what each would give the same performances, less their station's mean."""
    expected = [[s.expected(performances, place) for place in range(len(s.raters))] for s in stations]
    levels = np.array([[(marks.mean(), (chances @ np.arange(1, 6)).mean()) for marks, chances in s] for s in expected])
    return levels - levels.mean(axis=1, keepdims=True)


def true_gaps(levels, is_linked):
    """By rater. Without links, the product claims only what is beyond all the other raters of their circuit."""
    stations, circuits, _ = levels.shape
    if not is_linked:
        levels = (levels - levels.mean(axis=0)) / (1 - 1 / stations)
    return {f"R{n:03d}": gap for n, gap in enumerate(levels.reshape(-1, 2) / (1 - 1 / circuits), 1)}


def trial(seed, by_lot=False, **options):
    options = CORRELATED | options | {"seed": seed}
    (scores, truth), (fair, _) = make_exam(**options), make_exam(fair=True, **options)
    abilities, stations = np.array(list(truth["ability"].values())), truth["stations"]
    mean, sd = (abilities.mean(), abilities.std()) if options.get("circuit_sd") else (0, ABILITY_SD)
    performances = mean + np.hypot(sd, LUCK_SD) * QUANTILES
    levels = true_levels(stations, performances)
    standard, right = decided(live_ratings(fair))
    if (outcome := judged(scores, settings_for(options.get("videos", 0), by_lot), right, standard)) is None:
        return {}
    (result, found), sittings = outcome, [seen[seen["candidate"].isin(right.index)] for seen in truth["seen"]]
    for name, rated in zip(
        ORACLES, oracles(live_ratings(scores), truth, sittings, levels, Exam(**options)), strict=True
    ):
        found[name] = (decided(rated)[1] != right).sum()
    if (effect := result.rater_effect) and effect.interval:
        (low, high), expected = effect.interval, expected_standard(stations, sittings, np.random.default_rng(seed))
        found |= {"holds": low < expected < high, "holds again": low < standard < high, "reach": (high - low) / 2}
    gaps, raters = true_gaps(levels, result.linking.clusters == 1), result.severity.raters
    for outcome, name in enumerate(("gap", "grade_gap")):
        ends = [(gaps[r.rater][outcome], *getattr(r, name).interval) for r in raters if getattr(r, name)]
        found[name] = np.mean([low < true < high for true, low, high in ends]) if ends else np.nan
    flagged = {f.subject for f in result.findings if f.code in ("rater_severe", "rater_lenient")}
    fair_raters = {name for name, (points, _) in gaps.items() if abs(points) < 2}
    return found | {"accused": len(flagged & fair_raters), "fair": len(fair_raters)}


def shown(table, column, form):
    return format(table[column].astype(float).mean(), form) if column in table else "none given"


def main(exams=15):
    """The first case is the usual exam, and gets ten times as many. Small exams are noisy, and get five times."""
    tables = {}
    for name, case in CASES.items():
        count = exams * (5 if "candidates" in case else 1 if case else 10)
        tables[name] = pd.DataFrame([trial(seed, **case) for seed in range(FIRST_SEED, FIRST_SEED + count)])
    print_tables(tables)


def print_tables(tables):
    print_headings("exam", "bias as marked", "adjusted", "wrong decisions as marked", "adjusted", *ORACLES)
    forms = {"raw bias": "+.2f", "bias": "+.2f"} | dict.fromkeys(("raw wrong", "wrong", *ORACLES), ".1f")
    for name, table in tables.items():
        print_row(name, *(shown(table, *each) for each in forms.items()))
    headings = "the standard", "as marked again", "its reach, points", "gaps in marks", "in grades", "fair raters named"
    print_headings("95% intervals hold", *headings)
    forms = {"holds": ".1%", "holds again": ".1%", "reach": ".2f", "gap": ".1%", "grade_gap": ".1%"}
    for name, table in tables.items():
        named = f"{table['accused'].sum():,.0f} of {table['fair'].sum():,.0f}"
        print_row(name, *(shown(table, *each) for each in forms.items()), named)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
