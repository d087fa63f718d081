"""Which model to prefer, in a sentence, and what to doubt about it."""

from collections.abc import Iterator

from osce.exam.words import counted, listed
from osce.findings.finding import Finding, Level
from osce.results.comparison import Compared

LEAST_DIFFERENCE = 8
"""In deviance. Between models that predict so alike, the standard error is itself unreliable."""
TOLERABLE_HIGH_K = 0.01


def comparison_findings(rows: list[Compared], scores: int) -> Iterator[Finding]:
    ranked = sorted((row for row in rows if row.loo is not None), key=lambda row: row.loo or 0)
    if len(ranked) > 1:
        yield _preference(ranked)
    if failed := [row.model for row in rows if not row.converged]:
        yield _finding(
            "models_not_converged", "warning", f"These did not converge, and are left out: {listed(failed)}."
        )
    if no_wbic := [row.model for row in ranked if row.wbic is None]:
        yield _finding("no_wbic", "info", f"The run for WBIC did not converge for {listed(no_wbic)}.")
    if worst := max((row.pareto_k_high or 0 for row in ranked), default=0):
        level: Level = "warning" if worst > TOLERABLE_HIGH_K * scores else "info"
        effect = "so LOO may flatter the larger models" if level == "warning" else "too few to move LOO far"
        yield _finding(
            "pareto_k_high", level, f"Pareto k is high for up to {worst:,} of {counted(scores, 'score')}: {effect}."
        )
    if without := [row.model for row in rows if row.converged and not row.accuracies]:
        message = "The accuracy experiment needs three candidates who differ, with four scores each"
        yield _finding("no_accuracy", "info", f"{message}, so it has no figure for {listed(without)}.")


def _finding(code: str, level: Level, message: str, subject: str | None = None) -> Finding:
    return Finding(code=code, level=level, topic="comparison", message=message, subject=subject)


def _beyond_noise(row: Compared) -> bool:
    return (row.loo_difference or 0) > max(LEAST_DIFFERENCE, 2 * (row.loo_difference_se or 0))


def _preference(ranked: list[Compared]) -> Finding:
    best, second = ranked[:2]
    lead = f"{second.loo_difference:.0f} in LOO, with a standard error of {second.loo_difference_se:.0f}"
    verdict = "is beyond noise" if _beyond_noise(second) else "is within noise, so either would do"
    message = f"Prefer {best.model}: it predicts unseen scores best. Its lead over {second.model} ({lead}) {verdict}."
    return _finding("preferred_model", "info", message, best.model)
