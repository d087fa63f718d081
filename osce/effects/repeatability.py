"""How many decisions a parallel exam would repeat, and how many the true scores would.

Candidates like these sit exams like this one, drawn from the fitted variances, and the whole rule judges each sitting.
"""

from dataclasses import replace

import numpy as np

from osce.effects.model import MARKS, RatingsModel
from osce.exam.grouping import Floats, Indices
from osce.results.standard import Regression, Repeatability
from osce.standard.rule.judge import UNDECIDED, Judge
from osce.standard.scoring.scores import Scores

FEWEST_CANDIDATES = 5
_CANDIDATES_SIMULATED, _FEWEST_EXAMS, _MOST_EXAMS = 15_000, 8, 100


def repeatability(
    model: RatingsModel, judge: Judge, stations: list[Regression], adjusted: bool
) -> Repeatability | None:
    """If the marks are `adjusted`, raters' severity is no longer part of their error. None without several stations."""
    scores = judge.scores
    judged = (judge.verdicts() != UNDECIDED) | judge.awaiting
    judged[list(scores.rulings.on_result)] = False
    if judged.sum() < FEWEST_CANDIDATES or np.median((~np.isnan(scores.marked)).sum(axis=1)[judged]) < 2:
        return None
    exam, rng = _Exam(model, judge, stations, adjusted), np.random.default_rng(0)
    exams = int(np.clip(_CANDIDATES_SIMULATED // judged.sum(), _FEWEST_EXAMS, _MOST_EXAMS))
    truth, first, second = np.array([exam.verdicts(rng) for _ in range(exams)])[..., judged].swapaxes(0, 1)
    return Repeatability(consistency=(first == second).mean(), accuracy=np.mean([first == truth, second == truth]))


class _Exam:
    """Matrices are candidates by stations."""

    def __init__(self, model: RatingsModel, judge: Judge, stations: list[Regression], adjusted: bool) -> None:
        scores, seating = judge.scores, judge.scores.seating
        variances = {name: each[MARKS, MARKS] for name, each in model.posterior.covariances.items()}
        # Anyone may be recalled in another sitting, so everyone is given the second stage.
        later = seating.on_form & seating.second
        self._judge, self._scores = judge, replace(scores, due=scores.due | later)
        self._absent = np.where(np.isnan(scores.marked) & ~later, np.nan, 0)
        self._ability, self._doubt = _abilities(model, scores, variances)
        labels = range(len(stations))
        above = scores.marked - self._ability[:, None]
        self._level = np.array([_mean(above[seating.taken == label]) for label in labels])[seating.taken]
        spread = np.array([scores.at(label).var() if len(scores.at(label)) else 0 for label in labels])
        # Where nearly everyone gets the same marks, an abler candidate gets no more.
        self._loading = np.minimum(1, np.sqrt(spread / variances["candidate"]))[seating.taken]
        self._loading[:, seating.second] = 1
        errors = _errors(model, seating.labels, variances, adjusted)
        errors = np.where(np.isnan(errors), np.maximum(spread - variances["candidate"], 0), errors)
        self._error = np.sqrt(errors)[seating.taken]
        self._cut_errors = np.array([station.se_with_raters or station.se or 0 for station in stations])
        self._domains = _Domains(scores) if judge.critical_domains.any() else None

    def verdicts(self, rng: np.random.Generator) -> list[Indices]:
        """On some true scores, and at two sittings of the same candidates."""
        true = self._level + self._loading * rng.normal(self._ability, self._doubt)[:, None] + self._absent
        profiles = self._domains.true(rng) if self._domains else 0.0
        found = [self._judged(true, profiles, 0 * self._cut_errors)]
        for _ in range(2):
            noise = self._domains.noise(rng) if self._domains else 0.0
            found.append(self._judged(rng.normal(true, self._error), profiles + noise, rng.normal(0, self._cut_errors)))
        return found

    def _judged(self, marked: Floats, profiles: Floats | float, cut_errors: Floats) -> Indices:
        """What the rule adds to the standard, and the minimum of stations, stay as they are."""
        judge, marked = self._judge, marked.clip(0, 100)
        in_domains = (marked[..., None] + profiles).clip(0, 100) if self._domains else judge.scores.domains.marked
        cuts = {"cuts": judge.cuts + cut_errors, "domain_cuts": judge.domain_cuts + cut_errors[:, None]}
        return replace(judge, scores=self._scores.with_marks(marked, in_domains), **cuts).on_marks()  # type: ignore[arg-type]


def _abilities(model: RatingsModel, scores: Scores, variances: dict[str, float]) -> tuple[Floats, Floats]:
    """Each candidate's, with an SD such that draws of them are spread as true abilities are."""
    posts, means = model.posts, model.abilities
    estimates = dict(zip(posts.candidates, means.tolist(), strict=True))
    own = model.posterior.means("candidate")[posts.rating_candidate[model.live], MARKS]
    explained = min(float(np.mean(own**2)), variances["candidate"])
    ability = np.array([estimates.get(name, np.nan) for name in scores.candidates])
    known = ~np.isnan(ability)
    return np.where(known, ability, _mean(ability)), np.sqrt(variances["candidate"] - known * explained)


def _errors(model: RatingsModel, labels: list[str], variances: dict[str, float], adjusted: bool) -> Floats:
    """The variance of a score about the candidate's true one, for each label. NaN where the model did not see it."""
    posts, live = model.posts, model.live
    panel = posts.panel[posts.rating_post]
    first = np.unique(panel, return_index=True)[1]
    seen = np.unique(np.column_stack([panel, posts.rating_candidate])[live], axis=0)[:, 0]
    raters = np.bincount(panel, live) / np.maximum(np.bincount(seen, minlength=len(first)), 1)
    severity = 0 if adjusted else model.severity_variance
    luck, noise = (variances.get(name, 0) / model.weights[first] for name in ("performance", "noise"))
    by_panel = luck + (noise + severity) / np.maximum(raters, 1)
    station, available = posts.station[posts.rating_post[first]], posts.available[posts.rating_post[first]]
    shares = available / np.bincount(station, available)[station]
    found = dict(zip(posts.stations, np.bincount(station, shares**2 * by_panel).tolist(), strict=True))
    return np.array([found.get(label, np.nan) for label in labels])


class _Domains:
    """How far each domain's score lies from its station's: a part that is the candidate's own, and noise."""

    def __init__(self, scores: Scores) -> None:
        taken, gaps = scores.seating.taken, scores.domains.marked - scores.marked[..., None]
        tested = scores.domains.shares > 0
        usual = np.array([[_mean(own) for own in gaps[taken == label].T] for label in range(len(tested))])
        self._usual = np.where(tested, usual, np.nan)[taken]
        gaps = gaps - self._usual
        count = np.isfinite(gaps).sum(axis=1)
        means = np.nansum(gaps, axis=1) / np.maximum(count, 1)
        freedom = np.maximum(count - 1, 0).sum(axis=0)
        total = np.nansum(gaps**2, axis=(0, 1)) / np.maximum(count.sum(axis=0), 1)
        within = np.nansum((gaps - means[:, None]) ** 2, axis=(0, 1)) / np.maximum(freedom, 1)
        self._noise = np.where(freedom > 0, np.minimum(within, total), total)
        own = total - self._noise
        reliability = count * own / np.maximum(count * own + self._noise, 1e-12)
        self._means, self._doubt = reliability * means, np.sqrt(own * (1 - reliability))

    def true(self, rng: np.random.Generator) -> Floats:
        return np.asarray(self._usual + rng.normal(self._means, self._doubt)[:, None])

    def noise(self, rng: np.random.Generator) -> Floats:
        return rng.normal(0, np.sqrt(self._noise), self._usual.shape)


def _mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else 0
