"""The measures of AMEE Guide 49, the generalisability study, and the items with no model."""

from collections.abc import Iterator

from app.report.blocks.charts import BLUE, INK, Axis, Chart, Line, Rule
from app.report.blocks.formats import judged_cell, number_cell, share
from app.report.blocks.kinds import Answer, Block, Cell, Column, Figure, Panels, Picker, Section, Table, Text
from app.report.pages.sections import places
from osce.exam.figures import beside, places_beside
from osce.exam.words import counted
from osce.findings.about_stations import ALPHA_LIMITS, CIRCUITS_CONCERN, CIRCUITS_WANTED, LOW_R2
from osce.results import Result
from osce.results.standard import Generalisability
from osce.standard.cuts.reliability import WANTED_RELIABILITY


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
    acceptable, good = ALPHA_LIMITS
    verdict = "good" if alpha >= good else "acceptable" if alpha >= acceptable else "low"
    detail = f"Alpha is how consistently the stations rank the candidates. {acceptable} or more is usually wanted."
    return Answer(f"The exam's reliability is {verdict}: alpha is {judged_cell(alpha, *ALPHA_LIMITS).text}.", detail)


def station_quality(result: Result) -> Table:
    rows, alpha = result.quality.stations, result.quality.alpha
    table = [(Column("Station"), [Cell(row.station) for row in rows])]
    table.append((Column("Alpha without it", True), [_alpha_without(row.alpha_without, alpha) for row in rows]))
    if result.regressions:
        stations = result.regressions.stations
        table.append((Column("R²", True), [judged_cell(s.r2, LOW_R2) for s in stations]))
        table.append((Column("Slope", True), [number_cell(s.slope) for s in stations]))
        table.append((Column("Failures", True), [number_cell(s.failures, 0) for s in stations]))
    table.append((Column("Variance between circuits", True), [_between(row.between_circuits) for row in rows]))
    note = (
        f"AMEE Guide 49 looks for an alpha that is no higher without the station, R² over {LOW_R2}, "
        f"a slope near 10 points a grade, and under {CIRCUITS_WANTED:.0%} of the variance between circuits. "
        "Where the files give no circuits, each rater is taken as one."
    )
    return Table.by_columns("quality", table, "Quality of each station", note)


def _alpha_without(without: float | None, alpha: float | None) -> Cell:
    is_higher = without is not None and alpha is not None and without > alpha
    return number_cell(without, aside="higher" * is_higher)


def _between(part: float | None) -> Cell:
    places = places_beside(100 * (part or 0), 100 * CIRCUITS_WANTED, 100 * CIRCUITS_CONCERN, least=0)
    return Cell(share(part, places), part)


def generalisability(study: Generalisability, stations: int) -> Iterator[Block]:
    needed = (
        f"A G of {WANTED_RELIABILITY} takes {counted(study.stations_needed, 'station')} like these."
        if study.stations_needed
        else "The stations show no steady difference between candidates."
    )
    g, phi = (beside(each[stations - 1], WANTED_RELIABILITY) for each in (study.relative, study.absolute))
    yield Text(
        f"With {stations} stations, reliability is {g} for ranking the candidates (G), "
        f"and {phi} for the score itself (phi). {needed}"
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
