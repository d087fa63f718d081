"""Turn an upload into a revision: a draft if it has problems or is held for checking, and otherwise queued.

The caller commits, with `commit_and_send`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.jobs.checking import Checked, as_already_read, check_files, parsed
from app.store import audit, exams, jobs
from app.store.credentials import Actor
from app.store.errors import NotNow
from app.store.packing import pack
from app.store.tables import Exam, File, Job, JobKind, Member, Revision, StoredFit
from osce import selection
from osce.analysis import FitKind, choice_for, fits_wanted
from osce.difference import in_words
from osce.findings import listed
from osce.irt.choice import Choice
from osce.irt.simulate import Plan, simulate_exam
from osce.names import tidy
from osce.problems import require
from osce.proposal import Proposal
from osce.ratings import Ratings
from osce.settings import Settings, parse_settings
from osce.sheets import Upload

MAX_NAME_LENGTH = 200


def create_exam(
    db: Session, who: Actor, name: str, uploads: Sequence[Upload], settings: str, hold: bool = False
) -> Revision:
    """With `hold`, it stays a draft for someone to check, until `start`."""
    checked = check_files(uploads, settings)
    exam = Exam(name=(tidy(name) or PurePath(uploads[0].name).stem)[:MAX_NAME_LENGTH], simulated=False)
    db.add(exam)
    db.flush()
    if not who.is_administrator:
        db.add(Member(exam_id=exam.id, user_id=who.user_id, role="officer", pseudonyms=False))
    files = [exams.keep_file(exam, upload) for upload in uploads]
    revision = Revision(exam=exam, number=1, who=who.name, reason="", files=files)
    return _add_revision(db, revision, files, Settings(), checked, hold)


def create_example(db: Session, who: Actor) -> Revision:
    upload = Upload("simulated-example.csv", simulate_exam(Plan(luck=0.5)).scores.to_csv(index=False).encode())
    revision = create_exam(db, who, "Example OSCE (simulated)", [upload], "{}")
    revision.exam.simulated = True
    return revision


@dataclass(frozen=True)
class Amendment:
    settings: str | None = None
    """As JSON. By default they stay as they were."""
    uploads: Sequence[Upload] = ()
    keep_files: bool = True
    """Whether new files replace only those of the same name, and not all the old ones."""
    reason: str = ""
    seen: int | None = None
    """The revision that its author was looking at."""


def revise(db: Session, who: Actor, last: Revision, amendment: Amendment, hold: bool = False) -> Revision:
    uploads, settings = amendment.uploads, last.settings if amendment.settings is None else amendment.settings
    names = {upload.name for upload in uploads}
    kept = [file for file in last.files if file.name not in names] if amendment.keep_files or not uploads else []
    added = [exams.keep_file(last.exam, upload) for upload in uploads]
    unchanged = {(file.name, file.sha256) for file in (*kept, *added)}
    replaced = {file.name for file in last.files if (file.name, file.sha256) not in unchanged}
    checked = (not uploads and as_already_read(last, settings)) or check_files(
        [*exams.uploads_of(kept), *uploads], settings, replaced
    )

    exams.hold_latest(db, last, amendment.seen)
    reason = amendment.reason.strip()
    require((reason or not exams.sign_offs(db, last.exam_id), "This exam has been signed, so a change needs a reason."))
    revision = Revision(exam=last.exam, number=last.number + 1, who=who.name, reason=reason, files=[*kept, *added])
    return _add_revision(db, revision, added, parsed(last.settings)[0], checked, hold)


def adopt(db: Session, who: Actor, last: Revision, proposal: Proposal, reason: str, seen: int) -> Revision:
    """Unlike an upload, a proposal that cannot apply is refused, and leaves no draft behind."""
    ratings, before = exams.ratings_of(last), parsed(last.settings)[0]
    if ratings is None or not last.jobs:
        raise NotNow("The marks must be checked and analysed first.")
    settings = proposal.applied_to(before, reason.strip())
    require((reason.strip(), "Give the reason for the change."), (settings != before, "That would change nothing."))
    selection.select(ratings, parse_settings(settings.model_dump_json()))
    return revise(db, who, last, Amendment(settings.model_dump_json(), reason=reason, seen=seen))


def start(db: Session, who: Actor, draft: Revision) -> None:
    """Queue the analysis of a draft that was held, if it has no problems."""
    exams.hold_latest(db, draft)
    if not draft.jobs and (ratings := exams.ratings_of(draft)):
        audit.record(db, who.name, "started analysis", on=draft)
        _queue(db, draft, ratings)


def _queue(db: Session, revision: Revision, ratings: Ratings) -> None:
    """Until now, an earlier revision's fits have run on."""
    held = next((earlier.fits for earlier in reversed(revision.exam.revisions) if earlier.jobs), [])
    settings = parse_settings(revision.settings)
    revision.jobs.append(Job(kind="standard"))
    for kind, choice in fits_wanted(ratings, settings).items():
        _attach_fit(db, revision, kind, choice, settings.model.seed)
    # A fit that both revisions want stays as it is, even if it was cancelled. One that was signed for is left to end.
    signed_for = {fit for each in exams.sign_offs(db, revision.exam_id) for fit in each.revision.fits}
    for fit in set(held) - set(revision.fits) - signed_for:
        jobs.cancel(db, fit.job.id)
    for fit in set(revision.fits) - set(held):
        jobs.retry(db, fit.job.id)


def compare(db: Session, who: Actor, last: Revision) -> Revision:
    """Turn the comparison on, or run it again if it failed or was cancelled."""
    settings, ratings = parsed(last.settings)[0], exams.ratings_of(last)
    if not (last.jobs and ratings) or (choice := choice_for("comparison", ratings, settings)).obstacle:
        raise NotNow("Only an exam with a mark for each item, from named raters, can have a comparison.")
    audit.record(db, who.name, "asked for comparison", on=last)
    if last.comparison:
        jobs.retry(db, last.comparison.job.id)
    elif last.exam.sign_offs:
        # It changes no decision, so it must not put a signed revision out of date.
        _attach_fit(db, last, "comparison", choice, settings.model.seed)
    else:
        settings = settings.model_copy(update={"model": settings.model.model_copy(update={"compare": True})})
        return revise(db, who, last, Amendment(settings.model_dump_json()))
    return last


def cancel(db: Session, who: Actor, revision: Revision, only: JobKind | None = None) -> bool:
    """Only Stan can be cancelled: the standard takes a moment, and stands without it."""
    kinds = [fit.job.kind for fit in revision.fits if only in (None, fit.job.kind) and jobs.cancel(db, fit.job.id)]
    if kinds:
        audit.record(db, who.name, "cancelled", listed(kinds), revision)
    return bool(kinds)


def retry(db: Session, who: Actor, revision: Revision, only: JobKind | None = None) -> bool:
    kinds = [job.kind for job in exams.jobs_of(revision) if only in (None, job.kind) and jobs.retry(db, job.id)]
    if kinds:
        audit.record(db, who.name, "retried", listed(kinds), revision)
    return bool(kinds)


def _add_revision(
    db: Session, revision: Revision, new: list[File], before: Settings, checked: Checked, hold: bool
) -> Revision:
    revision.settings, revision.reading = checked.settings, checked.reading.model_dump_json()
    revision.problems = [problem.model_dump(mode="json") for problem in checked.problems]
    revision.ratings = pack(checked.ratings) if checked.ratings else None
    db.add(revision)
    db.flush()
    for file in new:
        audit.record(db, revision.who, "uploaded", f"{file.name}, SHA-256 {file.sha256}", revision)
    after = parsed(checked.settings)[0]
    corrected = before.model_copy(update={"corrections": after.corrections})
    for line in in_words(before, corrected):
        audit.record(db, revision.who, "corrected", line, revision)
    for line in in_words(corrected, after):
        audit.record(db, revision.who, "changed settings", line, revision)
    if checked.ratings and not hold:
        _queue(db, revision, checked.ratings)
    return revision


def _attach_fit(db: Session, revision: Revision, kind: FitKind, choice: Choice, seed: int) -> None:
    model = choice.model if kind == "fit" else "comparison"
    key = {"exam_id": revision.exam_id, "ratings_digest": choice.digest(), "model": model, "seed": seed}
    if (fit := db.scalar(select(StoredFit).filter_by(**key))) is None:
        fit = StoredFit(**key)
        revision.jobs.append(Job(kind=kind, fit=fit))
    setattr(revision, kind, fit)
    db.flush()
