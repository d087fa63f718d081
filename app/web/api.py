"""The REST API."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Response, UploadFile
from fastapi.responses import JSONResponse
from fastapi.security import HTTPBearer

from app.jobs import intake
from app.store import exams
from app.store.tables import JobKind, Revision
from app.web.dependencies import Commit, Db, Latest, read_uploads
from app.web.schemas import Error, Exam, Refused
from osce.ratings import TracedScore
from osce.reading import Reading
from osce.results import Result
from osce.selection import select
from osce.settings import parse_settings

Responses = dict[int | str, dict[str, Any]]
Only = Annotated[JobKind | None, Query(description="Act on this job alone.")]
_REFUSED: Responses = {
    413: {"model": Error, "description": "The upload is too large."},
    422: {"model": Refused, "description": "Every problem found. The upload is kept as a draft."},
}
_MISSING: Responses = {404: {"model": Error, "description": "There is no such exam."}}
_NOT_NOW: Responses = {409: {"model": Error, "description": "Not possible in the exam's present state."}}
_SETTINGS = "JSON, in the shape of the Settings schema."

router = APIRouter(
    prefix="/api/v1",
    tags=["exams"],
    # This only documents the token. `access.gate` checks it.
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses={401: {"model": Error, "description": "No valid token."}},
    generate_unique_id_function=lambda route: route.name,
)


@router.post("/exams", status_code=202, response_model=Exam, responses=_REFUSED)
def create_exam(
    db: Db,
    commit: Commit,
    files: list[UploadFile],
    name: Annotated[str, Form(description="By default, the first file's name.")] = "",
    settings: Annotated[str, Form(description=_SETTINGS)] = "{}",
) -> Response:
    """Upload marks as text or workbooks. They are checked at once, and analysed in the background."""
    if not (uploads := read_uploads(files)):
        raise HTTPException(400, "Each of `files` needs a file name.")
    revision = intake.create_exam(db, name, uploads, settings)
    commit()
    return _accepted(revision)


@router.get("/exams")
def list_exams(db: Db) -> list[Exam]:
    """Every exam, the newest first."""
    return [Exam.of(revision) for revision in exams.latest_revisions(db)]


@router.get("/exams/{exam_id}", responses=_MISSING)
def get_exam(revision: Latest) -> Exam:
    """An exam's status and progress, or the problems of a draft."""
    return Exam.of(revision)


@router.get("/exams/{exam_id}/reading", responses=_MISSING)
def get_reading(revision: Latest) -> Reading:
    """What was understood of the files, even of a draft's: columns' roles, maxima, grades and gaps."""
    return exams.reading_of(revision)


@router.get("/exams/{exam_id}/scores", responses=_MISSING | _NOT_NOW)
def get_scores(revision: Latest, candidate: str) -> list[TracedScore]:
    """One candidate's scores, each with the cell that it was read from."""
    if (ratings := exams.ratings_of(revision)) is None:
        raise HTTPException(409, "There are no scores until the draft's problems are put right.")
    if candidate not in ratings.candidates:
        raise HTTPException(404, "This exam has no such candidate.")
    return ratings.traced(candidate, select(ratings, parse_settings(revision.settings)).counted())


@router.get("/exams/{exam_id}/result", responses=_MISSING | _NOT_NOW)
def get_result(revision: Latest) -> Result:
    """The result so far: the standard is there while the fit still runs."""
    if result := exams.result_of(revision):
        return result
    raise HTTPException(409, f"There is no result: the exam's status is {exams.status_of(revision)}.")


@router.post(
    "/exams/{exam_id}/revisions", status_code=202, response_model=Exam, responses=_MISSING | _REFUSED | _NOT_NOW
)
def revise_exam(
    db: Db,
    commit: Commit,
    last: Latest,
    files: list[UploadFile] | None = None,
    settings: Annotated[str | None, Form(description=f"{_SETTINGS} It replaces all the settings.")] = None,
    keep_files: Annotated[bool, Form(description="Keep the files that no new one of the same name replaces.")] = False,
) -> Response:
    """Analyse again with other files, other settings or both. What is left out stays as it was."""
    revision = intake.revise(db, last, read_uploads(files or []), settings, keep_files)
    commit()
    return _accepted(revision)


@router.post("/exams/{exam_id}/compare", status_code=202, responses=_MISSING | _NOT_NOW)
def compare_models(db: Db, commit: Commit, last: Latest) -> Exam:
    """Fit every model in the background. The result's `comparison` is filled when the exam is done again."""
    revision = intake.compare(db, last)
    if revision.comparison is None:
        raise HTTPException(409, "Only an exam that can have a rater model can have a comparison.")
    commit()
    return Exam.of(revision)


@router.post("/exams/{exam_id}/cancel", responses=_MISSING | _NOT_NOW)
def cancel_fit(db: Db, commit: Commit, revision: Latest, job: Only = None) -> Exam:
    """Stop the rater model's fit and the comparison. The standard and the decisions stand."""
    if not intake.cancel(db, revision, job):
        raise HTTPException(409, "No fit is queued or running.")
    commit()
    return Exam.of(revision)


@router.post("/exams/{exam_id}/retry", status_code=202, responses=_MISSING | _NOT_NOW)
def retry_exam(db: Db, commit: Commit, revision: Latest, job: Only = None) -> Exam:
    """Run again whatever failed or was cancelled."""
    if not intake.retry(db, revision, job):
        raise HTTPException(409, "Nothing has failed or been cancelled.")
    commit()
    return Exam.of(revision)


def _accepted(revision: Revision) -> Response:
    exam = Exam.of(revision)
    body = Refused(id=exam.id, problems=exam.problems) if exam.problems else exam
    location = {"Location": f"{router.prefix}/exams/{exam.id}"}
    return JSONResponse(body.model_dump(mode="json"), 422 if exam.problems else 202, location)
