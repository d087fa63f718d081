"""Gathering what a revision's documents say of where it came from, as one reader may see it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import agenda
from app.exams.feedback import choices, comments
from app.exams.matters import open_matters
from app.exams.record import signing
from app.exams.trying import what_if
from app.exams.view import View
from app.report.blocks.kinds import Entry, Link
from app.report.documents import OF_MARKS
from app.report.documents.dossier import Dossier, Minute, Replaced, Signature, Step
from app.report.documents.other_programs.marks import Marks
from app.store import exams, records
from osce.exam.notes import notes_of
from osce.exam.words import listed
from osce.standard.difference import in_words


def dossier_of(db: Session, who: Actor, view: View, document: str) -> Dossier:
    """The facts that one document is made from, and no more than it prints."""
    if document == "feedback.zip":
        dossier = letterhead_of(db, view)
        return replace(dossier, approved=comments.approved(db, view)) if dossier.feedback.sheets.comments else dossier
    if document in OF_MARKS:
        return replace(_bare(view), marks=_marks(view))
    dossier = _bare(view)
    return replace(
        dossier,
        minutes=list(_minutes(db, who, view, dossier.signature)),
        steps=list(_steps(view)),
        needs=needs_of(db, view, on_paper=True),
        comments=notes_of(view.ratings, "comment") if document == "workbook.xlsx" else (),
    )


def needs_of(db: Session, view: View, on_paper: bool = False) -> list[Entry] | None:
    """What still needs the board. None for a revision that is signed, or has been changed since."""
    revision = view.revision
    if revision.sign_off or revision.number != exams.number_in_force(db, revision.exam_id):
        return None
    return [
        Entry(
            "Must" if each.holds_up else "Should",
            each.text,
            f"It is settled on the {each.page} page." * on_paper,
            Link(each.action, each.path),
        )
        for each in open_matters(db, view)
    ]


def letterhead_of(db: Session, view: View) -> Dossier:
    """All that sheets and letters need, except the comments."""
    exam_id = view.revision.exam_id
    return replace(_bare(view), feedback=choices.choices_of(db, exam_id), logo=choices.logo_of(db, exam_id))


def _bare(view: View) -> Dossier:
    revision, signature = view.revision, _signature(view)
    return Dossier(
        name=signature.exam if signature else view.name,
        result=view.analysed(),
        files=view.files,
        revision=revision.number,
        simulated=revision.exam.simulated,
        signature=signature,
        replaces=_replaced(view),
    )


def _marks(view: View) -> Marks:
    plain = View(view.revision, pseudonymous=False)
    masked = (view.ratings, view.analysed().settings) if view.pseudonymous else None
    return Marks.of(plain.ratings, plain.analysed().settings, masked)


def _signature(view: View) -> Signature | None:
    if (signed := signing.signed(view)) is None:
        return None
    return Signature(
        signed.signed_by, signed.signed_at, signed.statement, records.replaced_by(view.revision), signed.exam
    )


def _replaced(view: View) -> Replaced | None:
    if (earlier := records.last_signed(view.revision, itself=False)) is None:
        return None
    flips = what_if.between(View(earlier.revision, view.pseudonymous), view).flips
    return Replaced(earlier.revision.number, earlier.who, earlier.created_at, flips)


def _minutes(db: Session, who: Actor, view: View, signature: Signature | None) -> Iterator[Minute]:
    """A signed pack has only what was said before it was signed."""
    for item in agenda.agenda(db, view, who):
        for each in item.remarks:
            if signature is None or each.created_at <= signature.at:
                yield Minute(item.title, each.kind == "outcome", each.text, each.who, each.created_at, each.revision)


def _steps(view: View) -> Iterator[Step]:
    so_far = [
        each for each in view.revision.exam.revisions if each.number < view.revision.number and not each.discarded
    ]
    views = [*(View(each, view.pseudonymous) for each in so_far), view]
    for before, after in pairwise([None, *views]):
        assert after is not None
        made, reason = after.revision, after.text("reason", after.revision.reason)
        changes = [line.removesuffix(f" Reason: {reason}") for line in _changes(before, after)]
        yield Step(made.number, made.created_at, made.who, changes, reason)


def _changes(before: View | None, after: View) -> Iterator[str]:
    old, new = before.files if before else {}, after.files
    if added := [name for name, digest in new.items() if digest not in old.values()]:
        yield f"Uploaded {listed(added)}."
    if gone := [name for name, digest in old.items() if name not in new and digest not in new.values()]:
        yield f"Removed {listed(gone)}."
    if before and (was := before.settings) and (now := after.settings):
        yield from in_words(was, now)
