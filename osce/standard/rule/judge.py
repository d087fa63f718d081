"""The pass rule, applied to everyone at once."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from osce.exam.choices.regulations import Rule
from osce.exam.grouping import Floats, Indices, Truths
from osce.exam.names import name_key
from osce.results.standard import Outcomes
from osce.standard.rule.rounding import reaches, reaches_cut, rounded_mark, rounded_score
from osce.standard.scoring.scores import Scores

FAIL, UNDECIDED, PASS = -1, 0, 1


@dataclass(frozen=True)
class Recall:
    """What is added to the first stage's standard, in a sequential exam."""

    to_pass: float
    """For the pass mark of those who are judged on it alone."""
    to_clear: float
    """For the score below which they are recalled."""


@dataclass(frozen=True)
class Judge:
    scores: Scores
    cuts: Floats
    """For each label. NaN leaves those who took it with no decision."""
    domain_cuts: Floats
    """Labels by domains."""
    added: float
    """To the standard, to make the pass mark."""
    rule: Rule
    minimum: Indices | int
    """Stations to pass, out of all those on a candidate's form or in its first stage."""
    critical: Truths
    """For each label, whether it must be passed."""
    recall: Recall | None = None

    def moved(self, by: float) -> "Judge":
        recall = self.recall and Recall(self.recall.to_pass + by, self.recall.to_clear + by)
        return replace(self, added=self.added + by, recall=recall)

    @cached_property
    def standard(self) -> float:
        return float(np.nan_to_num(self.cuts) @ self.scores.label_weights(self.cuts))

    @property
    def first_standard(self) -> float:
        return float(np.nan_to_num(self.cuts) @ self.scores.label_weights(self.cuts, first_stage=True))

    @property
    def added_to_first_stage(self) -> float:
        return self.recall.to_pass if self.recall else self.added

    @cached_property
    def pass_mark(self) -> float:
        return float(rounded_mark(self.standard + self.added, self.rule))

    @cached_property
    def first_stage(self) -> "Judge | None":
        """Whoever it fails is recalled."""
        if self.recall is None:
            return None
        return replace(self, scores=self.scores.first_stage, added=self.recall.to_clear, recall=None)

    @cached_property
    def recalled(self) -> Truths:
        if self.first_stage is None:
            return np.zeros(len(self.scores.candidates), dtype=bool)
        return np.asarray(self.first_stage.on_marks() == FAIL)

    @cached_property
    def sat(self) -> Scores:
        """The scores that each is judged on. A second stage counts only for those who were recalled to it."""
        return self.scores.judged_on_both(self.recalled) if self.recall else self.scores

    @cached_property
    def on_both_stages(self) -> Truths:
        return np.asarray(self.sat.counts[:, self.scores.seating.second].any(axis=1))

    @cached_property
    def awaiting(self) -> Truths:
        """Recalled, and with nothing yet from the second stage."""
        return self.recalled & ~self.on_both_stages

    @cached_property
    def own_cuts(self) -> Floats:
        return np.asarray(self.cuts[self.scores.seating.taken])

    @cached_property
    def own_standards(self) -> Floats:
        """The weighted mean of the cuts of the variants that each is judged on."""
        return self.sat.weighted(self.own_cuts)

    @cached_property
    def own_marks(self) -> Floats:
        added = np.where(self.on_both_stages, self.added, self.added_to_first_stage)
        # Whoever has the exam's own standard gets its pass mark to the last digit.
        standards = np.where(np.abs(self.own_standards - self.standard) < 1e-11, self.standard, self.own_standards)
        return rounded_mark(standards + added, self.rule)

    @cached_property
    def own_scores(self) -> Floats:
        return rounded_score(self.sat.exam, self.rule)

    @cached_property
    def stations_passed(self) -> Truths:
        return reaches_cut(self.sat.counted, self.own_cuts, self.rule) & ~self.sat.zeroed

    @cached_property
    def required(self) -> Indices:
        """Stations to pass. With fewer taken, or with a second stage, it is the same share of them, rounded up."""
        seating = self.scores.seating
        minimum, out_of = np.asarray(self.minimum), seating.lengths
        if (over_both := self.rule.minimum_over_both_stages) is not None:
            minimum = np.where(self.on_both_stages, over_both, minimum)
            out_of = np.where(self.on_both_stages, seating.on_form.sum(axis=1), out_of)
        return np.asarray(-(-minimum * self.sat.counts.sum(axis=1) // np.maximum(out_of, 1)))

    @cached_property
    def own_critical(self) -> Truths:
        return np.asarray(self.critical[self.scores.seating.taken] & self.sat.due)

    @cached_property
    def critical_domains(self) -> Truths:
        critical = set(map(name_key, self.rule.critical_domains))
        return np.array([name_key(name) in critical for name in self.scores.domains.names], dtype=bool)

    @cached_property
    def domains(self) -> tuple[Floats, Floats]:
        """Each candidate's score in each domain, and their cut for it."""
        return self.sat.by_domain(), self.sat.by_domain(self.domain_cuts[self.scores.seating.taken])

    @cached_property
    def domains_failed(self) -> Truths:
        scores, cuts = self.domains
        return np.asarray(~reaches_cut(scores, cuts, self.rule) & ~np.isnan(scores + cuts))

    @cached_property
    def domains_lacking(self) -> Truths:
        """The critical domains in which each has no score. One that only the second stage tests is not asked of all."""
        seating = self.scores.seating
        in_first = (self.scores.domains.shares[~seating.second[seating.station_of]] > 0).any(axis=0)
        return np.asarray(
            np.isnan(np.add(*self.domains)) & self.critical_domains & (in_first | self.on_both_stages[:, None])
        )

    def on_marks(self, stations_passed: Truths | None = None) -> Indices:
        """Nothing can stand in for a critical station or domain, so whoever lacks one can fail but not yet pass."""
        passed = self.stations_passed if stations_passed is None else stations_passed
        holds = reaches(self.own_scores, self.own_marks) & (passed.sum(axis=1) >= self.required)
        holds &= ~(self.own_critical & ~passed & ~self.sat.excused).any(axis=1)
        lacks = (self.own_critical & self.sat.excused).any(axis=1)
        if self.critical_domains.any():
            holds &= ~self.domains_failed[:, self.critical_domains].any(axis=1)
            lacks |= self.domains_lacking.any(axis=1)
        undecided = np.isnan(self.own_scores + self.own_marks) | (holds & lacks) | self.awaiting
        return np.where(undecided, UNDECIDED, np.where(holds, PASS, FAIL))

    def verdicts(self, stations_passed: Truths | None = None) -> Indices:
        verdicts = self.on_marks(stations_passed)
        for j, ruling in self.scores.rulings.on_result.items():
            verdicts[j] = FAIL if ruling.action == "fail" else UNDECIDED
        return verdicts

    def outcomes(self) -> Outcomes:
        verdicts = self.verdicts()
        passed, failed = int((verdicts == PASS).sum()), int((verdicts == FAIL).sum())
        rate = passed / (passed + failed) if passed + failed else None
        return Outcomes(pass_mark=self.pass_mark, passed=passed, failed=failed, pass_rate=rate)
