"""How precise an exam of some design would be.

The variances say how each figure moves with the design. Its level is the basis's own, so the forecast for the design
that was sat is that exam's result.
"""

from bisect import bisect_left
from functools import cached_property

import numpy as np
from pydantic import Field
from scipy.special import ndtr

from osce.exam.grouping import Floats
from osce.planning.basis import Basis, Design
from osce.results.part import Part

_SCALES = np.geomspace(0.25, 4, 4096)


class Costs(Part):
    minutes: float = Field(description="Of a rater's time, for each candidate.")
    briefing: float = Field(description="The minutes that each rater gives besides.")

    def hours(self, design: Design) -> float:
        at_a_station = design.candidates * self.minutes + (design.circuits or 1) * self.briefing
        return design.stations * design.raters * at_a_station / 60


class Forecast(Design):
    """A design and its precision. A figure is null where the marks cannot show it."""

    sem: float | None = Field(description="The standard error of a candidate's score, in percentage points.")
    reliability: float | None = Field(description="Cronbach's alpha.")
    se_with_raters: float | None = Field(description="The standard's error, allowing for raters.")
    accuracy: float | None = Field(description="The share of decisions that the true scores would repeat, 0 to 1.")
    rater_hours: float


class Forecaster:
    def __init__(self, basis: Basis) -> None:
        self.basis = basis

    def forecast(self, design: Design, costs: Costs) -> Forecast:
        return Forecast(
            **{name: getattr(design, name) for name in Design.model_fields},
            sem=self.sem(design),
            reliability=self.reliability(design),
            se_with_raters=self.se_with_raters(design),
            accuracy=self.accuracy(design),
            rater_hours=costs.hours(design),
        )

    def sem(self, design: Design) -> float | None:
        if (sem := self.basis.sem) is None:
            return None
        return float(sem * np.sqrt(self._score_variance(design) / self._score_variance(self.basis.design)))

    def _score_variance(self, design: Design) -> float:
        """In proportion only. Where a station has one rater, their severity is the same for everyone."""
        variances, own = self.basis.variances, self.basis.design
        if variances is None:
            return 1 / design.stations
        if variances.rater_noise is None:
            # How far two raters would agree is not known, so the worse case is taken, whichever way the number moves.
            residual = variances.residual * max(own.raters / design.raters, 1)
        else:
            residual = variances.residual - variances.rater_noise * (1 - 1 / design.raters)
        severity = 0 if self.basis.severity_is_taken_off else variances.severity or 0
        return (residual + severity * (1 - 1 / (design.circuits or 1)) / design.raters) / design.stations

    def reliability(self, design: Design) -> float | None:
        own, own_sem, sem = self.basis.reliability, self.basis.sem, self.sem(design)
        if own is None or own_sem is None or sem is None:
            return None
        return own / (own + (1 - own) * (sem / own_sem) ** 2)

    def se_with_raters(self, design: Design) -> float | None:
        if (parts := self._parts_of_the_standards_variance) is None:
            return None
        own, (of_candidates, of_raters) = self.basis.design, parts
        variance = of_candidates * own.candidates / design.candidates + of_raters * _panel(own) / _panel(design)
        return float(np.sqrt(variance * own.stations / design.stations))

    @cached_property
    def _parts_of_the_standards_variance(self) -> tuple[float, float] | None:
        """What other candidates, and other raters, would each add in the basis's own design."""
        rmse, whole, own = self.basis.rmse, self.basis.se_with_raters, self.basis.design
        borderline = self.basis.variances.borderline if self.basis.variances else None
        if not rmse or whole is None:
            return None
        if borderline is None:
            return rmse**2, max(whole**2 - rmse**2, 0)
        of_raters = borderline / own.stations / _panel(own)
        scale = whole**2 / (rmse**2 + of_raters)
        return scale * rmse**2, scale * of_raters

    def _error_against_the_scores(self, design: Design) -> float:
        """Of the standard. Severe marking lowers it and the scores alike, so only raters' grading turns a decision."""
        own, rmse = self.basis.design, self.basis.rmse or 0
        of_candidates = rmse**2 * own.candidates * own.stations / (design.candidates * design.stations)
        grading = self.basis.variances.grading if self.basis.variances and rmse else None
        if grading is None:
            return self.se_with_raters(design) or float(np.sqrt(of_candidates))
        return float(np.sqrt(of_candidates + grading / design.stations / _panel(design)))

    def pass_line(self, design: Design) -> float:
        """Above the standard. It stands for the whole rule, and follows the SEM if the rule adds that."""
        basis = self.basis
        assert basis.cohort is not None
        return basis.cohort.pass_line + basis.sem_added * ((self.sem(design) or 0) - (basis.sem or 0))

    def decision_error(self, design: Design) -> float:
        """Of a candidate's score against the pass line."""
        return self._scale * self._plain_error(design)

    def _plain_error(self, design: Design) -> float:
        return float(np.hypot(self.sem(design) or 0, self._error_against_the_scores(design)))

    def accuracy(self, design: Design) -> float | None:
        if self.basis.cohort is None or self.basis.sem is None:
            return None
        return _right(self.basis.cohort.true_scores - self.pass_line(design), self.decision_error(design))

    @cached_property
    def _scale(self) -> float:
        """The result's accuracy went through every clause of the rule. Errors this many times as large give it too."""
        basis = self.basis
        if basis.cohort is None or (own := basis.accuracy) is None:
            return 1
        margins, error = basis.cohort.true_scores - basis.cohort.pass_line, self._plain_error(basis.design)
        found = bisect_left(_SCALES.tolist(), True, key=lambda scale: _right(margins, scale * error) <= own)
        return float(_SCALES[min(found, len(_SCALES) - 1)])


def _panel(design: Design) -> int:
    """How many raters a station has."""
    return (design.circuits or 1) * design.raters


def _right(margins: Floats, error: float) -> float:
    return float(ndtr(np.abs(margins) / error).mean())
