"""xlsx, xls and ods. Calamine reads the values; what it does not tell is looked up in the XML."""

import html
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from xml.etree import ElementTree

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetVisibleEnum,
)
from xlsxwriter.utility import xl_cell_to_rowcol

from osce.sheets.grid import SAVE_AS, TOO_MANY_CELLS, Sheet, Unreadable, Upload, grid
from osce.sheets.vocabulary import UNSAVED

MAX_UNPACKED_BYTES = 500 * 2**20
ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_PASSWORD = "The workbook is password-protected. Save a copy with no password."
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    ElementTree.ParseError,
    KeyError,
    ValueError,
    OSError,
)

Fixes = dict[tuple[int, int], int | None]
"""By row and column from 0: the digits that a number is padded to, or None for a formula with no saved value."""


def read_workbook(upload: Upload, room: int) -> Iterator[Sheet]:
    if upload.content.startswith(COMPOUND_FILE) and "EncryptedPackage".encode("utf-16-le") in upload.content:
        raise Unreadable(_PASSWORD)
    try:
        fixes = _look_inside(upload.content, room) if upload.content.startswith(ZIP) else {}
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(upload.content))
        for about in workbook.sheets_metadata:
            cells = grid(_rows(workbook, about.name, fixes.get(about.name, {}), room), room)
            room -= cells.size
            yield Sheet(upload.name, about.name, cells, hidden=about.visible != SheetVisibleEnum.Visible)
    except PasswordError:
        raise Unreadable(_PASSWORD) from None
    except BaseException as error:
        # A panic in calamine arrives as a class that cannot be imported.
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise Unreadable(f"The workbook is damaged and cannot be opened. {SAVE_AS}") from None


def _rows(workbook: CalamineWorkbook, name: str, fixes: Fixes, room: int) -> list[list[str]]:
    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:
        sheet, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > room:
        raise Unreadable(TOO_MANY_CELLS)
    rows = [list(map(_as_text, row)) for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)]
    for (row, column), digits in fixes.items():
        if row < len(rows) and column < len(rows[row]):
            text = rows[row][column]
            rows[row][column] = UNSAVED if digits is None else text.zfill(digits) if text.isdigit() else text
    _fill_down(rows, merged)
    return rows


def _fill_down(rows: list[list[str]], merged: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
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


def _look_inside(content: bytes, room: int) -> dict[str, Fixes]:
    """Also refuses a sheet that spans too much: calamine would lay it all out in memory, and abort if it cannot."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise Unreadable(f"The workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MB.")
        if "xl/workbook.xml" in archive.namelist():
            padding = _padded_styles(archive)
            return {name: _xlsx_fixes(archive.read(path), padding, room) for name, path in _xlsx_sheets(archive)}
        if "content.xml" in archive.namelist():
            return _ods_fixes(archive.read("content.xml"), room)
    raise Unreadable(f"This is a zip file, but not a workbook. {SAVE_AS}")


def _xlsx_sheets(archive: zipfile.ZipFile) -> Iterator[tuple[str, str]]:
    targets = {
        link.get("Id"): link.get("Target", "")
        for link in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    }
    for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet"):
        for link in (value for key, value in sheet.items() if key.endswith("}id")):
            yield sheet.get("name", ""), targets[link][1:] if targets[link].startswith("/") else f"xl/{targets[link]}"


def _padded_styles(archive: zipfile.ZipFile) -> dict[bytes, int]:
    """The styles such as 000000, with which the number 4217 is shown as the identifier 004217."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    codes = {style.get("numFmtId"): style.get("formatCode", "") for style in styles.iterfind("{*}numFmts/*")}
    formats = (codes.get(style.get("numFmtId"), "") for style in styles.iterfind("{*}cellXfs/*"))
    return {b"%d" % number: len(code) for number, code in enumerate(formats) if re.fullmatch("0{2,30}", code)}


def _xlsx_fixes(xml: bytes, padding: dict[bytes, int], room: int) -> Fixes:
    if _cells_spanned(xml) > room:
        raise Unreadable(TOO_MANY_CELLS)
    padded = (
        re.findall(rb'<c r="([A-Z]+\d+)"(?: t="n")? s="(%s)"(?: t="n")?>' % b"|".join(padding), xml) if padding else []
    )
    # A formula whose result is empty text has the type "str". With no type, it was never worked out.
    unsaved = re.findall(rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>/]*><f[^<]*(?:</f>)?(?:<v ?/>|<v></v>)?</c>', xml)
    fixes: Fixes = {xl_cell_to_rowcol(cell.decode()): padding[style] for cell, style in padded}
    return fixes | {xl_cell_to_rowcol(cell.decode()): None for cell in unsaved}


def _cells_spanned(xml: bytes) -> int:
    """Judged from the filled cells past column Z, since 26 columns are safe at any height."""
    if not (far_columns := {match[1] for match in re.finditer(rb' r="([A-Z]{2,3})\d+"[^>/]*>', xml)}):
        return xml.count(b"</c>")
    width = max(sum(26**i * (letter - 64) for i, letter in enumerate(reversed(name))) for name in far_columns)
    return int(width * max(int(match[1]) for match in re.finditer(rb' r="[A-Z]+(\d{1,10})\d*"[^>/]*>', xml)))


def _ods_fixes(xml: bytes, room: int) -> dict[str, Fixes]:
    """An ods file gives no addresses, only runs of rows and cells, which have to be counted."""
    sheets: dict[str, Fixes] = {}
    fixes: Fixes = {}
    row = column = rows = width = 0
    for match in re.finditer(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^>]*)>", xml):
        tag, attributes = match.groups()
        repeats = re.search(rb'-repeated="(\d+)"', attributes)
        run = int(repeats[1]) if repeats else 1
        if tag == b"table":
            name = re.search(rb'table:name="([^"]*)"', attributes)
            fixes, row, rows, width = sheets.setdefault(html.unescape(name[1].decode()) if name else "", {}), 0, 0, 0
        elif tag == b"table-row":
            row, rows, column = row + rows, run, 0
        else:
            column += run
            if b"value" in attributes or not attributes.endswith(b"/"):
                width = max(width, column)
                if width * (row + rows) > room:
                    raise Unreadable(TOO_MANY_CELLS)
            elif b"table:formula" in attributes:
                fixes[row, column - 1] = None
    return sheets
