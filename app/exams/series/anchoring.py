"""Anchoring an exam's rater model to the earlier sittings of its series, and taking the anchors off again."""

from dataclasses import dataclass

from pydantic import BaseModel, Field
from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams import revisions
from app.exams.series.reading import Reader
from app.exams.view import View, remembered
from app.store import exams
from app.store import series as stored_series
from app.store.errors import NotNow
from app.store.tables import Revision
from osce.exam.choices.anchors import MODELS_THAT_ANCHOR, Anchors
from osce.exam.problems import require
from osce.exam.ratings import Ratings
from osce.exam.selection import select
from osce.exam.words import day
from osce.irt.anchoring.earlier import anchors_from, changed_items, for_exam, why_no_anchors
from osce.irt.choice import choose
from osce.results.series import Series, Sitting

MOST_SITTINGS = 12
"""How many earlier fits are opened. Each is large, and an older estimate is less to be trusted."""
_NOT_POOLED = "has no finished fit of the pooled model"


class Offers(BaseModel):
    scales: list[Anchors] = Field(description="For each scale, the last estimates of returning items. The most first.")
    passed_over: list[str] = Field(description="Why some of the latest sittings, and some items, give none.")
    obstacle: str | None = Field(description="Why this exam cannot be anchored.")


@dataclass(frozen=True)
class _Lender:
    sitting: Sitting
    labels: dict[str, str]
    """This exam's name for each station that they share, by that sitting's."""

    @property
    def name(self) -> str:
        """It goes by its date, since this exam's readers may have no right to its name."""
        return f"the {day(self.sitting.date)} sitting{' (not signed)' * self.sitting.provisional}"


def offers(reader: Reader, series: Series, view: View) -> Offers:
    """From the earlier sittings of the `series` as this reader sees it."""
    lenders = _lenders(series, view.revision.exam_id)
    fits = stored_series.pooled_fits(reader.db, {each.sitting.exam: each.sitting.revision for each in lenders})
    used = [(each.sitting, each.labels, each.sitting.exam in reader.masked) for each in lenders]
    key = ("anchors", view.revision.exam.secret, view.revision.number, view.revision.created_at, repr((used, fits)))
    found: Offers = remembered(key, lambda: _offers(reader, lenders, set(fits), view))
    return found


def _lenders(series: Series, exam: int) -> list[_Lender]:
    """The earlier sittings that share a station with it, the latest first."""
    labels: dict[int, dict[str, str]] = {}
    for station in series.stations:
        for own in (use for use in station.uses if use.exam == exam):
            for use in station.uses:
                labels.setdefault(use.exam, {})[use.label] = own.label
    earlier = series.sittings[: series.sittings.index(series.sitting(exam))]
    return [_Lender(sitting, labels[sitting.exam]) for sitting in reversed(earlier) if sitting.exam in labels]


def _offers(reader: Reader, lenders: list[_Lender], fitted: set[int], view: View) -> Offers:
    settings, found = exams.settings_of(view.revision), list[Anchors]()
    why = {each.sitting.exam: _NOT_POOLED for each in lenders if each.sitting.exam not in fitted}
    for lender in [each for each in lenders if each.sitting.exam in fitted][:MOST_SITTINGS]:
        exam = lender.sitting.exam
        result = View(exams.revision(reader.db, exam, lender.sitting.revision), exam in reader.masked).analysed()
        if fault := why_no_anchors(result):
            why[exam] = fault
        else:
            found.append(anchors_from(result, lender.name, lender.labels))
    ratings = select(view.ratings, settings)
    scales = sorted(for_exam(found, ratings), key=lambda anchors: -anchors.items)
    said = [
        f"{each.sitting.name} {why[each.sitting.exam]}." for each in lenders[:MOST_SITTINGS] if each.sitting.exam in why
    ]
    said += [finding.message for finding in changed_items(found, scales, ratings)]
    return Offers(
        scales=scales, passed_over=said, obstacle=_obstacle(view, ratings, scales, bool(found), bool(lenders))
    )


def _obstacle(view: View, ratings: Ratings, scales: list[Anchors], any_fitted: bool, any_shared: bool) -> str | None:
    name = exams.settings_of(view.revision).model.name
    if name not in MODELS_THAT_ANCHOR:
        has = "is switched off" if name == "none" else f"is {name}"
        return f"Only the pooled model can take anchors, and this exam's rater model {has}. Change that under Settings."
    if not any_shared:
        return "No earlier sitting that you can open shares a station with this one."
    if not any_fitted:
        return "No earlier sitting that shares a station with this one has estimates of its items to lend."
    if not scales:
        return "No item has the same station, name and marks as one in an earlier sitting."
    choice = choose(ratings, name, scales[0])
    return None if choice.anchors and not choice.obstacle else "This exam's marks allow no model of each item."


def anchor(db: Session, who: Actor, last: Revision, found: Offers, scale_key: int | None, reason: str) -> Revision:
    """To the scale that has this key or, by default, the one with the most returning items."""
    require((found.obstacle is None, found.obstacle or ""))
    if (anchors := next((each for each in found.scales if scale_key in (None, each.scale_key)), None)) is None:
        raise NotNow("That scale is no longer on offer, since an earlier sitting has changed. Look again.")
    require((anchors != exams.settings_of(last).anchors, "The exam already has those anchors."))
    return _revised(db, who, last, anchors, reason)


def take_off(db: Session, who: Actor, last: Revision, reason: str) -> Revision:
    require((exams.settings_of(last).anchors, "The exam has no anchors."))
    return _revised(db, who, last, None, reason)


def _revised(db: Session, who: Actor, last: Revision, anchors: Anchors | None, reason: str) -> Revision:
    require((reason.strip(), "Give the reason for the change."))
    settings = exams.settings_of(last).model_copy(update={"anchors": anchors})
    return revisions.revise(db, who, last, revisions.Amendment(settings.model_dump_json(), reason=reason))
