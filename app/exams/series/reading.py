"""A series as one reader may see it: made only of the exams that they can open, and under their pseudonyms."""

import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.accounts import roles
from app.accounts.credentials import Actor
from app.exams.view import View, remembered
from app.jobs.series import refresh
from app.store import exams, series, workers
from app.store.errors import NotNow
from app.store.series import Audience
from app.store.tables import Exam, Revision, StoredSeries, now
from osce.results.series import Series
from osce.series.masking import under_pseudonyms

PATIENCE_SECONDS = 10
_PAUSE_SECONDS = 0.1
_REST_AFTER_FAILING = timedelta(minutes=1)


class NotReady(NotNow):
    def __init__(self) -> None:
        super().__init__("The series is being worked out. Try again in a moment.")


@dataclass(frozen=True)
class Reader:
    db: Session
    commit: Callable[[], None]
    """It also sends any job that has been queued."""
    can_open: Collection[int] | None
    """None for every exam."""
    masked: Collection[int] = ()
    """The exams in which they are under pseudonyms."""

    @classmethod
    def of(cls, db: Session, commit: Callable[[], None], who: Actor) -> "Reader":
        if who.is_administrator:
            return cls(db, commit, None)
        own = roles.of_user(db, who.user_id)
        return cls(db, commit, set(own), {exam for exam, member in own.items() if member.pseudonyms})

    @classmethod
    def for_letters(cls, db: Session, exam: Exam) -> "Reader":
        """Any officer can open a rater's link, so a letter tells only of the sittings that they can all open."""
        return cls(db, db.commit, series.open_to_officers(db, exam.series_key or "", exam.id))

    def sees_names(self, exam: int) -> bool:
        return (self.can_open is None or exam in self.can_open) and exam not in self.masked

    def listed(self) -> dict[str, list[Exam]]:
        """Each series by its name, with its exams. The latest comes last, and its spelling is used."""
        query = select(Exam).where(Exam.series_key.is_not(None)).order_by(Exam.sat_on, Exam.id)
        by_key: dict[str | None, list[Exam]] = {}
        for exam in self.db.scalars(query if self.can_open is None else query.where(Exam.id.in_(self.can_open))):
            by_key.setdefault(exam.series_key, []).append(exam)
        return dict(sorted(((self.name_of(each[-1]), each) for each in by_key.values()), key=lambda pair: pair[0]))

    def name_of(self, exam: Exam) -> str:
        """The name of the exam's series."""
        name = exam.series or ""
        return View(exams.revision(self.db, exam.id), True).title(name) if exam.id in self.masked else name

    def read(self, series_key: str, seconds: float = 0) -> Series:
        """Waits so long for a job that is under way. Raises `NotNow` if the series is not ready, or cannot be made."""
        deadline = time.monotonic() + seconds
        while True:
            audience = series.whole(self.db, series_key)
            audience = audience if self.can_open is None else audience.within(self.can_open)
            stored = series.stored(self.db, audience)
            if stored is None and audience.sittings:
                self._ask_for(series_key)
            is_last_look = time.monotonic() >= deadline or not workers.alive(self.db)["standard"]
            if stored and (is_last_look or not series.is_settling(self.db, series_key, self.can_open)):
                return self._shown(audience, stored)
            if not audience.sittings and (is_last_look or not series.is_settling(self.db, series_key, self.can_open)):
                raise NotNow("No exam in this series has a result yet.")
            if is_last_look:
                raise NotReady
            self.db.commit()
            time.sleep(_PAUSE_SECONDS)

    def _ask_for(self, series_key: str) -> None:
        """A change of role, or an upgrade, leaves a reader with a series that nobody has asked for yet."""
        jobs = series.jobs_of(self.db, series_key)
        if jobs and jobs[-1].error and now() - (jobs[-1].heartbeat_at or jobs[-1].created_at) < _REST_AFTER_FAILING:
            raise NotNow(f"The series could not be worked out. {jobs[-1].error} It will be tried again in a minute.")
        if not any(job.state in ("queued", "running") for job in jobs):
            refresh(self.db, series_key)
        self.commit()

    def _shown(self, audience: Audience, stored: StoredSeries) -> Series:
        if stored.refusal:
            raise NotNow(stored.refusal)
        hidden = [each.revision_id for each in audience.sittings if each.exam in self.masked]
        revisions = self.db.scalars(select(Revision).where(Revision.id.in_(hidden))) if hidden else ()
        views = {revision.exam_id: View(revision, pseudonymous=True) for revision in revisions}
        # A new revision may bring new names, which a station may be called after.
        masking = tuple((exam, len(view.revision.exam.marks)) for exam, view in sorted(views.items()))
        found: Series = remembered((stored.key, stored.created_at, masking), lambda: _parsed(stored, views))
        now_called = {
            each.exam: {
                "name": views[each.exam].name if each.exam in views else each.name,
                "provisional": not each.signed,
            }
            for each in audience.sittings
        }
        return found.model_copy(update={"sittings": [s.model_copy(update=now_called[s.exam]) for s in found.sittings]})


def series_of(reader: Reader, view: View, seconds: float = PATIENCE_SECONDS) -> Series:
    """Raises `NotNow` unless the exam is among its sittings."""
    if (key := view.revision.exam.series_key) is None:
        raise NotNow("This exam is in no series.")
    found = reader.read(key, seconds)
    if all(sitting.exam != view.revision.exam_id for sitting in found.sittings):
        raise NotNow("This exam joins its series once it has a result with station scores.")
    return found


def series_if_ready(reader: Reader, view: View, seconds: float) -> Series | None:
    """For a page or a document that is about something else, and can do without it."""
    try:
        return series_of(reader, view, seconds)
    except NotNow:
        return None


def _parsed(stored: StoredSeries, views: Mapping[int, View]) -> Series:
    found = Series.model_validate_json(stored.result or "")
    masks = {exam: view.pseudonyms for exam, view in views.items() if view.pseudonyms}
    return under_pseudonyms(found, masks) if views else found
