"""Turn an upload into a revision: a draft if it has problems, otherwise queued for analysis.

The caller commits, with `commit_and_send`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store import exams, jobs
from app.store.packing import pack
from app.store.tables import Exam, File, Job, Revision, StoredFit
from osce.analysis import accept, wants_fit
from osce.irt.design import Design
from osce.irt.simulate import Plan, simulate_exam
from osce.names import tidy
from osce.problems import Problem, Refusal
from osce.settings import Settings, parse_settings
from osce.sheets import Upload

MAX_NAME_LENGTH = 200


@dataclass(frozen=True)
class _Checked:
    settings: str
    problems: list[Problem]
    ratings: bytes | None = None
    fit_key: dict[str, str | int] | None = None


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
    if last.fit and last.fit is not revision.fit:
        jobs.cancel(db, last.fit.job.id)
    return revision


def cancel(db: Session, revision: Revision) -> bool:
    """Only a fit can be cancelled: the standard takes a moment, and stands without it."""
    return revision.fit is not None and jobs.cancel(db, revision.fit.job.id)


def retry(db: Session, revision: Revision) -> bool:
    retried = [jobs.retry(db, job.id) for job in exams.jobs_of(revision)]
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
    if not wants_fit(ratings, settings):
        return _Checked(text, [], pack(ratings))
    key: dict[str, str | int] = {
        "ratings_digest": Design.of(ratings).digest(),
        "model": settings.model.name,
        "seed": settings.model.seed,
    }
    return _Checked(text, [], pack(ratings), key)


def _add_revision(db: Session, exam: Exam, number: int, files: list[File], checked: _Checked) -> Revision:
    revision = Revision(exam_id=exam.id, number=number, files=files, settings=checked.settings, ratings=checked.ratings)
    revision.problems = [problem.model_dump(mode="json") for problem in checked.problems]
    db.add(revision)
    if not checked.problems:
        revision.jobs.append(Job(kind="standard"))
    if checked.fit_key:
        _attach_fit(db, revision, checked.fit_key)
    db.flush()
    return revision


def _attach_fit(db: Session, revision: Revision, key: dict[str, str | int]) -> None:
    revision.fit = db.scalar(select(StoredFit).filter_by(exam_id=revision.exam_id, **key))
    if revision.fit:
        jobs.retry(db, revision.fit.job.id)
    else:
        revision.fit = StoredFit(exam_id=revision.exam_id, **key)
        revision.jobs.append(Job(kind="fit", fit=revision.fit))
