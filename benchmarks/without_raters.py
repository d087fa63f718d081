"""Whether taking severity off gives the right standard and decisions: `python -m benchmarks.without_raters [EXAMS]`.

The truth is the same performances, marked and graded by each station's average rater. The rule adds one SEM.
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.exams import ABILITY_SD, LUCK_SD, make_exam
from benchmarks.study import print_headings, print_row
from osce import analysis
from osce.exam.choices.settings import Settings
from osce.standard.deciding import decide
from tests.support import read

BORDERLINE = 2
FIRST_SEED = 1000
"""Lower seeds were used in choosing the width of the standard's interval, and so cannot test it."""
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
QUANTILES = ndtri((np.arange(200) + 0.5) / 200)


def settings_for(videos=0, by_lot=False):
    linking = {"candidates": [f"Video {n + 1}" for n in range(videos)], "allocated_at_random": by_lot}
    standard = {"grades": [1, 2, 3, 4, 5], "borderline_grade": BORDERLINE}
    return {"rule": {"sem_added": 1}, "standard": standard, "linking": linking, "model": {"name": "none"}}


def as_ratings(scores, settings):
    totals = scores.groupby(["candidate", "station", "rater", "global"], as_index=False)[["score", "max"]].sum()
    return read(totals, **settings)


def differing(decisions, others):
    return sum(decision != others[candidate] for candidate, decision in decisions.items())


def judged(scores, fair, settings, allowances=()):
    """The product's result, and how it stands against the decisions on the `fair` marks. None with no pass mark.

    The true `allowances` show how many decisions are wrong by chance alone, since no two raters' marks are the same.
    """
    ratings, chosen = as_ratings(scores, settings), Settings(**settings)
    result = analysis.analyse(ratings, chosen).with_fit(analysis.model_ratings(ratings, chosen))
    truth = decide(as_ratings(fair, settings), chosen)
    if any(each.standard is None or each.standard.pass_mark is None for each in (result, truth)):
        return None
    right, raw = ({row.candidate: row.decision for row in each.candidates} for each in (truth, result))
    found = {"raw bias": result.standard.cut - truth.standard.cut, "raw wrong": differing(raw, right)}
    change = {"action": "remove_severity", "allowances": list(allowances), "reason": "The truth"}
    known = {row.candidate: row.decision for row in decide(ratings, Settings(**settings, changes=[change])).candidates}
    found |= {"wrong if known": differing(known, right), "raw from known": differing(raw, known)}
    if effect := result.rater_effect:
        adjusted = raw | {row.candidate: row.adjusted_decision for row in effect.candidates}
        found |= {"bias": effect.cut - truth.standard.cut, "wrong": differing(adjusted, right)}
        found["from known"] = differing(adjusted, known)
    return result, found


def population_standard(stations, performances):
    """What the average raters would set on endlessly many candidates."""
    cuts = []
    for station in stations:
        expected = [station.average().expected(performances, place) for place in range(len(station.raters))]
        percents, chances = map(np.concatenate, zip(*expected, strict=True))
        grades, percents = np.broadcast_arrays(np.arange(1, 6), percents[:, None])
        cuts.append(np.polyval(np.polyfit(grades.ravel(), percents.ravel(), 1, w=chances.ravel() ** 0.5), BORDERLINE))
    return np.mean(cuts)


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
    allowances = [
        {
            "station": f"S{s + 1:02d}",
            "rater": stations[s].raters[r],
            "marks": -levels[s, r, 0],
            "grades": -levels[s, r, 1],
        }
        for s, r in np.ndindex(levels.shape[:2])
    ]
    if (outcome := judged(scores, fair, settings_for(options.get("videos", 0), by_lot), allowances)) is None:
        return {}
    result, found = outcome
    if (effect := result.rater_effect) and effect.interval:
        found["holds"] = effect.interval[0] < population_standard(stations, performances) < effect.interval[1]
    gaps, raters = true_gaps(levels, result.linking.clusters == 1), result.severity.raters
    for outcome, name in enumerate(("gap", "grade_gap")):
        ends = [(gaps[r.rater][outcome], *getattr(r, name).interval) for r in raters if getattr(r, name)]
        found[name] = np.mean([low < true < high for true, low, high in ends]) if ends else np.nan
    flagged = {f.subject for f in result.findings if f.code in ("rater_severe", "rater_lenient")}
    fair_raters = {name for name, (points, _) in gaps.items() if abs(points) < 2}
    return found | {"accused": len(flagged & fair_raters), "fair": len(fair_raters)}


def shown(table, column, form):
    return format(table[column].astype(float).mean(), form) if column in table else "none given"


def main(exams=20):
    """The first case is the usual exam, and gets five times as many."""
    tables = {
        name: pd.DataFrame([trial(seed, **case) for seed in range(FIRST_SEED, FIRST_SEED + exams * (1 if case else 5))])
        for name, case in CASES.items()
    }
    print_headings("exam", "bias as marked", "adjusted", "wrong decisions as marked", "adjusted", "by true severities")
    for name, table in tables.items():
        forms = {"raw bias": "+.2f", "bias": "+.2f", "raw wrong": ".1f", "wrong": ".1f", "wrong if known": ".1f"}
        print_row(name, *(shown(table, *each) for each in forms.items()))
    print_headings("decisions unlike those by true severities", "as marked", "adjusted")
    for name, table in tables.items():
        print_row(name, *(shown(table, column, ".1f") for column in ("raw from known", "from known")))
    print_headings("95% intervals hold", "the standard", "gaps in marks", "in grades", "fair raters named")
    for name, table in tables.items():
        shares = (shown(table, column, ".1%") for column in ("holds", "gap", "grade_gap"))
        print_row(name, *shares, f"{table['accused'].sum():.0f} of {table['fair'].sum():,.0f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
