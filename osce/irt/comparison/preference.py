"""Which model to prefer, and what to doubt about it."""

from collections.abc import Iterator

from osce.findings import about_models
from osce.findings.finding import Finding
from osce.irt.models import ONE_ABILITY
from osce.results.comparison import Compared


def comparison_findings(rows: list[Compared], scores: int) -> Iterator[Finding]:
    ranked = sorted((row for row in rows if row.loo is not None), key=lambda row: row.loo or 0)
    if len(choices := [row for row in ranked if row.model != ONE_ABILITY]) > 1:
        best, second = choices[:2]
        lead, error = second.loo_difference or 0, second.loo_difference_se or 0
        yield about_models.preferred_model(best.model, second.model, lead, error)
    if failed := [row.model for row in rows if not row.converged]:
        yield about_models.models_not_converged(failed)
    if no_wbic := [row.model for row in ranked if row.wbic is None]:
        yield about_models.no_wbic(no_wbic)
    if high := max((row.pareto_k_high or 0 for row in ranked), default=0):
        is_many = high > about_models.TOLERABLE_HIGH_K * scores
        yield (about_models.pareto_k_high if is_many else about_models.pareto_k_seldom_high)(high, scores)
    if without := [row.model for row in rows if row.converged and not row.accuracies]:
        yield about_models.no_accuracy(without)
