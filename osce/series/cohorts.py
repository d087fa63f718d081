"""Each sitting beside the others: how much of a difference is the cohort's, the stations' and the raters'."""

from collections.abc import Iterator

import numpy as np

from osce.exam.grouping import Floats, Truths
from osce.results.series import Comparison, Sitting, Split
from osce.series.fitted import Fitted, estimate

_TERMS = {"cohort": ("cohort",), "stations": ("station", "use"), "raters": ("rater", "post")}


class _Parts:
    def __init__(self, fitted: Fitted) -> None:
        shares = [each.shares for each in fitted.reductions]
        self.fitted, self.means = fitted, np.array([each.mean for each in fitted.reductions])
        self.parts = {name: fitted.solution.mean_parts(shares, *terms) for name, terms in _TERMS.items()}
        self.by_raters = fitted.linked_by(fitted.rater_of)

    def _contrast(self, sitting: int, against: Truths) -> Floats:
        weights = -self.fitted.sizes * against / self.fitted.sizes[against].sum()
        weights[sitting] += 1
        return np.asarray(weights)

    def split(self, sitting: int, against: Truths) -> Split:
        """Without a rater in common, new raters are taken to be as severe as the old, give or take chance."""
        others = against & (np.arange(len(against)) != sitting)
        if not (others & (self.fitted.group == self.fitted.group[sitting])).any():
            return Split()
        weights, shares_raters = self._contrast(sitting, against), self.by_raters[sitting] in self.by_raters[others]
        found = {
            name: estimate(float(weights @ mean), float(weights @ doubt @ weights))
            for name, (mean, doubt) in self.parts.items()
        }
        return Split(**found | ({} if shares_raters else {"raters": None}))

    def comparison(self, sitting: int, against: Truths) -> Comparison | None:
        if not against.any():
            return None
        observed = self._contrast(sitting, against) @ self.means
        return Comparison(exams=against.sum(), observed=observed, **dict(self.split(sitting, against)))


def _last_before(sitting: int, sizes: Floats) -> int:
    """A year is set against last year, and not against last year's resit. The first sitting has -1."""
    return int(max(np.flatnonzero(2 * sizes[:sitting] >= sizes[sitting]), default=sitting - 1))


def described_sittings(fitted: Fitted) -> Iterator[Sitting]:
    parts, place = _Parts(fitted), np.arange(len(fitted.sittings))
    for n, sat in enumerate(fitted.sittings):
        linked, last = fitted.group == fitted.group[n], _last_before(n, fitted.sizes)
        yield Sitting(
            exam=sat.exam,
            date=sat.date,
            revision=sat.revision,
            group=fitted.group[n] + 1,
            candidates=fitted.sizes[n],
            mean=parts.means[n],
            beside_others=parts.comparison(n, (place != n) & (linked | (linked.sum() == 1))),
            last=fitted.sittings[last].exam if n else None,
            beside_last=parts.comparison(n, place == last),
            **dict(parts.split(n, linked)),
            **sat.digest.model_dump(include={"cut", "pass_mark", "pass_rate", "sem", "length"}),
        )
