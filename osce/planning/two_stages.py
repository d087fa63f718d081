"""What a design would save if only those in doubt after a first stage took the rest of its stations."""

import math

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri

from osce.planning.basis import Design
from osce.planning.forecast import Costs, Forecaster
from osce.results.part import Part

USUAL_RECALL_SEMS = 2
MOST_ACCURACY_LOST = 0.002
_FEWEST_IN_THE_FIRST, _FEWEST_IN_THE_SECOND = 4, 2
_STEPS = (np.arange(24) + 0.5) / 24


class TwoStages(Part):
    first: int = Field(description="Stations that everyone takes.")
    second: int
    recall_sems: float = Field(description="Whoever clears the first stage's standard by this many SEMs passes.")
    recalled: float = Field(description="The share of the candidates, 0 to 1.")
    accuracy: float
    rater_hours: float
    hours_saved: float


def best_two_stages(forecaster: Forecaster, design: Design, costs: Costs) -> TwoStages | None:
    """The split that saves most while hardly any more decisions are wrong. None if no split does."""
    if (in_one := forecaster.accuracy(design)) is None:
        return None
    firsts = range(_FEWEST_IN_THE_FIRST, design.stations - _FEWEST_IN_THE_SECOND + 1)
    splits = (in_two_stages(forecaster, design, costs, first) for first in firsts)
    good = [each for each in splits if each.accuracy >= in_one - MOST_ACCURACY_LOST and each.hours_saved > 0]
    return max(good, key=lambda each: each.hours_saved, default=None)


def in_two_stages(forecaster: Forecaster, design: Design, costs: Costs, first: int) -> TwoStages:
    basis, shorter, share = forecaster.basis, design.model_copy(update={"stations": first}), first / design.stations
    assert basis.cohort is not None
    sems = max(USUAL_RECALL_SEMS, basis.sem_added) if basis.recall_sems is None else basis.recall_sems
    true, line = basis.cohort.true_scores[:, None], forecaster.pass_line(design)
    recall_below = forecaster.pass_line(shorter) + (sems - basis.sem_added) * (forecaster.sem(shorter) or 0)
    error = forecaster.decision_error(shorter)
    recalled = ndtr((recall_below - true) / error)
    # Equally likely errors of the first stage, given a recall. The second stage's error is independent of them.
    first_errors = error * ndtri(np.maximum(recalled * _STEPS, 1e-300))
    fails_on_both = ndtr((line - true - share * first_errors) / (error * math.sqrt(share * (1 - share))))
    fails = recalled * fails_on_both.mean(axis=1, keepdims=True)
    hours = costs.hours(shorter) + costs.hours(_second_stage(design, first, float(recalled.mean())))
    return TwoStages(
        first=first,
        second=design.stations - first,
        recall_sems=sems,
        recalled=recalled.mean(),
        accuracy=np.where(true < line, fails, 1 - fails).mean(),
        rater_hours=hours,
        hours_saved=costs.hours(design) - hours,
    )


def _second_stage(design: Design, first: int, recalled: float) -> Design:
    return Design(
        stations=design.stations - first,
        circuits=math.ceil(recalled * (design.circuits or 1)),
        candidates=math.ceil(recalled * design.candidates),
        raters=design.raters,
    )
