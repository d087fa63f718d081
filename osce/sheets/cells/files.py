"""Uploaded files as sheets, within the limits of an upload."""

import re
from collections.abc import Sequence

from osce.exam.problems import Problem
from osce.sheets.cells.sheet import MAX_CELLS, SAVE_AS, Sheet, Unreadable, Upload, grid, told_apart
from osce.sheets.cells.text import decoded, text_rows
from osce.sheets.cells.workbook import COMPOUND_FILE, ZIP, read_workbook
from osce.sheets.linacre.finding import read_specifications
from osce.sheets.log import Log

MAX_FILES = 200
MAX_UPLOAD_BYTES = 100 * 2**20


def read_sheets(uploads: Sequence[Upload], log: Log) -> list[Sheet]:
    if len(uploads) > MAX_FILES or sum(len(upload.content) for upload in uploads) > MAX_UPLOAD_BYTES:
        limit = f"An upload may have at most {MAX_FILES} files and {MAX_UPLOAD_BYTES // 2**20} MB in all."
        log.problems.append(Problem(code="too_large", message=limit))
        return []
    found = read_specifications(uploads := told_apart(uploads), log)
    sheets: list[Sheet] = [*found.sheets]
    for upload in (upload for upload in uploads if upload.name not in found.files):
        try:
            sheets += _read(upload, MAX_CELLS - sum(sheet.cells.size for sheet in sheets), log)
        except Unreadable as error:
            log.problems.append(Problem(code=error.code, message=str(error), file=upload.name))
    return sheets


def _read(upload: Upload, room: int, log: Log) -> list[Sheet]:
    if upload.content.startswith(b"%PDF"):
        raise Unreadable(f"This is a PDF, which cannot be read. {SAVE_AS}")
    if upload.content.startswith((ZIP, COMPOUND_FILE)):
        sheets = list(read_workbook(upload, room))
    else:
        text = decoded(upload, log)
        if re.match(r"\s*<(!doctype|html|table|head|meta|style|div|\?xml)\b", text[:500], re.IGNORECASE):
            raise Unreadable(f"This is a web page or XML, not a workbook. Open it in a spreadsheet program. {SAVE_AS}")
        sheets = [Sheet(upload.name, None, grid(text_rows(text), room))]
    if all(sheet.cells.empty for sheet in sheets):
        raise Unreadable("The file is empty.")
    return [sheet for sheet in sheets if not sheet.cells.empty]
