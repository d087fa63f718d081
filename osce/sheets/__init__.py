"""Files to ratings: read the cells, find the layout and the columns' roles, then check the marks and the grades."""

from collections.abc import Sequence

from osce.problems import Problem
from osce.ratings import Ratings
from osce.reading import Reading
from osce.settings import Settings
from osce.sheets.cells import read_sheets
from osce.sheets.context import read_context
from osce.sheets.corrections import correct_cells, omit_rows, record_absences, record_omissions, rename
from osce.sheets.entries import Entries
from osce.sheets.grades import read_grades
from osce.sheets.grid import Upload
from osce.sheets.layout import find_tables
from osce.sheets.log import Log
from osce.sheets.marks import read_marks
from osce.sheets.survey import survey

__all__ = ["Upload", "read_upload"]


def read_upload(uploads: Sequence[Upload], settings: Settings) -> tuple[Reading, Ratings | list[Problem]]:
    """What was understood, with either the ratings or every problem in them."""
    log = Log()
    sheets = correct_cells(read_sheets(uploads, log), settings.corrections, log)
    tables, labels = find_tables(omit_rows(sheets, settings.corrections), settings.sheets, log)
    record_omissions(sheets, tables, settings.corrections, log)
    if not tables:
        return log.reading, log.problems or [Problem(code="no_marks", message="There are no marks in the upload.")]
    entries = Entries.gather(tables, log)
    rename(entries, settings.renames)
    record_absences(entries, settings.corrections)
    scores, cells = read_marks(entries, settings.sheets)
    grades, log.reading.scale = read_grades(entries, scores, settings.standard)
    context = read_context(entries, scores)
    if not scores.empty and all(problem.code != "too_large" for problem in log.problems):
        survey(entries, scores, context)
    if log.problems:
        return log.reading, log.problems_in_file_order()
    return log.reading, Ratings(
        scores, cells, grades, context, log.reading.scale, labels.of(scores, log), log.reading.findings
    )
