"""The bank of stations, and one station's uses."""

from collections.abc import Iterator
from dataclasses import replace

from app.report.blocks.formats import decimal, judged_cell, number_cell, percent, span
from app.report.blocks.kinds import Answer, Block, Cell, Column, Figure, Link, Table, Text
from app.report.blocks.row_charts import interval_chart
from app.report.pages.series.cells import (
    MOST_DRAWN,
    came_back,
    concerns,
    date_column,
    dated,
    gap_cell,
    in_points,
    sitting_cell,
)
from osce.exam.words import agreeing, counted
from osce.findings.about_stations import LOW_R2
from osce.findings.finding import Finding
from osce.results.series import Series, Station
from osce.standard.cuts.regression import Z_95


def _findings(series: Series) -> list[Finding]:
    return [finding for finding in series.findings if "station" in finding.fields]


def bank(series: Series) -> Iterator[Block]:
    stations, found = series.stations, _findings(series)
    paths = {station.station: f"bank/{n}" for n, station in enumerate(stations, 1)}
    odd, again = len({finding.subject for finding in found}), sum(len(station.uses) > 1 for station in stations)
    answer = (
        f"{counted(odd, 'station')} {agreeing(odd, 'is', 'are')} worth a look."
        if odd
        else "No station has moved or changed."
    )
    detail = f"The bank has {counted(len(stations), 'station')}, and {came_back(again, len(stations))}."
    yield Answer(answer if again else "No station has come back yet.", detail)
    yield from concerns(found, "station", lambda finding: Link("See its uses", paths[finding.subject or ""]))
    sittings = {sitting.exam: sitting for sitting in series.sittings}
    columns = [
        (Column("Station"), [Cell(s.station, path=paths[s.station]) for s in stations]),
        (Column("Uses", True), [number_cell(len(s.uses), 0) for s in stations]),
        date_column((sittings[s.uses[-1].exam] for s in stations), "Last used"),
        (Column("Cut (%)", True), [gap_cell(s.cut, signed=False, places=2) for s in stations]),
        (Column("Expected mean (%)", True), [gap_cell(s.mean, signed=False) for s in stations]),
        (Column("Change with each use", True), [gap_cell(s.trend) for s in stations]),
        (Column("Last R²", True), [judged_cell(s.uses[-1].r2, LOW_R2) for s in stations]),
    ]
    note = (
        "The cut is from all the uses that had its present items. The expected mean is for an average cohort with "
        "average raters. A change above zero is a station growing easier. Brackets hold 95% intervals."
    )
    yield replace(Table.by_columns("bank", columns, note=note), searchable=len(stations) > MOST_DRAWN)


def station_page(series: Series, station: Station) -> Iterator[Block]:
    cut, by_exam = station.cut, {sitting.exam: sitting for sitting in series.sittings}
    detail = f"An average cohort, with average raters, would score {percent(station.mean.points, 1)}."
    if cut:
        detail = f"Its cut is {percent(cut.points)} (95% interval {span(cut.interval)}). {detail}"
    yield Answer(
        f"{station.station} has been used in {counted(len({use.exam for use in station.uses}), 'sitting')}.", detail
    )
    found = [finding for finding in _findings(series) if finding.subject == station.station]
    if station.trend and all(finding.code != "station_grows_easier" for finding in found):
        yield Text(f"Allowing for cohorts and raters, its scores change with each use by {in_points(station.trend)}.")
    yield from concerns(found, "station", lambda _: None)
    drawn = [use for use in station.uses if use.error and use.version == station.uses[-1].version][-MOST_DRAWN:]
    if cut and len(drawn) > 1:
        reaches = [(use.cut or 0, Z_95 * (use.error or 0)) for use in drawn]
        labels = dated([by_exam[use.exam] for use in drawn])
        rows = [(label, at, (at - reach, at + reach)) for label, (at, reach) in zip(labels, reaches, strict=True)]
        caption = f"The dashed line is the cut from all its uses, {decimal(cut.points)}%."
        yield Figure("Its cut at each use", interval_chart(rows, "Cut (%)", cut.points, 2), caption)
    uses = station.uses[::-1]
    columns = [
        (Column("Sitting"), [sitting_cell(by_exam[use.exam], "standard") for use in uses]),
        date_column(by_exam[use.exam] for use in uses),
        (Column("Ratings", True), [number_cell(use.ratings, 0) for use in uses]),
        (
            Column("Cut (%)", True),
            [number_cell(u.cut, aside="" if u.error or u.cut is None else "given") for u in uses],
        ),
        (Column("Mean (%)", True), [number_cell(use.mean, 1) for use in uses]),
        (Column("R²", True), [judged_cell(use.r2, LOW_R2) for use in uses]),
        (Column("Findings"), [Cell("; ".join(use.findings) or "None") for use in uses]),
    ]
    if len({use.version for use in uses}) > 1:
        columns.insert(2, (Column("Version of its items", True), [number_cell(use.version, 0) for use in uses]))
    if any(use.label != station.station for use in uses):
        columns.insert(2, (Column("Called"), [Cell(use.label) for use in uses]))
    yield Table.by_columns("uses", columns, "Each use")
