"""The pass rule, applied to everyone at once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from osce.exam.grouping import Floats, Indices
from osce.exam.names import name_key
from osce.exam.regulations import Rule
from osce.results.standard import Outcomes
from osce.standard.rounding import reaches, reaches_cut, rounded_mark, rounded_score
from osce.standard.scores import Scores, Truths

FAIL, UNDECIDED, PASS = -1, 0, 1


@dataclass(frozen=True)
class Judge:
    scores: Scores
    cuts: Floats
    added: float
    """To the standard, to make the pass mark."""
    rule: Rule

    def moved(self, by: float) -> "Judge":
        return replace(self, added=self.added + by)

    @property
    def pass_mark(self) -> float:
        return float(rounded_mark(self.cuts @ self.scores.weights + self.added, self.rule))

    @cached_property
    def own_marks(self) -> Floats:
        """The pass mark, except for those who are judged on fewer stations."""
        prorated = rounded_mark(self.scores.own_weights @ self.cuts + self.added, self.rule)
        return np.where(self.scores.excused.any(axis=1), prorated, self.pass_mark)

    @cached_property
    def own_scores(self) -> Floats:
        return rounded_score(self.scores.exam, self.rule)

    @cached_property
    def stations_passed(self) -> Truths:
        return reaches_cut(self.scores.counted, self.cuts, self.rule) & ~self.scores.zeroed

    @cached_property
    def required(self) -> Indices:
        """Stations to pass. With fewer taken it is the same share of them, rounded up."""
        taken = (~self.scores.excused).sum(axis=1)
        return np.asarray(-(-self.rule.minimum_stations * taken // len(self.cuts)))

    @cached_property
    def critical(self) -> Truths:
        critical = set(map(name_key, self.rule.critical_stations))
        return np.array([name_key(station) in critical for station in self.scores.stations])

    def verdicts(self, stations_passed: Truths | None = None) -> Indices:
        """Pro-rating cannot stand in for a critical station, so whoever missed one can fail but not yet pass."""
        passed = self.stations_passed if stations_passed is None else stations_passed
        excused = self.scores.excused[:, self.critical]
        holds = reaches(self.own_scores, self.own_marks) & (passed.sum(axis=1) >= self.required)
        holds &= (passed[:, self.critical] | excused).all(axis=1)
        undecided = np.isnan(self.own_scores) | (holds & excused.any(axis=1))
        return np.where(undecided, UNDECIDED, np.where(holds, PASS, FAIL))

    def outcomes(self) -> Outcomes:
        verdicts = self.verdicts()
        passed, failed = int((verdicts == PASS).sum()), int((verdicts == FAIL).sum())
        rate = passed / (passed + failed) if passed + failed else None
        return Outcomes(pass_mark=self.pass_mark, passed=passed, failed=failed, pass_rate=rate)
