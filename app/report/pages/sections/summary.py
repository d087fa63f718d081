"""What a board's chair reads first, on the Overview and in the pack: the sum, who fails and why, and how sure it is."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from app.report.blocks.charts import AMBER, BLUE, INK, PALE, RED, Axis, Bars, Chart, Layer, Rule
from app.report.blocks.formats import OUTCOMES, decimal, percent, share, span
from app.report.blocks.kinds import Block, Entry, Figure, Link, Listing, Listings, Sum, Term, Text
from app.report.pages.borderline import in_doubt
from app.report.pages.sections import verdict
from osce.exam.figures import nearest
from osce.exam.words import agreeing, counted, listed
from osce.results import Result
from osce.results.standard import Candidate, Clause, Standard
from osce.standard.rule.additions import Addition, additions
from osce.standard.rule.rounding import margin

_MOST_FORMS = 3
_BIN_WIDTH = 4
_PASS, _BELOW, _OTHER_FAIL, _UNDECIDED = "Pass", "Fail: below the pass mark", "Fail: another reason", "No decision"
_COLOURS = {_BELOW: RED, _OTHER_FAIL: AMBER, _UNDECIDED: PALE, _PASS: BLUE}
"""In the order in which they are stacked, so that a few fails are not lost on top of many passes."""
_FAILED_ON: dict[Clause, str] = {
    "ruling": "by the board's ruling",
    "score": "with a score below the pass mark",
    "minimum_stations": "too many stations, despite a high enough score",
    "critical_stations": "a station that must be passed, despite a high enough score",
    "critical_domains": "a domain that must be passed, despite a high enough score",
}
"""Someone who misses several parts of the rule is counted under the first."""
_ON_STATIONS = "on stations, despite a high enough score"


def first_page(result: Result, needs: Sequence[Entry] | None) -> Iterator[Block]:
    """`needs` is what the board has still to settle. It is None once that is past, or where there is no board."""
    standard, lists = result.standard, [] if needs is None else [_needs(needs)]
    yield verdict.answer_for_a_chair(result)
    if standard and standard.pass_mark is not None:
        yield the_sum(result, standard)
        lists.insert(0, results(result, standard))
    if lists:
        yield Listings(lists)
    if any(row.score is not None for row in result.candidates):
        yield distribution(result)
    yield from how_sure(result)


def _needs(needs: Sequence[Entry]) -> Listing:
    nothing = Entry("", "Nothing is open, so the results can be signed.", link=Link("Go to the agenda", "agenda"))
    return Listing("What still needs the board", needs or [nothing])


def the_sum(result: Result, standard: Standard) -> Sum:
    """It leads to the figure that the answer gives, with a row for each form where there are few."""
    settings, first, sem, name = result.settings, standard.first_stage, standard.sem, "Pass mark"
    if first and not first.has_second:
        rule = settings.rule.model_copy(update={"sem_added": settings.rule.recall_sems})
        settings, sem, name = settings.model_copy(update={"rule": rule}), first.sem, "Needed in the first stage"
    added, rows = additions(settings, sem, standard.error), list(_forms(standard))
    terms = [
        Term("", "Standard", "What a borderline candidate would score"),
        *map(_term, added),
        Term("=", name, "" if added else "The rule adds nothing to the standard"),
    ]
    points = [each.points or 0 for each in added]
    figures = [(whose, [percent(cut), *(decimal(abs(p)) for p in points), percent(mark)]) for whose, cut, mark in rows]
    return Sum(terms, figures, _rounding(result, [(cut, mark) for _, cut, mark in rows], points))


def _forms(standard: Standard) -> Iterator[tuple[str, float, float | None]]:
    """Whom each row of the sum is for, with their standard and their pass mark."""
    first, forms = standard.first_stage, standard.forms
    whose = f"On average, over {len(forms):,} sets of stations" if forms else ""
    if first and not first.has_second:
        yield whose, first.cut, first.recall_below
    elif first or not 0 < len(forms) <= _MOST_FORMS:
        yield whose, standard.cut, standard.pass_mark
    else:
        for form in forms:
            yield (
                f"{form.candidates:,} who took {listed(form.labels, 3) or 'only the common stations'}",
                form.cut,
                form.pass_mark,
            )


def _term(addition: Addition) -> Term:
    sign = "+" if addition.times > 0 else "\N{MINUS SIGN}"
    if addition.is_the_boards:
        return Term(sign, "The board's move", addition.name.capitalize())
    return Term(sign, addition.name, "The standard error of measurement, which allows for chance in a score")


def _rounding(result: Result, rows: list[tuple[float, float | None]], points: list[float]) -> str:
    """Why the printed figures do not add up, if they do not."""
    rule, added = result.settings.rule, sum(nearest(each, 2) for each in points)
    if all(decimal(nearest(cut, 2) + added) == decimal(mark) for cut, mark in rows):
        return ""
    if rule.decimal_places is not None and rule.rounded != "scores":
        return "The rule then rounds the total."
    return "Each figure is rounded by itself, so the last digits do not quite add up."


def _missed(row: Candidate) -> list[Clause]:
    """A result from the first release has no `clauses`, and could be failed only on its score or on stations."""
    missed = [clause for clause in _FAILED_ON if row.clauses.get(clause) is False]
    return missed or ["score" if (row.margin or 0) < 0 else "minimum_stations"]


def _kind(row: Candidate) -> str:
    if row.decision != "fail":
        return _PASS if row.decision == "pass" else _UNDECIDED
    return _BELOW if _missed(row)[0] == "score" else _OTHER_FAIL


def results(result: Result, standard: Standard) -> Listing:
    """Each candidate is counted once, in the colour that they have in the chart."""
    rate = f"{share(standard.pass_rate)} of those with a decision" if standard.passed + standard.failed else ""
    passes = Entry(f"{standard.passed:,}", agreeing(standard.passed, "passes", "pass"), rate, colour=BLUE)
    return Listing("Who passes, and why others do not", [passes, *_failures(result), *_undecided(result)])


def _failures(result: Result) -> Iterator[Entry]:
    failed = [row for row in result.candidates if row.decision == "fail"]
    for clause, why in _FAILED_ON.items():
        if rows := [row for row in failed if _missed(row)[0] == clause]:
            also = sum(len(_missed(row)) > 1 for row in rows)
            who = f"{also:,} of them" if also < len(rows) else "They"
            is_known = rows[0].clauses or clause == "score"
            yield Entry(
                f"{len(rows):,}",
                f"{agreeing(len(rows), 'fails', 'fail')} {why if is_known else _ON_STATIONS}",
                f"{who} also missed another part of the rule" * bool(also),
                colour=_COLOURS[_kind(rows[0])],
            )


def _undecided(result: Result) -> Iterator[Entry]:
    outcomes = Counter(row.outcome for row in result.candidates if row.decision == "none")
    for outcome in (*OUTCOMES, None):
        if count := outcomes[outcome]:
            why = "" if outcome else "Their result cannot be worked out until the board rules"
            yield Entry(f"{count:,}", verdict.undecided_as(outcome, count), why, colour=PALE)


def distribution(result: Result) -> Figure:
    """One bin edge is the pass mark, so no bar holds scores from both sides of it."""
    standard = result.standard if result.has_pass_mark else None
    is_own = bool(standard and (standard.forms or standard.first_stage))
    awaits_second = bool(standard and standard.first_stage and not standard.first_stage.has_second)
    line = "what the first stage needs" if awaits_second else "their own pass mark"
    origin = 0 if standard is None or is_own else standard.pass_mark or 0
    bins: dict[str, Counter[int]] = {kind: Counter() for kind in _COLOURS}
    for row in result.candidates:
        if (place := _margin(row, awaits_second) if standard else row.score) is not None:
            bins[_kind(row)][math.floor(place / _BIN_WIDTH)] += 1
    layers: list[Layer] = [_bars(kind, counts, origin, is_own) for kind, counts in bins.items() if counts]
    if standard:
        layers.append(Rule("x", origin, line.capitalize() if is_own else f"Pass mark {percent(origin)}", INK))
    heights = sum(bins.values(), Counter[int]())
    used = [*heights, *([0] if standard else [])]
    ends = (origin + _BIN_WIDTH * (min(used) - 1.5), origin + _BIN_WIDTH * (max(used) + 2))
    title = f"Points above or below {line}" if is_own else "Exam score (%)"
    across = Axis(title, ends, grid=False, step=5 if ends[1] - ends[0] < 40 else 10)
    up = Axis("Candidates", step=1 if max(heights.values(), default=0) < 6 else None)
    return Figure("Exam scores", Chart(across, up, layers, height=260, stacked=True, legend=standard is not None))


def _margin(row: Candidate, of_recall: bool) -> float | None:
    if of_recall and row.margin is not None and row.pass_mark is not None and row.recall_below is not None:
        return margin(row.margin + row.pass_mark, row.recall_below)
    return row.margin


def _bars(kind: str, counts: Counter[int], origin: float, is_margin: bool) -> Bars:
    lows, unit = [origin + _BIN_WIDTH * each for each in counts], " points" if is_margin else "%"
    hover = [
        f"{kind}: {counted(count, 'candidate')}, {span((low, low + _BIN_WIDTH), 0 if is_margin else 2)}{unit}"
        for low, count in zip(lows, counts.values(), strict=True)
    ]
    return Bars([low + _BIN_WIDTH / 2 for low in lows], list(counts.values()), kind, hover, _COLOURS[kind], _BIN_WIDTH)


def how_sure(result: Result) -> Iterator[Text]:
    if result.standard and (said := verdict.one_error(result.standard)):
        close = len(in_doubt(result, "standard"))
        text = f"{said} That could change {counted(close, 'decision') if close else 'no decision'}."
        yield Text(text, Link("See the close decisions", "borderline"))
