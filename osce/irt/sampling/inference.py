"""Draws from a model's posterior: sample, check, and sample longer if need be."""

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

Found_co = TypeVar("Found_co", covariant=True)
_DRAWS_AT_ONCE = 100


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
        usual, longer = _efforts(len(variances))
        for label, effort in (("Sampling", self.first or usual), ("Sampling again, for longer", self.longer or longer)):
            run = sample(coordinates.program, data, variances, effort, self.seed, self.cache, self.report, label)
            self.report(Progress("Checking convergence"))
            draws = _transformed(coordinates, run.draws)
            values = (reported or _all_but_performances)(draws)
            parameter = (lambda name, _: Parameter(kind=name)) if reported else coordinates.parameter
            checks = convergence(values, effort.chains, run.divergences, parameter)
            if not checks.faults:
                break
        return Posterior(draws, values, checks, run.software)


def _efforts(sampled: int) -> tuple[Effort, Effort]:
    """The usual run, and the longer one for when that falls short."""
    # In a small exam draws are cheap, and a few raters say little about their spread.
    draws = 1000 if sampled < 1500 else 600
    # A national exam's draws must still fit in memory.
    more = 4 if sampled < 30_000 else 3
    return Effort(warmup=150, draws=draws, accept=0.8), Effort(warmup=500, draws=more * draws, accept=0.9)


def _transformed(coordinates: Coordinates[Found_co], sampled: dict[str, Floats]) -> Found_co:
    """A few draws at a time, and kept in single precision: a national exam has 200 million values."""
    count, arrays = next(iter(sampled.values())).shape[1], {}
    for start in range(0, count, _DRAWS_AT_ONCE):
        some = slice(start, start + _DRAWS_AT_ONCE)
        part = coordinates.draws(_Sampled({name: values[:, some].astype(float) for name, values in sampled.items()}))
        for name, values in vars(part).items():
            if name not in arrays:
                arrays[name] = np.empty((len(values), count), np.float32)
            arrays[name][:, some] = values
    sampled.clear()
    return type(part)(**arrays)


class _Sampled(dict[str, Floats]):
    def __missing__(self, _: str) -> Floats:
        """Stan writes nothing for a vector of none."""
        return next(iter(self.values()))[:0]


def _all_but_performances(draws: object) -> dict[str, Floats]:
    unreported = ("performance", "profile", "departure", "station_departure")
    return {name: values for name, values in vars(draws).items() if name not in unreported}
