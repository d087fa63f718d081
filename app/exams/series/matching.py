"""An officer's word on which stations or raters are one. It is kept with each exam that it is about."""

from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import groupby

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy.orm import Session

from app.accounts import roles
from app.accounts.credentials import Actor
from app.exams.series.reading import Reader
from app.jobs.series import refresh
from app.store import audit, exams, series
from app.store.errors import NotAllowed
from app.store.tables import Exam, NameMatch, now
from osce.exam.names import name_key, tidy
from osce.exam.problems import require
from osce.results.series import Series
from osce.series.matches import Action, Match, Of

_OPPOSITES: dict[Action, Action] = {"merge": "split", "split": "split", "same_items": "other_items"}
Named = list[tuple[int, str]]
"""Some exams, each with what it calls a station or a rater."""


class Decision(BaseModel):
    model_config = ConfigDict(extra="forbid")

    of: Of
    action: Action = Field(
        description="`merge` makes `name` and `to` one. `split` gives `name` the name `to` in some `exams`. "
        "`keep_apart` stops them being suggested. `same_items` says that a station whose items changed in these "
        "`exams` is still the same task, and `other_items` takes that back."
    )
    name: str = Field(max_length=1000, description="As the series has it or, in the given `exams`, as they have it.")
    to: str = Field(default="", max_length=1000)
    exams: list[int] = Field(default=[], max_length=10_000, description="By default, all that have it.")


class Decided(Decision):
    who: str
    at: datetime
    undone_by: Action | None = Field(
        description="The action that would take it back, with `name` as `to`, if it still holds."
    )

    @property
    def in_words(self) -> str:
        return str(Match(0, self.of, self.action, self.name, self.to))


def decide(db: Session, who: Actor, series_key: str, found: Series, decision: Decision) -> None:
    """`found` is the series as they see it."""
    of, action, name, to = decision.of, decision.action, tidy(decision.name), tidy(decision.to)
    named = _named(found, of, name, decision.exams)
    if action in ("merge", "keep_apart"):
        other = _named(found, of, to, ())
        require((not set(named) & set(other), "Choose two different names."))
        if not _may_change(db, who, named) and not decision.exams:
            named, to = other, name
    require(
        (to or action in ("same_items", "other_items"), "Give the name that it is to have in the series."),
        (
            action != "split" or not set(named) <= set(_identities(found, of).get(name_key(to), ())),
            "It has that name already.",
        ),
        (of == "station" or not action.endswith("_items"), "Only a station has items."),
    )
    if not _may_change(db, who, named):
        raise NotAllowed("Only someone who is an officer of each sitting concerned can say that.")
    to, at = _followed(db, series_key, found, of, to) if action == "merge" else to, now()
    for exam, own in named:
        exams.lock(db, exam)
        match = {"of": of, "action": action, "name": own, "to": to}
        db.add(NameMatch(exam_id=exam, who=who.name, created_at=at, **match))
        audit.record(db, who.name, "matched names", str(Match(exam, of, action, own, to)), exams.revision(db, exam))
    refresh(db, series_key)


def _identities(found: Series, of: Of) -> dict[str, Named]:
    if of == "station":
        return {name_key(each.station): [(use.exam, use.label) for use in each.uses] for each in found.stations}
    return {name_key(r.rater): [(v.exam, name) for v in r.sittings for name in v.names] for r in found.raters}


def _named(found: Series, of: Of, name: str, among: Collection[int]) -> Named:
    identities = _identities(found, of)
    as_theirs = [
        (e, own) for each in identities.values() for e, own in each if e in among and name_key(own) == name_key(name)
    ]
    named = as_theirs or [(exam, own) for exam, own in identities.get(name_key(name), []) if not among or exam in among]
    require((named, f"{'Those sittings have' if among else 'The series has'} no {of} called “{name}”."))
    return named


def _followed(db: Session, series_key: str, found: Series, of: Of, to: str) -> str:
    """A name may have been merged already into one that this reader does not see."""
    appearances = set(_identities(found, of)[name_key(to)])
    rows = [m for m in series.matches_of(db, series_key) if m.of == of and m.action in ("merge", "split")]
    return next((row.to for row in reversed(rows) if (row.exam_id, row.name) in appearances), to)


def _may_change(db: Session, who: Actor, named: Named) -> bool:
    own = roles.of_user(db, who.user_id)
    return who.is_administrator or all(exam in own and own[exam].role == "officer" for exam, _ in named)


def trail(db: Session, reader: Reader, exam: Exam) -> Iterator[Decided]:
    """What was said of the sittings of its series in which the reader sees names, the latest first."""
    rows = [row for row in reversed(series.matches_of(db, exam.series_key or "")) if reader.sees_names(row.exam_id)]
    replaced: set[tuple[object, ...]] = set()
    for (at, who, of, action, name, to), alike in groupby(
        rows, lambda m: (m.created_at, m.who, m.of, m.action, m.name, m.to)
    ):
        ids = sorted(row.exam_id for row in alike)
        about = {(exam, of, name, action.endswith("_items")) for exam in ids if action != "keep_apart"}
        undone_by = None if about & replaced or (action, to) == ("split", name) else _OPPOSITES.get(action)
        replaced |= about
        yield Decided(at=at, who=who, of=of, action=action, name=name, to=to, exams=ids, undone_by=undone_by)
