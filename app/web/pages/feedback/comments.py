"""The page on which the office reads raters' comments, and approves them or holds them back."""

import math
from collections.abc import Callable
from functools import cache
from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import Query, Request, Response

from app.exams.feedback import choices, comments
from app.exams.feedback.comments import Comment, Verdict
from app.exams.privacy.known_people import known_names
from app.exams.view import View
from app.store import exams
from app.web.dependencies import Db, Number, Shown, Submitted, Who
from app.web.forms.searching import is_found
from app.web.forms.settings import typed_in
from app.web.gate.routes import Router
from app.web.pages.board import MaybeSeen
from app.web.pages.frame import exam_page, to_tab, waiting
from osce.exam.names import in_natural_order, name_key
from osce.exam.notes import Note

router = Router(prefix="/exams/{exam_id}")
ON_A_PAGE = 100
Which = Literal["unread", "approved", "held", "naming", "all"]
Words = Annotated[str, Query(max_length=1000)]


def comments_page(
    request: Request,
    db: Db,
    view: Shown,
    which: Which | None = None,
    station: Words = "",
    find: Words = "",
    page: Number = 1,
) -> Response:
    """It opens with the unread comments, if there are any."""
    if held_up := waiting(request, view):
        return held_up
    result, every = view.analysed(), comments.comments_of(db, view)
    names, counts = {row.candidate: row.name or "" for row in result.candidates}, comments.tally(every)
    which, names_in = which or ("unread" if counts["unread"] else "all"), _name_finder(view, names)

    def is_wanted(comment: Comment) -> bool:
        note = comment.note
        return (
            station in ("", note.station)
            and is_found(find, note.candidate, names.get(note.candidate, ""), note.rater, note.text)
            and (bool(names_in(note)) if which == "naming" else which in ("all", comment.state))
        )

    wanted = list(filter(is_wanted, every))
    pages = math.ceil(len(wanted) / ON_A_PAGE) or 1
    page = min(page, pages)
    listed = wanted[(page - 1) * ON_A_PAGE : page * ON_A_PAGE]
    shown = {
        "comments": listed,
        "elsewhere": len(comments.approvable_unseen(every)) - len(comments.approvable_unseen(listed)),
        "to_be_read": sum(each.must_be_read for each in every),
        "found": len(wanted),
        "page": page,
        "pages": pages,
        "filters": {"which": which, "station": station, "find": find},
        "stations": {"": "Every station"} | {s: s for s in in_natural_order({each.note.station for each in every})},
        "names": names,
        "names_in": names_in,
        "set_aside": {(row.rater, row.station) for row in result.set_aside},
        "counts": counts,
        "prints_comments": choices.choices_of(db, view.revision.exam_id).sheets.comments,
    }
    return exam_page(request, view, "feedback_comments.html", (), None, **shown)


@router.post("/feedback-comments", needs="change", saved="What you approved and held back is saved.")
def settle_comments(
    request: Request, db: Db, who: Who, view: Shown, form: Submitted, seen: MaybeSeen = None
) -> Response:
    """Each comment on the page is held back if it is ticked, and is otherwise approved."""
    exams.check_seen(view.revision, seen)
    typed = typed_in(form)
    states = {name.removeprefix("was-"): state for name, state in typed.items() if name.startswith("was-")}
    verdicts: dict[str, Verdict] = {key: "held" if typed.get(f"hold-{key}") else "approved" for key in states}
    comments.settle(db, who, view, verdicts, states)
    if typed.get("rest"):
        comments.approve_unread(db, who, view)
    db.commit()
    kept = ("revision",) if typed.get("rest") else ("revision", "which", "station", "find", "page")
    query = {name: value for name, value in request.query_params.items() if name in kept}
    return to_tab(view.revision.exam_id, f"feedback/comments?{urlencode(query)}".removesuffix("?"))


def _name_finder(view: View, names: dict[str, str]) -> Callable[[Note], list[str]]:
    """It gives the words of a comment that may name anyone but its own candidate."""
    found_in = cache(known_names(view.revision.exam).found_in)

    def names_in(note: Note) -> list[str]:
        own = name_key(f"{note.candidate} {names.get(note.candidate, '')}").replace(",", " ").split()
        return [word for word in found_in(note.text) if name_key(word) not in own]

    return names_in
