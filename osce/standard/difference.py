"""What differs between two sets of decisions: a what-if and the exam as it stands, or any two revisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

from pydantic import Field

from osce.exam.choices.changes import BorrowCuts, MovePassMark
from osce.exam.choices.proposal import NO_REASON_YET
from osce.exam.choices.settings import Settings
from osce.exam.choices.settings_words import corrections_in_words, rule_in_words, settings_in_words
from osce.exam.words import listed
from osce.results.part import Part
from osce.results.standard import Candidate, Decision, Outcome, Standard, StationCut
from osce.standard.rule.rounding import TIE

_BOTH_SIDES = ("outcome", "band", "score")
_MOST_RESCORED = 25


@dataclass(frozen=True)
class Decided:
    settings: Settings
    standard: Standard | None
    candidates: list[Candidate]
    stations: Sequence[StationCut] = ()
    """Of a what-if. They are there even if one lacks a cut, and so there is no standard."""
    why_no_pass_mark: Sequence[str] = ()


class Flip(Part):
    """A decision is null where the candidate is not in that version at all."""

    candidate: str
    name: str | None = None
    before: Decision | None
    after: Decision | None
    outcome_before: Outcome | None = None
    outcome_after: Outcome | None = None
    band_before: str | None = None
    band_after: str | None = None
    score_before: float | None
    score_after: float | None
    margin_after: float | None
    reasons: list[str] = Field(description="For the new decision.")


class Difference(Part):
    changes: list[str] = Field(description="What differs in the settings, in words.")
    before: Standard | None
    after: Standard | None
    flips: list[Flip] = Field(description="Everyone whose decision or outcome differs.")
    rebanded: list[Flip] = Field(default=[], description="Everyone else whose band differs.")
    rescored: list[Flip] = Field(
        default=[], description=f"Everyone else whose score differs, unless there are over {_MOST_RESCORED} of them."
    )
    scores_changed: int
    reported_changed: int = 0
    why_no_pass_mark: list[str] = Field(default=[], description="Of a what-if that would leave none.")


def difference(before: Decided, after: Decided) -> Difference:
    old, new = ({row.candidate: row for row in side.candidates} for side in (before, after))
    pairs = [(name, old.get(name), new.get(name)) for name in old | new]
    is_flip = [
        not (was and now and (was.decision, was.outcome) == (now.decision, now.outcome)) for _, was, now in pairs
    ]
    same = [
        (name, was, now) for (name, was, now), flips in zip(pairs, is_flip, strict=True) if was and now and not flips
    ]
    rescored = [
        (name, was, now)
        for name, was, now in same
        if was.band == now.band and _rounded(was.score) != _rounded(now.score)
    ]
    return Difference(
        changes=[*in_words(before.settings, after.settings), *_not_lent(before, after)],
        before=before.standard,
        after=after.standard,
        why_no_pass_mark=list(after.why_no_pass_mark),
        flips=[_flip(*pair) for pair in compress(pairs, is_flip)],
        rebanded=[_flip(name, was, now) for name, was, now in same if was.band != now.band],
        rescored=[_flip(*pair) for pair in rescored] if len(rescored) <= _MOST_RESCORED else [],
        scores_changed=sum(
            _rounded(getattr(was, "score", None)) != _rounded(getattr(now, "score", None)) for _, was, now in pairs
        ),
        # A result from the first release has no reported marks, which were then the scores.
        reported_changed=sum(
            _rounded(was.reported) != _rounded(now.reported)
            for _, was, now in pairs
            if was and now and was.reported is not None
        ),
    )


def _not_lent(before: Decided, after: Decided) -> Iterator[str]:
    """Where cuts are newly borrowed, the stations that get none."""
    if any(isinstance(c, BorrowCuts) and c not in before.settings.changes for c in after.settings.changes):
        if own := [s.label for s in after.stations if s.source == "regression" and s.cut is not None]:
            yield f"The cut at {listed(own)} is not taken from earlier, and still comes from this sitting's own marks."
        if lacking := [s.label for s in after.stations if s.cut is None]:
            yield f"There is no earlier cut for {listed(lacking)}. Give one by hand."


def _flip(candidate: str, was: Candidate | None, now: Candidate | None) -> Flip:
    sides = {"before": was, "after": now}
    fields = {f"{name}_{side}": getattr(row, name, None) for side, row in sides.items() for name in _BOTH_SIDES}
    return Flip(
        candidate=candidate,
        name=getattr(now or was, "name", None),
        before=was.decision if was else None,
        after=now.decision if now else None,
        margin_after=now.margin if now else None,
        reasons=now.reasons if now else [],
        **fields,
    )


def disagreements(signed: Decided, again: Decided) -> Iterator[str]:
    """Every decision must be the same, and every score and cut the same but for another CPU's last digits."""
    found = difference(signed, again)
    for flip in (*found.flips, *found.rebanded):
        was, now = (
            (flip.band_before or flip.outcome_before or flip.before),
            (flip.band_after or flip.outcome_after or flip.after),
        )
        # The first release gave someone who never came no decision, and no outcome either.
        if (was, now) != ("none", "absent"):
            yield f"Candidate {flip.candidate} was signed as {was}, and comes out as {now}."
    figures = [dict(_figures(side)) for side in (signed, again)]
    for name, figure in figures[0].items():
        other = figures[1].get(name)
        if figure != other and (figure is None or other is None or abs(figure - other) > TIE):
            yield f"{name} was signed as {figure}, and comes out as {other}."


def _figures(decided: Decided) -> Iterator[tuple[str, float | None]]:
    if standard := decided.standard:
        yield from (("The standard", standard.cut), ("The pass mark", standard.pass_mark))
        yield from ((f"The cut at {station.label}", station.cut) for station in standard.stations)
    for row in decided.candidates:
        yield f"The score of candidate {row.candidate}", row.score
        if row.reported is not None:
            yield f"The reported mark of candidate {row.candidate}", row.reported
            yield f"The pass mark of candidate {row.candidate}", row.pass_mark
        yield from ((f"The score of candidate {row.candidate} in {name}", score) for name, score in row.domains.items())
        yield from (
            (f"Station score {n} of candidate {row.candidate}", score) for n, score in enumerate(row.stations, 1)
        )


def _rounded(figure: float | None) -> float | None:
    return None if figure is None else round(figure, 7)


def in_words(before: Settings, after: Settings) -> Iterator[str]:
    undone, made_since = ([c.unsized if isinstance(c, MovePassMark) else c for c in s.changes] for s in (before, after))
    for change in made_since:
        if change in undone:
            undone.remove(change)
        else:
            yield str(change) if change.reason == NO_REASON_YET else f"{change} Reason: {change.reason}"
    yield from (f"Undone: {change}" for change in undone)
    if before.kept_standard and not after.kept_standard and not after.derives_again:
        yield "The standard is derived again, since this changes what the signed one rests on."
    made, kept = ({correction.unbound for correction in each.corrections} for each in (before, after))
    yield from (f"Undone: the correction at {c.place}." for c in before.corrections if c.unbound not in kept)
    yield from (said for c, said in corrections_in_words(after) if c.unbound not in made)
    old, new = (rule_in_words(each) | settings_in_words(each) for each in (before, after))
    for path in old | new:
        if old.get(path) != new.get(path):
            was = f" Before: {old[path]}" if path in old and path in new else ""
            yield f"{new[path]}{was}" if path in new else f"Undone: {old[path]}"
