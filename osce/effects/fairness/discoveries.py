"""Hundreds of raters' habits are tested in one exam. This decides which to name, and pools their sizes."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtrit

from osce.effects.fairness.observed import Estimates
from osce.exam.grouping import Floats, Truths
from osce.findings.about_fairness import Habit

_DUE_TO_CHANCE = 0.1
"""The share of an exam's findings about habits that may be, on average."""
_PARTS: dict[Habit, int] = {"drift": 6, "group_gap": 3, "halo": 1}
"""How the habits share that. A drift is the hardest to see, and a wrong word about a group gap would do more harm."""
_POWER = 0.9


@dataclass(frozen=True, eq=False)
class Tests:
    """One test of each rater."""

    habit: Habit
    estimates: Estimates
    chance: Floats
    """Of such evidence against a fair rater."""
    is_confirmed: Truths
    """Whether all else that a finding needs is there."""

    @property
    def count(self) -> int:
        return int((~np.isnan(self.estimates.value)).sum())


class Discoveries:
    """By Benjamini and Hochberg's procedure, with a weight for each habit (Genovese et al. 2006)."""

    def __init__(self, tests: list[Tests]) -> None:
        counts = {habit: sum(each.count for each in tests if each.habit == habit) for habit in _PARTS}
        parts = {habit: _PARTS[habit] for habit, count in counts.items() if count}
        self._alone = {h: _DUE_TO_CHANCE * part / sum(parts.values()) / counts[h] for h, part in parts.items()}
        needed = np.sort(np.concatenate([[], *(self._company_needed(each) for each in tests)]))
        self._found = np.flatnonzero(needed <= np.arange(1, len(needed) + 1)).max(initial=-1) + 1

    def _company_needed(self, tests: Tests) -> Floats:
        """How many discoveries the exam must have in all, for each of these to be one."""
        return np.where(tests.is_confirmed, tests.chance / self._alone.get(tests.habit, np.nan), np.nan)

    def named(self, tests: Tests) -> Truths:
        return np.asarray(self._company_needed(tests) <= self._found)

    def detectable(self, habit: Habit, tests: list[Tests]) -> float:
        """The size at which the typical rater would be named nine times in ten, with no other discovery to help."""
        each = (t.estimates for t in tests)
        sizes = [
            ((stdtrit(e.freedom, 1 - self._alone[habit] / 2) + ndtri(_POWER)) * e.error)[~np.isnan(e.value)]
            for e in each
        ]
        return float(np.median(np.concatenate(sizes)))

    def pooled(self, tests: Tests) -> Floats:
        """Those who are named are pooled apart from the rest, who would otherwise draw them to zero."""
        value, variance, named = tests.estimates.value, tests.estimates.error**2, self.named(tests)
        found = np.full(len(value), np.nan)
        for among in (named, ~named & ~np.isnan(value)):
            if among.any():
                between = max(np.average((value**2 - variance)[among], weights=variance[among] ** -2), 0)
                found[among] = (value * between / (between + variance))[among]
        return found
