"""The result as an Excel workbook, and the decisions as CSV for the student records system."""

import io
from collections.abc import Iterator
from dataclasses import replace

import xlsxwriter

from app.report.blocks import csv_file
from app.report.blocks.formats import number_cell
from app.report.blocks.kinds import Cell, Column, Table, flattened
from app.report.documents import provenance
from app.report.documents.dossier import Dossier
from app.report.pages.candidates import candidate_table
from app.report.pages.domains import blueprint_table, cuts_table, domain_scores, domain_table
from app.report.pages.findings import findings_table
from app.report.pages.quality import item_quality, station_quality
from app.report.pages.sections import places
from app.report.pages.sections.certainty import cross_checks, precision
from app.report.pages.sections.difference import flips_table
from app.report.pages.sections.flags import comments_table, flags_table
from app.report.pages.sections.forms import forms_table, stages_table
from app.report.pages.sections.gaps import effects_table
from app.report.pages.sections.irt.domain_abilities import ability_table, has_abilities
from app.report.pages.sections.raters.tables import rater_table
from app.report.pages.sections.raters.without_raters import raters_part
from app.report.pages.standard import station_table
from osce.results import Result
from osce.results.model import Ability
from osce.results.standard import Standard

_WIDEST = 70
# Excel holds 32,767 UTF-16 units in a cell, and one character may take two.
_LONGEST_CELL = 16_000


def decisions_csv(result: Result, state: str, revision: int | None) -> bytes:
    """Its headings are a format that other systems rely on."""
    rows = result.candidates
    table = [
        (Column("candidate"), [Cell(row.candidate) for row in rows]),
        (Column("decision"), [Cell(row.decision) for row in rows]),
        *(
            (Column(name, True), [Cell("", getattr(row, name)) for row in rows])
            for name in ("score", "pass_mark", "margin", "stations_passed")
        ),
        (Column("reasons"), [Cell(" ".join(row.reasons)) for row in rows]),
        (Column("status"), [Cell(state)] * len(rows)),
        (Column("revision", True), [Cell("", revision)] * len(rows)),
    ]
    return csv_file.as_csv(Table.by_columns("decisions", table))


def _sheets(dossier: Dossier) -> Iterator[tuple[str, Table]]:
    result = dossier.result
    abilities = {row.candidate: row for row in result.rater_model.candidates} if result.rater_model else {}
    yield "Record", provenance.record_table(dossier)
    yield "Decisions", _decisions(result, abilities)
    yield "Station scores", _station_scores(result)
    yield "Cuts", station_table(result)
    if result.blueprint.domains:
        yield "Domain scores", domain_scores(result)
    if has_abilities(result):
        yield "Domain abilities", ability_table(result)
    if result.standard:
        yield from _parts_of_the_standard(result, result.standard)
        blocks = flattened([*precision(result.standard), *cross_checks(result.standard), *raters_part(result)])
        yield from ((block.name.replace("-", " ").capitalize(), block) for block in blocks if isinstance(block, Table))
    yield "Quality", station_quality(result)
    yield "Items", item_quality(result)
    yield "Raters", rater_table(result, result.raters)
    yield "Fairness", effects_table(result.effects, "fairness")
    yield "Findings", findings_table(result.findings)
    yield "Flags", flags_table(result)
    yield "Comments", comments_table(dossier.comments)
    yield "Committee", provenance.minutes_table(dossier, dossier.minutes)
    yield "Revisions", provenance.revisions_table(dossier)
    yield "Since last signed", flips_table("flips", dossier.replaces.flips if dossier.replaces else [])


def _decisions(result: Result, abilities: dict[str, Ability]) -> Table:
    """With every reason in full. A band and an attempt have their own columns, where the exam has any."""
    table, rows = candidate_table(result.candidates, result, abilities, reasons=False, reported=True), result.candidates
    more = [(Column("Why"), [Cell(" ".join(row.reasons)) for row in rows])]
    if result.settings.reporting.bands:
        more.append((Column("Band"), [Cell(row.band or "") for row in rows]))
    if any(row.attempt for row in rows):
        more.append((Column("Attempt", True), [number_cell(row.attempt, 0) for row in rows]))
    whole = [[*row, *(cells[n] for _, cells in more)] for n, row in enumerate(table.rows)]
    return replace(table, columns=[*table.columns, *(column for column, _ in more)], rows=whole)


def _parts_of_the_standard(result: Result, standard: Standard) -> Iterator[tuple[str, Table]]:
    yield "Forms", forms_table(standard)
    if standard.first_stage:
        yield "Stages", stages_table(standard)
    if standard.domains:
        yield "Domains", domain_table(result, standard.domains)
        yield from (("Blueprint", blueprint_table(result)), ("Domain cuts", cuts_table(result)))


def _station_scores(result: Result) -> Table:
    rows = result.candidates
    table = places.candidate_columns(result, rows)
    for n, station in enumerate(result.stations):
        taken = [
            result.blueprint.variant_of(row.variants.get(station, "")) if station in row.variants else ""
            for row in rows
        ]
        table.append((Column(station, True), [number_cell(row.stations[n]) for row in rows]))
        if any(taken):
            table.append((Column(f"{station} variant"), [Cell(variant or "") for variant in taken]))
    return Table.by_columns("scores", table, note="In percent.")


def _continued(table: Table) -> Table:
    """Text that is too long for one cell goes on in the rows below it."""
    rows = []
    for row in table.rows:
        rows.append(
            [replace(cell, text=cell.text[:_LONGEST_CELL]) if cell.text[_LONGEST_CELL:] else cell for cell in row]
        )
        for start in range(_LONGEST_CELL, max(len(cell.text) for cell in row), _LONGEST_CELL):
            rows.append([Cell(cell.text[start : start + _LONGEST_CELL]) for cell in row])
    return replace(table, rows=rows)


def workbook(dossier: Dossier) -> bytes:
    """Numbers are unrounded. Text is written as text, so nothing in it can be a formula or a link."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        heading = book.add_format({"bold": True, "bottom": 1, "text_wrap": True, "bg_color": "#e7f0f8"})
        text, fraction = (
            book.add_format({"text_wrap": True, "valign": "top"}),
            book.add_format({"num_format": "0.00", "valign": "top"}),
        )
        for name, table in ((name, table) for name, table in _sheets(dossier) if table.rows):
            sheet = book.add_worksheet(name)
            sheet.write_string(0, 0, f"{dossier.name}. {dossier.status} {table.note}")
            for column, (title, *values) in enumerate(csv_file.columns_of(_continued(table))):
                sheet.write_string(2, column, str(title), heading)
                for row, value in enumerate(values, start=3):
                    if isinstance(value, str):
                        sheet.write_string(row, column, value, text)
                    elif value is not None:
                        sheet.write_number(row, column, value, fraction if isinstance(value, float) else text)
                longest = max(len(value) if isinstance(value, str) else 0 for value in values)
                sheet.set_column(column, column, min(max(longest + 2, 13), _WIDEST))
            sheet.freeze_panes(3, 1)
    return buffer.getvalue()
