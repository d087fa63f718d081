"""Anchors, which put an exam's rater model on an earlier sitting's scale."""

from pydantic import Field

from app.exams.series import anchoring
from app.exams.series.anchoring import Offers
from app.exams.series.reading import series_of
from app.exams.view import View
from app.store import exams
from app.web.api.schemas import Exam, Seen
from app.web.dependencies import Commit, Db, InForce, Latest, SeriesReader, Shown, Who
from app.web.gate.routes import Router

router = Router(prefix="/exams/{exam_id}", tags=["series"])


class Reasoned(Seen):
    reason: str = Field(max_length=2000)


class ScaleChoice(Reasoned):
    scale_key: int | None = Field(default=None, description="By default, the scale with the most returning items.")


@router.get("/series/anchors", needs="change")
def list_anchors(reader: SeriesReader, view: Shown) -> Offers:
    """The anchors that this exam could take from the earlier sittings that you can open."""
    return anchoring.offers(reader, series_of(reader, view), view)


@router.post("/anchors", needs="change", status_code=202)
def anchor(db: Db, commit: Commit, who: Who, reader: SeriesReader, last: InForce, chosen: ScaleChoice) -> Exam:
    """Copy those on one scale into a new revision, in place of any that it has."""
    exams.check_seen(last, chosen.revision)
    offers = list_anchors(reader, View(last, pseudonymous=False))
    revision = anchoring.anchor(db, who, last, offers, chosen.scale_key, chosen.reason)
    commit()
    return Exam.of(View(revision, pseudonymous=False))


@router.post("/anchors/removal", needs="change", status_code=202)
def take_anchors_off(db: Db, commit: Commit, who: Who, last: Latest, given: Reasoned) -> Exam:
    """It makes a new revision, whose abilities are on the exam's own scale."""
    exams.check_seen(last, given.revision)
    revision = anchoring.take_off(db, who, last, given.reason)
    commit()
    return Exam.of(View(revision, pseudonymous=False))
