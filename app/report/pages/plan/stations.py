"""What a chosen set of stations would give."""

from collections.abc import Iterator

from app.report.blocks.charts import INK, PALE, Axis, Bars, Chart, Layer, Points, rows_height
from app.report.blocks.formats import decimal, number_cell, percent, share
from app.report.blocks.kinds import Answer, Block, Cell, Column, Figure, Headline, Headlines, Section, Table
from app.report.pages.plan.designs import limits
from osce.exam.words import counted, listed
from osce.planning.stations import Coverage, StationsPlan


def stations(plan: StationsPlan) -> Iterator[Block]:
    yield Answer(
        _verdict(plan), f"This is for candidates like those so far, under the same rule. {_gaps(plan.domains)}"
    )
    yield Headlines(list(_headlines(plan)))
    if plan.domains:
        yield Section("Domains", [_figure(plan.domains), _domains(plan.domains)])
    yield Section("The stations chosen", [_chosen(plan)])
    yield from limits(plan.cautions)


def _verdict(plan: StationsPlan) -> str:
    these = "This station" if plan.stations == 1 else f"These {plan.stations} stations"
    mark = f"a standard of about {percent(plan.cut, 1)}"
    if plan.pass_mark is not None:
        mark = f"a pass mark of about {percent(plan.pass_mark, 1)}"
    rate = "" if plan.pass_rate is None else f", and about {share(plan.pass_rate, 0)} would pass"
    return f"{these} would have {mark}{rate}."


def _gaps(domains: list[Coverage]) -> str:
    def named(row: Coverage) -> str:
        return f"{row.domain} (a critical domain)" if row.critical else row.domain

    none, one = ([named(row) for row in domains if row.stations == count] for count in (0, 1))
    said = [f"No station tests {listed(none, joint='or')}."] if none else []
    said += [f"Only one station tests {'each of ' if len(one) > 1 else ''}{listed(one)}."] if one else []
    return " ".join(said) or ("Every domain is tested at two stations or more." if domains else "")


def _headlines(plan: StationsPlan) -> Iterator[Headline]:
    marks, rates = plan.pass_mark_interval, plan.pass_rate_interval
    yield Headline(
        "Pass mark",
        percent(plan.pass_mark, 1),
        f"likely {decimal(marks[0], 1)} to {percent(marks[1], 1)}" if marks else "",
    )
    yield Headline(
        "Pass rate", share(plan.pass_rate, 0), f"likely {share(rates[0], 0)} to {share(rates[1], 0)}" if rates else ""
    )
    yield Headline("SEM", decimal(plan.sem), f"for {counted(plan.stations, 'typical station')}")
    yield Headline("Reliability", decimal(plan.reliability), "Cronbach's alpha")


def _figure(domains: list[Coverage]) -> Figure:
    rows = range(len(domains))
    chosen, usual = [100 * row.share for row in domains], [100 * row.usual_share for row in domains]
    layers: list[Layer] = [
        Bars(rows, chosen, "These stations", [f"{r.domain}: {share(r.share)}" for r in domains], PALE, horizontal=True),
        Points(usual, rows, [f"{r.domain}: {share(r.usual_share)}" for r in domains], INK, name="As last sat"),
    ]
    names = Axis.of_rows([row.domain for row in domains])
    chart = Chart(Axis("Share of the marks (%)"), names, layers, rows_height(len(domains)) + 40, legend=True)
    return Figure("Each domain's share of the marks", chart)


def _percent_cell(value: float) -> Cell:
    return number_cell(100 * value, 1)


def _domains(domains: list[Coverage]) -> Table:
    columns = [
        (Column("Domain"), [Cell(row.domain, aside="critical" if row.critical else "") for row in domains]),
        (Column("Stations", True), [number_cell(row.stations, 0) for row in domains]),
        (Column("Share of the marks (%)", True), [_percent_cell(row.share) for row in domains]),
        (Column("As last sat (%)", True), [_percent_cell(row.usual_share) for row in domains]),
    ]
    return Table.by_columns("domains", columns)


def _chosen(plan: StationsPlan) -> Table:
    rows = plan.chosen
    columns = [
        (Column("Station"), [Cell(row.label) for row in rows]),
        (Column("Share of the score (%)", True), [_percent_cell(row.share) for row in rows]),
        (Column("Cut (%)", True), [number_cell(row.cut) for row in rows]),
        (Column("Cut's error", True), [number_cell(row.error) for row in rows]),
        (Column("Mean score (%)", True), [number_cell(row.mean, 1) for row in rows]),
    ]
    return Table.by_columns("stations", columns, note="Variants of one station share its weight.")
