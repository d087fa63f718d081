"""What a plan from a series starts from, as one reader may see it."""

from app.exams.series.reading import Reader
from app.exams.view import View
from app.store import exams
from osce.planning.basis import Basis
from osce.planning.from_exam import basis_of
from osce.planning.from_series import basis_of_series
from osce.results.series import Series, Sitting


def basis_for(reader: Reader, series: Series) -> Basis:
    """The series must be the one that this reader was given, which has only exams that they can open."""

    def of_sitting(sitting: Sitting) -> Basis:
        revision = exams.revision(reader.db, sitting.exam, sitting.revision)
        return basis_of(View(revision, not reader.sees_names(sitting.exam)).analysed())

    return basis_of_series(series, of_sitting)
