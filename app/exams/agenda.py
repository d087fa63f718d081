"""The findings as items of an agenda, with what the committee said and decided about each."""

import hashlib
import hmac
from collections import defaultdict
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams.privacy import typed
from app.exams.view import View
from app.store import audit, exams, tables
from app.store.errors import Missing, NotNow
from osce.exam.choices.changes import Ruling
from osce.exam.names import name_key
from osce.exam.problems import require
from osce.findings.finding import Finding

GENERAL = "general"
MAX_REMARK_LENGTH = 4000


class Remark(BaseModel):
    kind: tables.RemarkKind
    text: str
    who: str
    created_at: datetime
    revision: int
    withheld: bool = Field(description="Whether readers under pseudonyms are only told that there is a remark.")
    own: bool = Field(description="Whether it is yours.")


class Item(BaseModel):
    key: str = Field(description="The same in every revision that has this finding, and for every reader.")
    title: str
    findings: list[Finding] = Field(description="None for the exam as a whole, or where the finding has since gone.")
    remarks: list[Remark] = Field(default=[], description="Those made on this revision or an earlier one.")
    needs_outcome: bool = Field(default=False, description="Whether it is a flag that holds up the sign-off.")

    @property
    def is_flag(self) -> bool:
        return any(finding.code == "flag" for finding in self.findings)


def agenda(db: Session, view: View, reader: Actor) -> list[Item]:
    """The exam as a whole, then the findings, worst first, then remarks on findings that this revision lacks."""
    items, revision, masked = _items(view), view.revision, View(view.revision, pseudonymous=True)
    so_far = select(tables.Remark).filter_by(exam_id=revision.exam_id).where(tables.Remark.revision <= revision.number)
    for row in db.scalars(so_far.order_by(tables.Remark.id)):
        # After its colon, a title says whom or what the finding was about.
        title = row.title.partition(":")[0] if view.pseudonymous else row.title
        item = items.setdefault(row.key, Item(key=row.key, title=title, findings=[]))
        own, shown = row.user_id == reader.user_id, masked.text("remark", row.text, row.user_id)
        text = shown if view.pseudonymous and not own else row.text
        said = {"kind": row.kind, "who": row.who, "created_at": row.created_at, "revision": row.revision}
        item.remarks.append(Remark.model_validate(said | {"text": text, "withheld": shown != row.text, "own": own}))
    for key in open_flags(db, view):
        items[key].needs_outcome = True
    return list(items.values())


def open_flags(db: Session, view: View) -> list[str]:
    """The keys of the flags that have no outcome. A ruling that fails the candidate is one."""
    revision, result = view.revision, view.analysed()
    if not any(finding.code == "flag" for finding in result.findings):
        return []
    settled = _with_outcomes(db, revision)
    rulings = {name_key(c.candidate): c.action for c in result.settings.changes if isinstance(c, Ruling)}
    flags = {key: item.findings[0] for key, item in _items(view).items() if item.findings and key not in settled}
    return [key for key, f in flags.items() if f.code == "flag" and rulings.get(name_key(f.subject or "")) != "fail"]


def open_warnings(db: Session, view: View) -> list[Finding]:
    """The warnings that have no recorded outcome. Flags and assumptions are settled in ways of their own."""
    settled = _with_outcomes(db, view.revision)
    found = (finding for key, item in _items(view).items() if key not in settled for finding in item.findings)
    return [each for each in found if each.level == "warning" and each.code != "flag" and each.topic != "assumption"]


def _with_outcomes(db: Session, revision: tables.Revision) -> set[str]:
    outcomes = select(tables.Remark.key).filter_by(exam_id=revision.exam_id, kind="outcome")
    return set(db.scalars(outcomes.where(tables.Remark.revision <= revision.number)))


def remark(db: Session, view: View, who: Actor, kind: tables.RemarkKind, key: str, text: str, seen: int | None) -> None:
    """`seen` is the revision whose agenda the author was looking at."""
    revision, text = view.revision, text.replace("\r\n", "\n").strip()
    require(
        (text, "Write something first."),
        (len(text) <= MAX_REMARK_LENGTH, f"Keep it to {MAX_REMARK_LENGTH:,} characters."),
    )
    exams.check_seen(revision, seen)
    if (item := _items(View(revision, pseudonymous=False)).get(key)) is None:
        raise Missing("This revision has no such finding.")
    exams.hold_in_force(db, revision)
    if kind == "outcome" and revision.sign_off:
        raise NotNow("This revision is signed, so nothing more can be decided about it. A comment can still be added.")
    about = {"exam_id": revision.exam_id, "revision": revision.number, "key": key, "title": item.title}
    db.add(tables.Remark(**about, kind=kind, text=text, who=who.name, user_id=who.user_id))
    typed.keep(db, revision.exam_id, who, "remark", text, shared=view.pseudonymous)
    audit.record(db, who.name, "commented" if kind == "comment" else "recorded outcome", item.title, revision)


def count_outcomes(db: Session, revision: tables.Revision) -> int:
    """A signer's page carries this, so that nobody signs over an outcome that they have not seen."""
    return db.scalar(select(func.count(tables.Remark.id)).filter_by(exam_id=revision.exam_id, kind="outcome")) or 0


def _items(view: View) -> dict[str, Item]:
    items, words = {GENERAL: Item(key=GENERAL, title="The exam as a whole", findings=[])}, _words_of_flags(view)
    for finding in view.analysed().findings:
        if finding.topic not in ("board", "comparison", "fairness"):
            # What is said of the files is withheld under pseudonyms, so only its kind can identify it.
            about = [] if finding.topic in ("input", "assumption") else [finding.subject or "", finding.station or ""]
            identity = _for_any_reader(view, finding, about)
            identity = [*identity, words[tuple(identity)]] if finding.code == "flag" else identity
            key = hashlib.sha256(repr((finding.code, identity)).encode()).hexdigest()[:16]
            title = ": ".join(filter(None, (finding.title, " at ".join(dict.fromkeys(filter(None, about))))))
            items.setdefault(key, Item(key=key, title=title, findings=[])).findings.append(finding)
    return items


def _words_of_flags(view: View) -> dict[tuple[str, ...], str]:
    """For each flagged rating, a keyed hash of what was written. An outcome does not settle words that came later."""
    if not any(finding.code == "flag" for finding in view.analysed().findings):
        return {}
    named, texts = View(view.revision, pseudonymous=False), defaultdict(set)
    for flag in (finding for finding in named.analysed().findings if finding.code == "flag"):
        texts[tuple(_for_any_reader(named, flag, [flag.subject or "", flag.station or ""]))].add(flag.fields["text"])
    secret = view.revision.exam.secret.encode()
    return {rating: hmac.digest(secret, ascii(sorted(own)).encode(), "sha256").hex() for rating, own in texts.items()}


def _for_any_reader(view: View, finding: Finding, about: list[str]) -> list[str]:
    """A rater by their pseudonym, and a station or an item by its real name."""
    masks = view.pseudonyms
    assert masks is not None
    if finding.topic == "candidate":
        people = {kind: finding.fields[kind] or "" for kind in ("candidate", "rater")}
        aliases = [name if view.pseudonymous else masks.of[kind].get(name, "") for kind, name in people.items()]
        return [*aliases, masks.real_place(about[1])]
    if view.pseudonymous:
        return list(map(masks.real_place, about))
    return [masks.of["rater"].get(about[0], about[0]), about[1]] if finding.topic == "rater" else about
