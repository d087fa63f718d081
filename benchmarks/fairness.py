"""How often raters' habits are caught, and fair raters named: `python -m benchmarks.fairness [EXAMS]`."""

import sys
import time
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.exams import ABILITY_SD, LUCK_SD, Day, in_domains, make_exam
from benchmarks.study import print_headings, print_row
from benchmarks.without_raters import FIRST_SEED, QUANTILES, UNLINKED, settings_for, true_levels
from osce.effects.fairness import with_fairness
from osce.effects.fitting import model_of
from osce.exam.choices.settings import Settings
from osce.exam.selection import select
from osce.results import Fit
from osce.standard.scoring.scores import Scores
from tests.support import read, upload

HABITS = ("drift", "group_gap", "halo")
UNEVEN = Day(trend=0.6, group_ability=-0.4, group_spread=1.4, rater_spread=0.3, share_in_group=0.3, shared_drift=-0.2)
LONE = "1 rater with each habit"
CASES = {
    "3 raters with each habit": {"day": Day(odd_raters=3)},
    LONE: {"day": Day(odd_raters=1)},
    "3 with each, in unlinked circuits": UNLINKED | {"day": Day(odd_raters=3)},
    "1 with each, at only 4 stations": {"stations": 4, "day": Day(odd_raters=1)},
    "every rater fair": {"day": Day()},
    "fair, but uneven": {"day": UNEVEN},
    "fair, uneven and at a ceiling": {"difficulty": -1.5, "day": replace(UNEVEN, same_order=False)},
    "fair and uneven, with 15 candidates a rater": {"candidates": 90, "day": UNEVEN},
}
SITES = {"mixed circuits": {}, "3 videos a station": UNLINKED | {"videos": 3}, "no links": UNLINKED}


def fairness_of(*tables, **settings):
    """What fairness adds to a result, and the CPU seconds that it takes once the model of ratings is fitted."""
    ratings, chosen = read(*tables, **settings), Settings(**settings)
    selected = select(ratings, chosen)
    model, scores = model_of(selected, chosen), Scores.of(counted := selected.counted(), chosen, ratings)
    assert model.posterior.residuals.size
    start = time.process_time()
    return with_fairness(Fit(), model, scores, counted, chosen), time.process_time() - start


def by_domain(scores):
    """Each domain's items as one, which reads sooner and gives the same figures."""
    keys = ["candidate", "station", "rater", "order", "domain", "global"]
    return scores.groupby(keys, as_index=False)[["score", "max"]].sum().assign(item=lambda table: table["domain"])


def class_list(in_group):
    return pd.DataFrame({"candidate": in_group.index, "name": "Simulated", "Group": np.where(in_group, "B", "A")})


def true_halo(station, place, day, rng):
    """How much less a candidate's domains differ for this rater's halo, as an SD, over very many candidates."""
    shown = np.tile(np.hypot(ABILITY_SD, LUCK_SD) * QUANTILES, 5)
    seen, sds = pd.DataFrame({"candidate": range(len(shown)), "circuit": 1, "shown": shown, "place": place}), []
    for has_halo in (False, True):
        marks = in_domains(station, seen, np.full(len(seen), has_halo), day, rng, rng)
        percents = 50 * marks.groupby(["candidate", "domain"])["score"].mean().unstack()
        sds.append(np.sqrt((percents - percents.mean()).var(axis=1).mean()))
    return sds[0] - sds[1]


def intervals_held(fit, truth, day, rng):
    """Counts, for the raters with each habit and for the rest. A fair rater's truth is zero."""
    counts = Counter()
    for row in fit.fairness.raters:
        is_odd = row.rater in truth["habits"][row.habit]
        true = is_odd * {"drift": -day.drift, "group_gap": day.group_gap * (1 if row.level == "A" else -1)}.get(
            row.habit, 0
        )
        if is_odd and row.habit == "halo":
            station = next(each for each in truth["stations"] if row.rater in each.raters)
            true = true_halo(station, station.raters.tolist().index(row.rater), day, rng)
        counts["given", row.habit, is_odd] += 1
        counts["held", row.habit, is_odd] += row.interval[0] <= true <= row.interval[1]
    return counts


def habits_trial(seed, **options):
    scores, truth = make_exam(seed=seed, **options)
    files = by_domain(scores), upload(class_list(truth["in_group"]), "class-list.csv")
    fit, seconds = fairness_of(*files, **settings_for(), fairness={"groups": ["Group"]})
    counts = intervals_held(fit, truth, options["day"], np.random.default_rng(seed))
    counts.update(seconds=seconds, exam_drift=any(finding.code == "exam_drift" for finding in fit.findings))
    for habit, odd in truth["habits"].items():
        named = {finding.subject for finding in fit.findings if finding.code == f"rater_{habit}"}
        counts.update(
            {("caught", habit): len(named & odd), ("odd", habit): len(odd), ("named", habit): len(named - odd)}
        )
        counts["fair", habit] = len(truth["severity"]) - len(odd)
    counts["any"] = any(counts["named", habit] for habit in HABITS)
    counts.update({("detectable", each.habit): each.detectable or 0 for each in fit.fairness.searches})
    return counts


def sites_trial(seed, videos=0, **options):
    """The error in the raters' part of the gap between two sites, and whether its interval holds. None if not given."""
    scores, truth = make_exam(seed=seed, videos=videos, **options)
    totals = scores.groupby(["candidate", "station", "rater", "circuit", "global"], as_index=False)[
        ["score", "max"]
    ].sum()
    fit, _ = fairness_of(totals.assign(site=np.where(totals["circuit"] > 3, "B", "A")), **settings_for(videos))
    site = next(effect for effect in fit.effects if effect.facet == "site")
    true = true_levels(truth["stations"], np.hypot(ABILITY_SD, LUCK_SD) * QUANTILES)[:, :3, 0].mean()
    if site.from_raters is None:
        return None
    return 2 * (site.from_raters - true), site.from_raters_interval[0] < true < site.from_raters_interval[1]


def _share(part, whole, places):
    return f"{part / whole:.{places}%}" if whole else ""


def print_habits(tables):
    caught, named = ([f"{what}: {habit.replace('_', ' ')}" for habit in HABITS] for what in ("caught", "fair named"))
    print_headings("exam", *caught, *named, "exams that name any fair rater", "detectable drift, gap", "CPU seconds")
    for name, (exams, counts) in tables.items():
        print_row(
            name,
            *(_share(counts["caught", habit], counts["odd", habit], 0) for habit in HABITS),
            *(_share(counts["named", habit], counts["fair", habit], 2) for habit in HABITS),
            _share(counts["any"], exams, 0),
            ", ".join(
                f"{counts['detectable', habit] / exams:.0f}" for habit in HABITS[:2] if counts["detectable", habit]
            ),
            f"{counts['seconds'] / exams:.2f}",
        )
    columns = [(habit, is_odd) for is_odd in (True, False) for habit in HABITS]
    headings = (f"{'with' if is_odd else 'without'} {habit.replace('_', ' ')}" for habit, is_odd in columns)
    print_headings("95% intervals hold", *headings, "exams said to drift")
    for name, (exams, counts) in tables.items():
        held = (_share(counts["held", *column], counts["given", *column], 0) for column in columns)
        print_row(name, *held, _share(counts["exam_drift"], exams, 0))


def main(exams=20):
    """A lone rater gives one trial an exam, so that case gets six times as many."""
    tables = {}
    for name, case in CASES.items():
        count = exams * (6 if name == LONE else 1)
        tables[name] = count, sum((habits_trial(FIRST_SEED + n, **case) for n in range(count)), Counter())
    print_habits(tables)
    print_headings("two sites", "raters' part given", "its error (RMSE), points", "95% intervals hold")
    for name, case in SITES.items():
        given = np.array([found for seed in range(2 * exams) if (found := sites_trial(seed, **case))]).reshape(-1, 2)
        figures = (f"{np.mean(given[:, 0] ** 2) ** 0.5:.1f}", f"{given[:, 1].mean():.0%}") if len(given) else ("", "")
        print_row(name, f"{len(given)} of {2 * exams}", *figures)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
