"""Fit the chosen rater model, then report it or withhold it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from osce.effects.direct import Direct
from osce.effects.posts import Posts
from osce.effects.severity import Severity
from osce.effects.unvarying import Unvarying, among
from osce.exam.grouping import Floats
from osce.findings import about_models
from osce.findings.about_sampling import not_converged
from osce.findings.finding import Finding
from osce.irt.averaging import average
from osce.irt.choice import ModelChoice
from osce.irt.curves import ability_density
from osce.irt.design import Design
from osce.irt.estimates import summary
from osce.irt.estimates.item_findings import item_findings
from osce.irt.estimates.of_items import Estimates
from osce.irt.estimates.rater_findings import rater_findings
from osce.irt.estimates.widening import with_widened_intervals
from osce.irt.posterior import evenly
from osce.irt.programs.totals import Totals, TotalsDraws
from osce.irt.sampling.inference import Posterior, Sampler, coordinates_of
from osce.irt.sampling.sampler import Progress
from osce.results import Fit
from osce.results.model import Ability, RaterModel

KEPT_DRAWS = 250


@dataclass(frozen=True)
class Fitted:
    fit: Fit
    shifts: Floats | None = None
    """For each of `rater_model.posts`, thinned draws of how far it marks above its panel, in percentage points."""


@dataclass(frozen=True)
class _Found:
    fields: dict[str, Any]
    severity: Severity
    findings: list[Finding]


def fit_rater_model(choice: ModelChoice, sampler: Sampler) -> Fitted:
    if choice.model == "averaging":
        model = average(Design.of(choice.scores), sampler.seed)
        model = RaterModel.model_validate(dict(model) | {"candidates": _sitting(model.candidates, choice)})
        return Fitted(Fit(rater_model=model, findings=[about_models.averaging()]))
    design = None if choice.model == "totals" else Design.of(choice.scores, choice.context)
    direct = design.direct if design else Direct(Posts.of(choice.scores, choice.context))
    posterior: Posterior[Any] = sampler.posterior(coordinates_of(design, choice.model) if design else Totals(direct))
    checked = posterior.checks.model_dump(exclude={"worst"}) | {"converged": not posterior.checks.faults}
    checked |= {"software": posterior.software, "model": choice.model, "seed": sampler.seed}
    if posterior.checks.faults:
        return Fitted(Fit(rater_model=RaterModel(**checked), findings=[not_converged(posterior.checks)]))

    sampler.report(Progress("Summarising"))
    unvarying = Unvarying(choice.scores, choice.videos)
    found = (
        _of_items(Estimates(design, posterior.draws, choice.model, sampler.seed, unvarying))
        if design
        else _of_totals(direct, posterior.draws, unvarying)
    )
    candidates = _sitting(summary.abilities(direct, posterior.draws.ability), choice)
    ability = np.array([row.ability for row in candidates])
    model = RaterModel(
        **checked,
        **found.fields,
        candidates=candidates,
        ability_range=(ability.min(), ability.max()),
        ability_density=ability_density(ability),
        posts=summary.posts(found.severity),
    )
    findings = [*found.severity.cautions(pooled=bool(model.spreads)), *found.severity.findings(), *found.findings]
    fit = with_widened_intervals(Fit(rater_model=model, findings=findings))
    return Fitted(fit, evenly(found.severity.shifts, KEPT_DRAWS))


def _of_items(estimates: Estimates) -> _Found:
    fields = estimates.fields()
    findings = [
        *rater_findings(estimates, fields["raters"]),
        *item_findings(estimates.design, fields["items"], estimates.marking, estimates.telling_counts),
    ]
    return _Found(fields, estimates.severity, findings)


def _of_totals(direct: Direct, draws: TotalsDraws, unvarying: Unvarying) -> _Found:
    severity = Severity(direct, -draws.severity, among(direct.posts, unvarying.no_yardstick))
    ability, spread, *noise = draws.spreads.mean(axis=1).tolist()
    fields = {
        "raters": summary.raters(severity, direct.over_posts @ draws.severity, draws.spreads[1]),
        "spreads": {"ability": ability, "severity": spread, "noise": float(np.mean(noise))},
    }
    return _Found(fields, severity, [])


def _sitting(candidates: list[Ability], choice: ModelChoice) -> list[Ability]:
    videos = set(choice.videos)
    return [row for row in candidates if row.candidate not in videos] or candidates
