"""Draws from a model's posterior: sample, check, and sample longer if need be."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from osce.exam.grouping import Floats
from osce.findings.about_sampling import Convergence, Parameter
from osce.irt.design import Design
from osce.irt.models import MODELS
from osce.irt.programs.paper import Paper
from osce.irt.programs.pooled import Pooled
from osce.irt.sampling.diagnostics import convergence
from osce.irt.sampling.sampler import Effort, Progress, Report, sample
from osce.runtime.cores import cores, on_every_core

Found_co = TypeVar("Found_co", covariant=True)
_VALUES_AT_ONCE = 1_000_000
_MANY, _NATIONAL = 4000, 50_000
"""Sampled values, from which an exam counts as large, and as national."""


class Coordinates(Protocol[Found_co]):
    """What a Stan program samples for some scores."""

    program: str

    def stan_data(self) -> dict[str, Any]: ...

    def variances(self) -> Floats: ...

    def draws(self, sampled: dict[str, Floats]) -> Found_co:
        """A dataclass of arrays, each with a column for each draw."""

    def parameter(self, name: str, row: int) -> Parameter:
        """What one row of one of those arrays is."""


def coordinates_of(design: Design, name: str, temperature: float = 1) -> Pooled | Paper:
    return Pooled(design, temperature) if name == "pooled" else Paper(design, MODELS[name], temperature)


@dataclass(frozen=True)
class Posterior(Generic[Found_co]):
    draws: Found_co
    reported: dict[str, Floats]
    checks: Convergence
    software: dict[str, str]


@dataclass(frozen=True)
class Sampler:
    seed: int
    cache: Path
    report: Report
    """It is called often, and may raise to stop the fit."""
    first: Effort | None = None
    longer: Effort | None = None

    def posterior(
        self, coordinates: Coordinates[Found_co], reported: Callable[[Found_co], dict[str, Floats]] | None = None
    ) -> Posterior[Found_co]:
        """The first run in which all that is `reported` converges, or else the last."""
        data, variances = coordinates.stan_data(), coordinates.variances()
        effort = self.first or _usual_effort(len(variances), cores())
        for label in ("Sampling", "Sampling again, for longer"):
            run = sample(coordinates.program, data, variances, effort, self.seed, self.cache, self.report, label)
            self.report(Progress("Checking convergence"))
            draws = _transformed(coordinates, run.draws)
            values = (reported or _all_but_performances)(draws)
            parameter = (lambda name, _: Parameter(kind=name)) if reported else coordinates.parameter
            checks = convergence(values, effort.chains, run.divergences, parameter)
            if not checks.faults:
                break
            effort = self.longer or _longer_effort(effort, len(variances), run.divergences)
        return Posterior(draws, values, checks, run.software)


def _usual_effort(sampled: int, cores: int) -> Effort:
    draws, accept = _draws_and_acceptance(sampled)
    # Spare cores get chains of their own. Each is shorter, but not in proportion, since R-hat needs long chains.
    chains = min(max(cores, 4), 8) if sampled >= _MANY else 4
    return Effort(150, round(draws * (4 / chains) ** 0.6), accept, chains)


def _draws_and_acceptance(sampled: int) -> tuple[int, float]:
    """The draws for each of four chains, and the acceptance rate to aim at. A lower rate gives longer steps."""
    if sampled > _NATIONAL:
        # With longer steps Stan takes half as many, and the worst of so many R-hats would often miss the limit.
        return 520, 0.8
    # In a small exam draws are cheap, and a few raters say little about their spread.
    draws = 1500 if sampled < _MANY else 1000 if sampled < 7000 else 600
    # A large exam's posterior is nearly normal, so longer and rougher steps are safe, and each draw goes further.
    return draws, round(min(max(0.8 - 0.09 * math.log(sampled / 1100), 0.56), 0.8), 2)


def _longer_effort(first: Effort, sampled: int, divergences: int) -> Effort:
    if sampled < _MANY:
        return Effort(warmup=500, draws=4000, accept=0.9)
    # Among so many parameters, one may miss a limit by chance. That needs only more draws, and smaller steps are dear.
    return Effort(300, round(2.5 * first.draws), 0.9 if divergences else first.accept + 0.05, first.chains)


def _transformed(coordinates: Coordinates[Found_co], sampled: dict[str, Floats]) -> Found_co:
    """A few draws at a time, and kept in less precision: a national exam has 200 million values."""
    count = next(iter(sampled.values())).shape[1]
    at_once = max(_VALUES_AT_ONCE // sum(map(len, sampled.values())), 1)

    def part(some: slice) -> Found_co:
        return coordinates.draws(_Sampled({name: values[:, some].astype(float) for name, values in sampled.items()}))

    def fill(start: int) -> None:
        some = slice(start, start + at_once)
        for name, values in vars(part(some)).items():
            arrays[name][:, some] = values

    first = part(slice(1))
    arrays = {name: np.empty((len(values), count), _precision(name)) for name, values in vars(first).items()}
    on_every_core(fill, range(0, count, at_once))
    sampled.clear()
    return type(first)(**arrays)


def _precision(name: str) -> type[np.floating]:
    """Performances are most of the values, and none is reported. Half precision holds one to a 200th of its SD."""
    return np.float16 if name == "performance" else np.float32


class _Sampled(dict[str, Floats]):
    def __missing__(self, _: str) -> Floats:
        """Stan writes nothing for a vector of none."""
        return next(iter(self.values()))[:0]


def _all_but_performances(draws: object) -> dict[str, Floats]:
    unreported = ("performance", "profile", "departure", "station_departure")
    return {name: values for name, values in vars(draws).items() if name not in unreported}
