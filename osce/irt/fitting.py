"""Fit the rater model: sample, check, sample longer if need be, then report or withhold."""

from collections.abc import Iterator
from pathlib import Path

from osce.findings import Finding, listed
from osce.irt import estimates
from osce.irt.coordinates import SAMPLED, Coordinates
from osce.irt.design import Design
from osce.irt.diagnostics import Convergence, convergence, waic_and_ppp
from osce.irt.gaps import gaps
from osce.irt.models import MODELS
from osce.irt.posterior import Draws
from osce.irt.sampler import Effort, Progress, Report, sample
from osce.ratings import Ratings
from osce.results import Fit, RaterModel
from osce.settings import ModelSettings
from osce.shipped import shipped

EFFORTS = (Effort(warmup=250, draws=750, accept=0.8), Effort(warmup=1000, draws=2500, accept=0.95))
KEPT_DRAWS = 1000


def program() -> Path:
    return shipped("stan") / "facets.stan"


def fit_rater_model(
    ratings: Ratings, settings: ModelSettings, cache: Path, report: Report, efforts: tuple[Effort, ...] = EFFORTS
) -> tuple[Fit, Draws]:
    """The fit and its thinned draws. `report` is called often, and may raise to stop the fit."""
    design = Design.of(ratings)
    coordinates = Coordinates(design, MODELS[settings.name])
    data = coordinates.stan_data()
    for effort in efforts:
        label = "Sampling" if effort is efforts[0] else "Sampling again, for longer"
        run = sample(program(), data, SAMPLED, effort, settings.seed, cache, report, label)
        report(Progress("Checking convergence"))
        draws = coordinates.draws(run.draws)
        checks = convergence(list(vars(draws).values()), effort.chains, run.divergences)
        if not checks.faults:
            break
    model = RaterModel(
        model=settings.name, seed=settings.seed, software=run.software, converged=not checks.faults, **vars(checks)
    )
    if checks.faults:
        return Fit(rater_model=model, findings=[_not_converged(checks)]), draws.thinned(KEPT_DRAWS)
    report(Progress("Summarising"))
    model = _with_estimates(model, design, draws)
    return Fit(rater_model=model, findings=list(_cautions(model, ratings))), draws.thinned(KEPT_DRAWS)


def _with_estimates(model: RaterModel, design: Design, draws: Draws) -> RaterModel:
    kept = draws.thinned(KEPT_DRAWS)
    waic, ppp = waic_and_ppp(design, kept, model.seed)
    abilities, in_marks = estimates.abilities(design, draws), gaps(design, kept)
    means = [candidate.ability for candidate in abilities]
    found = {
        "waic": waic,
        "ppp": ppp,
        "ability_range": (min(means), max(means)),
        "candidates": abilities,
        "raters": estimates.raters(design, draws, in_marks),
        "items": estimates.items(design, draws),
        "pairs": estimates.pairs(design, draws, in_marks),
    }
    return RaterModel.model_validate(dict(model) | found)


def _not_converged(checks: Convergence) -> Finding:
    message = (
        f"The rater model did not converge, even on a longer run: {listed(checks.faults)}. "
        "Its estimates are withheld. The pass mark and the decisions do not depend on it."
    )
    return Finding(code="not_converged", level="warning", topic="model", message=message)


def _cautions(model: RaterModel, ratings: Ratings) -> Iterator[Finding]:
    modelled = {item.station for item in model.items}
    if len(modelled) > 1:
        message = (
            "The rater model was built for one station. It treats a candidate's marks at a station as independent, so "
            "across several stations its intervals are too narrow and raters seem to differ more than they do."
        )
        yield Finding(code="intervals_too_narrow", level="warning", topic="model", message=message)
    if left_out := [station for station in ratings.stations if station not in modelled]:
        message = f"The rater model leaves out {listed(left_out)}, for want of item marks from named raters."
        yield Finding(code="stations_not_modelled", level="info", topic="model", message=message)
    if alone := [rater.rater for rater in model.raters if rater.gap is None]:
        message = f"No linked colleague marked the same items as {listed(alone)}, so their severity cannot be judged."
        yield Finding(code="no_colleagues", level="info", topic="model", message=message)
