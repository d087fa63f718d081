"""What can be seen with no model: how far each level scored from everyone, and how often it passed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtr, stdtrit

from osce.exam.grouping import Floats, Indices, Truths, codes, means_of
from osce.findings.about_fairness import Ends
from osce.standard.cuts.regression import Z_95
from osce.standard.rule.judge import FAIL, PASS, Judge
from osce.standard.scoring.scores import Scores

_CHANCE_OF_A_FINDING = 0.01
_LEAST_FREEDOM = 7


@dataclass(frozen=True)
class Estimates:
    """Some figures with their standard errors. What is not known is NaN."""

    value: Floats
    error: Floats
    freedom: Floats

    @cached_property
    def reach(self) -> Floats:
        return np.asarray(stdtrit(self.freedom, 0.975) * self.error)

    @cached_property
    def chance(self) -> Floats:
        """Of a value so far from zero, on either side, if the truth were zero."""
        return np.asarray(2 * stdtr(self.freedom, -np.abs(self.value) / np.maximum(self.error, 1e-9)))

    def are_clear(self, tests: int = 1) -> Truths:
        """Whether each is too far from zero for chance, when it is one of so many `tests`."""
        return np.asarray(self.chance * tests < _CHANCE_OF_A_FINDING)

    def point(self, at: int) -> float | None:
        return None if np.isnan(self.value[at]) else float(self.value[at])

    def interval(self, at: int) -> Ends | None:
        value, reach = float(self.value[at]), float(self.reach[at])
        return None if np.isnan(value + reach) else (value - reach, value + reach)


def level_means(values: Floats, level: Indices, candidate: Indices, less_everyone: bool = False) -> Estimates:
    """Each level's mean, or that less the mean of all. A candidate's values go together, so they are added first."""
    means, sizes = means_of(values, level), np.bincount(level)
    pulls = csr_array(((values - means[level]) / sizes[level], (level, candidate)))
    own: Floats = pulls.power(2).sum(axis=1)
    people, on_everyone = np.diff(pulls.indptr), np.asarray(sizes @ pulls) / len(values)
    variances = own + less_everyone * (on_everyone @ on_everyone - 2 * (pulls @ on_everyone))
    # Two candidates can agree by chance, so a small level makes up its degrees of freedom from the other levels.
    freedom, in_all = np.where(people > 1, people - 1, np.nan), (people - 1).sum()
    borrowed = np.clip(min(_LEAST_FREEDOM, in_all) - freedom, 0, None)
    usual = own @ people**2 / max(in_all, 1) / people * (1 - less_everyone * sizes / len(values))
    errors = np.sqrt((np.maximum(variances, 0) * people + borrowed * usual) / (freedom + borrowed))
    return Estimates(means - less_everyone * values.mean(), errors, freedom + borrowed)


def pass_rate(passed: Floats) -> tuple[float | None, Ends | None]:
    """The share who passed, with Wilson's interval. A NaN is someone with no decision."""
    if not (count := int((~np.isnan(passed)).sum())):
        return None, None
    rate, prior = float(np.nanmean(passed)), Z_95**2 / count
    middle, reach = (rate + prior / 2) / (1 + prior), (prior * rate * (1 - rate) + prior**2 / 4) ** 0.5 / (1 + prior)
    return rate, (max(middle - reach, 0), min(middle + reach, 1))


def as_passes(verdicts: Indices) -> Floats:
    return np.select([verdicts == PASS, verdicts == FAIL], [1.0, 0.0], np.nan)


@dataclass(frozen=True)
class Margins:
    """Scores against each candidate's own cuts. A second stage is taken by a chosen few, so it is left out."""

    scores: Scores
    judge: Judge | None

    @cached_property
    def cuts(self) -> Floats:
        """For each label. Where some have no cut, variants are levelled by their means."""
        label, first = self.scores.seating.labels, ~self.scores.seating.second[self.scores.seating.station_of]
        if self.judge and not np.isnan(self.judge.cuts[first]).any():
            return self.judge.cuts
        return self.scores.ratings.groupby("station")["percent"].mean().reindex(label).to_numpy(float)

    @cached_property
    def at_stations(self) -> Floats:
        """Candidates by stations. A zero that the board gave for an absence is no mark."""
        return np.where(self.scores.first_stage.due, self.scores.above(self.cuts), np.nan)

    def over_stations(self, values: Floats) -> Floats:
        """Each candidate's weighted mean over the stations at which they were marked."""
        return np.asarray((np.nan_to_num(values) * self.shares).sum(axis=1))

    @cached_property
    def shares(self) -> Floats:
        return self.scores.shares(~np.isnan(self.at_stations))

    @cached_property
    def in_domains(self) -> Floats:
        """Candidates by domains, against the domains' cuts or, failing those, each variant's mean."""
        scores, first = self.scores, self.scores.first_stage
        label = codes(scores.ratings["station"])
        known = ~np.isnan(scores.domains.percents)
        cuts = np.zeros((len(self.cuts), known.shape[1]))
        for domain, rows in enumerate(known.T):
            counts = np.bincount(label[rows], minlength=len(cuts))
            cuts[:, domain] = np.bincount(label[rows], scores.domains.percents[rows, domain], len(cuts))
            cuts[:, domain] /= np.maximum(counts, 1)
        if self.judge:
            cuts = np.where(np.isnan(self.judge.domain_cuts), cuts, self.judge.domain_cuts)
        return first.by_domain() - first.by_domain(cuts[scores.seating.taken])

    @cached_property
    def cells(self) -> tuple[Indices, Indices]:
        """The candidate and the station of each of the scores' ratings."""
        return self.scores.seating.cells(self.scores.ratings)

    @cached_property
    def counts(self) -> Truths:
        """For each of the scores' ratings, whether it is part of a margin."""
        return np.asarray(~np.isnan(self.at_stations[self.cells] + self.scores.ratings["percent"].to_numpy()))

    @cached_property
    def weights(self) -> Floats:
        """Each rating's share of its candidate's score."""
        cell = np.ravel_multi_index(self.cells, self.shares.shape)
        return np.where(self.counts, self.shares[self.cells] / np.bincount(cell)[cell], 0)
