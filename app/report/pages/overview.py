"""The first page: the answer, then what could change it."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.report.blocks.charts import BLUE, INK, RED, Axis, Bars, Chart, Layer, Rule
from app.report.blocks.formats import OUTCOMES, about, coded, decimal, percent, share, span, tally
from app.report.blocks.kinds import Block, Figure, Headline, Headlines, Link, Notes, Section, Text
from app.report.pages.candidates import candidate_table, not_passed
from app.report.pages.findings import concerns, reviewed
from app.report.pages.sections import verdict
from app.report.pages.sections.flags import flags_part
from app.report.pages.sections.forms import recall_list
from app.report.pages.sections.without_raters import raters_verdict
from osce.exam.words import called, counted
from osce.results import Result

_BIN_WIDTH = 4
_MOST_LISTED = 40
_MOST_CONCERNS = 5


def overview(result: Result, years: Sequence[Block] = ()) -> Iterator[Block]:
    """`years` sets the exam beside the other sittings of its series."""
    yield verdict.answer(result)
    yield Headlines(list(headlines(result)))
    yield from verdict.rest_of_the_rule(result, folded=True)
    if doubts := [finding for finding in about(result, "input", "standard") if finding.level != "info"]:
        yield Section("Before you rely on it", [Notes(doubts)])
    yield from flags_part(result, folded=True)
    yield from verdict.changes_by_the_board(result)
    if scores := [candidate.score for candidate in result.candidates if candidate.score is not None]:
        yield distribution(result, scores)
    if years:
        yield Section("Beside other years", years)
    if found := reviewed(result):
        more = Text("", Link(f"See {'all ' if len(found) > 1 else 'the '}{counted(len(found), 'finding')}", "findings"))
        yield Section("What matters most", [*concerns(result, found, most=1)[:_MOST_CONCERNS], more])
    yield from recall_list(result)
    yield from _not_passing(result)
    yield Section("Raters and items", list(_model_summary(result)))
    if assumptions := about(result, "assumption"):
        check = Text("If any of this is wrong, so is the result.", Link("Confirm it", "sign-off"))
        yield Section("What was assumed", [Notes(assumptions), check])
    counts = result.counts
    nouns = {"score": counts.scores, "candidate": counts.candidates, "station": counts.stations}
    nouns |= {"rater": counts.raters, "item": counts.items}
    read = Text(f"{tally(nouns)}.", Link("See the files", "check"))
    yield Section("What was read", [read, Notes([note for note in about(result, "input") if note.level == "info"])])


def headlines(result: Result) -> Iterator[Headline]:
    standard, counts = result.standard, result.counts
    if standard is None or standard.pass_mark is None:
        for noun, count in (("Candidates", counts.candidates), ("Raters", counts.raters), ("Items", counts.items)):
            yield Headline(noun, f"{count:,}")
        yield Headline("Scores", f"{counts.scores:,}")
        return
    yield Headline(
        "Mean pass mark" if standard.forms else "Pass mark", percent(standard.pass_mark), verdict.error(standard)
    )
    yield Headline(
        "Pass rate", share(standard.pass_rate), f"{standard.passed:,} of {standard.passed + standard.failed:,}"
    )
    yield Headline("Fail", f"{standard.failed:,}", "under the pass rule")
    outcomes = Counter(row.outcome for row in result.candidates if row.decision == "none")
    why = [f"{count:,} {OUTCOMES[outcome].lower()}" for outcome, count in outcomes.items() if outcome]
    if outcomes[None]:
        why.append(f"{outcomes[None]:,} unsettled" if why else "marks or cuts are missing")
    yield Headline("No decision", f"{standard.undecided:,}", ", ".join(why) or "everyone has a decision")


def distribution(result: Result, scores: list[float]) -> Figure:
    """One bin edge is the pass mark, so no bar holds scores from both sides of it."""
    pass_mark = result.standard.pass_mark if result.standard else None
    margins = [candidate.margin for candidate in result.candidates if candidate.margin is not None] or scores
    bins = Counter(math.floor(margin / _BIN_WIDTH) for margin in margins)
    layers: list[Layer] = []
    for name, colour, below in (("Below the pass mark", RED, True), ("At or above it", BLUE, False)):
        bars = {(pass_mark or 0) + b * _BIN_WIDTH: count for b, count in bins.items() if (b < 0) == below}
        hover = [f"{counted(n, 'candidate')}, {span((low, low + _BIN_WIDTH), 1)}%" for low, n in bars.items()]
        layers.append(
            Bars([low + _BIN_WIDTH / 2 for low in bars], list(bars.values()), name, hover, colour, _BIN_WIDTH)
        )
    if pass_mark is not None:
        layers.append(Rule("x", pass_mark, f"Pass mark {percent(pass_mark)}", INK))
    chart = Chart(Axis("Exam score (%)", (0, 104), grid=False), Axis("Candidates"), layers, height=280, stacked=True)
    caption = verdict.sensitivity(result.standard) if result.standard else ""
    if result.standard and (result.standard.forms or result.standard.first_stage):
        caption = f"Each score is drawn as far from the line as it is from the candidate's own pass mark. {caption}"
    return Figure("Exam scores", chart, caption)


def _not_passing(result: Result) -> Iterator[Block]:
    if result.standard is None or result.standard.pass_mark is None:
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
