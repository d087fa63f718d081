"""Did raters decide anyone's result? The exam is judged again with their severity taken off marks and grades."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from osce.effects.model import GRADES, MARKS, RatingsModel
from osce.exam.choices.changes import Allowance, MovePassMark, RemoveSeverity
from osce.exam.choices.proposal import NO_REASON_YET
from osce.exam.choices.settings import Settings
from osce.exam.grouping import Floats, Indices, averaging, codes, group_sums, times
from osce.exam.ratings import Ratings
from osce.results.part import known
from osce.results.standard import Adjusted, Cause, RaterEffect
from osce.standard.cuts.regression import Z_95
from osce.standard.judgement import Judgement, set_standard
from osce.standard.rule.decisions import DECISIONS
from osce.standard.rule.judge import PASS, Judge
from osce.standard.rule.pass_mark import judge_of
from osce.standard.scoring.allowances import allowed, gain, place_among
from osce.standard.scoring.scores import Scores

WORTH_LISTING = 0.05
_DRAWS, _DRAWS_AT_ONCE = 200, 20
_DOUBT_OF_THE_MOVE = 0.3
"""Severity is not quite the same at every level of performance. In simulations that adds about this share of the
standard's move to its error."""
_OWN_HABITS = ("rater", "post", "outlier")
_MOST_CAUSES, _LEAST_CAUSE = 3, 0.05


class Adjustment:
    def __init__(self, model: RatingsModel, scores: Scores) -> None:
        """`scores` are as they were marked. A rating that the model did not see is left as it is."""
        posts = model.posts
        self.model, self._scores = model, scores
        self._names = [(posts.station_of(p), posts.raters[rater]) for p, rater in enumerate(posts.rater)]
        self.post = place_among(scores.ratings, self._names)
        self._ratings = np.bincount(self.post[self.post >= 0], minlength=len(posts))

    @cached_property
    def draws(self) -> Floats:
        """What would make each post its station's average rater, as posts by marks and grades by draws.

        That average is over the ratings that count, so each station keeps its mean. A last row of zeros is for no post.
        """
        model, panel = self.model, self.model.posts.panel
        weights = self._ratings * ~model.apart
        totals = np.bincount(panel, weights)[panel]
        levels = model.levels.reshape(len(panel), -1)
        average = group_sums(weights[:, None] * levels, panel)[panel] / np.maximum(totals, 1)[:, None]
        found = np.zeros((len(panel) + 1, 2, model.levels.shape[2]))
        found[:-1, : model.levels.shape[1]] = ((average - levels) * (totals > 0)[:, None]).reshape(model.levels.shape)
        return found

    @cached_property
    def allowances(self) -> list[Allowance]:
        """Rounded, as a board would adopt them. Their order tells nothing of the raters' names."""
        means = self.draws[:-1].mean(axis=2)
        rows = zip(self._names, means[:, MARKS].round(2) + 0, means[:, GRADES].round(3) + 0, self._ratings, strict=True)
        found = [Allowance(station=s, rater=r, marks=m, grades=g) for (s, r), m, g, n in rows if n and (m or g)]
        order = {label: n for n, label in enumerate(self._scores.seating.labels)}
        return sorted(found, key=lambda each: (order[each.station], each.marks, each.grades))

    @property
    def has_colleagues(self) -> bool:
        """Whether any station's candidates had different raters, or more than one."""
        return bool((np.bincount(self.model.posts.panel, self._ratings > 0) > 1).any())

    def effect(self, actual: Judge, ratings: Ratings, settings: Settings) -> RaterEffect | None:
        """Against the `actual` decisions. None if the adjusted marks give no pass mark."""
        if (judged := self._judged(ratings, settings, error=0)) is None:
            return None
        # A move of the pass mark follows the standard's error, of which doubt about the allowances is a part.
        if any(isinstance(change, MovePassMark) for change in settings.changes):
            error = judged.against(actual, is_adopted=False).error_of_allowances
            judged = self._judged(ratings, settings, error) or judged
        return judged.against(actual, is_adopted=bool(settings.allowances))

    def _judged(self, ratings: Ratings, settings: Settings, error: float) -> "_Judged | None":
        change = RemoveSeverity(action="remove_severity", allowances=self.allowances, error=error, reason=NO_REASON_YET)
        adopted = settings.model_copy(update={"changes": [*settings.changes, change]})
        judged = set_standard(self._scores.allowing_for(self.allowances), ratings, adopted)
        return None if judged.judge is None else _Judged(self, judged, judged.judge, adopted)


@dataclass(frozen=True)
class _Judged:
    """The exam with the likeliest severities taken off."""

    adjustment: Adjustment
    judgement: Judgement
    judge: Judge
    settings: Settings

    def against(self, actual: Judge, is_adopted: bool) -> RaterEffect:
        before, after = actual.verdicts(), self.judge.verdicts()
        drawn = [(judge.standard, judge.verdicts() != before) for judge in self._drawn()]
        cuts, chance = np.array([cut for cut, _ in drawn]), np.mean([differs for _, differs in drawn], axis=0)
        # Whose decision would differ if only the stations that they passed did.
        by_stations = actual.verdicts(self.judge.stations_passed) != before
        listed = [
            Adjusted(
                candidate=actual.scores.candidates[j],
                decision=DECISIONS[before[j]],
                score=known(actual.sat.exam[j]),
                adjusted_score=known(self.judge.sat.exam[j]),
                adjusted_decision=DECISIONS[after[j]],
                probability=chance[j],
                raters=self._causes(actual, j, 1 if before[j] != PASS else -1, by_stations[j]),
            )
            for j in np.lexsort((actual.sat.exam, -chance))
            if chance[j] >= WORTH_LISTING or before[j] != after[j]
        ]
        cut = self.judge.standard
        of_allowances = float(np.hypot(cuts.std(), (_DOUBT_OF_THE_MOVE + self._squeeze()) * self._move()))
        error, with_raters = self._errors(of_allowances**2)
        return RaterEffect(
            cut=cut,
            interval=None if error is None else (cut - Z_95 * error, cut + Z_95 * error),
            se_with_raters=with_raters,
            outcomes=self.judge.outcomes(),
            candidates=listed,
            allowances=self.adjustment.allowances,
            error_of_allowances=round(of_allowances, 3),
            adopted=is_adopted,
        )

    @cached_property
    def _lines(self) -> "_Lines":
        return _Lines(self.judge.scores, self.judgement)

    def _drawn(self) -> Iterator[Judge]:
        """One for each draw of the severities. A domain moves with its station."""
        scores, every, standard = self.judge.scores, self.adjustment.draws, self.judgement.standard
        assert standard is not None
        rated, given = scores.ratings, scores.as_marked.ratings
        own, percents, grades = (rated[[column]].to_numpy() for column in ("own_percent", "percent", "grade"))
        likeliest = allowed(given, self.adjustment.allowances)[GRADES][:, None]
        # A draw and its mirror image are half of the draws apart, so these come in pairs.
        chosen = np.arange(_DRAWS) * every.shape[2] // _DRAWS
        for batch in np.split(chosen, _DRAWS // _DRAWS_AT_ONCE):
            draws = every[..., batch][self.adjustment.post]
            marked = given[["own_percent"]].to_numpy()
            moves = np.nan_to_num((marked + gain(marked, draws[:, MARKS]) - own) * rated[["share"]].to_numpy())
            lines = self._lines.cuts(percents + moves, grades + draws[:, GRADES] - likeliest)
            lines, cells = lines - self._lines.cuts(percents, grades), scores.seating.means(rated, moves)
            for n in range(len(batch)):
                cuts, of_domains = self.judge.cuts + lines[:, n], self.judge.domain_cuts + lines[:, [n]]
                moved = scores.with_marks(scores.marked + cells[..., n], scores.domains.marked + cells[..., [n]])
                yield judge_of(moved, cuts, of_domains, self.settings, standard.error) or self.judge

    def _squeeze(self) -> float:
        """Near a ceiling raters have less room to differ over the usual candidate than over one at the standard."""
        shares = np.clip([self.judge.standard, self.judge.scores.ratings["percent"].mean()], 1, 99) / 100
        at_standard, at_mean = shares * (1 - shares)
        return float(abs(at_standard / at_mean - 1))

    def _move(self) -> float:
        """How far taking severity off moves the regressed part of the standard."""
        scores = self.judge.scores
        after, before = (
            self._lines.cuts(each.ratings[["percent"]].to_numpy(), each.ratings[["grade"]].to_numpy())[:, 0]
            for each in (scores, scores.as_marked)
        )
        return float((after - before) @ scores.label_weights(self.judge.cuts))

    def _errors(self, of_severities: float) -> tuple[float | None, float | None]:
        """The standard's error with these stations' raters, and with others like them."""
        weights, model = self.judge.scores.label_weights(self.judge.cuts), self.adjustment.model
        if (of_candidates := self._lines.variance(weights)) is None:
            return None, None
        pulls, post = self._lines.pulls(weights), self.adjustment.post[self._lines.rows]
        by_post = np.bincount(post[post >= 0], pulls[post >= 0], len(model.posts))
        directions = np.column_stack([by_post, -by_post * model.slopes[model.posts.panel]])
        # What a team shares is left out: only a few videos show it, so its variance is mostly the prior's.
        of_raters = model.raters_variance(directions[None, :, : len(model.in_marks)], _OWN_HABITS).item()
        return float(np.sqrt(of_candidates + of_severities)), float(np.sqrt(of_candidates + of_severities + of_raters))

    @cached_property
    def _cells(self) -> tuple[Indices, Indices, list[str]]:
        rated = self.judge.scores.ratings
        return *self.judge.scores.seating.cells(rated), rated["rater"].tolist()

    def _causes(self, actual: Judge, candidate: int, direction: int, by_stations: bool) -> list[Cause]:
        """The raters who did most to keep this candidate from the other decision, in points or `by_stations`."""
        (row, column, raters), scores = self._cells, self.judge.sat
        own = np.flatnonzero(row == candidate)
        after, before = (judge.scores.ratings["percent"].to_numpy()[own] for judge in (self.judge, actual))
        points = (after - before) * scores.own_weights[candidate, column[own]] / np.bincount(column[own])[column[own]]
        turned = (self.judge.stations_passed != actual.stations_passed)[candidate, column[own]]
        ranked = np.lexsort((-direction * points, ~(turned & by_stations)))
        labels = scores.seating.taken[candidate, column[own]]
        return [
            Cause(rater=raters[own[n]], station=scores.seating.labels[labels[n]], points=points[n])
            for n in ranked
            if direction * points[n] >= _LEAST_CAUSE
        ][:_MOST_CAUSES]


class _Lines:
    """The regressions behind the cuts, for many draws at once."""

    def __init__(self, scores: Scores, judgement: Judgement) -> None:
        rated, stations = scores.ratings, judgement.stations
        label = codes(rated["station"])
        regressed = np.array([station.source == "regression" and station.cut is not None for station in stations])
        self.rows = np.flatnonzero(regressed[label] & rated[["percent", "grade"]].notna().all(axis=1).to_numpy())
        self._label, self._mean = label[self.rows], averaging(label[self.rows], len(stations))
        self._borderline = judgement.regressions.scale.borderline if judgement.regressions else 0
        self._candidate = codes(rated["candidate"])[self.rows]
        self._percents, self._grades = (rated[column].to_numpy()[self.rows] for column in ("percent", "grade"))

    def cuts(self, percents: Floats, grades: Floats) -> Floats:
        """Labels by draws, from ratings by draws. Zero where a cut is not regressed."""
        percents, grades = percents[self.rows], grades[self.rows]
        middle = times(self._mean, grades)
        away = grades - middle[self._label]
        slopes = times(self._mean, away * percents) / np.maximum(times(self._mean, away**2), 1e-12)
        return np.asarray(times(self._mean, percents) + slopes * (self._borderline - middle))

    @cached_property
    def _terms(self) -> tuple[Floats, Floats, Floats]:
        """For each rating: its weight in its cut, its leverage, and its residual."""
        label, count = self._label, np.bincount(self._label)[self._label]
        middle = times(self._mean, self._grades)[label]
        away = self._grades - middle
        scaled = away / times(self._mean, away**2)[label]
        fitted = times(self._mean, self._percents)[label] + away * times(self._mean, scaled * self._percents)[label]
        return (1 + scaled * (self._borderline - middle)) / count, (1 + scaled * away) / count, self._percents - fitted

    def pulls(self, weights: Floats) -> Floats:
        """How far the standard moves with each rating's percentage, given each label's weight in it."""
        return np.asarray(self._terms[0] * weights[self._label])

    def variance(self, weights: Floats) -> float | None:
        """Of the standard, with other candidates. One candidate's residuals go together, so they are added first."""
        if len(self.rows) == 0 or self._terms[1].max() > 1 - 1e-9:
            return None
        _, leverage, residuals = self._terms
        return float((np.bincount(self._candidate, self.pulls(weights) * residuals / (1 - leverage)) ** 2).sum())
