"""Trying changes. What has been tried so far travels in the form, and is stored only if it is adopted."""

import json
from typing import Any

from fastapi import Request, Response
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import revisions, what_if
from app.exams.view import View
from app.report.pages.difference import difference
from app.store import exams
from app.store.errors import Missing
from app.web.dependencies import Commit, Db, InForce, Shown, Submitted, Who, readable
from app.web.forms.settings import Typed, applied, checked, fields_of, number_or_text, seen_in, typed_in
from app.web.pages.frame import exam_page, to_tab, waiting
from app.web.routes import Router
from osce.exam.changes import DropStation
from osce.exam.problems import Problem, Refusal, require
from osce.exam.proposal import CHOOSE_MINIMUM, Proposal, needs_new_minimum
from osce.exam.validation import parsed
from osce.results import Result

_STALE = "The exam has changed since that page was opened. This is how it now stands, so choose the change again."
router = Router(prefix="/exams/{exam_id}")


def what_if_page(request: Request, db: Db, who: Who, view: Shown) -> Response:
    return waiting(request, view) or _page(request, db, who, view, Proposal())


@router.post("/what-if", needs="read")
def try_change(request: Request, db: Db, who: Who, view: Shown, submitted: Submitted) -> Response:
    typed = typed_in(submitted)
    if "revision" in typed and seen_in(typed) != view.revision.number:
        # Its undo goes by position, and its rule would put back what a colleague has changed.
        response = _page(request, db, who, view, Proposal(), Refusal([Problem(code="stale_form", message=_STALE)]))
        response.status_code = 409
        return response
    so_far = _proposal(typed.get("proposal") or "{}")
    try:
        return _page(request, db, who, view, _extended(so_far, typed, view, _earlier_exams(db, who, view)))
    except Refusal as refusal:
        return _page(request, db, who, view, so_far, refusal)


@router.post("/changes", needs="change")
def adopt(db: Db, commit: Commit, who: Who, last: InForce, submitted: Submitted) -> Response:
    typed = typed_in(submitted)
    revisions.adopt(db, who, last, _proposal(typed.get("proposal", "")), typed.get("reason", "")[:2000], seen_in(typed))
    commit()
    return to_tab(last.exam_id, "")


def _proposal(text: str) -> Proposal:
    return parsed(Proposal, text)


def _extended(so_far: Proposal, typed: Typed, view: View, earlier: dict[str, View]) -> Proposal:
    values, action = so_far.model_dump(mode="json"), typed.get("action", "")
    if action == "rule":
        settings = checked(applied(typed, so_far.applied_to(view.decided().settings)))
        values |= {
            "rule": settings.rule.model_dump(),
            "weighting": settings.standard.weighting,
            "minimum_stations": None,
        }
    elif action == "blank_items":
        values["blank_items"] = typed.get("blank_items")
    elif action == "undo":
        values["undo"].append(typed.get("change"))
    elif action == "borrow_cuts":
        if (source := earlier.get(typed.get("exam", ""))) is None:
            raise Missing("There is no such exam to take cuts from.")
        values["add"].append(what_if.cuts_of(source).model_dump())
    else:
        values["add"].append(_change(action, typed))
    if typed.get("new_minimum"):
        values["minimum_stations"] = number_or_text(typed["new_minimum"])
        return _proposal(json.dumps(values))
    extended = _proposal(json.dumps(values))
    before, after = (each.applied_to(view.decided().settings) for each in (so_far, extended))
    require((not needs_new_minimum(before, after), CHOOSE_MINIMUM))
    return extended


def _change(action: str, typed: Typed) -> dict[str, Any]:
    """An item is chosen with its station, which a tab parts it from: no name has one."""
    change: dict[str, Any] = {
        name: typed[name] for name in ("station", "rater", "candidate", "prorate") if typed.get(name)
    }
    change |= {name: number_or_text(typed[name]) for name in ("cut", "grade", "errors") if name in typed}
    if action == "drop_item":
        change["station"], _, change["item"] = typed.get("item", "").partition("\t")
    return change | {"action": typed.get("treatment") if action == "absence" else action}


def _earlier_exams(db: Session, who: Actor, view: View) -> dict[str, View]:
    """Each as it was last signed, if it has been."""
    found = {}
    for other in readable(db, who):
        signed = other.revision.exam.sign_offs
        revision = signed[-1].revision if signed else exams.in_force(db, other.revision.exam_id)
        if revision.exam_id != view.revision.exam_id and revision.pass_mark is not None:
            found[str(revision.exam_id)] = View(revision, other.pseudonymous)
    return found


def _choices(result: Result, left: what_if.Remaining) -> dict[str, dict[str, str]]:
    scale = result.regressions.scale if result.regressions else None
    return {
        "stations": {station: station for station in left.stations},
        "items": {f"{station}\t{item}": f"{station}: {item}" for station, item in left.items},
        "raters": {rater: f"{rater} ({', '.join(stations[:3])})" for rater, stations in left.raters.items()},
        "absentees": {name: name for name in left.absentees},
        "grades": {grade.label: grade.label for grade in scale.grades} if scale else {},
    }


def _page(
    request: Request, db: Session, who: Actor, view: View, proposal: Proposal, refusal: Refusal | None = None
) -> Response:
    """Its forms offer what is left once the proposal so far has been applied."""
    result, tried = view.analysed(), proposal != Proposal()
    blocks = list(difference(what_if.preview(view, proposal), would=True)) if tried else []
    left = what_if.Remaining.under(settings := proposal.applied_to(result.settings), view.ratings)
    earlier = {key: other.name for key, other in _earlier_exams(db, who, view).items()}
    in_force = {n: change for n, change in enumerate(result.settings.changes) if n not in proposal.undo}
    shown = {
        "proposal": proposal.model_dump_json() if tried else "",
        "rule": result.rule,
        "fields": fields_of(settings),
        "minimum": settings.rule.minimum_stations,
        "has_blanks": left.has_blank_items,
        "undoes_a_drop": any(isinstance(change, DropStation) for change in in_force.values()),
        "choices": _choices(result, left) | {"exams": earlier, "in_force": in_force},
    }
    return exam_page(request, view, "what_if.html", blocks, refusal, **shown)
