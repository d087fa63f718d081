"""Series: the sittings of one exam over the years."""

from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from app.exams.series import borrowing, matching, placing
from app.exams.series.matching import Decided, Decision
from app.exams.series.reading import PATIENCE_SECONDS, Reader, series_of
from app.exams.view import View
from app.store import tables
from app.store.errors import Missing
from app.web.api.schemas import Exam
from app.web.dependencies import Commit, Db, Latest, SeriesReader, Shown, Who
from app.web.gate.routes import Router
from osce.exam.choices.changes import BorrowCuts
from osce.exam.choices.settings import Placing
from osce.exam.names import name_key
from osce.results.series import Series

router = Router(tags=["series"])


class Listed(BaseModel):
    name: str
    exams: list[int] = Field(description="The earliest first.")


class NamedSeries(Series):
    name: str


def exams_in(reader: Reader, name: str) -> tuple[str, list[tables.Exam]]:
    """The series' own spelling of its name, and its exams."""
    for called, exams in reader.listed().items():
        if name_key(called) == name_key(name):
            return called, exams
    raise Missing("There is no such series, or you have no role on any of its exams.")


@router.get("/series", needs="sign_in")
def list_series(reader: SeriesReader) -> list[Listed]:
    """Every series in which you may read an exam."""
    return [Listed(name=name, exams=[exam.id for exam in exams]) for name, exams in reader.listed().items()]


@router.get("/series/{name:path}", needs="sign_in")
def get_series(reader: SeriesReader, name: str) -> NamedSeries:
    """It is made only of the exams that you may read. If its job has not ended in ten seconds, the answer is 409."""
    called, exams = exams_in(reader, name)
    return NamedSeries(name=called, **dict(reader.read(exams[-1].series_key or "", PATIENCE_SECONDS)))


@router.put("/exams/{exam_id}/series", needs="change")
def place_in_series(db: Db, commit: Commit, who: Who, last: Latest, given: Placing) -> Exam:
    """It makes no new revision. What is left out stays as it is, and a null `series` takes the exam out of its own."""
    placing.place(db, who, last, given)
    commit()
    return Exam.of(View(last, pseudonymous=False))


@router.get("/exams/{exam_id}/series/cuts", needs="read")
def get_earlier_cuts(
    reader: SeriesReader, view: Shown, second_stage: Annotated[bool, Query(description="For that alone.")] = False
) -> BorrowCuts:
    """Its stations' cuts from all their earlier uses, with their errors, as a change that this exam can adopt."""
    return borrowing.cuts_for(reader, view, second_stage)


@router.get("/exams/{exam_id}/series/matches", needs="change")
def list_matches(reader: SeriesReader, last: Latest) -> list[Decided]:
    """What officers have said of its series' names, the latest first. `to` is empty if no exam of yours has it."""
    key = last.exam.series_key
    return list(matching.trail(reader, last.exam, reader.read(key, PATIENCE_SECONDS))) if key else []


@router.post("/exams/{exam_id}/series/matches", needs="change")
def match_names(
    db: Db, commit: Commit, who: Who, reader: SeriesReader, view: Shown, decision: Decision
) -> list[Decided]:
    """Merge or split stations or raters in this exam's series."""
    matching.decide(db, who, view.revision.exam.series_key or "", found := series_of(reader, view), decision)
    commit()
    return list(matching.trail(reader, view.revision.exam, found))
