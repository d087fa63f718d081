"""Bytes to grids of text."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import charset_normalizer
import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from osce.problems import Problem, Question
from osce.sheets.log import Log

MAX_FILES = 200
MAX_UPLOAD_BYTES = 100 * 2**20
MAX_UNPACKED_BYTES = 500 * 2**20
MAX_CELLS = 12_000_000

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
_SEPARATORS = ",;\t|"
_SAVE_AS = "Save the marks as an .xlsx workbook or as CSV UTF-8."
_OTHER_FORMATS = {
    b"%PDF": f"This is a PDF, which cannot be read. {_SAVE_AS}",
    b"\xd0\xcf\x11\xe0": f"This is a password-protected workbook or an old .xls one. {_SAVE_AS} Use no password.",
}
_TOO_MANY_CELLS = (
    f"The upload spans more than {MAX_CELLS:,} cells, which is the limit. "
    "If it should not, look for a stray entry far below or to the right of the marks."
)


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


@dataclass(frozen=True, eq=False)
class Sheet:
    file: str
    name: str | None
    """None for a text file."""
    cells: pd.DataFrame
    """Text, indexed by row number as a spreadsheet shows it. Empty rows are left out."""

    @property
    def title(self) -> str:
        return f"{self.file}, {self.name}" if self.name else self.file

    def problem(
        self, code: str, message: str, row: int | None = None, column: str | None = None, ask: Question | None = None
    ) -> Problem:
        return Problem(
            code=code, message=message, file=self.file, sheet=self.name, row=row, column=column, question=ask
        )


class _Unreadable(Exception):
    pass


def read_sheets(uploads: Sequence[Upload], log: Log) -> list[Sheet]:
    if len(uploads) > MAX_FILES or sum(len(upload.content) for upload in uploads) > MAX_UPLOAD_BYTES:
        limit = f"An upload may have at most {MAX_FILES} files and {MAX_UPLOAD_BYTES // 2**20} MB in all."
        log.problems.append(Problem(code="too_large", message=limit))
        return []
    sheets: list[Sheet] = []
    for upload in uploads:
        try:
            sheets += _read(upload, room=MAX_CELLS - sum(sheet.cells.size for sheet in sheets))
        except _Unreadable as error:
            log.problems.append(Problem(code="unreadable_file", message=str(error), file=upload.name))
    return sheets


def _read(upload: Upload, room: int) -> list[Sheet]:
    if message := _OTHER_FORMATS.get(upload.content[:4]):
        raise _Unreadable(message)
    if upload.content.startswith(b"PK\x03\x04"):
        sheets = list(_read_workbook(upload, room))
    else:
        sheets = [Sheet(upload.name, None, _grid(_text_rows(upload.content), room))]
    if all(sheet.cells.empty for sheet in sheets):
        raise _Unreadable("The file is empty.")
    return [sheet for sheet in sheets if not sheet.cells.empty]


def _grid(rows: Iterable[list[str]], room: int) -> pd.DataFrame:
    # One flat list: keeping a list for each row would have the garbage collector take most of the time.
    cells, widths, width = [], {}, 0
    for number, row in enumerate(rows, start=1):
        if "".join(row).strip():
            cells += row
            widths[number] = len(row)
            width = max(width, len(row))
            if width * len(widths) > room:
                raise _Unreadable(_TOO_MANY_CELLS)
    grid = np.full((len(widths), width), "", dtype=object)
    grid[np.arange(width) < np.fromiter(widths.values(), int)[:, None]] = np.array(cells, dtype=object)
    return pd.DataFrame(grid, index=np.fromiter(widths, int), dtype=object)


def _text_rows(content: bytes) -> Iterator[list[str]]:
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if decoded is None:
        raise _Unreadable(f"This is not a workbook, nor text in a known encoding. {_SAVE_AS}")
    text = str(decoded)
    # Strict, or an unclosed quotation mark would swallow the rows after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=_separator(text), skipinitialspace=True, strict=True)
    rows_read = 0
    try:
        for row in reader:
            rows_read += 1
            yield row
    except csv.Error:
        raise _Unreadable(f"Row {rows_read + 1} has a stray quotation mark, or is not text. {_SAVE_AS}") from None


def _separator(text: str) -> str:
    top = re.sub(r'"[^"]*"', "", "".join(islice(io.StringIO(text[:200_000], newline=""), 200)))
    return max(_SEPARATORS, key=top.count)


def _read_workbook(upload: Upload, room: int) -> Iterator[Sheet]:
    try:
        _check_extent(upload.content)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(upload.content))
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > room:
                raise _Unreadable(_TOO_MANY_CELLS)
            rows = sheet.to_python(skip_empty_area=False)
            cells = _grid(([cell if type(cell) is str else _as_text(cell) for cell in row] for row in rows), room)
            room -= cells.size
            yield Sheet(upload.name, name, cells)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise _Unreadable(f"The workbook is damaged and cannot be opened. {_SAVE_AS}") from None


def _as_text(cell: object) -> str:
    # A spreadsheet shows 15 digits, and 12 rather than 12.0.
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _check_extent(content: bytes) -> None:
    """Calamine lays out a sheet's whole rectangle in memory, and aborts the process if it cannot."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise _Unreadable(f"This is not an .xlsx workbook. {_SAVE_AS}")
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise _Unreadable(f"The workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 2**20} MB.")
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and _cells_spanned(archive.read(name)) > MAX_CELLS:
                raise _Unreadable(_TOO_MANY_CELLS)


def _cells_spanned(xml: bytes) -> int:
    """Judged from the filled cells past column Z, since 26 columns are safe at any height."""
    far_columns = set(re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', xml))
    if not far_columns:
        return 0
    width = max(sum(26**i * (letter - 64) for i, letter in enumerate(reversed(name))) for name in far_columns)
    return int(width * max(map(int, re.findall(rb' r="[A-Z]+(\d{1,10})\d*"[^>/]*>', xml))))
