"""The committee's pages: the agenda, sign-off and documents."""

from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any

from fastapi import Form, Request, Response

from app.accounts import roles
from app.exams import agenda
from app.exams.feedback.comments import left_unread
from app.exams.privacy.private_files import is_private
from app.exams.record import signing, verification
from app.exams.trying import what_if
from app.exams.view import View
from app.report.blocks.formats import decision_cell
from app.report.blocks.kinds import Cell
from app.report.pages.findings import picture, reviewed
from app.report.pages.sections import places, verdict
from app.report.pages.sections.agenda import decisions_part, standard_part
from app.report.pages.sections.difference import difference
from app.store import exams, records
from app.web.dependencies import Configured, Db, Guest, InForce, Shown, Text, Was, Who, check_unchanged
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page, to_tab, waiting
from osce.exam.privacy.mentions import WITHHELD
from osce.results.standard import Candidate

Seen = Annotated[int, Form(alias="revision")]
MaybeSeen = Annotated[int | None, Form(alias="revision")]
MOST_OF_A_KIND = 10
router = Router(prefix="/exams/{exam_id}")


@dataclass(frozen=True)
class Flag:
    item: agenda.Item
    candidate: Candidate | None
    """None for someone who is only for linking."""
    number: int | None
    decision: Cell | None
    is_withheld: bool
    """Whether readers under pseudonyms lack some of the rater's words."""


def _flags(view: View, items: list[agenda.Item]) -> list[Flag]:
    """One candidate's are together. The rarest words come first, so that a red flag is not lost among yellow cards."""
    rows = {row.candidate: (number, row) for number, row in enumerate(view.analysed().candidates, 1)}
    masked, flags = View(view.revision, pseudonymous=True), []
    for item in items:
        number, row = rows.get(item.findings[0].subject or "", (None, None))
        is_withheld = any(masked.text("flag", flag.fields["text"]) == WITHHELD for flag in item.findings)
        flags.append(Flag(item, row, number, decision_cell(row.decision, row.outcome) if row else None, is_withheld))
    counts, rarest = _words(items), dict[int | None, int]()
    for flag in flags:
        own = (counts[finding.fields["text"]] for finding in flag.item.findings)
        rarest[flag.number] = min(rarest.get(flag.number, counts.total()), *own)
    return sorted(flags, key=lambda flag: (rarest[flag.number], flag.number or 0, flag.item.title))


def _words(items: list[agenda.Item]) -> Counter[str]:
    return Counter(flag.fields["text"] for item in items if item.is_flag for flag in item.findings)


def _by_urgency(items: list[agenda.Item]) -> dict[str, Any]:
    """A national exam has hundreds of warnings of one kind, which would bury the rest. No blocker is ever put off."""
    pressing, alike, notes = (list[agenda.Item]() for _ in range(3))
    seen = Counter[str]()
    for item in items:
        if item.remarks or item.findings[0].level == "blocker":
            pressing.append(item)
        elif (first := item.findings[0]).level == "info":
            notes.append(item)
        else:
            seen[first.code] += 1
            (pressing if seen[first.code] <= MOST_OF_A_KIND else alike).append(item)
    kinds = Counter(item.findings[0].title for item in alike)
    return {"pressing": pressing, "alike": alike, "alike_kinds": kinds, "notes": notes}


def agenda_page(request: Request, db: Db, who: Who, view: Shown) -> Response:
    if response := waiting(request, view):
        return response
    result, raters, items = view.analysed(), places.rater_numbers(view.analysed()), agenda.agenda(db, view, who)
    shown: dict[str, Any] = {
        "general": items[0],
        **_by_urgency([item for item in items[1:] if not item.is_flag]),
        "flags": _flags(view, [item for item in items if item.is_flag]),
        "withheld": WITHHELD,
        "flag_words": _words(items),
        "pictures": {finding: picture(result, finding, raters) for finding in reviewed(result)},
        "obstacles": signing.obstacles(db, view),
        "has_masked_readers": bool(roles.under_pseudonyms(db, view.revision.exam_id)),
    }
    return exam_page(request, view, "agenda.html", [standard_part(result), *decisions_part(result)], **shown)


@router.post("/comments", needs="comment", saved="Your comment is saved.")
def comment(db: Db, who: Who, view: Shown, key: Text, text: Text = "", seen: MaybeSeen = None) -> Response:
    agenda.remark(db, view, who, "comment", key, text, seen)
    db.commit()
    return to_tab(view.revision.exam_id, f"agenda#item-{key}")


@router.post("/outcomes", needs="decide", saved="What was decided is recorded.")
def record_outcome(db: Db, who: Who, view: Shown, key: Text, text: Text = "", seen: MaybeSeen = None) -> Response:
    agenda.remark(db, view, who, "outcome", key, text, seen)
    db.commit()
    return to_tab(view.revision.exam_id, f"agenda#item-{key}")


def sign_off_page(request: Request, db: Db, view: Shown, config: Configured) -> Response:
    if response := waiting(request, view):
        return response
    revision, earlier = view.revision, records.last_signed(view.revision, itself=False)
    since = what_if.between(View(earlier.revision, view.pseudonymous), view) if earlier else None
    blocks = difference(since, would=False, result=view.result) if since else ()
    shown: dict[str, Any] = {
        "result": view.analysed(),
        "rule": verdict.rule(view.analysed()),
        "pass_marks": verdict.pass_mark,
        "decisions": verdict.decisions,
        "files": view.files,
        "signed": signing.signed(view),
        "verification": verification.verify(revision) if revision.sign_off else None,
        "earlier": earlier.revision.number if earlier else None,
        "obstacles": signing.obstacles(db, view),
        "flags_obstacle": signing.flags_obstacle(len(agenda.open_flags(db, view))),
        "assumptions": [] if view.pseudonymous else signing.assumptions(db, view.revision),
        "outcomes": agenda.count_outcomes(db, revision),
        "keep_until": signing.usual_retention(config.retention_years),
    }
    return exam_page(request, view, "sign_off.html", blocks, **shown)


@router.post("/confirmations", needs="confirm", saved="Your confirmation is recorded.")
def confirm(db: Db, who: Who, last: InForce, seen: Seen) -> Response:
    signing.confirm(db, who.name, last, seen)
    db.commit()
    return to_tab(last.exam_id, "sign-off")


@router.post("/sign-off", needs="decide", saved="Your signature is recorded.")
def sign(
    db: Db,
    config: Configured,
    visitor: Guest,
    last: InForce,
    seen: Seen,
    keep_until: Annotated[date, Form()],
    statement: Text = "",
    was: Was = None,
) -> Response:
    exams.lock(db, last.exam_id)
    check_unchanged(was, str(agenda.count_outcomes(db, last)), "What the agenda records as decided")
    signing.sign(
        db, visitor.actor, View(last, visitor.pseudonymous), seen, statement, keep_until, config.retention_years
    )
    db.commit()
    return to_tab(last.exam_id, "sign-off")


def documents_page(request: Request, db: Db, view: Shown) -> Response:
    is_office, revision = "change" in request.state.visitor.rights, view.revision
    private = [] if is_office else [file.id for file in revision.files if is_private(revision.exam, file)]
    unread = left_unread(db, view) if view.result and not view.pseudonymous else 0
    return waiting(request, view) or exam_page(request, view, "documents.html", private=private, unread=unread)
