"""Was the exam fair? A sentence, a picture of each effect, what could not be known, and then the details."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from app.report.blocks.charts import AMBER, BLUE, Axis, Chart, Layer, Points
from app.report.blocks.formats import MISSING, about, coded, decimal, estimate_cell, number_cell, span
from app.report.blocks.kinds import (
    Answer,
    Block,
    Bullets,
    Cell,
    Column,
    Empty,
    Figure,
    Link,
    Panels,
    Section,
    Table,
    Text,
)
from app.report.pages.findings import OF_FAIRNESS, concerns
from app.report.pages.raters import interval_chart
from app.report.pages.sections import places, verdict
from osce.exam.words import counted, listed
from osce.findings.about_fairness import HABITS, Ends, Habit, facet_in_words
from osce.findings.finding import Finding
from osce.results import Result
from osce.results.fairness import Effect, PartGap, RaterHabit

_MOST_AT_A_GLANCE, _MOST_DRAWN = 4, 24
_LEAST_REACH = 5
"""An axis shows at least this many points each way, so that a small gap looks small."""
_LONGEST_LINE = 16
_NEXT_TO_NOTHING = 0.05
_Gap = tuple[float, Ends]
_AXIS = "Percentage points"
_SEEN, _OF_RATERS = "Observed", "Due to the raters"
_MEANINGS: dict[Habit, str] = {
    "drift": "The change from their first candidate to their last, less other raters'.",
    "group_gap": "Their gap between the group and the rest, less other raters' gap on the same candidates.",
    "halo": "How much less a candidate's domains differ than they do with colleagues at the station, as an SD.",
}


def has_fairness(result: Result) -> bool:
    return result.fairness is not None


def fairness(result: Result, on_paper: bool = False) -> Iterator[Block]:
    """On paper, the findings are with the others, and the longest tables are left to the workbook."""
    if result.fairness is None:
        yield _nothing(result)
        return
    yield answer(result)
    if pictures := [*map(_at_a_glance, _by_facet(result)), *_who_stands_out(result)]:
        yield Section("Each effect", [Text(_how_to_read(result)), Panels(pictures)], "effects")
    if unknown := about(result, "fairness"):
        rows = [f"{finding.message} {finding.advice}" for finding in unknown]
        yield Section("What could not be known, and what would make it known", [Bullets(rows)], "unknown")
    if details := list(_details(result, on_paper)):
        yield Section("The details", details, "details")


def _details(result: Result, on_paper: bool) -> Iterator[Block]:
    if not on_paper and (found := coded(result, *OF_FAIRNESS)):
        blocks = concerns(result, found, link=lambda each: what_if(result, each))
        yield Section(f"{counted(len(found), 'finding')}, with what to do", blocks, folded=True)
    for rows in _by_facet(result):
        if rows[0].kind == "group":
            tables = [effects_table(rows, f"groups-{_slug(rows[0].facet)}"), *_by_part(rows)]
            title = f"Pass rates, stations and domains by {rows[0].facet}"
            yield from tables if on_paper else [Section(title, tables, folded=True)]
        elif rows[0].kind == "facet":
            yield from _facet(rows, on_paper)
    yield from _habits(result, on_paper)


def _nothing(result: Result) -> Empty:
    if result.raters and result.severity is None:
        return verdict.no_severities(result, "The figures on fairness")
    text = "That needs a site, day, session, circuit, simulated patient, order or domains in the marks, or groups."
    return Empty("There is nothing to compare", text)


def answer(result: Result) -> Answer:
    compared = list(dict.fromkeys(facet_in_words(row.facet) for row in result.effects))
    detail = f"Candidates were compared by {listed(compared, 12)}." if compared else "Only raters were compared."
    if mixed := dict.fromkeys(
        facet_in_words(r.facet) for r in result.effects if r.kind == "facet" and not r.whole_exam
    ):
        detail += f" They met more than one {listed(mixed)}, so gaps there tend to even out, and are not counted."
    if about(result, "fairness"):
        detail += " Some things could not be known, and they are listed below."
    said = " ".join(f"{each}." for each in _in_brief(result))
    return Answer(said or "No gap is both clear and large.", f"{detail} None of this changes a decision.")


def _in_brief(result: Result) -> Iterator[str]:
    def subjects(*codes: str) -> list[str]:
        return list(dict.fromkeys(finding.subject or "" for finding in coded(result, *codes)))

    if facets := subjects("raters_differ_by_facet"):
        yield f"Raters' severity differs by {listed(facets)}"
    if facets := subjects("facet_gap", "group_gap"):
        yield f"Scores differ by {listed(facets)}"
    if stations := {finding.station for finding in coded(result, "station_group_gap")}:
        yield f"Groups fare differently at {counted(len(stations), 'station')}"
    for finding in coded(result, "exam_drift"):
        yield f"Marks {'fall' if finding.fields['points'] < 0 else 'rise'} through the day"
    if raters := subjects("rater_drift", "rater_group_gap", "rater_halo"):
        yield f"The marks of {counted(len(raters), 'rater')} are worth a closer look"


def what_if(result: Result, finding: Finding) -> Link:
    """The change that would answer a finding or, where none can, show whom it could have touched."""
    if finding.topic == "rater":
        number = places.rater_numbers(result)[finding.subject or ""]
        return Link("Try the exam without their marks", f"what-if?action=drop_rater&rater={number}#drop_rater")
    if finding.station in result.stations and len(result.stations) > 1:
        number = result.stations.index(finding.station) + 1
        path = f"what-if?action=drop_station&station={number}#drop_station"
        return Link(
            f"Try the exam without {finding.station}{', where it is widest' * (finding.code == 'group_gap')}", path
        )
    if finding.code == "raters_differ_by_facet" and result.rater_effect and result.rater_effect.allowances:
        return Link("Try it with raters' severity taken off", "what-if?action=remove_severity#remove_severity")
    return Link("See who would pass with a lower pass mark", "what-if?action=move_pass_mark#move_pass_mark")


def _by_facet(result: Result) -> Iterator[list[Effect]]:
    return (list(levels) for _, levels in groupby(result.effects, key=lambda row: (row.kind, row.facet)))


def _effects_chart(names: Sequence[str], rows: Sequence[Effect]) -> Chart:
    seen = [(row.observed, row.observed_interval or (row.observed, row.observed)) for row in rows]
    theirs = {n: (row.from_raters or 0, ends) for n, row in enumerate(rows) if (ends := row.from_raters_interval)}
    return _chart(names, seen, theirs)


def _chart(names: Sequence[str], observed: Sequence[_Gap], of_raters: dict[int, _Gap] | None = None) -> Chart:
    """Each row has what was observed and, just below that, the raters' part where it is known."""
    seen, theirs = ([(n, *gap) for n, gap in gaps] for gaps in (enumerate(observed), (of_raters or {}).items()))
    frame = interval_chart([("", value, ends) for _, value, ends in (*seen, *theirs)], _AXIS, 0, 1)
    apart, layers = 0.17 * bool(theirs), list[Layer]()
    for name, colour, shift, points in ((_SEEN, BLUE, -apart, seen), (_OF_RATERS, AMBER, apart, theirs)):
        if points:
            at, values, intervals = zip(*points, strict=True)
            hover = [f"{names[n]}, {name.lower()}: {decimal(v, 1, True)} ({span(ends, 1)})" for n, v, ends in points]
            layers.append(Points(values, [n + shift for n in at], hover, colour, x_intervals=intervals, name=name))
    height = 100 + 38 * len(names) + 30 * bool(theirs)
    low, high = frame.x.range or (0, 0)
    return Chart(
        replace(frame.x, range=(min(low, -_LEAST_REACH), max(high, _LEAST_REACH))),
        Axis.of_rows(list(map(_broken, names))),
        [*layers, *frame.layers[1:]],
        height,
        legend=bool(theirs),
    )


def _broken(name: str) -> str:
    """A circuit's full name takes two lines, or a phone has no room for the picture."""
    return name.replace(", ", ",\n", 1) if len(name) > _LONGEST_LINE else name


def _how_to_read(result: Result) -> str:
    text = "Lines are 95% intervals."
    if any(row.kind != "order" for row in result.effects):
        text = f"Each gap is from the whole exam, with each candidate set against their own cuts. {text}"
    if any(row.from_raters is not None for row in result.effects):
        text += f" “{_OF_RATERS}” is the part that comes from meeting more severe or more lenient raters."
    return text


def _at_a_glance(rows: list[Effect]) -> Figure:
    first, facet = rows[0], facet_in_words(rows[0].facet)
    if first.kind == "order":
        caption = "From raters' first candidates to their last."
        if first.from_raters is not None:
            caption += " The raters' part is for the same candidates, early at one station and late at another."
        return Figure("Through the day", _effects_chart(["All raters"], rows), caption)
    said, drawn = [], rows
    if len(rows) > _MOST_AT_A_GLANCE:
        ranked, each_end = sorted(rows, key=lambda row: row.observed), _MOST_AT_A_GLANCE // 2
        drawn = ranked[:each_end] + ranked[-each_end:]
        said.append(f"The lowest and the highest of {len(rows):,}, so some will stand out by chance.")
    if first.kind == "group":
        said.append("Among those with every mark. A bias that all raters share cannot be told from ability.")
    elif not first.whole_exam:
        said.append(f"Candidates met more than one {facet}, so these are single stations' scores.")
    if all(row.from_raters is None for row in rows):
        said.append("The raters' part cannot be known.")
    elif first.kind == "facet" and all(_is_next_to_nothing(row.from_raters_interval) for row in rows):
        said.append(f"Each {facet} had the same raters.")
    title = f"By {first.facet if first.kind == 'group' else facet}"
    return Figure(title, _effects_chart(list(map(_named, drawn)), drawn), " ".join(said))


def _is_next_to_nothing(interval: Ends | None) -> bool:
    return interval is not None and max(map(abs, interval)) < _NEXT_TO_NOTHING


def _facet(rows: list[Effect], on_paper: bool) -> Iterator[Block]:
    facet, table = facet_in_words(rows[0].facet), effects_table(rows, f"by-{rows[0].facet}")
    if not on_paper:
        needs_a_picture = _MOST_AT_A_GLANCE < len(rows) <= _MOST_DRAWN
        every = [Figure(f"Every {facet}", _effects_chart(list(map(_named, rows)), rows))] if needs_a_picture else []
        yield Section(f"Means and pass rates by {facet}", [*every, table], folded=True)
    elif len(rows) <= _MOST_DRAWN:
        yield table


def _named(row: Effect) -> str:
    return f"{row.facet.capitalize()} {row.level}" if row.level.isdigit() and row.kind == "facet" else row.level


def _slug(heading: str) -> str:
    """A download's name goes in the history, and a heading may name someone."""
    return f"{zlib.crc32(heading.encode()):08x}"


def _by_part(rows: list[Effect]) -> Iterator[Table]:
    kinds = {"station": [row.stations for row in rows], "domain": [row.domains for row in rows]}
    for kind, gaps in kinds.items():
        if gaps[0]:
            table = [(Column(kind.capitalize()), [Cell(gap.name) for gap in gaps[0]])]
            table += [(Column(row.level, True), list(map(_gap_cell, own))) for row, own in zip(rows, gaps, strict=True)]
            note = "Each group against everyone, in percentage points, with 95% intervals."
            yield Table.by_columns(f"{kind}s-{_slug(rows[0].facet)}", table, f"Each {kind}, by {rows[0].facet}", note)


def _gap_cell(gap: PartGap) -> Cell:
    return estimate_cell(gap.observed, gap.interval, 0, signed=True)


def _estimate(value: float | None, interval: Ends | None, signed: bool = True) -> Cell:
    return estimate_cell(value, interval, 1, signed) if interval else number_cell(value, 1, signed)


def _rate(row: Effect) -> Cell:
    if row.pass_rate is None or row.pass_rate_interval is None:
        return Cell(MISSING)
    low, high = row.pass_rate_interval
    return estimate_cell(100 * row.pass_rate, (100 * low, 100 * high), 0)


def effects_table(rows: Sequence[Effect], name: str) -> Table:
    facets = list(dict.fromkeys(facet_in_words(row.facet) for row in rows))
    table = [(Column("Facet"), [Cell(facet_in_words(row.facet)) for row in rows])] if len(facets) != 1 else []
    table += [
        (
            Column(facets[0][:1].upper() + facets[0][1:] if len(facets) == 1 else "Level"),
            [Cell(row.level) for row in rows],
        ),
        (Column("Candidates", True), [number_cell(row.candidates, 0) for row in rows]),
        (Column("Mean score (%)", True), [_estimate(row.mean, row.mean_interval, signed=False) for row in rows]),
        (Column("Pass rate (%)", True), list(map(_rate, rows))),
        (Column("Observed gap", True), [_estimate(row.observed, row.observed_interval) for row in rows]),
        (Column(_OF_RATERS, True), [_estimate(row.from_raters, row.from_raters_interval) for row in rows]),
    ]
    note = "Gaps are in percentage points. A dash is something that is not known, or is withheld."
    if any(row.kind == "facet" and not row.whole_exam for row in rows):
        note += " Where candidates met more than one level, the mean and the pass rate are of single stations."
    if any(row.kind == "group" for row in rows):
        note += " Groups are counted to the nearest five, and their passes are before any ruling on a result."
    return Table.by_columns(name, table, note=note)


def _with_habit(result: Result, habit: Habit) -> tuple[list[RaterHabit], list[RaterHabit]]:
    """Everyone who was judged for it, and those who stand out, with the largest first."""
    rows = [row for row in result.fairness.raters if row.habit == habit] if result.fairness else []
    named = {finding.subject for finding in coded(result, f"rater_{habit}")}
    return rows, sorted((row for row in rows if row.rater in named), key=lambda row: -abs(row.pooled))


def _who_stands_out(result: Result) -> Iterator[Figure]:
    for habit in (habit for habit in _MEANINGS if habit != "group_gap"):
        rows, named = _with_habit(result, habit)
        if drawn := named[:_MOST_AT_A_GLANCE]:
            chart = _chart([row.rater for row in drawn], [(row.pooled, row.interval) for row in drawn])
            which = f"The largest {len(drawn)} of the {len(named)}" if len(drawn) < len(named) else "Those"
            caption = f"{which} who stand out among {len(rows):,}. {_MEANINGS[habit]}"
            yield Figure(f"Raters' own {HABITS[habit]}", chart, caption)


def _habits(result: Result, on_paper: bool) -> Iterator[Block]:
    assert result.fairness is not None
    for search in sorted(
        (each for each in result.fairness.searches if each.raters), key=lambda s: s.habit == "group_gap"
    ):
        if search.habit == "group_gap":
            yield Text(
                f"{counted(search.raters, 'rater')} saw enough of a group for their own gap to be measured. Those "
                "figures go only to the exam office, and a finding about one is shown only if the office releases it."
            )
            continue
        (rows, named), habit = _with_habit(result, search.habit), HABITS[search.habit]
        found = f"{len(named) or 'none'} clearly {'stand' if len(named) > 1 else 'stands'} out"
        if on_paper:
            yield Text(f"Of {counted(len(rows), 'rater')} who could be judged for {habit}, {found}.")
        else:
            title = f"Each rater's {habit}: of {len(rows):,}, {found}"
            yield Section(title, [habits_table(result, rows, search.habit)], folded=True)


def habits_table(result: Result, rows: Sequence[RaterHabit], habit: Habit) -> Table:
    numbers = places.rater_numbers(result)
    table = [(Column("Rater"), [Cell(row.rater, path=f"raters/{numbers[row.rater]}") for row in rows])]
    if habit == "group_gap":
        table.append((Column("Group"), [Cell(f"{row.facet}: {row.level}") for row in rows]))
    table += [
        (Column("As measured", True), [estimate_cell(row.measured, row.interval, 0, signed=True) for row in rows]),
        (Column("Best estimate", True), [number_cell(row.pooled, 0, signed=True) for row in rows]),
    ]
    note = (
        f"{_MEANINGS[habit]} It is in percentage points. One interval in twenty misses zero by chance alone, "
        "so the best estimate is drawn towards the other raters'."
    )
    return Table.by_columns(f"raters-{habit.replace('_', '-')}", table, note=note)


def for_the_office(result: Result) -> Iterator[Block]:
    """From a result that still has each rater's own gap between groups."""
    if result.fairness and (rows := [row for row in result.fairness.raters if row.habit == "group_gap"]):
        title = "Each rater's gap between groups, for the exam office only"
        yield Section(title, [habits_table(result, rows, "group_gap")], folded=True)
