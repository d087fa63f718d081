"""A plan for another design: its precision, that of designs near it, and the cheapest that meets a target."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from pydantic import Field

from osce.planning.basis import Basis, Design
from osce.planning.forecast import Costs, Forecast, Forecaster
from osce.planning.questions import MOST_CIRCUITS, MOST_STATIONS, DesignQuestion
from osce.planning.two_stages import TwoStages, best_two_stages
from osce.results.part import Part
from osce.standard.cuts.reliability import WANTED_RELIABILITY

FEWEST_STATIONS = 4
_FEWEST_IN_A_CIRCUIT, _MOST_TIMES_THE_CIRCUITS, _CIRCUITS_TRIED = 5, 4, 24
_ROUNDING = 1e-9


class Target(Part):
    """The errors are to be at most these, and the others at least these."""

    sem: float | None = None
    reliability: float | None = None
    se_with_raters: float | None = None
    accuracy: float | None = None

    @property
    def limits(self) -> dict[str, float]:
        return self.model_dump(exclude_none=True)

    def is_met(self, forecaster: Forecaster, design: Design) -> bool:
        for name, limit in self.limits.items():
            value, sign = getattr(forecaster, name)(design), 1 if name in ("sem", "se_with_raters") else -1
            if value is None or sign * (value - limit) > _ROUNDING:
                return False
        return True


class DesignPlan(Forecast):
    """The figures at the top are for the design that was asked about."""

    as_sat: Forecast = Field(description="The exam's own design.")
    at_best: bool = Field(description="Whether it has more raters to differ than the exam could show anything of.")
    costs: Costs
    target: Target
    meets_target: bool
    cheapest: Forecast | None = Field(description="For these candidates, in at least as many circuits.")
    two_stages: TwoStages | None = Field(description="For the design that was asked about. Null if it saves nothing.")
    others: list[Forecast] = Field(description="With other numbers of stations, and of raters for each performance.")
    cautions: list[str]


def plan_design(basis: Basis, question: DesignQuestion) -> DesignPlan:
    forecaster, design, target = Forecaster(basis), question.applied_to(basis.design), _target(question)
    costs = Costs(minutes=question.minutes, briefing=question.briefing)
    meeting = (each for each in sorted(_choices(basis, design), key=costs.hours) if target.is_met(forecaster, each))
    cheapest = next(meeting, None)
    others = [forecaster.forecast(each, costs) for each in _near(basis, design, cheapest or design)]
    return DesignPlan(
        **dict(forecaster.forecast(design, costs)),
        as_sat=forecaster.forecast(basis.design, costs),
        at_best=_is_at_best(basis, design),
        costs=costs,
        target=target,
        meets_target=target.is_met(forecaster, design),
        cheapest=cheapest and forecaster.forecast(cheapest, costs),
        two_stages=best_two_stages(forecaster, design, costs),
        others=others,
        cautions=[*cautions(forecaster, design, any(each.raters != basis.design.raters for each in others))],
    )


def _target(question: DesignQuestion) -> Target:
    target = Target(
        sem=question.target_sem,
        reliability=question.target_reliability,
        se_with_raters=question.target_se,
        accuracy=question.target_accuracy,
    )
    return target if target.limits else Target(reliability=WANTED_RELIABILITY)


def _knows_raters(basis: Basis) -> bool:
    return basis.variances is not None and basis.variances.severity is not None


def _is_at_best(basis: Basis, design: Design) -> bool:
    own = basis.design.circuits
    return own is not None and not _knows_raters(basis) and (design.circuits or 1) > own


def _raters_to_try(basis: Basis, design: Design) -> list[int]:
    return sorted({1, 2, design.raters}) if _knows_raters(basis) else [design.raters]


def _choices(basis: Basis, design: Design) -> Iterator[Design]:
    """Rooms and time settle the fewest circuits, so only more are tried. More raters steady the standard."""
    circuits = [design.circuits]
    if design.circuits and _knows_raters(basis):
        most = min(_MOST_TIMES_THE_CIRCUITS * design.circuits, design.candidates // _FEWEST_IN_A_CIRCUIT, MOST_CIRCUITS)
        tried = np.linspace(design.circuits, max(most, design.circuits), _CIRCUITS_TRIED)
        circuits = np.unique(tried.round().astype(int)).tolist()
    lengths = range(min(FEWEST_STATIONS, design.stations), MOST_STATIONS + 1)
    for stations, count, raters in product(lengths, circuits, _raters_to_try(basis, design)):
        yield Design(stations=stations, circuits=count, candidates=design.candidates, raters=raters)


def _near(basis: Basis, design: Design, cheapest: Design) -> Iterator[Design]:
    """Far enough to take in both designs, and half as long again as the exam."""
    longest = max(3 * basis.design.stations // 2, design.stations + 2, cheapest.stations + 2, 12)
    lengths = {*range(FEWEST_STATIONS, min(longest, MOST_STATIONS) + 1, 2), design.stations}
    for raters, stations in product(_raters_to_try(basis, design), sorted(lengths)):
        yield design.model_copy(update={"stations": stations, "raters": raters})


def cautions(forecaster: Forecaster, design: Design, shows_other_raters: bool = False) -> Iterator[str]:
    """Why a figure is missing, or is only a bound."""
    basis, own = forecaster.basis, forecaster.basis.design
    if basis.sem is None:
        yield "There is no SEM to start from. It needs at least two stations, and candidates whose scores differ."
    elif basis.reliability is None:
        yield "The stations did not agree on who is abler, so there is no reliability or share of right decisions."
    elif basis.cohort is None:
        yield "The share of right decisions needs a pass mark, and at least five candidates with a score."
    if basis.rmse is None:
        yield "The standard has no error from regression to start from, so none can be given for another design."
    if own.circuits is None:
        yield "The marks name no rater, so what other raters or circuits would do is not known, and is left out."
    elif not _knows_raters(basis):
        yield "No two raters of a station could be compared, so how far they move the standard is not known."
    if _is_at_best(basis, design):
        yield "With more circuits, scores would be less exact than is shown, by as much as raters differ."
    if basis.variances and basis.variances.rater_noise is None and (shows_other_raters or design.raters != own.raters):
        yield (
            "How closely two raters of one performance agree is not known, so another number of raters may do better "
            "than is shown. Some double marking, or a few videos, would settle it."
        )
    yield from basis.cautions
