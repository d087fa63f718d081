"""Columns of the class list that are not kept. They are read from its file each time that an export needs them."""

from collections.abc import Sequence

from xlsxwriter.utility import xl_cell_to_rowcol

from osce.exam.choices.settings import Settings
from osce.exam.names import name_key, tidy
from osce.exam.problems import require
from osce.sheets.cells.files import read_sheets
from osce.sheets.cells.sheet import Sheet, Upload
from osce.sheets.corrections import Corrections
from osce.sheets.log import Log
from osce.sheets.reading import ColumnSeen, Reading, SheetSeen


def lists_in(reading: Reading) -> list[SheetSeen]:
    return [sheet for sheet in reading.sheets if sheet.state == "class list"]


def headings_in(reading: Reading) -> list[str]:
    return list({name_key(c.heading): c.heading for sheet in lists_in(reading) for c in sheet.columns}.values())


def read_columns(
    uploads: Sequence[Upload], settings: Settings, reading: Reading, headings: Sequence[str]
) -> dict[str, dict[str, str]]:
    """By heading, each candidate's text under the `name_key` of their number. Only the lists' files are read."""
    log, seen = Log(settings), {(sheet.file, sheet.name): sheet for sheet in lists_in(reading)}
    uploads = [upload for upload in uploads if headings and upload.name in {file for file, _ in seen}]
    sheets = Corrections(uploads, read_sheets(uploads, log), log).corrected_sheets()
    renamed = {name_key(was): now for was, now in reading.class_list.renamed.items()} if reading.class_list else {}
    found: dict[str, dict[str, str]] = {heading: {} for heading in headings}
    for sheet in (sheet for sheet in sheets if sheet.key in seen):
        columns, row = seen[sheet.key].columns, seen[sheet.key].header_row or 0
        candidates = _texts(sheet, row, next(column for column in columns if column.in_list == "candidate"))
        candidates = [renamed.get(name_key(candidate), candidate) for candidate in candidates]
        for heading in headings:
            for column in [column for column in columns if name_key(column.heading) == name_key(heading)][:1]:
                _gather(found[heading], zip(candidates, _texts(sheet, row, column), strict=True), heading)
    return found


def _texts(sheet: Sheet, header_row: int, column: ColumnSeen) -> list[str]:
    return list(map(tidy, sheet.cells.loc[header_row + 1 :, xl_cell_to_rowcol(f"{column.letter}1")[1]]))


def _gather(known: dict[str, str], rows: "zip[tuple[str, str]]", heading: str) -> None:
    for candidate, text in rows:
        if candidate and text:
            agrees = name_key(known.setdefault(name_key(candidate), text)) == name_key(text)
            require((agrees, f"The class list has candidate {candidate} twice, and the rows differ in {heading}."))
