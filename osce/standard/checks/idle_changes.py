"""Changes by the board that would do nothing, and why."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from osce.exam.choices.changes import (
    Absence,
    Borderline,
    BorrowCuts,
    Change,
    DeriveAgain,
    Discount,
    DropItem,
    DropRater,
    DropStation,
    MovePassMark,
    RemoveSeverity,
    Ruling,
    SetCut,
    SetDomainCut,
    ShareCut,
)
from osce.exam.choices.settings import Settings
from osce.exam.names import name_key
from osce.findings.about_board import Idle
from osce.standard.scoring.scores import Scores


def idle_changes(settings: Settings, scores: Scores) -> dict[int, Idle]:
    """By its place in the settings' changes, why each of them changes nothing."""
    rows = {name_key(name): row for row, name in enumerate(scores.candidates)}
    reasons = (
        _repeats(change, settings.changes[:n]) or _has_no_object(change, settings, scores, rows)
        for n, change in enumerate(settings.changes)
    )
    return {n: why for n, why in enumerate(reasons) if why}


def _has_no_object(change: Change, settings: Settings, scores: Scores, rows: dict[str, int]) -> Idle | None:
    match change:
        case Absence():
            return _no_absence(change, scores, rows)
        case Ruling() | Discount() if name_key(change.candidate) not in rows:
            return Idle(why="video")
        case Discount():
            seating, j = scores.seating, rows[name_key(change.candidate)]
            own = np.array(seating.blueprint.are_called(seating.labels, change.station))[seating.taken[j]]
            return None if (own & scores.due[j]).any() else Idle(why="not_theirs")
        case RemoveSeverity() if not change.allowances:
            return Idle(why="no_severity")
        case DeriveAgain() if settings.signed_standard is None:
            return Idle(why="never_signed")
    return None


def _repeats(change: Change, earlier: Sequence[Change]) -> Idle | None:
    station = getattr(change, "station", None)
    if station and any(isinstance(c, DropStation) and _same(c.station, station) for c in earlier):
        return Idle(why="station_dropped")
    match change:
        case DropItem() if any(
            isinstance(c, DropItem) and _same(c.station, station) and _same(c.item, change.item) for c in earlier
        ):
            return Idle(why="item_dropped")
        case DropRater() if any(
            isinstance(c, DropRater) and _same(c.rater, change.rater) and _same(c.station or station, station)
            for c in earlier
        ):
            return Idle(why="rater_dropped")
        case Discount(candidate=candidate) if any(
            isinstance(c, Discount) and _same(c.candidate, candidate) and _same(c.station, station) for c in earlier
        ):
            return Idle(why="decided")
        case MovePassMark(errors=0):
            return Idle(why="no_move")
    rivals = [c for c in earlier if _is_overruled(c, change)]
    return Idle(why="decided") if rivals and _is_alike(rivals[-1], change) else None


def _is_overruled(earlier: Change, later: Change) -> bool:
    match earlier, later:
        case (Absence(candidate=first), Absence(candidate=second)) | (
            Ruling(candidate=first),
            Ruling(candidate=second),
        ):
            return _same(first, second)
        case (SetCut(station=first), SetCut(station=second)) | (ShareCut(station=first), ShareCut(station=second)):
            return _same(first, second)
        case SetDomainCut(), SetDomainCut():
            return _same(earlier.domain, later.domain)
        case (Borderline(), Borderline()) | (BorrowCuts(), SetCut()) | (SetCut() | BorrowCuts(), BorrowCuts()):
            return True
        case (SetCut(), ShareCut()) | (ShareCut(), SetCut()) | (RemoveSeverity(), RemoveSeverity()):
            return True
    return False


def _is_alike(first: Change, second: Change) -> bool:
    """Whether two changes about the same thing say the same of it."""
    apart = {"reason", "candidate", "station", "domain", *(["source"] if isinstance(first, BorrowCuts) else [])}
    return first.model_dump(exclude=apart) == second.model_dump(exclude=apart)


def _no_absence(ruling: Absence, scores: Scores, rows: dict[str, int]) -> Idle | None:
    if ruling.candidate is None:
        return None if scores.absent.any() else Idle(why="only_blanks" if scores.unfinished.any() else "nobody_absent")
    if (row := rows.get(name_key(ruling.candidate))) is None:
        return Idle(why="video")
    if scores.absent[row].any() or (ruling.action == "prorate" and scores.withdrawn[row].any()):
        return None
    if scores.withdrawn[row].any():
        return Idle(why="set_aside")
    blank = list(compress(scores.stations, scores.unfinished[row]))
    return Idle(why="blank" if blank else "present", blank_at=blank)


def _same(first: str | None, second: str | None) -> bool:
    return name_key(first or "") == name_key(second or "")
