"""Files to sheets."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

import charset_normalizer

from osce.problems import Problem
from osce.sheets.grid import MAX_CELLS, SAVE_AS, Sheet, Unreadable, Upload, grid, told_apart
from osce.sheets.log import Log
from osce.sheets.workbooks import COMPOUND_FILE, ZIP, read_workbook

MAX_FILES = 200
MAX_UPLOAD_BYTES = 100 * 2**20

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
_SEPARATORS = ",;\t|"


def read_sheets(uploads: Sequence[Upload], log: Log) -> list[Sheet]:
    if len(uploads) > MAX_FILES or sum(len(upload.content) for upload in uploads) > MAX_UPLOAD_BYTES:
        limit = f"An upload may have at most {MAX_FILES} files and {MAX_UPLOAD_BYTES // 2**20} MB in all."
        log.problems.append(Problem(code="too_large", message=limit))
        return []
    sheets: list[Sheet] = []
    for upload in told_apart(uploads):
        try:
            sheets += _read(upload, room=MAX_CELLS - sum(sheet.cells.size for sheet in sheets))
        except Unreadable as error:
            log.problems.append(Problem(code="unreadable_file", message=str(error), file=upload.name))
    return sheets


def _read(upload: Upload, room: int) -> list[Sheet]:
    if upload.content.startswith(b"%PDF"):
        raise Unreadable(f"This is a PDF, which cannot be read. {SAVE_AS}")
    if upload.content.startswith((ZIP, COMPOUND_FILE)):
        sheets = list(read_workbook(upload, room))
    else:
        sheets = [Sheet(upload.name, None, grid(_text_rows(upload.content), room))]
    if all(sheet.cells.empty for sheet in sheets):
        raise Unreadable("The file is empty.")
    return [sheet for sheet in sheets if not sheet.cells.empty]


def _text_rows(content: bytes) -> Iterator[list[str]]:
    decoded = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1).best()
    if decoded is None:
        raise Unreadable(f"This is not a workbook, nor text in a known encoding. {SAVE_AS}")
    text = str(decoded)
    # Strict, or an unclosed quotation mark would swallow the rows after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=_separator(text), skipinitialspace=True, strict=True)
    rows_read = 0
    try:
        for row in reader:
            rows_read += 1
            yield row
    except csv.Error:
        raise Unreadable(f"Row {rows_read + 1} has a stray quotation mark, or is not text. {SAVE_AS}") from None


def _separator(text: str) -> str:
    """The one that most lines have equally often. Decimal commas come and go, and may outnumber the true one."""
    lines = list(islice(io.StringIO(re.sub(r'"[^"]*"', "", text[:200_000]), newline=""), 200))

    def regularity(separator: str) -> tuple[int, bool, int]:
        counts = Counter(filter(None, (line.count(separator) for line in lines)))
        times, lines_alike = counts.most_common(1)[0] if counts else (0, 0)
        return lines_alike, separator != ",", times

    best = max(_SEPARATORS, key=regularity)
    return best if regularity(best)[0] else " "
