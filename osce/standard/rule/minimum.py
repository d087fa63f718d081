"""The minimum of stations, derived as the number that a candidate at the pass mark is expected to pass (Homer 2023)."""

from dataclasses import replace

import numpy as np

from osce.exam.choices.regulations import PassingLine
from osce.exam.grouping import Indices
from osce.standard.cuts.regression import least_squares
from osce.standard.rule.judge import Judge
from osce.standard.rule.rounding import TIE, rounded_mark

FEWEST_CANDIDATES = 3


def passing_line(judge: Judge) -> PassingLine | None:
    """From those who took every station. A ruling on one of them must not move the minimum for the rest."""
    scores = judge.scores.first_stage
    unruled = replace(scores, rulings=scores.rulings.with_nobody_excused())
    judge = replace(judge, scores=unruled, recall=None)
    above = unruled.exam - judge.own_standards
    rows = unruled.is_complete & ~np.isnan(above)
    line = least_squares(above[rows].round(9), judge.stations_passed[rows].sum(axis=1) / unruled.due[rows].sum(axis=1))
    if line is None or line.n < FEWEST_CANDIDATES:
        return None
    return PassingLine(at_standard=line.at(0), slope=line.slope, candidates=line.n)


def expected_share(line: PassingLine, judge: Judge) -> float:
    """Of their stations, for a candidate at the pass mark."""
    pass_mark = float(rounded_mark(judge.first_standard + judge.added_to_first_stage, judge.rule))
    return min(1, max(0, line.at_standard + line.slope * (pass_mark - judge.first_standard)))


def nearest_count(share: float, stations: Indices) -> Indices:
    """To the nearest station, with a half going up."""
    return np.floor(share * stations + 0.5 + TIE).astype(np.intp)
