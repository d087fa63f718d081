"""The answer, in the words that every page and the command line share."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from app.report.blocks.formats import about, coded, decimal, percent, share
from app.report.blocks.kinds import Answer, Bullets, Empty, Link, Section, Text
from osce.exam.names import name_key
from osce.exam.words import agreeing, counted, listed
from osce.findings.finding import Finding
from osce.results import Result
from osce.results.model import RaterModel
from osce.results.standard import Outcome, Standard
from osce.standard.wording.printed_figures import pass_mark_sum
from osce.standard.wording.rule_words import further_clauses, rule_in_brief

_GIVEN = {
    "angoff": "An Angoff panel set {}.",
    "hand": "The board set {} by hand.",
    "earlier_exam": "The board took {} from an earlier exam.",
    "other_variant": "The board took {} from another variant.",
}
_OUTCOMES: dict[Outcome | None, tuple[str, str]] = {
    "recall": ("is recalled", "are recalled"),
    "absent": ("was absent", "were absent"),
    "deferred": ("is deferred", "are deferred"),
    "void": ("is void", "are void"),
    "withheld": ("is withheld", "are withheld"),
    None: ("has no decision", "have no decision"),
}


def answer(result: Result) -> Answer:
    standard = result.standard
    if standard is None or standard.pass_mark is None:
        if blockers := [finding.subject for finding in coded(result, "no_cut")]:
            return Answer("There is no pass mark yet.", f"No cut could be set at {listed(blockers)}.")
        return Answer(
            "There is no pass mark.",
            coded(result, "no_global_grades", "no_error_to_move_by", "no_derived_minimum", "no_sem")[0].message,
        )
    return Answer(f"{pass_mark(standard)} {decisions(result, standard)}", rule(result, brief=True))


def decisions(result: Result, standard: Standard) -> str:
    parts = [f"{standard.passed:,} {agreeing(standard.passed, 'passes', 'pass')}" if standard.passed else "none passes"]
    parts.append(
        f"{standard.failed:,} {agreeing(standard.failed, 'fails', 'fail')}" if standard.failed else "none fails"
    )
    outcomes = Counter(row.outcome for row in result.candidates if row.decision == "none")
    parts += [f"{n:,} {undecided_as(outcome, n)}" for outcome in _OUTCOMES if (n := outcomes[outcome])]
    return f"Of {counted(result.counts.candidates, 'candidate')}, {listed(parts)}."


def undecided_as(outcome: Outcome | None, count: int) -> str:
    return agreeing(count, *_OUTCOMES[outcome])


def pass_mark(standard: Standard) -> str:
    if first := standard.first_stage:
        on_average = " on average" if standard.forms else ""
        if first.has_second:
            return f"The pass mark over both stages is {percent(standard.pass_mark)}{on_average}."
        return f"To pass without the second stage takes {percent(first.recall_below)}{on_average}."
    marks = sorted({percent(form.pass_mark): form.pass_mark for form in standard.forms}.values())
    if len(marks) < 2:
        return f"The pass mark is {percent(standard.pass_mark)}."
    figures = f"{percent(marks[0])} or" if len(marks) == 2 else f"from {percent(marks[0])} to"
    return f"The pass mark is {figures} {percent(marks[-1])}, depending on the stations taken."


def rule(result: Result, brief: bool = False) -> str:
    """The rule with its figures, and where the cuts come from. A `brief` one is followed by the `rest_of_the_rule`."""
    left_out = further_clauses(result.settings) if brief else []
    worked = pass_mark_sum(result.settings, result.standard) if result.standard else ""
    return " ".join(
        each for each in (*result.clauses, worked, *_sources_of_cuts(result)) if each and each not in left_out
    )


def answer_for_a_chair(result: Result) -> Answer:
    """The same answer, with only what a candidate must do in place of the whole rule."""
    return replace(answer(result), detail=rule_for_a_chair(result)) if result.has_pass_mark else answer(result)


def rule_for_a_chair(result: Result) -> str:
    return rule_in_brief(result.settings, result.stations, result.blueprint, result.derived_minimum)


def whole_rule(result: Result, folded: bool = False) -> Iterator[Section]:
    if result.has_pass_mark:
        yield Section(
            "The pass rule in full",
            [Text(rule(result, brief=True)), Bullets(further_clauses(result.settings))],
            folded=folded,
        )


def rest_of_the_rule(result: Result, folded: bool = False) -> Iterator[Section]:
    if clauses := further_clauses(result.settings):
        yield Section("The rest of the rule", [Bullets(clauses)], folded=folded)


def _sources_of_cuts(result: Result) -> Iterator[str]:
    stations = result.standard.stations if result.standard else []
    given = {source: [s.label for s in stations if s.source == source] for source in _GIVEN}
    if result.regressions and any(station.source == "regression" for station in stations):
        yield f"Cuts are set by borderline regression (borderline grade: {result.regressions.scale.borderline_label})."
    for source, names in given.items():
        if names:
            which = "every cut" if len(names) == len(stations) else f"the cut at {listed(names)}"
            yield _GIVEN[source].format(which)
    if signed := result.settings.kept_standard:
        yield f"The cuts and the SEM are kept as they were signed in revision {signed.revision}."


def one_error(standard: Standard) -> str:
    """The only error that a board needs: half the width of the standard's 95% interval."""
    if standard.pass_mark is None or standard.interval is None:
        return ""
    others = "other candidates" if standard.se_with_raters is None else "other raters and candidates"
    reach = decimal((standard.interval[1] - standard.interval[0]) / 2)
    return f"With {others}, the pass mark might have come out as much as {reach} points higher or lower."


def sensitivity(standard: Standard) -> str:
    if not (standard.at_low and standard.at_high and standard.interval):
        return ""
    if standard.se_with_raters is None:
        lead = f"The standard's RMSE is {decimal(standard.rmse)} points, which does not allow for raters."
    else:
        lead = (
            "Allowing for raters, "
            f"the standard's error is {decimal(standard.se_with_raters)} points (RMSE {decimal(standard.rmse)})."
        )
    return (
        f"{lead} Across its 95% interval, the pass mark runs from {percent(standard.at_low.pass_mark)} to "
        f"{percent(standard.at_high.pass_mark)}, and the pass rate from {share(standard.at_low.pass_rate)} to "
        f"{share(standard.at_high.pass_rate)}."
    )


def repeatability(standard: Standard) -> str:
    if standard.consistency is None:
        return ""
    return (
        f"Another exam like this one would repeat about {share(standard.consistency, 0)} of the decisions "
        f"(consistency), and about {share(standard.accuracy, 0)} match the candidates' true ability (accuracy)."
    )


def estimates(result: Result) -> RaterModel | None:
    """The rater model, if it has estimates for raters and items."""
    return result.rater_model if result.rater_model and result.rater_model.items else None


def abilities(result: Result) -> RaterModel | None:
    """The rater model, if its abilities allow for raters. Those of the model of totals do too."""
    return result.rater_model if result.rater_model and result.rater_model.raters else None


def is_from_first_release(result: Result) -> bool:
    """It had no model of ratings, so its raters have a severity only if Stan gave them one."""
    return result.software["osce-board"] == "0.1.0"


def no_severities(result: Result, what: str) -> Empty:
    """Why `what`, which needs the model of ratings, is not here."""
    if not result.raters:
        return Empty("No raters are named", f"{what} need a column headed rater in the files.")
    if reasons := about(result, "adjustment"):
        return Empty("No estimates of severity", reasons[0].message)
    if result.severity and not result.has_pass_mark:
        return Empty("There is no pass mark", f"{what} need one.")
    if is_from_first_release(result):
        return Empty("Not worked out for this revision", f"{what} will appear if the exam is analysed again.")
    return Empty("No estimates yet", f"{what} will appear here in a moment.")


def no_estimates(result: Result, what: str, of_items: bool = False) -> Empty:
    """Why `what`, which needs the rater model, is not here. Some things need it to be `of_items`."""
    if result.settings.model.name == "none":
        text = f"{what} need the rater model, which is switched off for this exam."
        return Empty("The rater model is switched off", text, Link("Change the settings", "settings"))
    if coded(result, "averaging"):
        text = f"{what} need a rater model, and this exam is set to score averaging."
        return Empty("Score averaging has no raters or items", text, Link("Change the settings", "settings#model"))
    if result.rater_model and result.rater_model.model == "totals" and result.rater_model.converged:
        why = "".join(f" {finding.message}" for finding in coded(result, "model_of_totals"))
        return Empty("The rater model is of station totals", f"{what} need a model of each item's marks.{why}")
    if reasons := coded(result, "not_converged"):
        link = Link("Fit again with another seed", "settings#model")
        return Empty("The estimates are withheld", reasons[0].message, link)
    if reasons := coded(result, "no_rater_model"):
        return Empty("No rater model for this exam", reasons[0].message)
    if reasons := coded(result, "fit_failed"):
        return Empty("No estimates", f"{what} need the rater model. {reasons[0].message}")
    if of_items and (reasons := coded(result, "model_of_totals")):
        return Empty("The rater model is of station totals", f"{what} need a model of each item. {reasons[0].message}")
    return Empty("No estimates yet", f"{what} will appear here once the rater model has been fitted.")


def model_notes(result: Result) -> list[Finding]:
    """What a reader of the estimates should know of the model that gave them."""
    return coded(result, "model_of_totals", "stations_not_modelled", "intervals_widened")


def changes_by_the_board(result: Result) -> Iterator[Section]:
    if changes := about(result, "board"):
        yield Section("Changes by the board", [Bullets([change.message for change in changes])])


def changes_bearing_on(result: Result, candidate: str = "") -> list[Finding]:
    """The board's changes, without its rulings on any candidate but this one."""
    ruled_on = ((f, f.fields.get("change", {}).get("candidate")) for f in about(result, "board"))
    return [finding for finding, name in ruled_on if not name or name_key(name) == name_key(candidate)]
