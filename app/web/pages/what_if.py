"""Trying changes. What has been tried so far travels in the form, and is stored only if it is adopted."""

import json
from collections.abc import Callable
from functools import partial

from fastapi import Request, Response
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import revisions, what_if
from app.exams.series import borrowing
from app.exams.series.reading import Reader
from app.exams.view import View
from app.report.pages.sections.difference import difference
from app.store import exams
from app.store.errors import Missing
from app.web.dependencies import Commit, Db, InForce, SeriesReader, Shown, Submitted, Who, readable
from app.web.forms.changes import Choices, as_listed, change_of
from app.web.forms.rule import RuleForm
from app.web.forms.settings import Typed, applied, checked, fields_of, number_or_text, rule_of, seen_in, typed_in
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page, to_tab, waiting
from osce.exam.choices.changes import BorrowCuts, DropStation
from osce.exam.choices.proposal import CHOOSE_MINIMUM, NO_REASON_YET, Proposal, needs_new_minimum
from osce.exam.choices.validation import parsed
from osce.exam.problems import Problem, Refusal, require
from osce.results.standard import Candidate

_STALE = "The exam has changed since that page was opened. This is how it now stands, so choose the change again."
router = Router(prefix="/exams/{exam_id}")


def what_if_page(
    request: Request,
    db: Db,
    who: Who,
    view: Shown,
    candidate: int | None = None,
    action: str = "",
    rater: int = 0,
    station: int = 0,
) -> Response:
    """With a candidate's number in the result, the ruling on them is open. With an action, its form is.

    A rater's or a station's number has them chosen in that form.
    """
    if response := waiting(request, view):
        return response
    if candidate is None:
        raters = {n: row.rater for n, row in enumerate(view.analysed().raters, 1)}
        stations = dict(enumerate(view.analysed().stations, 1))
        typed = {"action": action, "rater": raters.get(rater, ""), "station": stations.get(station, "")}
        return _page(request, db, who, view, Proposal(), typed)
    if not 1 <= candidate <= len(candidates := view.analysed().candidates):
        raise Missing("This exam has no such person.")
    row = candidates[candidate - 1]
    return _page(request, db, who, view, Proposal(), {"action": "ruling"}, about=row)


@router.post("/what-if", needs="read")
def try_change(request: Request, db: Db, who: Who, reader: SeriesReader, view: Shown, submitted: Submitted) -> Response:
    typed = typed_in(submitted)
    if "revision" in typed and seen_in(typed) != view.revision.number:
        # Its undo goes by position, and its rule would put back what a colleague has changed.
        response = _page(request, db, who, view, Proposal(), {}, Refusal([Problem(code="stale_form", message=_STALE)]))
        response.status_code = 409
        return response
    so_far = _proposal(typed.get("proposal") or "{}")
    lender = partial(_cuts_from, _earlier_exams(db, who, view), reader, view)
    try:
        return _page(request, db, who, view, _extended(so_far, typed, view, lender), {})
    except Refusal as refusal:
        return _page(request, db, who, view, so_far, typed, refusal)


@router.post("/changes", needs="change")
def adopt(db: Db, commit: Commit, who: Who, last: InForce, submitted: Submitted) -> Response:
    typed = typed_in(submitted)
    revisions.adopt(db, who, last, _proposal(typed.get("proposal", "")), typed.get("reason", "")[:2000], seen_in(typed))
    commit()
    return to_tab(last.exam_id, "")


def _proposal(text: str) -> Proposal:
    return parsed(Proposal, text)


def _extended(so_far: Proposal, typed: Typed, view: View, lender: Callable[[str], BorrowCuts]) -> Proposal:
    values, action = so_far.model_dump(mode="json"), typed.get("action", "")
    if action == "rule":
        sections = rule_of(checked(applied(typed, so_far.applied_to(view.decided().settings))))
        values |= sections.pop("standard") | sections | {"minimum_stations": None}
    elif action == "blank_items":
        values["blank_items"] = typed.get("blank_items")
    elif action == "undo":
        values["undo"].append(typed.get("change"))
    elif action == "borrow_cuts":
        values["add"].append(lender(typed.get("exam", "")).model_dump())
    else:
        values["add"].append(change_of(typed, view.analysed().candidates))
    values = what_if.completed(view, _proposal(json.dumps(values))).model_dump(mode="json")
    if typed.get("new_minimum"):
        values["minimum_stations"] = number_or_text(typed["new_minimum"])
        return _proposal(json.dumps(values))
    extended = _proposal(json.dumps(values))
    before, after = (each.applied_to(view.decided().settings) for each in (so_far, extended))
    require((not needs_new_minimum(before, after, view.ratings), CHOOSE_MINIMUM))
    return extended


def _earlier_exams(db: Session, who: Actor, view: View) -> dict[str, View]:
    """Each as it was last signed, if it has been."""
    found = {}
    for other in readable(db, who):
        signed = other.revision.exam.sign_offs
        revision = signed[-1].revision if signed else exams.in_force(db, other.revision.exam_id)
        if revision.exam_id != view.revision.exam_id and revision.pass_mark is not None:
            found[str(revision.exam_id)] = View(revision, other.pseudonymous)
    return found


def _from_the_series(view: View) -> dict[str, str]:
    options = {"series": "Every earlier sitting of the series"}
    if view.analysed().blueprint.second_stage:
        options = {"second_stage": f"{options['series']}, for the second stage only"} | options
    return options if view.revision.exam.series else {}


def _cuts_from(earlier: dict[str, View], reader: Reader, view: View, source: str) -> BorrowCuts:
    if source in _from_the_series(view):
        return borrowing.cuts_for(reader, view, second_stage=source == "second_stage")
    if source not in earlier:
        raise Missing("There is no such exam to take cuts from.")
    return what_if.cuts_of(earlier[source])


def _reason_given(proposal: Proposal) -> str:
    """Where every change came with its own reason, no other need be typed."""
    reasons = dict.fromkeys(change.reason for change in proposal.add)
    is_explained = NO_REASON_YET not in reasons and proposal == Proposal(add=proposal.add)
    return "; ".join(reasons)[:2000] if is_explained else ""


def _page(
    request: Request,
    db: Session,
    who: Actor,
    view: View,
    proposal: Proposal,
    typed: Typed,
    refusal: Refusal | None = None,
    about: Candidate | None = None,
) -> Response:
    """Its forms offer what is left once the proposal so far has been applied. The one that was `typed` in is open."""
    result, now, tried = view.analysed(), view.decided().settings, proposal != Proposal()
    blocks = list(difference(what_if.preview(view, proposal), would=True)) if tried else []
    left = what_if.Remaining.under(settings := proposal.applied_to(now), view.ratings)
    in_force = {str(n): c for n, c in enumerate(now.changes) if n not in proposal.undo and now.can_undo(c)}
    fields = fields_of(settings) | (dict(typed) if typed.get("action") == "rule" else {})
    shown = {
        "proposal": proposal.model_dump_json() if tried else "",
        "reason": _reason_given(proposal),
        "typed": typed,
        "about": about,
        "chosen": as_listed(about) if about else "",
        "rule_form": (form := RuleForm(fields, view.ratings.stations, view.ratings.blueprint)),
        "clauses": form.in_words(now, result),
        "minimum": 0 if settings.rule.minimum_stations == "derived" else settings.rule.minimum_stations,
        "kept": settings.kept_standard,
        "choices": Choices(result, left),
        "earlier": _from_the_series(view) | {key: other.name for key, other in _earlier_exams(db, who, view).items()},
        "in_force": in_force,
        "undoes_a_drop": any(isinstance(change, DropStation) for change in in_force.values()),
    }
    return exam_page(request, view, "what_if.html", blocks, refusal, **shown)
