"""Changes by the board that would do nothing, and why."""

from collections.abc import Sequence
from itertools import compress

from osce.exam.changes import (
    Absence,
    Borderline,
    BorrowCuts,
    Change,
    DropItem,
    DropRater,
    DropStation,
    MovePassMark,
    SetCut,
)
from osce.exam.names import name_key
from osce.exam.settings import Settings
from osce.exam.words import called, listed
from osce.standard.scores import Scores

_BLANKS = "A blank item is not an absence: correct its cell, or rule on blank items."


def idle_changes(settings: Settings, scores: Scores) -> dict[int, str]:
    """By its place in the settings' changes, why each of them changes nothing."""
    rows = {name_key(name): row for row, name in enumerate(scores.candidates)}
    reasons = (
        _repeats(change, settings.changes[:n]) or (isinstance(change, Absence) and _no_absence(change, scores, rows))
        for n, change in enumerate(settings.changes)
    )
    return {n: why for n, why in enumerate(reasons) if why}


def _repeats(change: Change, earlier: Sequence[Change]) -> str | None:
    station = getattr(change, "station", None)
    if station and any(isinstance(c, DropStation) and _same(c.station, station) for c in earlier):
        return f"{called('Station', station)} is already dropped."
    match change:
        case DropItem() if any(
            isinstance(c, DropItem) and _same(c.station, station) and _same(c.item, change.item) for c in earlier
        ):
            return f"Item {change.item} at {station} is already dropped."
        case DropRater() if any(
            isinstance(c, DropRater) and _same(c.rater, change.rater) and _same(c.station or station, station)
            for c in earlier
        ):
            return f"The marks of {called('rater', change.rater)} are already dropped."
        case MovePassMark(errors=0):
            return "The pass mark would not move."
    rivals = [c for c in earlier if _is_overruled(c, change)]
    return "The board has already decided that." if rivals and _is_alike(rivals[-1], change) else None


def _is_overruled(earlier: Change, later: Change) -> bool:
    match earlier, later:
        case Absence(), Absence():
            return _same(earlier.candidate, later.candidate)
        case SetCut(), SetCut():
            return _same(earlier.station, later.station)
        case (Borderline(), Borderline()) | (BorrowCuts(), SetCut()) | (SetCut() | BorrowCuts(), BorrowCuts()):
            return True
    return False


def _is_alike(first: Change, second: Change) -> bool:
    """Whether two changes about the same thing say the same of it."""
    apart = {"reason", "candidate", "station", "source"}
    return first.model_dump(exclude=apart) == second.model_dump(exclude=apart)


def _no_absence(ruling: Absence, scores: Scores, rows: dict[str, int]) -> str | None:
    if ruling.candidate is None:
        hint = f" {_BLANKS}" if scores.unfinished.any() else ""
        return None if scores.absent.any() else f"Nobody missed a station.{hint}"
    who, row = f"Candidate {ruling.candidate}", rows.get(name_key(ruling.candidate))
    if row is None:
        return f"{who} is only for linking."
    if scores.absent[row].any() or (ruling.action == "prorate" and scores.withdrawn[row].any()):
        return None
    if scores.withdrawn[row].any():
        return f"{who} missed no station. Marks that were set aside cannot be replaced by zero."
    if blank := list(compress(scores.stations, scores.unfinished[row])):
        return f"{who} missed no station, but has a blank item at {listed(blank)}. {_BLANKS}"
    return f"{who} missed no station."


def _same(first: str | None, second: str | None) -> bool:
    return name_key(first or "") == name_key(second or "")
