"""An officer's word on which stations or raters are one. It is kept with each exam that it is about."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import chain, groupby
from typing import get_args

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
    named, other = _named(found, of, name, decision.exams), Named()
    if action in ("merge", "keep_apart"):
        other = _named(found, of, to, ())
        require((not set(named) & set(other), "Choose two different names."))
        if not _may_change(db, who, named) and not decision.exams:
            named, other, to = other, named, name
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
    namesakes = _names(found, of, besides=named + other) if action == "merge" else set()
    for exam in sorted({exam for exam, _ in named}):
        exams.lock(db, exam)
    for exam, own in sorted(named, key=lambda each: name_key(each[1])):
        # A merge would take along everyone else of that name.
        match = Match(exam, of, "split" if name_key(own) in namesakes else action, own, to)
        db.add(NameMatch(exam_id=exam, who=who.name, created_at=at, of=of, action=match.action, name=own, to=to))
        audit.record(db, who.name, "matched names", str(_withheld(match)), exams.revision(db, exam))
    refresh(db, series_key)


def _names(found: Series, of: Of, besides: Collection[tuple[int, str]] = ()) -> set[str]:
    """The keys of what the sittings themselves call their stations or raters."""
    return {name_key(own) for _, own in set(chain(*_identities(found, of).values())) - set(besides)}


def _withheld(match: Match, known: Collection[str] = ()) -> Match:
    """Without the other exam's name for it, unless the reader knows that."""
    return replace(match, to="") if match.names_another and name_key(match.to) not in known else match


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


def trail(reader: Reader, exam: Exam, found: Series) -> Iterator[Decided]:
    """What was said of the sittings in which the reader sees names, the latest first. `found` is their series."""
    rows = [m for m in reversed(series.matches_of(reader.db, exam.series_key or "")) if reader.sees_names(m.exam_id)]
    known = {of: _names(found, of) | set(_identities(found, of)) for of in get_args(Of)}
    replaced: set[tuple[object, ...]] = set()
    for (at, who, of, action, key, to), together in groupby(
        rows, lambda m: (m.created_at, m.who, m.of, m.action, name_key(m.name), m.to)
    ):
        alike = list(together)
        ids, name = sorted(row.exam_id for row in alike), alike[0].name
        about = {(exam, of, key, action.endswith("_items")) for exam in ids if action != "keep_apart"}
        undone_by = None if about & replaced or (action, name_key(to)) == ("split", key) else _OPPOSITES.get(action)
        replaced |= about
        shown = _withheld(Match(0, of, action, name, to), known[of]).to
        yield Decided(at=at, who=who, of=of, action=action, name=name, to=shown, exams=ids, undone_by=undone_by)
