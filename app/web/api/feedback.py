"""What the office settles about sheets and letters. None of it makes a revision, so a signed exam stays signed."""

from fastapi import Response, UploadFile
from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.exams.feedback import choices, comments, logos
from app.exams.view import View
from app.store import exams
from app.store.errors import Missing
from app.web.dependencies import Db, InForce, Shown, Who
from app.web.forms.feedback import other_exams
from app.web.gate.routes import Router
from osce.exam.choices.feedback import Feedback
from osce.exam.choices.regulations import Section
from osce.exam.problems import require

router = Router(prefix="/exams/{exam_id}/feedback", tags=["feedback"])


class Source(Section):
    exam: int = Field(description="Another exam, in which you may read names.")


class CommentInfo(BaseModel):
    key: str
    state: comments.State
    candidate: str
    station: str
    rater: str
    text: str


class CommentCounts(BaseModel):
    unread: int
    approved: int
    held: int

    @classmethod
    def of(cls, db: Session, view: View) -> "CommentCounts":
        counts = comments.tally(comments.comments_of(db, view))
        return cls(unread=counts["unread"], approved=counts["approved"], held=counts["held"])


class Verdicts(Section):
    revision: int = Field(ge=1, lt=2**31, description="The one whose comments you have read.")
    hold: list[str] = Field(default=[], description="Comments' keys.")
    approve: list[str] = Field(default=[], description="Comments' keys. One that is held back is let go.")
    approve_unread: bool = Field(
        default=False, description="Also approve those that are still unread, but for any that may have been held back."
    )


@router.get("", needs="change")
def get_feedback_choices(db: Db, last: InForce) -> Feedback:
    """The exam's own choices or, until it has any, the defaults."""
    return choices.choices_of(db, last.exam_id)


@router.put("", needs="change")
def set_feedback_choices(db: Db, who: Who, last: InForce, chosen: Feedback) -> Feedback:
    """Whatever is left out goes back to its default."""
    choices.save(db, who, last, chosen)
    db.commit()
    return chosen


@router.post("/copy", needs="change")
def copy_feedback_choices(db: Db, who: Who, last: InForce, source: Source) -> Feedback:
    """Take another exam's choices and words, and its logo if it has one."""
    if source.exam not in other_exams(db, who, last.exam_id):
        raise Missing(choices.NO_SUCH_SOURCE)
    choices.save(db, who, last, chosen := choices.choices_of(db, source.exam))
    if logo := choices.logo_of(db, source.exam):
        choices.save_logo(db, who, last, logo)
    db.commit()
    return chosen


@router.get("/logo", needs="change", response_class=Response, responses={200: {"content": {"image/png": {}}}})
def get_logo(db: Db, last: InForce) -> Response:
    """As it is printed."""
    if (logo := choices.logo_of(db, last.exam_id)) is None:
        raise Missing("This exam has no logo.")
    return Response(logo, media_type="image/png")


@router.put("/logo", needs="change", status_code=204, description=f"It must be {logos.LIMITS}.")
def set_logo(db: Db, who: Who, last: InForce, logo: UploadFile) -> None:
    choices.save_logo(db, who, last, logos.prepared(logo.file.read(logos.MOST_BYTES + 1)))
    db.commit()


@router.delete("/logo", needs="change", status_code=204)
def remove_logo(db: Db, who: Who, last: InForce) -> None:
    choices.save_logo(db, who, last, None)
    db.commit()


@router.get("/comments", needs="change")
def list_raters_comments(db: Db, view: Shown, state: comments.State | None = None) -> list[CommentInfo]:
    """Only those that are `approved` are on the sheets."""
    return [
        CommentInfo(key=c.key, state=c.state, candidate=n.candidate, station=n.station, rater=n.rater, text=n.text)
        for c in comments.comments_of(db, view)
        if state in (None, c.state)
        for n in [c.note]
    ]


@router.post("/comments", needs="change")
def settle_raters_comments(db: Db, who: Who, view: Shown, given: Verdicts) -> CommentCounts:
    """Approve some, and hold others back. What is said of a comment holds in every revision that has it."""
    exams.check_seen(view.revision, given.revision)
    require((set(given.hold).isdisjoint(given.approve), "A comment cannot be both approved and held back."))
    verdicts: dict[str, comments.Verdict] = dict.fromkeys(given.approve, "approved")
    verdicts.update(dict.fromkeys(given.hold, "held"))
    comments.settle(db, who, view, verdicts)
    if given.approve_unread:
        comments.approve_unread(db, who, view)
    db.commit()
    return CommentCounts.of(db, view)
