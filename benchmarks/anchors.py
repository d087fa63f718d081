"""Whether anchors recover a known shift between simulated years: `python -m benchmarks.anchors REPEATS`."""

from argparse import ArgumentParser
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from benchmarks.exams import ABILITY_SD, CONSISTENCY_SD, INTERACTION_SD, LUCK_SD, Exam, Station
from benchmarks.study import print_headings, print_row, quietly
from osce.irt.anchoring.earlier import anchors_from
from osce.irt.fitting import fit_rater_model
from tests.support import analyse, read

SIZE = Exam(candidates=60, stations=6, items=5, circuits=3)


@dataclass(frozen=True)
class Year:
    number: int = 1
    mean: float = 0
    sd: float = ABILITY_SD
    first_station: int = 0
    """A year takes the next stations of the bank from this one, so those before it do not return."""
    same_panel: bool = False
    """Whether the same few raters mark every station. They are new each year, as all raters are."""
    easier: tuple[tuple[int, int | slice, float], ...] = ()
    """A station, its item or items, and by how many logits."""


def sat(year, seed, exam=SIZE):
    """The year's marks, the true abilities, and the true unit of a fit with no anchors."""
    rng, raters = np.random.default_rng([seed, 0, year.number]), exam.circuits
    names, ability = [f"C{n:04d}" for n in range(exam.candidates)], rng.normal(year.mean, year.sd, exam.candidates)
    tables, slopes = [], []
    for s in range(year.first_station, year.first_station + exam.stations):
        items = np.random.default_rng([seed, 1, s])
        difficulty = items.normal(items.normal(exam.difficulty, 0.25), 0.6, exam.items)
        slope, steps = items.lognormal(-0.1, 0.3, exam.items), items.normal(0, 0.5, (exam.items, exam.categories - 1))
        for station, which, by in year.easier:
            difficulty[which] -= by * (station == s)
        panel = 0 if year.same_panel else s
        habits = np.random.default_rng([seed, 2, year.number, panel])
        severity = habits.normal(0, exam.severity_sd, raters)
        slopes.append(slope * habits.lognormal(0, CONSISTENCY_SD, (raters, 1)))
        steps = steps + habits.normal(0, 0.2, (raters, 1, exam.categories - 1))
        location = rng.normal(difficulty + severity[:, None], INTERACTION_SD)
        called = np.array([f"Rater {year.number}-{panel}-{r}" for r in range(raters)])
        marking = Station(called, slopes[-1], location, steps - steps.mean(axis=2, keepdims=True), severity / 2)
        place = rng.permutation(exam.candidates) % raters
        seen = pd.DataFrame({"candidate": names, "circuit": 1, "shown": rng.normal(ability, LUCK_SD), "place": place})
        tables.append(marking.marked(seen, rng).assign(station=f"S{s + 1:02d}", max=exam.categories - 1))
    return pd.concat(tables).drop(columns=["circuit", "global"]), ability, np.exp(np.log(slopes).mean())


def fitted(marks, anchors=None):
    return analyse(marks).with_fit(quietly(fit_rater_model, read(marks), anchors=anchors))


def repeat(seed, every_case):
    """A row for each case. The truth is on the first year's scale."""
    weaker = Year(2, mean=-0.4, sd=0.4, first_station=2)
    for panel in (False, True)[: 1 + every_case]:
        marks, first, unit = sat(Year(same_panel=panel), seed)
        if not (base := fitted(marks)).rater_model.converged:
            yield {"case": "a first year"}
            continue

        def case(name, year, anchors, origin=first.mean(), unit=unit):  # noqa: B008
            marks, ability, _ = sat(year, seed)
            result = fitted(marks, anchors)
            return result, {"case": name} | _against(result, unit * (ability - origin))

        anchors = anchors_from(base, "Year 1")
        if panel:
            yield case("three raters mark every station", replace(weaker, same_panel=True), anchors)[1]
            continue
        second, row = case("a weaker year, with 4 of 6 stations returning", weaker, anchors)
        yield row
        if second.rater_model.converged:
            third = Year(3, mean=0.3, first_station=4)
            yield case("a third year, through the second", third, anchors_from(second, "Year 2"))[1]
        if not every_case:
            continue
        yield case("one item 1.5 logits easier", replace(weaker, easier=((3, 0, 1.5),)), anchors)[1]
        yield case("one station 1.2 logits easier", replace(weaker, easier=((3, slice(None), 1.2),)), anchors)[1]


def _against(result, truth):
    if (found := result.rater_model.anchoring) is None:
        return {}
    rows = pd.DataFrame([dict(row) for row in result.rater_model.candidates])
    flagged = [(f.station, f.items) for f in result.findings if f.code.endswith("anchor_contradicted")]
    changed = [("S04", ("Q1",)), ("S04", ())]
    return {
        "error": found.mean - truth.mean(),
        "half": np.diff(found.mean_interval)[0] / 2,
        "mean": found.mean_interval[0] <= truth.mean() <= found.mean_interval[1],
        "sd": found.sd_interval[0] <= truth.std() <= found.sd_interval[1],
        "sd_ratio": found.sd / truth.std(),
        "abilities": ((rows["low"] <= truth) & (truth <= rows["high"])).mean(),
        "found": any(each in changed for each in flagged),
        "others": sum(each not in changed for each in flagged),
    }


def summarise(rows):
    print_headings(
        "case", "converged", "bias of the mean", "its RMSE", "its interval, ±", "holds the mean", "SD over the truth",
        "holds the SD", "holds the abilities", "that item or station is flagged", "other flags",
    )  # fmt: skip
    for name, tried in pd.DataFrame(rows).groupby("case", sort=False):
        fits = tried.dropna().drop(columns="case").astype(float)
        mean, total = fits.mean(), fits.sum()
        print_row(
            name, f"{len(fits)} of {len(tried)}", f"{mean['error']:+.2f}", f"{(fits['error'] ** 2).mean() ** 0.5:.2f}",
            f"{mean['half']:.2f}", f"{total['mean']:.0f}", f"{mean['sd_ratio']:.2f}", f"{total['sd']:.0f}",
            f"{mean['abilities']:.1%}", f"{total['found']:.0f}", f"{total['others']:.0f}",
        )  # fmt: skip


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("repeats", type=int)
    parser.add_argument("--every-case", action="store_true", help="Also changed items, and one panel of raters.")
    asked = parser.parse_args()
    summarise([row for seed in range(1, asked.repeats + 1) for row in repeat(seed, asked.every_case)])
