"""Workbooks in xlsx, xls and ods. Calamine reads the values, and a module for each format finds how they are shown."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from python_calamine import CalamineWorkbook, CellError, PasswordError, SheetVisibleEnum

from osce.sheets.cells.display import Cell, Display, shown
from osce.sheets.cells.ods import ods_displays
from osce.sheets.cells.sheet import SAVE_AS, TOO_MANY_CELLS, Sheet, TooLarge, Unreadable, Upload, grid
from osce.sheets.cells.xls import xls_displays
from osce.sheets.cells.xlsx import xlsx_displays

MAX_UNPACKED_BYTES = 500 * 2**20
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PASSWORD = "The workbook is password-protected. Save a copy with no password."


def read_workbook(upload: Upload, room: int) -> Iterator[Sheet]:
    content, zipped = upload.content, upload.content.startswith(ZIP)
    if not zipped and "EncryptedPackage".encode("utf-16-le") in content:
        raise Unreadable(_PASSWORD)
    with _refusing_damage():
        displays, is_ods = _look_inside(content, room) if zipped else ({}, False)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        displays = displays if zipped else xls_displays(content)
        for about in workbook.sheets_metadata:
            display = displays.get(about.name, Display())
            cells = grid(_rows(workbook, about.name, display, is_ods, room), room)
            room -= cells.size
            yield Sheet(
                upload.name,
                about.name,
                cells,
                hidden=about.visible != SheetVisibleEnum.Visible,
                hidden_rows=frozenset(row + 1 for row in display.hidden_rows),
                hidden_positions=frozenset(display.hidden_columns),
            )


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """The readers raise almost anything on a damaged file, and a panic in calamine is not even an `Exception`."""
    try:
        yield
    except PasswordError:
        raise Unreadable(_PASSWORD) from None
    except (Unreadable, MemoryError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException:
        raise Unreadable(f"The workbook is damaged and cannot be opened. {SAVE_AS}") from None


def _look_inside(content: bytes, room: int) -> tuple[dict[str, Display], bool]:
    """Each sheet's display, and whether the file is ods.

    It refuses a sheet that spans too much, which calamine would lay out in memory and abort if it could not.
    """
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise TooLarge(f"The workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MB.")
        if "xl/workbook.xml" in archive.namelist():
            return xlsx_displays(archive, room), False
        if "content.xml" in archive.namelist():
            return ods_displays(archive.read("content.xml"), room), True
    raise Unreadable(f"This is a zip file, but not a workbook. {SAVE_AS}")


def _rows(workbook: CalamineWorkbook, name: str, display: Display, is_ods: bool, room: int) -> list[list[str]]:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=not is_ods)
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > room:
        raise TooLarge(TOO_MANY_CELLS)
    values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    rows = [list(map(_as_text, row)) for row in values]
    for (row, column), cell_format in display.formats.items():
        if row < len(rows) and column < len(rows[row]):
            rows[row][column] = shown(values[row][column], cell_format) or rows[row][column]
    _fill_down(rows, display.merged if is_ods else sheet.merged_cell_ranges)
    return rows


def _fill_down(rows: list[list[str]], merged: list[tuple[Cell, Cell]]) -> None:
    """A name merged down several rows belongs to each. Across columns, it is a heading's business."""
    for (top, column), (bottom, _) in merged:
        for cells in rows[top + 1 : bottom + 1]:
            if column < len(cells) and any(cells):
                cells[column] = rows[top][column]


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits, and 12 rather than 12.0.
        return f"{cell:.15g}"
    return cell.value if isinstance(cell, CellError) else str(cell)
