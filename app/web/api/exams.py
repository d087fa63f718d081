"""Uploading exams, following their jobs, and reading their results."""

from typing import Annotated

from fastapi import Form, Query, Response, UploadFile
from fastapi.responses import JSONResponse

from app.exams import revisions
from app.exams.rereading import read_differently
from app.exams.view import View
from app.jobs import scheduling
from app.store import exams
from app.store.errors import Missing, NotNow
from app.store.tables import JobKind, Revision
from app.web.api.schemas import Body, Exam, Refused, StoredReading
from app.web.dependencies import Commit, Db, Guest, InForce, Latest, Shown, ShownOrDraft, Who, read_uploads, readable
from app.web.gate.routes import Router
from osce.exam.choices.settings import Settings
from osce.exam.notes import Note, NoteKind, notes_of
from osce.exam.problems import require
from osce.exam.ratings import TracedScore
from osce.exam.selection import select
from osce.results import Result

Only = Annotated[JobKind | None, Query(description="Act on this job alone.")]
_SETTINGS = "JSON, in the shape of the Settings schema."
router = Router(prefix="/exams", tags=["exams"])


class Naming(Body):
    name: str


@router.post("", needs="upload", status_code=202, response_model=Exam)
def create_exam(
    db: Db,
    commit: Commit,
    who: Who,
    files: list[UploadFile],
    name: Annotated[str, Form(description="By default, the first file's name.")] = "",
    settings: Annotated[str, Form(description=_SETTINGS)] = "{}",
) -> Response:
    """Upload marks as text or workbooks. They are checked at once, and analysed in the background."""
    require((uploads := read_uploads(files), "Each of `files` needs a file name."))
    revision = revisions.create_exam(db, who, name, uploads, settings)
    commit()
    return _accepted(revision)


@router.get("", needs="sign_in")
def list_exams(db: Db, who: Who) -> list[Exam]:
    """Every exam that you may read, the newest first."""
    return [Exam.of(view) for view in readable(db, who)]


@router.get("/{exam_id}", needs="read")
def get_exam(view: ShownOrDraft) -> Exam:
    """An exam's status and progress, or the problems of a draft."""
    return Exam.of(view)


@router.put("/{exam_id}/name", needs="change")
def rename_exam(db: Db, who: Who, last: Latest, naming: Naming) -> Exam:
    """It makes no new revision. A sign-off keeps the name that it was made under."""
    revisions.rename(db, who, last, naming.name)
    db.commit()
    return _exam(last)


@router.get("/{exam_id}/reading", needs="read_names")
def get_reading(view: ShownOrDraft) -> StoredReading:
    """What was understood of the files, even of a draft's: each column's and row's fate, maxima, grades and gaps."""
    return StoredReading(**dict(exams.reading_of(view.revision)), read_differently=read_differently(view.revision))


@router.get("/{exam_id}/scores", needs="read")
def get_scores(view: Shown, candidate: str) -> list[TracedScore]:
    """One candidate's scores, each with the cell that it was read from."""
    ratings = view.ratings
    if candidate not in ratings.candidates:
        raise Missing("This exam has no such candidate.")
    return ratings.traced(candidate, select(ratings, view.settings or Settings()).counted())


@router.get("/{exam_id}/result", needs="read")
def get_result(view: Shown, visitor: Guest) -> Result:
    """The result so far: the standard is there while the fit still runs."""
    result = view.analysed()
    return (view.whole_result or result) if "change" in visitor.rights else result


@router.get("/{exam_id}/notes", needs="read_names")
def get_notes(view: Shown, kind: NoteKind = "comment", candidate: str | None = None) -> list[Note]:
    """The comments or the flags that raters wrote beside their marks, each with its cell. By default, everyone's."""
    return notes_of(view.ratings, kind, candidate)


@router.post("/{exam_id}/revisions", needs="change", status_code=202, response_model=Exam)
def revise_exam(
    db: Db,
    commit: Commit,
    who: Who,
    last: Latest,
    files: list[UploadFile] | None = None,
    settings: Annotated[str | None, Form(description=f"{_SETTINGS} It replaces all the settings.")] = None,
    keep_files: Annotated[bool, Form(description="Keep the files that no new one of the same name replaces.")] = False,
    remove_files: Annotated[list[str] | None, Form(description="Names of files to take out. The rest stay.")] = None,
    read_again: Annotated[bool, Form(description="Read the same files again, as this version would.")] = False,
    reason: Annotated[str, Form(max_length=2000, description="Needed once the exam has been signed.")] = "",
    revision: Annotated[int | None, Form(ge=1, description="If given, it must still be the latest.")] = None,
) -> Response:
    """Analyse again with other files, other settings or both. What is left out stays as it was."""
    uploads = read_uploads(files or [])
    amendment = revisions.Amendment(settings, uploads, keep_files, remove_files or (), read_again, reason, revision)
    revised = revisions.revise(db, who, last, amendment)
    commit()
    return _accepted(revised)


@router.delete("/{exam_id}/draft", needs="change")
def discard_draft(
    db: Db,
    who: Who,
    last: Latest,
    revision: Annotated[int | None, Query(ge=1, description="If given, it must still be the latest.")] = None,
) -> Exam:
    """Give up the draft, with its files and settings. The revision in force is the latest again."""
    standing = revisions.discard(db, who, last, revision)
    db.commit()
    return _exam(standing)


@router.post("/{exam_id}/compare", needs="change", status_code=202)
def compare_models(db: Db, commit: Commit, who: Who, last: InForce) -> Exam:
    """Fit every model in the background. The result's `comparison` is filled when the exam is done again."""
    revision = revisions.compare(db, who, last)
    commit()
    return _exam(revision)


@router.post("/{exam_id}/cancel", needs="change")
def cancel_fit(db: Db, commit: Commit, who: Who, last: InForce, job: Only = None) -> Exam:
    """Stop the rater model's fit and the comparison. The standard and the decisions stand."""
    if not scheduling.cancel(db, who.name, last, job):
        raise NotNow("No fit is queued or running.")
    commit()
    return _exam(last)


@router.post("/{exam_id}/retry", needs="change", status_code=202)
def retry_exam(db: Db, commit: Commit, who: Who, last: InForce, job: Only = None) -> Exam:
    """Run again whatever failed or was cancelled."""
    if not scheduling.retry(db, who.name, last, job):
        raise NotNow("Nothing has failed or been cancelled.")
    commit()
    return _exam(last)


def _exam(revision: Revision) -> Exam:
    """Whoever may change an exam sees its names."""
    return Exam.of(View(revision, pseudonymous=False))


def _accepted(revision: Revision) -> Response:
    exam = _exam(revision)
    body = Refused(id=exam.id, problems=exam.problems) if exam.problems else exam
    return JSONResponse(
        body.model_dump(mode="json"), 422 if exam.problems else 202, {"Location": f"/api/v1/exams/{exam.id}"}
    )
