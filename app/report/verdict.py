"""The answer, in the words that every page and the command line share."""

from app.report.blocks import Answer, Empty, Link
from app.report.formats import coded, decimal, percent, share
from osce.findings import counted, listed
from osce.results import Result
from osce.results.model import RaterModel
from osce.results.standard import Standard


def answer(result: Result) -> Answer:
    standard = result.standard
    if standard is None or standard.pass_mark is None:
        if blockers := [finding.subject for finding in coded(result, "no_cut")]:
            return Answer("There is no pass mark yet.", f"No cut could be set at {listed(blockers)}.")
        return Answer("There is no pass mark.", coded(result, "no_global_grades", "no_sem")[0].message)
    parts = [f"{standard.passed:,} {_agree(standard.passed, 'passes', 'pass')}" if standard.passed else "none passes"]
    parts.append(f"{standard.failed:,} {_agree(standard.failed, 'fails', 'fail')}" if standard.failed else "none fails")
    if standard.undecided:
        parts.append(f"{standard.undecided:,} {_agree(standard.undecided, 'has', 'have')} no decision")
    outcome = f"Of {counted(result.counts.candidates, 'candidate')}, {listed(parts)}."
    return Answer(f"The pass mark is {percent(standard.pass_mark)}. {outcome}", rule(result))


def rule(result: Result) -> str:
    assert result.regressions is not None
    settings, stations = result.settings, result.counts.stations
    mean = "mean" if settings.standard.weighting == "mean_percent" else "mean, weighted by marks,"
    cuts = f"the {mean} of {stations} station cuts" if stations > 1 else "the station's cut"
    sem = settings.rule.sem_added
    added = f", {'plus' if sem > 0 else 'less'} {abs(sem):g} SEM" if sem else ""
    borderline = result.regressions.scale.borderline_label
    text = f"It is {cuts}, set by borderline regression (borderline grade: {borderline}){added}."
    also = []
    if settings.rule.minimum_stations:
        also.append(f"at least {counted(settings.rule.minimum_stations, 'station')}")
    if settings.rule.critical_stations:
        also.append(listed(settings.rule.critical_stations, 40))
    return f"{text} Candidates must also pass {', including '.join(also)}." if also else text


def sensitivity(standard: Standard) -> str:
    if not (standard.lower and standard.upper and standard.rmse is not None):
        return ""
    return (
        f"The standard's RMSE is {decimal(standard.rmse)} points. With the pass mark 1.96 RMSE lower "
        f"({percent(standard.lower.pass_mark)}) the pass rate would be {share(standard.lower.pass_rate)}; "
        f"1.96 RMSE higher ({percent(standard.upper.pass_mark)}), {share(standard.upper.pass_rate)}."
    )


def estimates(result: Result) -> RaterModel | None:
    """The rater model, if it has estimates for raters and items."""
    return result.rater_model if result.rater_model and result.rater_model.items else None


def no_estimates(result: Result, what: str) -> Empty:
    """Why `what`, which needs the rater model, is not here."""
    if result.settings.model.name == "none":
        text = f"{what} need the rater model, which is switched off for this exam."
        return Empty("The rater model is switched off", text, Link("Change the settings", "settings"))
    if coded(result, "averaging"):
        text = f"{what} need a rater model, and this exam is set to score averaging."
        return Empty("Score averaging has no raters or items", text, Link("Change the settings", "settings#model"))
    if reasons := coded(result, "not_converged"):
        link = Link("Fit again with another seed", "settings#model")
        return Empty("The estimates are withheld", reasons[0].message, link)
    if reasons := coded(result, "no_rater_model"):
        return Empty("No rater model for this exam", reasons[0].message)
    return Empty("No estimates yet", f"{what} will appear here once the rater model has been fitted.")


def _agree(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural
