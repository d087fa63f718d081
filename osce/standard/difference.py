"""What differs between two sets of decisions: a what-if and the exam as it stands, or any two revisions."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import Field

from osce.exam.changes import MovePassMark
from osce.exam.proposal import NO_REASON_YET
from osce.exam.settings import Settings
from osce.exam.settings_words import rule_in_words, settings_in_words
from osce.results.part import Part
from osce.results.standard import Candidate, Decision, Standard
from osce.standard.rounding import TIE


@dataclass(frozen=True)
class Decided:
    settings: Settings
    standard: Standard | None
    candidates: list[Candidate]


class Flip(Part):
    """A decision is null where the candidate is not in that version at all."""

    candidate: str
    before: Decision | None
    after: Decision | None
    score_before: float | None
    score_after: float | None
    margin_after: float | None
    reasons: list[str] = Field(description="For the new decision.")


class Difference(Part):
    changes: list[str] = Field(description="What differs in the settings, in words.")
    before: Standard | None
    after: Standard | None
    flips: list[Flip] = Field(description="Everyone whose decision differs.")
    scores_changed: int


def difference(before: Decided, after: Decided) -> Difference:
    old, new = ({row.candidate: row for row in side.candidates} for side in (before, after))
    pairs = [(name, old.get(name), new.get(name)) for name in old | new]
    flips = [
        Flip(
            candidate=name,
            before=was.decision if was else None,
            after=now.decision if now else None,
            score_before=was.score if was else None,
            score_after=now.score if now else None,
            margin_after=now.margin if now else None,
            reasons=now.reasons if now else [],
        )
        for name, was, now in pairs
        if not (was and now and was.decision == now.decision)
    ]
    return Difference(
        changes=list(in_words(before.settings, after.settings)),
        before=before.standard,
        after=after.standard,
        flips=flips,
        scores_changed=sum(_rounded(was) != _rounded(now) for _, was, now in pairs),
    )


def disagreements(signed: Decided, again: Decided) -> Iterator[str]:
    """Every decision must be the same, and every score and cut the same but for another CPU's last digits."""
    for flip in difference(signed, again).flips:
        yield f"Candidate {flip.candidate} was signed as {flip.before}, and comes out as {flip.after}."
    figures = [dict(_figures(side)) for side in (signed, again)]
    for name, was in figures[0].items():
        now = figures[1].get(name)
        if was != now and (was is None or now is None or abs(was - now) > TIE):
            yield f"{name} was signed as {was}, and comes out as {now}."


def _figures(decided: Decided) -> Iterator[tuple[str, float | None]]:
    if standard := decided.standard:
        yield from (("The standard", standard.cut), ("The pass mark", standard.pass_mark))
        yield from ((f"The cut at {station.station}", station.cut) for station in standard.stations)
    for row in decided.candidates:
        yield f"The score of candidate {row.candidate}", row.score
        yield from (
            (f"Station score {n} of candidate {row.candidate}", score) for n, score in enumerate(row.stations, 1)
        )


def _rounded(candidate: Candidate | None) -> float | None:
    return round(candidate.score, 7) if candidate and candidate.score is not None else None


def in_words(before: Settings, after: Settings) -> Iterator[str]:
    undone, made_since = ([c.unsized if isinstance(c, MovePassMark) else c for c in s.changes] for s in (before, after))
    for change in made_since:
        if change in undone:
            undone.remove(change)
        else:
            yield str(change) if change.reason == NO_REASON_YET else f"{change} Reason: {change.reason}"
    yield from (f"Undone: {change}" for change in undone)
    made, kept = ({correction.unbound for correction in each.corrections} for each in (before, after))
    yield from (f"Undone: the correction at {c.place}." for c in before.corrections if c.unbound not in kept)
    yield from (f"{c}. Reason: {c.reason}" for c in after.corrections if c.unbound not in made)
    old, new = (rule_in_words(each) | settings_in_words(each) for each in (before, after))
    for path in old | new:
        if old.get(path) != new.get(path):
            was = f" Before: {old[path]}" if path in old and path in new else ""
            yield f"{new[path]}{was}" if path in new else f"Undone: {old[path]}"
