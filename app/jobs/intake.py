"""Turn an upload into a revision: a draft if it has problems or is held for checking, and otherwise queued.

The caller commits, with `commit_and_send`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.store import exams, jobs
from app.store.packing import pack
from app.store.tables import Exam, File, Job, JobKind, Revision, StoredFit
from osce.analysis import FitKind, check, fits_wanted
from osce.findings import Finding, listed
from osce.irt.simulate import Plan, simulate_exam
from osce.names import tidy
from osce.problems import Problem, Refusal
from osce.ratings import Ratings
from osce.reading import Reading
from osce.settings import Settings, parse_settings
from osce.sheets import Upload

MAX_NAME_LENGTH = 200
_FitKey = dict[str, str | int]


@dataclass(frozen=True)
class _Checked:
    settings: str
    reading: Reading
    problems: list[Problem]
    ratings: Ratings | None


def create_exam(db: Session, name: str, uploads: Sequence[Upload], settings: str, hold: bool = False) -> Revision:
    """With `hold`, it stays a draft for someone to check, until `start`."""
    checked = _check(uploads, settings)
    exam = Exam(name=(tidy(name) or PurePath(uploads[0].name).stem)[:MAX_NAME_LENGTH], simulated=False)
    db.add(exam)
    db.flush()
    return _add_revision(db, exam, 1, [exams.keep_file(exam, upload) for upload in uploads], checked, hold)


def create_example(db: Session) -> Revision:
    upload = Upload("simulated-example.csv", simulate_exam(Plan(luck=0.5)).scores.to_csv(index=False).encode())
    revision = create_exam(db, "Example OSCE (simulated)", [upload], "{}")
    revision.exam.simulated = True
    return revision


def revise(
    db: Session, last: Revision, uploads: Sequence[Upload], settings: str | None, keep_files: bool, hold: bool = False
) -> Revision:
    """New files replace all the old ones or, with `keep_files`, only those of the same name."""
    names = {upload.name for upload in uploads}
    kept = [file for file in last.files if file.name not in names] if keep_files or not uploads else []
    added = [exams.keep_file(last.exam, upload) for upload in uploads]
    unchanged = {(file.name, file.sha256) for file in (*kept, *added)}
    replaced = {file.name for file in last.files if (file.name, file.sha256) not in unchanged}
    checked = _check([*exams.uploads_of(kept), *uploads], last.settings if settings is None else settings, replaced)
    return _add_revision(db, last.exam, last.number + 1, [*kept, *added], checked, hold)


def start(db: Session, revision: Revision, ratings: Ratings | None = None) -> None:
    """Queue a draft's analysis, if it has no problems. Until then, an earlier revision's fits run on."""
    if revision.jobs or (ratings := ratings or exams.ratings_of(revision)) is None:
        return
    held = next((earlier.fits for earlier in reversed(revision.exam.revisions) if earlier.jobs), [])
    settings = parse_settings(revision.settings)
    revision.jobs.append(Job(kind="standard"))
    for kind, choice in fits_wanted(ratings, settings).items():
        model = choice.model if kind == "fit" else "comparison"
        key: _FitKey = {"ratings_digest": choice.digest(), "model": model, "seed": settings.model.seed}
        _attach_fit(db, revision, kind, key)
    db.flush()
    # A fit that both revisions want stays as it is, even if it was cancelled.
    for fit in set(held) - set(revision.fits):
        jobs.cancel(db, fit.job.id)
    for fit in set(revision.fits) - set(held):
        jobs.retry(db, fit.job.id)


def compare(db: Session, last: Revision) -> Revision:
    """Turn the comparison on, or run it again if it failed or was cancelled. A draft has nothing to compare."""
    if last.comparison:
        jobs.retry(db, last.comparison.job.id)
    if last.comparison or not last.jobs:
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


def _check(uploads: Sequence[Upload], text: str, replaced: Collection[str] = ()) -> _Checked:
    """Run before anything is written, so that reading a large file holds no lock on the database."""
    problems, settings = [], Settings()
    try:
        settings = parse_settings(text)
    except Refusal as refusal:
        problems = refusal.problems
    # In another file, the same cell may be someone else's mark.
    if lapsed := [correction for correction in settings.corrections if correction.file in replaced]:
        settings = settings.model_copy(update={"corrections": [c for c in settings.corrections if c not in lapsed]})
        text = settings.model_dump_json()
    reading, outcome = check(uploads, settings)
    if lapsed:
        message = f"The corrections at {listed(c.place for c in lapsed)} no longer apply, as the file was replaced."
        reading.findings.append(Finding(code="corrections_lapsed", level="warning", topic="input", message=message))
    if isinstance(outcome, Ratings):
        return _Checked(text, reading, problems, None if problems else replace(outcome, findings=reading.findings))
    return _Checked(text, reading, problems + outcome, None)


def _add_revision(db: Session, exam: Exam, number: int, files: list[File], checked: _Checked, hold: bool) -> Revision:
    revision = Revision(
        exam=exam,
        number=number,
        files=files,
        settings=checked.settings,
        problems=[problem.model_dump(mode="json") for problem in checked.problems],
        reading=checked.reading.model_dump_json(),
        ratings=pack(checked.ratings) if checked.ratings else None,
    )
    db.add(revision)
    db.flush()
    if not hold:
        start(db, revision, checked.ratings)
    return revision


def _attach_fit(db: Session, revision: Revision, kind: FitKind, key: _FitKey) -> None:
    if (fit := db.scalar(select(StoredFit).filter_by(exam_id=revision.exam_id, **key))) is None:
        fit = StoredFit(exam_id=revision.exam_id, **key)
        revision.jobs.append(Job(kind=kind, fit=fit))
    setattr(revision, kind, fit)
