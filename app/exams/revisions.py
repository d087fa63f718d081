"""Turn an upload into a revision: a draft if it has problems or is held for checking, and otherwise queued.

The caller commits, with `commit_and_send`.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import exporting
from app.exams.checking import Checked, as_already_read, check_files
from app.exams.privacy import typed
from app.exams.record import trail
from app.exams.series import placing
from app.exams.trying import what_if
from app.exams.view import View
from app.jobs import scheduling
from app.store import audit, exams, jobs
from app.store.errors import NotNow
from app.store.packing import pack
from app.store.tables import Exam, File, Marks, Member, Revision
from osce.exam.choices.proposal import CHOOSE_MINIMUM, NO_REASON_YET, Proposal
from osce.exam.choices.settings import OF_THE_EXAM, Settings, SheetChoice, parse_settings, valid_part
from osce.exam.names import tidy
from osce.exam.notes import notes_of
from osce.exam.problems import require
from osce.irt.choice import choice_for
from osce.sheets import Upload, exam_name
from osce.sheets.comparing import changes_in_ratings
from osce.standard.deciding import try_out

MAX_NAME_LENGTH = 200

_SIGNED_MOVE = "That is the move which was signed, with the same reason. To work it out afresh, give another reason."


def create_exam(
    db: Session, who: Actor, name: str, uploads: Sequence[Upload], settings: str, hold: bool = False
) -> Revision:
    """With `hold`, it stays a draft for someone to check, until `start`."""
    checked = check_files(uploads, settings)
    exam = Exam(name=(tidy(name) or exam_name(uploads))[:MAX_NAME_LENGTH], simulated=False)
    db.add(exam)
    db.flush()
    typed.keep(db, exam.id, who, "name", exam.name)
    if not who.is_administrator:
        db.add(Member(exam_id=exam.id, user_id=who.user_id, role="officer", pseudonyms=False))
    files = [exams.keep_file(exam, upload) for upload in uploads]
    revision = Revision(exam=exam, number=1, who=who.name, reason="", files=files)
    _add_revision(db, who, revision, None, checked, hold)
    exporting.save(db, who, revision, (given := valid_part(settings)).export)
    placing.place(db, who, revision, given.exam)
    return revision


def rename(db: Session, who: Actor, on: Revision, name: str) -> None:
    """A name decides nothing, so it needs no new revision. A sign-off keeps the name that it was made under."""
    exam, name = on.exam, tidy(name.encode(errors="replace").decode())
    require((0 < len(name) <= MAX_NAME_LENGTH, f"Give the exam a name of at most {MAX_NAME_LENGTH} characters."))
    if name != exam.name:
        audit.record(db, who.name, "renamed exam", f"From “{exam.name}” to “{name}”.", on)
        typed.keep(db, exam.id, who, "name", name)
        exam.name = name


@dataclass(frozen=True)
class Amendment:
    settings: str | None = None
    """As JSON. By default they stay as they were."""
    uploads: Sequence[Upload] = ()
    keep_files: bool = True
    """Whether new files replace only those of the same name, and not all the old ones."""
    removed: Collection[str] = ()
    """The names of files that are no longer wanted."""
    read_again: bool = False
    """Whether to read the files even if nothing has changed, as after an upgrade."""
    reason: str = ""
    seen: int | None = None
    """The revision that its author was looking at."""


def revise(db: Session, who: Actor, last: Revision, amendment: Amendment, hold: bool = False) -> Revision:
    """The new revision or, if the amendment only takes a draft back to the revision in force, that one.

    An amendment that only lays out the export, or gives the exam a series or a date, makes none.
    """
    uploads, settings = amendment.uploads, amendment.settings
    if settings is None:
        settings = exams.settings_of(last).model_dump_json() if last.sign_off else last.settings
    elif _is_only_of_the_exam(settings) and not (uploads or amendment.removed or amendment.read_again):
        given = parse_settings(settings)
        exporting.adopt(db, who, last, given.export)
        placing.place(db, who, last, given.exam)
        return last
    kept = _kept_files(last, amendment)
    is_unchanged = kept == last.files and not uploads and not amendment.read_again
    checked = (is_unchanged and as_already_read(last, settings)) or check_files(
        [*exams.uploads_of(kept), *uploads], settings, last
    )

    exams.hold_latest(db, last, amendment.seen)
    placing.place(db, who, last, (given := valid_part(amendment.settings or "{}")).exam)
    if not checked.problems and ((layout := valid_part(settings).export) or given.exam):
        if is_unchanged and parse_settings(checked.settings) == exams.accepted_settings(last):
            exporting.adopt(db, who, last, layout)
            return last
        exporting.save(db, who, last, layout)
    if not (last.jobs or uploads or checked.problems) and _is_in_force(db, last, kept, checked):
        return discard(db, who, last)
    reason = amendment.reason.strip()
    require((reason or not exams.sign_offs(db, last.exam_id), "This exam has been signed, so a change needs a reason."))
    files = [*kept, *(exams.keep_file(last.exam, upload) for upload in uploads)]
    number = exams.next_number(db, last.exam_id)
    revision = Revision(exam=last.exam, number=number, who=who.name, reason=reason, files=files)
    return _add_revision(db, who, revision, last, checked, hold)


def _is_only_of_the_exam(settings: str) -> bool:
    """Whether some settings, as JSON, have nothing that belongs to a revision. They then say nothing of the rest."""
    try:
        given = json.loads(settings)
    except (ValueError, RecursionError):
        return False
    return isinstance(given, dict) and given.keys() <= set(OF_THE_EXAM) and any(v is not None for v in given.values())


def _kept_files(last: Revision, amendment: Amendment) -> list[File]:
    names, new = {file.name for file in last.files}, {upload.name for upload in amendment.uploads}
    require(*((name in names, f"The exam has no file called “{name}”.") for name in amendment.removed))
    unwanted = {*new, *amendment.removed} if amendment.keep_files or amendment.removed or not new else names
    require((new or names - unwanted, "That would leave no file. Upload the right one with it, or delete the exam."))
    return [file for file in last.files if file.name not in unwanted]


def _is_in_force(db: Session, draft: Revision, files: list[File], checked: Checked) -> bool:
    standing = exams.in_force(db, draft.exam_id)
    if not standing.jobs or standing.files != files:
        return False
    before, after = (
        _without_empty_choices(each) for each in (exams.settings_of(standing), parse_settings(checked.settings))
    )
    if before != after or exams.reading_of(standing).reader == checked.reading.reader:
        return before == after
    ratings = exams.ratings_of(standing)
    return bool(ratings and checked.ratings and not changes_in_ratings(ratings, checked.ratings))


def _without_empty_choices(settings: Settings) -> Settings:
    """Taking back the last choice for a sheet leaves an entry that says nothing."""
    by_sheet = {title: choice for title, choice in settings.sheets.by_sheet.items() if choice != SheetChoice()}
    return settings.model_copy(update={"sheets": settings.sheets.model_copy(update={"by_sheet": by_sheet})})


def discard(db: Session, who: Actor, draft: Revision, seen: int | None = None) -> Revision:
    """Give up every draft since the revision in force, and return that revision."""
    exams.hold_latest(db, draft, seen)
    if draft.jobs:
        raise NotNow("There is no draft to discard.")
    if not (standing := exams.in_force(db, draft.exam_id)).jobs:
        raise NotNow("This exam has never been analysed, so there is nothing to go back to. Delete it instead.")
    for each in draft.exam.revisions:
        each.discarded = each.discarded or each.number > standing.number
    audit.record(db, who.name, "discarded draft", f"Revision {standing.number} stays in force.", draft)
    return standing


def adopt(db: Session, who: Actor, last: Revision, proposal: Proposal, reason: str, seen: int) -> Revision:
    """Unlike an upload, a proposal that cannot apply is refused, and leaves no draft behind."""
    ratings, before = exams.ratings_of(last), exams.settings_of(last)
    if ratings is None or not last.jobs:
        raise NotNow("The marks must be checked and analysed first.")
    exams.check_seen(last, seen)
    proposal = what_if.completed(View(last, pseudonymous=False), proposal)
    settings = parse_settings(proposal.applied_to(before, reason.strip() or NO_REASON_YET).model_dump_json())
    try_out(ratings, before, proposal)
    require(
        (reason.strip(), "Give the reason for the change."),
        (settings != before, "That would change nothing."),
        (exams.as_signed(settings, last) == settings, _SIGNED_MOVE),
        (not proposal.leaves_minimum_open(before, ratings), f"{CHOOSE_MINIMUM} Give it as `minimum_stations`."),
    )
    return revise(db, who, last, Amendment(settings.model_dump_json(), reason=reason, seen=seen))


def start(db: Session, who: Actor, draft: Revision) -> None:
    """Queue the analysis of a draft that was held, if it has no problems."""
    exams.hold_latest(db, draft)
    if not draft.jobs and (ratings := exams.ratings_of(draft)):
        audit.record(db, who.name, "started analysis", on=draft)
        scheduling.queue_analysis(db, draft, ratings)


def compare(db: Session, who: Actor, last: Revision) -> Revision:
    """Turn the comparison on, or run it again if it failed or was cancelled."""
    settings, ratings = exams.settings_of(last), exams.ratings_of(last)
    if not (last.jobs and ratings) or (choice := choice_for("comparison", ratings, settings)).obstacle:
        raise NotNow("Only an exam with a mark for each item, from named raters, can have a comparison.")
    audit.record(db, who.name, "asked for comparison", on=last)
    if last.comparison:
        jobs.retry(db, last.comparison.job.id)
    elif last.exam.sign_offs or exams.latest_number(db, last.exam_id) != last.number:
        # It changes no decision, so it must not put a signed revision or a draft out of date.
        scheduling.attach_fit(db, last, "comparison", choice, settings.model.seed)
    else:
        settings = settings.model_copy(update={"model": settings.model.model_copy(update={"compare": True})})
        return revise(db, who, last, Amendment(settings.model_dump_json()))
    return last


def _add_revision(
    db: Session, who: Actor, revision: Revision, last: Revision | None, checked: Checked, hold: bool
) -> Revision:
    db.add(revision)
    revision.settings = checked.settings
    revision.problems = [problem.model_dump(mode="json") for problem in checked.problems]
    revision.marks = checked.stored or Marks(
        exam_id=revision.exam.id,
        reading=checked.reading.model_dump_json(),
        ratings=pack(checked.ratings) if checked.ratings else None,
    )
    db.flush()
    db.expire(revision.exam, ["marks"])
    earlier = {change.reason for change in exams.settings_of(last).changes} if last else set()
    for reason in {revision.reason} | {change.reason for change in exams.settings_of(revision).changes} - earlier:
        typed.keep(db, revision.exam_id, who, "reason", reason)
    if checked.ratings and not checked.stored:
        for flag in {note.text for note in notes_of(checked.ratings, "flag")}:
            typed.keep(db, revision.exam_id, who, "flag", flag)
    for action, detail in trail.events(last, revision, checked):
        audit.record(db, revision.who, action, detail, revision)
    if checked.ratings and not hold:
        scheduling.queue_analysis(db, revision, checked.ratings)
    return revision
