"""Fit a rater model: sample, check, sample longer if need be, then report or withhold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from osce.findings import Finding, Level, listed
from osce.irt.averaging import average
from osce.irt.coordinates import SAMPLED, Coordinates
from osce.irt.design import Design
from osce.irt.diagnostics import Convergence, convergence
from osce.irt.estimates import Estimates
from osce.irt.grouping import Floats
from osce.irt.item_findings import item_findings
from osce.irt.models import MODELS
from osce.irt.posterior import Draws
from osce.irt.rater_findings import rater_findings
from osce.irt.sampler import Effort, Progress, Report, sample
from osce.ratings import Ratings
from osce.results import Fit
from osce.results.model import RaterModel
from osce.settings import ModelSettings
from osce.shipped import shipped

EFFORTS = (Effort(warmup=250, draws=750, accept=0.8), Effort(warmup=1000, draws=2500, accept=0.95))
NOTABLE_DESIGN_EFFECT = 1.5


def program() -> Path:
    return shipped("stan") / "facets.stan"


@dataclass(frozen=True)
class Posterior:
    draws: Draws
    reported: list[Floats]
    checks: Convergence
    software: dict[str, str]


def sample_posterior(
    design: Design,
    settings: ModelSettings,
    cache: Path,
    report: Report,
    efforts: tuple[Effort, ...] = EFFORTS,
    temperature: float = 1,
    reported: Callable[[Draws], list[Floats]] = lambda draws: list(vars(draws).values()),
) -> Posterior:
    """The first run in which all that is `reported` converges, or else the last."""
    coordinates = Coordinates(design, MODELS[settings.name])
    data = coordinates.stan_data(temperature)
    for effort in efforts:
        label = "Sampling" if effort is efforts[0] else "Sampling again, for longer"
        run = sample(program(), data, SAMPLED, effort, settings.seed, cache, report, label)
        report(Progress("Checking convergence"))
        draws = coordinates.draws(run.draws)
        values = reported(draws)
        checks = convergence(values, effort.chains, run.divergences)
        if not checks.faults:
            break
    return Posterior(draws, values, checks, run.software)


def fit_rater_model(
    ratings: Ratings, settings: ModelSettings, cache: Path, report: Report, efforts: tuple[Effort, ...] = EFFORTS
) -> tuple[Fit, Draws | None]:
    """The fit and its thinned draws. `report` is called often, and may raise to stop the fit."""
    design = Design.of(ratings)
    if settings.name == "averaging":
        message = "Abilities are mean marks, in percent. Score averaging has no estimates for raters or items."
        return Fit(rater_model=average(design, settings.seed), findings=[_finding("averaging", "info", message)]), None
    posterior = sample_posterior(design, settings, cache, report, efforts)
    checks, kept = posterior.checks, posterior.draws.thinned()
    model = RaterModel(
        model=settings.name,
        seed=settings.seed,
        software=posterior.software,
        converged=not checks.faults,
        **vars(checks),
    )
    if checks.faults:
        return Fit(rater_model=model, findings=[_not_converged(checks)]), kept
    report(Progress("Summarising"))
    estimates = Estimates(design, posterior.draws, settings.seed)
    model = estimates.added_to(model)
    findings = [
        *_cautions(model, estimates),
        *rater_findings(estimates.posts, model, estimates.colleagues),
        *item_findings(design, model.items, estimates.marking),
    ]
    return Fit(rater_model=model, findings=findings), kept


def _finding(code: str, level: Level, message: str) -> Finding:
    return Finding(code=code, level=level, topic="model", message=message)


def _not_converged(checks: Convergence) -> Finding:
    message = (
        f"The rater model did not converge, even on a longer run: {listed(checks.faults)}. "
        "Its estimates are withheld. The pass mark and the decisions do not depend on it."
    )
    return _finding("not_converged", "warning", message)


def _cautions(model: RaterModel, estimates: Estimates) -> Iterator[Finding]:
    if model.design_effect and model.design_effect >= NOTABLE_DESIGN_EFFECT:
        message = (
            "A candidate's marks from one rater rise and fall together more than the rater model assumes, so its "
            f"intervals and errors for ability should be about {model.design_effect**0.5:.1f} times as large. "
            "Raters' marks against colleagues already allow for this."
        )
        yield _finding("intervals_too_narrow", "warning", message)
    posts = estimates.posts
    thin = [rater.rater for rater, thin in zip(model.raters, estimates.colleagues.thinly_linked, strict=True) if thin]
    if thin or posts.group.max() > posts.design.candidate_group.max():
        how = (
            f"Few candidates link {listed(thin)} to colleagues"
            if thin
            else "Only raters who changed station link some circuits"
        )
        message = (
            f"{how}. So abilities in different circuits rest partly on the assumption that the circuits are alike."
        )
        yield Finding(code="raters_weakly_linked", level="warning", topic="linking", message=message)
    if alone := [rater.rater for rater in model.raters if rater.gap is None]:
        message = f"No linked colleague marked the same items as {listed(alone)}, so their severity cannot be judged."
        yield _finding("no_colleagues", "info", message)
