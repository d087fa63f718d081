"""The board pack: a summary on one page, then the evidence in the order of the meeting."""

from collections.abc import Iterator
from dataclasses import replace

from app.report.blocks.formats import about, coded, tally
from app.report.blocks.kinds import Block, Bullets, Concern, Contents, Notes, Panels, Section, Text
from app.report.documents import provenance
from app.report.documents.dossier import Dossier
from app.report.pages.borderline import another_exam, close_decisions
from app.report.pages.candidates import candidate_table, not_passed, not_passed_in_brief
from app.report.pages.domains import blueprint_table, domain_table, worth_reporting
from app.report.pages.fairness import fairness
from app.report.pages.findings import concerns, reviewed
from app.report.pages.quality import generalisability, reliability_answer, station_quality
from app.report.pages.sections import verdict
from app.report.pages.sections.certainty import cross_checks, precision
from app.report.pages.sections.flags import flags_part
from app.report.pages.sections.forms import own_pass_marks, recall_list
from app.report.pages.sections.raters.tables import rater_table
from app.report.pages.sections.raters.without_raters import raters_part, raters_verdict
from app.report.pages.sections.summary import first_page
from app.report.pages.standard import station_lines, station_table
from osce.exam.words import counted
from osce.results import Result

_MOST_OF_A_KIND = 12
_LINE_HEIGHT = 280
_EVIDENCE = {"Decisions": "what-if", "Findings": "findings", "The record": "sign-off"}
"""By section, the pages and anchors that it stands for on paper, where a link to them leads to it."""


def board_pack(dossier: Dossier) -> Iterator[Block]:
    result = dossier.result
    yield from _summary(dossier)
    parts: dict[str, list[Block]] = {
        "Decisions": [*provenance.since_last_signed(dossier), *_decisions(result)],
        "Close decisions": list(_close(result)),
        "Findings": list(_findings(result)),
        "Beside other years": list(dossier.years),
        "The standard": list(_standard(result)),
        "Domains": list(_domains(result)),
        "Quality": list(_quality(result)),
        "Fairness": list(fairness(result, on_paper=True)) if result.fairness else [],
        "What the committee said and decided": list(provenance.what_was_said(dossier)),
        "Each revision, and why it was made": list(provenance.each_revision(dossier)),
        "Raters": [rater_table(result, result.raters, brief=True)] if result.raters else [],
        "Every candidate": [candidate_table(result.candidates, result, reasons=False, reported=True)],
        "The record": [provenance.record_table(dossier, brief=True), Notes(about(result, "assumption", "input"))],
    }
    for title, blocks in parts.items():
        if blocks:
            yield Section(title, blocks, _EVIDENCE.get(title, ""), new_page=title == "Every candidate")


def _summary(dossier: Dossier) -> Iterator[Block]:
    yield from first_page(dossier.result, dossier.needs)
    replacement = [provenance.replacement(dossier, dossier.replaces)] if dossier.replaces else []
    yield Section("In brief", [Bullets([*replacement, *_in_brief(dossier.result, dossier.needs is not None)])])
    yield Contents()


def _in_brief(result: Result, has_needs: bool) -> Iterator[str]:
    """What still needs the board, where that is listed, has counted the flags and the findings already."""
    counts = result.counts
    yield f"The exam had {tally({'candidate': counts.candidates, 'station': counts.stations, 'rater': counts.raters})}."
    if result.quality.alpha is not None:
        yield reliability_answer(result).text
    if result.rater_effect:
        yield raters_verdict(result, with_mark=False)
    if result.linking and result.linking.clusters > 1:
        yield "The raters are not firmly linked, so circuits cannot be compared."
    if (flags := coded(result, "flag")) and not has_needs:
        yield f"Raters raised {counted(len(flags), 'flag')} about candidates, listed with the decisions."
    if changes := coded(result, "board_change"):
        yield f"The board made {counted(len(changes), 'change')}, listed with the decisions."
    if not has_needs:
        yield _what_bears(result)


def _what_bears(result: Result) -> str:
    """Findings are counted as the page of that name counts them."""
    serious = sum(finding.level != "info" for finding in reviewed(result))
    others = sum(finding.level != "info" for finding in result.findings if finding.code != "flag") - serious
    said = [counted(count, noun) for count, noun in ((serious, "finding"), (others, "general warning")) if count]
    return f"{' and '.join(said)} could bear on these results." if said else "No finding bears on these results."


def _decisions(result: Result) -> Iterator[Block]:
    yield from verdict.whole_rule(result)
    yield from verdict.changes_by_the_board(result)
    if result.standard is None or result.standard.pass_mark is None:
        yield Notes(about(result, "standard"))
        return
    yield from flags_part(result)
    yield from recall_list(result)
    rows, nobody = not_passed(result), "Nobody else." if result.standard.undecided else "Everyone has passed."
    yield Section("Who has not passed", [not_passed_in_brief(result, rows) if rows else Text(nobody)], "decisions")


def _close(result: Result) -> Iterator[Block]:
    if result.standard is None or result.standard.pass_mark is None:
        return
    yield from close_decisions(result, result.standard)
    yield from another_exam(result.standard)
    if result.rater_effect or about(result, "adjustment") or result.settings.allowances:
        yield Section("Did raters decide anyone's result?", list(raters_part(result, brief=True)))


def _standard(result: Result) -> Iterator[Block]:
    if result.standard or result.regressions:
        yield Notes(about(result, "standard"))
        yield station_table(result, brief=True)
    if result.standard:
        yield from own_pass_marks(result.standard)
        yield Section("How exact it is", list(precision(result.standard)))
        yield Section("By other methods", list(cross_checks(result.standard)))
    if lines := list(station_lines(result)):
        yield Section("Each station's line", list(map(_shorter, lines)))


def _shorter(block: Block) -> Block:
    """So that three rows of stations fit on a page."""
    if not isinstance(block, Panels):
        return block
    return Panels([replace(figure, chart=replace(figure.chart, height=_LINE_HEIGHT)) for figure in block.figures])


def _domains(result: Result) -> Iterator[Block]:
    if result.standard and (found := result.standard.domains):
        yield from (
            Text(worth_reporting(found)),
            replace(domain_table(result, found), title=""),
            blueprint_table(result),
        )


def _quality(result: Result) -> Iterator[Block]:
    yield replace(station_quality(result), title="")
    if study := result.quality.generalisability:
        yield from generalisability(study, study.stations or len(result.stations))


def _findings(result: Result) -> Iterator[Block]:
    yield Notes(about(result, "linking", "model"))
    found = concerns(result, reviewed(result), _MOST_OF_A_KIND, linked=False)
    yield from (concern if concern.level != "info" else _briefly(concern) for concern in found)
    if result.severity is None:
        yield Text("There are no estimates of severity, so raters have not been judged.")
    elif not found:
        yield Text("Nothing stands out.")


def _briefly(concern: Concern) -> Concern:
    """What is for next time need not hold up this meeting."""
    return replace(concern, shown=concern.shown[:3], folded=[*concern.shown[3:], *concern.folded])
