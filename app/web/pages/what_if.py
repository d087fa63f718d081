"""Trying changes. Each form adds one to the proposal, or takes one out, and leads to the new proposal's address."""

import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Query, Request, Response
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import revisions
from app.exams.series import borrowing
from app.exams.series.reading import Reader
from app.exams.trying import stacking, tried, what_if
from app.exams.trying.stacking import Layer
from app.exams.view import View
from app.report.pages.sections.difference import difference
from app.report.pages.sections.subjects import subjects_of
from app.store import exams
from app.store.errors import Missing, NotNow
from app.web.dependencies import Commit, Db, InForce, SeriesReader, Shown, Submitted, Who, readable
from app.web.forms.changes import Choices, as_listed, change_of
from app.web.forms.rule import RuleForm
from app.web.forms.settings import Typed, applied, checked, fields_of, number_or_text, rule_of, seen_in, typed_in
from app.web.gate.routes import Router
from app.web.pages.frame import exam_page, numbered, to_tab, waiting
from osce.exam.choices.changes import BorrowCuts, DropStation
from osce.exam.choices.proposal import CHOOSE_MINIMUM, NO_REASON_YET, Proposal, needs_new_minimum
from osce.exam.choices.validation import parsed
from osce.exam.problems import require
from osce.results.standard import Candidate

_STALE = "The exam has changed since that page was opened. Look at how it now stands, and choose the change again."
router = Router(prefix="/exams/{exam_id}")


def what_if_page(
    request: Request,
    db: Db,
    who: Who,
    view: Shown,
    key: Annotated[str, Query(alias="tried")] = "",
    candidate: int | None = None,
    action: str = "",
    rater: int = 0,
    station: int = 0,
) -> Response:
    """With a candidate's number in the result, the ruling on them is open. With an action, its form is.

    A rater's or a station's number has them chosen in that form.
    """
    row = tried.find(db, view.revision.exam_id, key) if key else None
    if row and row.revision != view.revision.number:
        return to_tab(row.exam_id, f"what-if?tried={row.key}&revision={row.revision}")
    if response := waiting(request, view):
        return response
    result, proposal = view.analysed(), what_if.completed(view, tried.as_seen(row, view)) if row else Proposal()
    if candidate is not None:
        return _page(request, db, who, view, proposal, {"action": "ruling"}, numbered(result.candidates, candidate))
    raters, stations = {n: each.rater for n, each in enumerate(result.raters, 1)}, dict(enumerate(result.stations, 1))
    opened = {"action": action, "rater": raters.get(rater, ""), "station": stations.get(station, "")}
    return _page(request, db, who, view, proposal, opened)


@router.post("/what-if", needs="read")
def try_change(request: Request, db: Db, who: Who, reader: SeriesReader, view: Shown, submitted: Submitted) -> Response:
    typed, now = typed_in(submitted), view.decided().settings
    if "revision" in typed and seen_in(typed) != view.revision.number:
        # Its undo goes by position, and its rule would put back what a colleague has changed.
        raise NotNow(_STALE)
    so_far = _proposal(typed.get("proposal") or "{}")
    if typed.get("action") == "remove":
        what_if.preview(view, so_far)
        proposal = _reduced(stacking.layer(view, so_far, typed.get("layer", "")), typed)
    elif typed.get("action") == "again":
        proposal = Proposal(add=so_far.add)
        require((not proposal.leaves_minimum_open(now, view.ratings), CHOOSE_MINIMUM))
    else:
        proposal = _extended(so_far, typed, view, partial(_cuts_from, _earlier_exams(db, who, view), reader, view))
    query: dict[str, object] = {}
    if proposal.applied_to(now) != now:
        what_if.preview(view, proposal)
        query["tried"] = tried.keep(db, view, proposal)
        db.commit()
    else:
        require((typed.get("action") == "remove" or so_far != Proposal(), "That would change nothing."))
    if "revision" in request.query_params:
        query["revision"] = view.revision.number
    return to_tab(view.revision.exam_id, f"what-if?{urlencode(query)}".removesuffix("?"))


@router.post("/changes", needs="change", saved="The change is adopted, and saved as a new revision.")
def adopt(db: Db, commit: Commit, who: Who, last: InForce, submitted: Submitted) -> Response:
    typed = typed_in(submitted)
    revisions.adopt(db, who, last, _proposal(typed.get("proposal", "")), typed.get("reason", "")[:2000], seen_in(typed))
    commit()
    return to_tab(last.exam_id, "")


def _proposal(text: str) -> Proposal:
    return parsed(Proposal, text)


def _with_minimum(proposal: Proposal, text: str) -> Proposal:
    return _proposal(json.dumps(proposal.model_dump(mode="json") | {"minimum_stations": number_or_text(text)}))


def _reduced(layer: Layer, typed: Typed) -> Proposal:
    if not layer.needs_minimum:
        return layer.rest
    require((typed.get("new_minimum"), CHOOSE_MINIMUM))
    return _with_minimum(layer.rest, typed["new_minimum"])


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
    extended = _proposal(json.dumps(values))
    if typed.get("new_minimum"):
        return _with_minimum(extended, typed["new_minimum"])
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


def _stack(view: View, proposal: Proposal) -> dict[str, Any]:
    """What the proposal would do, and the changes that it is made of."""
    found, layers = what_if.preview(view, proposal), list(stacking.layers(view, proposal))
    said = {words for layer in layers for words in layer.words}
    return {
        "blocks": list(difference(found.model_copy(update={"changes": []}), would=True, result=view.analysed())),
        "proposal": proposal.model_dump_json(),
        "layers": [(layer, subjects_of(layer.change, view.analysed()) if layer.change else []) for layer in layers],
        "consequences": [words for words in found.changes if words not in said],
        "reason": _reason_given(proposal),
        # Any other part of a proposal depends on the revision for which it was written.
        "can_carry": proposal == Proposal(add=proposal.add),
        "days_kept": tried.KEPT_FOR.days,
    }


def _page(
    request: Request,
    db: Session,
    who: Actor,
    view: View,
    proposal: Proposal,
    opened: Typed,
    about: Candidate | None = None,
) -> Response:
    """Its forms offer what is left once the proposal so far has been applied. `opened` fills in one of them."""
    result, now = view.analysed(), view.decided().settings
    left = what_if.Remaining.under(settings := proposal.applied_to(now), view.ratings)
    in_force = {str(n): c for n, c in enumerate(now.changes) if n not in proposal.undo and now.can_undo(c)}
    shown: dict[str, Any] = {
        "proposal": "",
        "opened": opened,
        "about": about,
        "chosen": as_listed(about) if about else "",
        "rule_form": (form := RuleForm(fields_of(settings), view.ratings.stations, view.ratings.blueprint)),
        "clauses": form.in_words(now, result),
        "minimum": 0 if settings.rule.minimum_stations == "derived" else settings.rule.minimum_stations,
        "kept": settings.kept_standard,
        "choices": Choices(result, left),
        "earlier": _from_the_series(view) | {key: other.name for key, other in _earlier_exams(db, who, view).items()},
        "in_force": in_force,
        "undoes_a_drop": any(isinstance(change, DropStation) for change in in_force.values()),
    }
    return exam_page(
        request, view, "what_if.html", **shown | (_stack(view, proposal) if proposal != Proposal() else {})
    )
