"""Fit the chosen rater model, then report it or withhold it."""

from dataclasses import replace
from functools import partial

from osce.effects.unvarying import Unvarying
from osce.exam.choices.anchors import Anchors
from osce.findings import about_models
from osce.findings.about_abilities import abilities_not_converged
from osce.findings.about_sampling import not_converged
from osce.irt.anchoring.outcome import with_anchoring
from osce.irt.anchoring.returning import Returning
from osce.irt.averaging import average
from osce.irt.choice import ModelChoice
from osce.irt.design import Design
from osce.irt.domains import Domains
from osce.irt.estimates import by_domain, summary
from osce.irt.estimates.item_findings import item_findings
from osce.irt.estimates.of_items import Estimates
from osce.irt.estimates.rater_findings import rater_findings
from osce.irt.estimates.widening import with_widened_intervals
from osce.irt.programs.pooled import Pooled
from osce.irt.sampling.inference import Sampler, coordinates_of
from osce.irt.sampling.sampler import Progress
from osce.irt.totals import of_totals
from osce.results import Fit
from osce.results.model import Ability, RaterModel


def fit_rater_model(choice: ModelChoice, sampler: Sampler, may_let_go: bool = True) -> Fit:
    """Its raters have no gaps yet. `Result.with_fit` gives them those of the model of ratings.

    If it `may_let_go`, it is fitted once more without the anchors of any station that has moved.
    """
    if choice.model == "totals":
        return Fit(rater_model=of_totals(choice, sampler.seed))
    design = Design.of(choice.scores, choice.context, choice.domains, choice.anchors)
    if choice.model == "averaging":
        model = average(design, sampler.seed)
        model = RaterModel.model_validate(dict(model) | {"candidates": _sitting(model.candidates, choice)})
        return Fit(rater_model=model, findings=[about_models.averaging()])
    posterior = sampler.posterior(coordinates := coordinates_of(design, choice.model))
    checked = posterior.checks.model_dump(exclude={"worst"}) | {"converged": not posterior.checks.faults}
    checked |= {"software": posterior.software, "model": choice.model, "seed": sampler.seed}
    if posterior.checks.faults and len(posterior.draws.profile):
        return _with_one_ability(choice, sampler, may_let_go)
    if posterior.checks.faults:
        return Fit(rater_model=RaterModel(**checked), findings=[not_converged(posterior.checks)])

    sampler.report(Progress("Summarising"))
    estimates = Estimates(design, posterior.draws, choice.model, sampler.seed, Unvarying(choice.scores, choice.videos))
    candidates = _sitting(by_domain.abilities(design, posterior.draws), choice)
    model = RaterModel(**checked, **estimates.fields(), **summary.of_candidates(candidates))
    findings = [
        *rater_findings(estimates, model.raters),
        *item_findings(design, model.items, estimates.marking, estimates.telling_counts),
    ]
    fit = with_widened_intervals(Fit(rater_model=model, findings=findings))
    if not (isinstance(coordinates, Pooled) and design.anchors):
        return fit
    again = partial(_with_fewer_anchors, choice, sampler) if may_let_go else None
    return with_anchoring(fit, coordinates.link, posterior.draws, again)


def _with_fewer_anchors(choice: ModelChoice, sampler: Sampler, anchors: Anchors) -> Fit:
    return fit_rater_model(replace(choice, returning=Returning(anchors)), sampler, may_let_go=False)


def _with_one_ability(choice: ModelChoice, sampler: Sampler, may_let_go: bool) -> Fit:
    """Having domains must not cost an exam its estimates of raters and items."""
    fit = fit_rater_model(replace(choice, domains=Domains()), sampler, may_let_go)
    said = [abilities_not_converged()] if fit.rater_model and fit.rater_model.converged else []
    return fit.model_copy(update={"findings": [*fit.findings, *said]})


def _sitting(candidates: list[Ability], choice: ModelChoice) -> list[Ability]:
    videos = set(choice.videos)
    return [row for row in candidates if row.candidate not in videos] or candidates
