"""The measures of AMEE Guide 49, the generalisability study, and the items with no model."""

from collections.abc import Iterator

from app.report.blocks.charts import BLUE, INK, Axis, Chart, Line, Rule
from app.report.blocks.formats import decimal, number_cell, share
from app.report.blocks.kinds import Answer, Block, Cell, Column, Figure, Panels, Picker, Section, Table, Text
from app.report.pages.sections import places
from osce.exam.words import counted
from osce.results import Result
from osce.results.standard import Generalisability
from osce.standard.cuts.reliability import WANTED_RELIABILITY

_ACCEPTABLE_ALPHA = 0.7


def quality(result: Result, station: int | None) -> Iterator[Block]:
    yield reliability_answer(result)
    yield station_quality(result)
    if study := result.quality.generalisability:
        yield Section(
            "How many stations it takes", list(generalisability(study, study.stations or len(result.stations)))
        )
    if with_items := dict(enumerate(dict.fromkeys(item.station for item in result.quality.items), start=1)):
        chosen = places.choice("station", with_items, station)
        picker = [Picker([chosen], "items")] if len(with_items) > 1 else []
        yield Section("Items", [*picker, item_quality(result, chosen.shown)], "items")


def reliability_answer(result: Result) -> Answer:
    if (alpha := result.quality.alpha) is None:
        return Answer("Reliability cannot be judged.", "It needs two stations, and candidates who took them all.")
    verdict = "good" if alpha >= WANTED_RELIABILITY else "acceptable" if alpha >= _ACCEPTABLE_ALPHA else "low"
    detail = (
        f"Alpha is how consistently the stations rank the candidates. {_ACCEPTABLE_ALPHA} or more is usually wanted."
    )
    return Answer(f"The exam's reliability is {verdict}: alpha is {decimal(alpha)}.", detail)


def station_quality(result: Result) -> Table:
    rows = result.quality.stations
    table = [(Column("Station"), [Cell(row.station) for row in rows])]
    table.append((Column("Alpha without it", True), [number_cell(row.alpha_without, 3) for row in rows]))
    if result.regressions:
        for heading, field, digits in (("R²", "r2", 2), ("Slope", "slope", 1), ("Failures", "failures", 0)):
            table.append(
                (Column(heading, True), [number_cell(getattr(s, field), digits) for s in result.regressions.stations])
            )
    table.append(
        (
            Column("Variance between circuits", True),
            [Cell(share(r.between_circuits, 0), r.between_circuits) for r in rows],
        )
    )
    note = (
        "AMEE Guide 49 looks for alpha without a station below the exam's "
        f"{decimal(result.quality.alpha, 3)}, R² over 0.5, "
        "a slope near 10 points a grade, and under 30% of the variance between circuits. "
        "Where the files give no circuits, each rater is taken as one."
    )
    return Table.by_columns("quality", table, "Quality of each station", note)


def generalisability(study: Generalisability, stations: int) -> Iterator[Block]:
    needed = (
        f"A G of {WANTED_RELIABILITY} takes {counted(study.stations_needed, 'station')} like these."
        if study.stations_needed
        else "The stations show no steady difference between candidates."
    )
    yield Text(
        f"With {stations} stations, G is {decimal(study.relative[stations - 1])} and phi is "
        f"{decimal(study.absolute[stations - 1])}. {needed}"
    )
    lengths = range(1, len(study.relative) + 1)
    layers = (
        Line(lengths, study.relative, "G, for ranking", BLUE),
        Line(lengths, study.absolute, "Phi, for the score itself", INK, "dash"),
        Rule("x", stations),
        Rule("y", WANTED_RELIABILITY),
    )
    chart = Chart(Axis("Stations", grid=False), Axis("Reliability", (0, 1)), layers, 320, legend=True)
    yield Panels(
        [
            Figure(
                "Reliability against the number of stations",
                chart,
                f"The dashed lines mark this exam's length, and a reliability of {WANTED_RELIABILITY}.",
            )
        ]
    )
    variances = {
        "Candidates": study.candidate_variance,
        "Stations": study.station_variance,
        "Candidates by stations, with raters": study.residual_variance,
    }
    rows = [
        [Cell(name), number_cell(v, 1), Cell(share(part := v / sum(variances.values()), 0), part)]
        for name, v in variances.items()
    ]
    note = f"From the {counted(study.candidates, 'candidate')} with every station, in squared percentage points."
    yield Table(
        "variance-components",
        [Column("Source"), Column("Variance", True), Column("Share", True)],
        rows,
        "Where scores vary",
        note,
    )


def item_quality(result: Result, station: str | None = None) -> Table:
    rows, names = [item for item in result.quality.items if station in (None, item.station)], places.item_names(result)
    table = [] if station else [(Column("Station"), [Cell(row.station) for row in rows])]
    table += [
        (Column("Item"), [Cell(names.get((row.station, row.item), row.item)) for row in rows]),
        (Column("Scores", True), [number_cell(row.scores, 0) for row in rows]),
        (Column("Facility", True), [number_cell(row.facility) for row in rows]),
        (Column("Item-rest correlation", True), [number_cell(row.item_rest) for row in rows]),
    ]
    note = (
        "Facility is the mean mark over the maximum. Below about 0.2, an item hardly goes with the rest of its station."
    )
    return Table.by_columns("item-quality", table, note=note)
