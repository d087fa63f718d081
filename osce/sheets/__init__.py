"""Files to ratings: read the cells, find the layout, check the marks and the grades."""

from collections.abc import Sequence

from osce.problems import Problem, Refusal
from osce.ratings import Ratings
from osce.settings import Settings
from osce.sheets.cells import Upload, read_sheets
from osce.sheets.entries import Entries
from osce.sheets.grades import read_grades
from osce.sheets.layout import find_tables
from osce.sheets.log import Log
from osce.sheets.marks import read_marks

__all__ = ["Upload", "read_ratings"]


def read_ratings(uploads: Sequence[Upload], settings: Settings) -> Ratings:
    """The ratings in the files, or a `Refusal` with every problem in them."""
    log = Log()
    tables, labels = find_tables(read_sheets(uploads, log), settings.sheets, log)
    if not tables:
        raise Refusal(log.problems or [Problem(code="no_marks", message="There are no marks in the upload.")])
    entries = Entries.gather(tables, log)
    scores = read_marks(entries, settings.sheets)
    grades, scale = read_grades(entries, scores, settings.standard)
    if log.problems:
        raise Refusal(log.problems_in_file_order())
    return Ratings(scores, grades, scale, labels.of(scores, log), log.findings)
