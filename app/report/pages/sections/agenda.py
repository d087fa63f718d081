"""The first items of the board's meeting: the standard, the decisions and the close ones."""

from collections.abc import Iterator

from app.report.blocks.formats import about
from app.report.blocks.kinds import Block, Bullets, Link, Listings, Section, Text
from app.report.pages.borderline import close_decisions
from app.report.pages.candidates import candidate_table, not_passed
from app.report.pages.sections import verdict
from app.report.pages.sections.forms import recall_list
from app.report.pages.sections.raters.without_raters import raters_part
from app.report.pages.sections.summary import how_sure, results, the_sum
from osce.results import Result


def standard_part(result: Result) -> Section:
    standard, changes = result.standard, [change.message for change in about(result, "board")]
    blocks: list[Block] = [Text(verdict.answer(result).detail)]
    if standard and standard.pass_mark is not None:
        blocks = [the_sum(result, standard), Text(verdict.rule_for_a_chair(result)), *how_sure(result)]
    blocks += [Bullets(changes), *verdict.whole_rule(result, folded=True)]
    return Section("1. The standard", [*blocks, Text("", Link("See each station's cut", "standard"))], "standard")


def decisions_part(result: Result) -> Iterator[Section]:
    standard, blocks, close = result.standard, list[Block](), list[Block]()
    if standard and standard.pass_mark is not None:
        blocks = [Listings([results(result, standard)])]
        blocks += [candidate_table(rows, result, name="not-passed")] if (rows := not_passed(result)) else []
        blocks += recall_list(result)
        close = [
            *close_decisions(result, standard),
            Section("Did raters decide anyone's result?", list(raters_part(result))),
        ]
    yield Section(
        "2. The decisions", [Text(verdict.answer(result).text, Link("Try a change", "what-if")), *blocks], "decisions"
    )
    yield Section(
        "3. The borderline candidates", close or [Text("There are none until there is a pass mark.")], "borderline"
    )
