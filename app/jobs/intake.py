"""Turn an upload into a revision: a draft if it has problems, otherwise queued for analysis.

The caller commits, with `commit_and_send`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store import exams, jobs
from app.store.packing import pack
from app.store.tables import Exam, File, Job, JobKind, Revision, StoredFit
from osce.analysis import FitKind, accept, fits_wanted
from osce.irt.design import Design
from osce.irt.simulate import Plan, simulate_exam
from osce.names import tidy
from osce.problems import Problem, Refusal
from osce.settings import Settings, parse_settings
from osce.sheets import Upload

MAX_NAME_LENGTH = 200
_FitKey = dict[str, str | int]


@dataclass(frozen=True)
class _Checked:
    settings: str
    problems: list[Problem]
    ratings: bytes | None = None
    fit_keys: dict[FitKind, _FitKey] = field(default_factory=dict)


def create_exam(db: Session, name: str, uploads: Sequence[Upload], settings: str, simulated: bool = False) -> Revision:
    checked = _check(uploads, settings)
    exam = Exam(name=(tidy(name) or PurePath(uploads[0].name).stem)[:MAX_NAME_LENGTH], simulated=simulated)
    db.add(exam)
    db.flush()
    return _add_revision(db, exam, 1, [exams.keep_file(exam, upload) for upload in uploads], checked)


def create_example(db: Session) -> Revision:
    upload = Upload("simulated-example.csv", simulate_exam(Plan()).scores.to_csv(index=False).encode())
    return create_exam(db, "Example OSCE (simulated)", [upload], "{}", simulated=True)


def revise(db: Session, last: Revision, uploads: Sequence[Upload], settings: str | None, keep_files: bool) -> Revision:
    """New files replace all the old ones or, with `keep_files`, only those of the same name."""
    names = {upload.name for upload in uploads}
    kept = [file for file in last.files if file.name not in names] if keep_files or not uploads else []
    checked = _check([*exams.uploads_of(kept), *uploads], last.settings if settings is None else settings)
    files = [*kept, *(exams.keep_file(last.exam, upload) for upload in uploads)]
    revision = _add_revision(db, last.exam, last.number + 1, files, checked)
    # A draft changes nothing yet, so a slip in a setting does not cost a running fit its progress.
    if not revision.problems:
        _hand_over(db, last, revision)
    return revision


def _hand_over(db: Session, last: Revision, revision: Revision) -> None:
    """Stop the fits that are no longer wanted, and restart those wanted again. One that was kept stays as it is."""
    accepted = [earlier for earlier in last.exam.revisions if earlier is not revision and not earlier.problems]
    held = accepted[-1].fits if accepted else []
    for fit in held:
        if fit not in revision.fits:
            jobs.cancel(db, fit.job.id)
    for fit in revision.fits:
        if fit not in held:
            jobs.retry(db, fit.job.id)


def compare(db: Session, last: Revision) -> Revision:
    """Turn the comparison on, or run it again if it failed or was cancelled. A draft has nothing to compare."""
    if last.comparison:
        jobs.retry(db, last.comparison.job.id)
    if last.comparison or last.problems:
        return last
    settings = parse_settings(last.settings)
    settings = settings.model_copy(update={"model": settings.model.model_copy(update={"compare": True})})
    return revise(db, last, [], settings.model_dump_json(), keep_files=True)


def cancel(db: Session, revision: Revision, only: JobKind | None = None) -> bool:
    """Only Stan can be cancelled: the standard takes a moment, and stands without it."""
    cancelled = [jobs.cancel(db, fit.job.id) for fit in revision.fits if only in (None, fit.job.kind)]
    return any(cancelled)


def retry(db: Session, revision: Revision, only: JobKind | None = None) -> bool:
    retried = [jobs.retry(db, job.id) for job in exams.jobs_of(revision) if only in (None, job.kind)]
    return any(retried)


def _check(uploads: Sequence[Upload], text: str) -> _Checked:
    """Run before anything is written, so that reading a large file holds no lock on the database."""
    problems, settings = [], Settings()
    try:
        settings = parse_settings(text)
    except Refusal as refusal:
        problems = refusal.problems
    try:
        ratings = accept(uploads, settings)
    except Refusal as refusal:
        return _Checked(text, problems + refusal.problems)
    if problems:
        return _Checked(text, problems)
    wanted, models = fits_wanted(ratings, settings), {"fit": settings.model.name, "comparison": "comparison"}
    key: _FitKey = {"ratings_digest": Design.of(ratings).digest(), "seed": settings.model.seed} if wanted else {}
    return _Checked(text, [], pack(ratings), {kind: key | {"model": models[kind]} for kind in wanted})


def _add_revision(db: Session, exam: Exam, number: int, files: list[File], checked: _Checked) -> Revision:
    revision = Revision(exam_id=exam.id, number=number, files=files, settings=checked.settings, ratings=checked.ratings)
    revision.problems = [problem.model_dump(mode="json") for problem in checked.problems]
    db.add(revision)
    if not checked.problems:
        revision.jobs.append(Job(kind="standard"))
    for kind, key in checked.fit_keys.items():
        _attach_fit(db, revision, kind, key)
    db.flush()
    return revision


def _attach_fit(db: Session, revision: Revision, kind: FitKind, key: _FitKey) -> None:
    if (fit := db.scalar(select(StoredFit).filter_by(exam_id=revision.exam_id, **key))) is None:
        fit = StoredFit(exam_id=revision.exam_id, **key)
        revision.jobs.append(Job(kind=kind, fit=fit))
    setattr(revision, kind, fit)
