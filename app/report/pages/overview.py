"""The first page: the answer, then what could change it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.report.blocks.formats import about, coded, decimal, tally
from app.report.blocks.kinds import Block, Entry, Link, Notes, Section, Text
from app.report.pages.candidates import candidate_table, not_passed
from app.report.pages.findings import concerns, reviewed
from app.report.pages.sections import verdict
from app.report.pages.sections.flags import flags_part
from app.report.pages.sections.forms import recall_list
from app.report.pages.sections.raters.without_raters import raters_verdict
from app.report.pages.sections.summary import first_page
from osce.exam.words import called, counted
from osce.results import Result

_MOST_LISTED = 40
_MOST_CONCERNS = 5


def overview(result: Result, needs: Sequence[Entry] | None = None, years: Sequence[Block] = ()) -> Iterator[Block]:
    """`needs` is what the board has still to settle, and `years` sets the exam beside the others of its series."""
    yield from first_page(result, needs)
    yield from verdict.whole_rule(result, folded=True)
    yield from verdict.changes_by_the_board(result)
    if doubts := [finding for finding in about(result, "input", "standard") if finding.level != "info"]:
        yield Section("Before you rely on it", [Notes(doubts)])
    yield from recall_list(result)
    yield from _not_passing(result)
    yield from flags_part(result, folded=True)
    if found := reviewed(result):
        more = Text("", Link(f"See {'all ' if len(found) > 1 else 'the '}{counted(len(found), 'finding')}", "findings"))
        yield Section("What matters most", [*concerns(result, found, most=1)[:_MOST_CONCERNS], more])
    yield Section("Raters and items", list(_model_summary(result)))
    if years:
        yield Section("Beside other years", years)
    if assumptions := about(result, "assumption"):
        check = Text("If any of this is wrong, so is the result.", Link("Confirm it", "sign-off"))
        yield Section("What was assumed", [Notes(assumptions), check])
    counts = result.counts
    nouns = {"score": counts.scores, "candidate": counts.candidates, "station": counts.stations}
    nouns |= {"rater": counts.raters, "item": counts.items}
    read = Text(f"{tally(nouns)}.", Link("See the files", "check"))
    yield Section("What was read", [read, Notes([note for note in about(result, "input") if note.level == "info"])])


def _not_passing(result: Result) -> Iterator[Block]:
    if not result.has_pass_mark:
        return
    if candidates := not_passed(result):
        table = replace(candidate_table(candidates, result, name="not-passed"), most_shown=_MOST_LISTED)
        rest = len(candidates) - _MOST_LISTED
        more = Text(f"{rest:,} more are not shown." if rest > 0 else "", Link("See every candidate", "candidates"))
        yield Section("Who has not passed", [table, more])


def _model_summary(result: Result) -> Iterator[Block]:
    if (model := result.severity) is None:
        yield verdict.no_severities(result, "Estimates of raters' severity")
        yield Notes([*about(result, "linking"), *coded(result, "model_of_totals")])
        return
    gaps = sorted((rater.gap.points, rater.rater) for rater in model.raters if rater.gap)
    if gaps:
        (low, strictest), (high, kindest) = gaps[0], gaps[-1]
        text = (
            f"Against colleagues on the same items, raters range from {decimal(low, 1, True)} percentage points "
            f"({called('rater', strictest)}) to {decimal(high, 1, True)} ({called('rater', kindest)})."
        )
        if any(rater.by_own_cluster for rater in model.raters):
            text += " Where raters are not linked, that is beyond how their candidates differ at other stations."
    else:
        vary = " whose marks vary" if any(rater.colleagues_left_out for rater in model.raters) else ""
        text = f"No rater has a linked colleague on the same items{vary}, so severity cannot be compared."
    text += "" if result.settings.allowances else " This informs the board; it changes no decision."
    yield Text(text, Link("See the raters", "raters"))
    if result.rater_effect:
        yield Text(raters_verdict(result), Link("See who", "borderline#raters"))
    if coded(result, "not_converged", "fit_failed"):
        yield verdict.no_estimates(result, "Item curves and abilities")
    yield Notes([*about(result, "linking"), *verdict.model_notes(result)])
