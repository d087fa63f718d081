"""Raters' comments, as the office reads them. Only one that it has approved is ever put on a sheet.

A comment is known by its candidate, its station and its words, and not by its cell or its rater. So what the office has
said of it holds in every revision that still has it, and a comment that has changed must be read again.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams.feedback.choices import choices_of
from app.exams.view import View
from app.store import audit, exams
from app.store.errors import Missing
from app.store.tables import ReadComment
from osce.exam.names import name_key
from osce.exam.notes import Note, notes_of
from osce.exam.words import counted, listed

Verdict = Literal["approved", "held"]
State = Literal["unread", "approved", "held"]
_MOST_IN_A_QUERY = 5000
_HALF = 16


@dataclass(frozen=True, slots=True)
class Comment:
    key: str
    state: State
    note: Note
    must_be_read: bool = False
    """It is unread, and may be one that was held back, in other words and another place."""


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(map(name_key, texts)).encode()).hexdigest()[:_HALF]


def _by_key(notes: Iterable[Note]) -> dict[str, Note]:
    """Two raters who wrote the same words at one station have made one comment."""
    return {_digest(note.candidate, note.station) + _digest(note.text): note for note in notes}


def approved(db: Session, view: View, candidate: str | None = None) -> list[Note]:
    """The approved comments about one candidate or, by default, about everyone."""
    notes = _by_key(notes_of(view.ratings, "comment", candidate))
    query = select(ReadComment.key).filter_by(exam_id=view.revision.exam_id, held=False)
    keys = set(db.scalars(query.where(ReadComment.key.in_(notes)) if candidate else query))
    return [note for key, note in notes.items() if key in keys]


def comments_of(db: Session, view: View) -> list[Comment]:
    """One that was held back stays so if it is reworded, or if its candidate's number or its station's name changes."""
    notes = _by_key(notes_of(view.ratings, "comment"))
    query = select(ReadComment.key, ReadComment.held).filter_by(exam_id=view.revision.exam_id)
    read: dict[str, State] = {key: "held" if held else "approved" for key, held in db.execute(query)}
    gone = {key for key, state in read.items() if state == "held" and key not in notes}
    traces = {half for key in gone for half in _halves(key)}
    states = {key: read.get(key) or ("unread" if traces.isdisjoint(_halves(key)) else "held") for key in notes}
    doubted = _written_since(view, gone, set(notes)) if gone and "unread" in states.values() else set()
    return [Comment(key, states[key], note, states[key] == "unread" and key in doubted) for key, note in notes.items()]


def _written_since(view: View, gone: set[str], keys: set[str]) -> set[str]:
    """The keys that are new since the `gone` comments were last seen, apart from those that have only moved."""
    new: set[str] = set()
    readable = {each.marks_id: each for each in view.revision.exam.revisions if not each.problems}
    for revision in reversed(readable.values()):
        earlier = set(_by_key(notes_of(View(revision, pseudonymous=False).ratings, "comment")))
        if earlier & gone:
            moved = {_halves(key)[1] for key in earlier - keys}
            new |= {key for key in keys - earlier if _halves(key)[1] not in moved}
        if not (gone := gone - earlier):
            break
    return new


def _halves(key: str) -> tuple[str, str]:
    return key[:_HALF], key[_HALF:]


def tally(comments: Iterable[Comment]) -> Counter[State]:
    return Counter(comment.state for comment in comments)


def left_unread(db: Session, view: View, candidate: str | None = None) -> int:
    """How many comments would be printed if the office approved them, for one candidate or for all."""
    if not choices_of(db, view.revision.exam_id).sheets.comments:
        return 0
    return sum(each.state == "unread" and candidate in (None, each.note.candidate) for each in comments_of(db, view))


def settle(
    db: Session, who: Actor, view: View, verdicts: Mapping[str, Verdict], seen: Mapping[str, str] | None = None
) -> None:
    """Approves or holds comments, by key. Given the states that were `seen`, it approves none held back since."""
    exams.lock(db, view.revision.exam_id)
    found = {comment.key: comment for comment in comments_of(db, view)}
    if verdicts.keys() - found.keys():
        raise Missing("This revision has no such comment.")
    changed = [found[key] for key, verdict in verdicts.items() if found[key].state != verdict]
    _keep(db, who, view, "held", [each for each in changed if verdicts[each.key] == "held"])
    wanted = (each for each in changed if verdicts[each.key] == "approved")
    _keep(db, who, view, "approved", [c for c in wanted if seen is None or seen.get(c.key) == c.state])


def approve_unread(db: Session, who: Actor, view: View) -> None:
    exams.lock(db, view.revision.exam_id)
    _keep(db, who, view, "approved", approvable_unseen(comments_of(db, view)))


def approvable_unseen(comments: Iterable[Comment]) -> list[Comment]:
    return [each for each in comments if each.state == "unread" and not each.must_be_read]


def _other_wordings(db: Session, view: View, comments: list[Comment]) -> list[str]:
    """What was approved in their places in other revisions. Readers' links may still open one of those."""
    places, here = {_halves(each.key)[0] for each in comments}, _by_key(notes_of(view.ratings, "comment"))
    keys = db.scalars(select(ReadComment.key).filter_by(exam_id=view.revision.exam_id, held=False))
    return [key for key in keys if _halves(key)[0] in places and key not in here]


def _keep(db: Session, who: Actor, view: View, verdict: Verdict, comments: list[Comment]) -> None:
    if not comments:
        return
    exam_id, is_held = view.revision.exam_id, verdict == "held"
    read = [each.key for each in comments if each.state != "unread"]
    read += _other_wordings(db, view, comments) if is_held else []
    for start in range(0, len(read), _MOST_IN_A_QUERY):
        some = read[start : start + _MOST_IN_A_QUERY]
        db.execute(delete(ReadComment).filter_by(exam_id=exam_id).where(ReadComment.key.in_(some)))
    rows = [{"exam_id": exam_id, "key": c.key, "held": is_held} for c in comments]
    db.execute(insert(ReadComment), rows)
    named = comments if is_held else [each for each in comments if each.state == "held"]
    whose = listed((f"for {each.note.candidate} at {each.note.station}" for each in named), 30)
    which = f": {whose}" if is_held else f". Of those, these had been held back: {whose}" if named else ""
    detail = f"{counted(len(comments), 'comment')}{which}."
    audit.record(db, who.name, "held comments" if is_held else "approved comments", detail, view.revision)
