"""Findings that record the board's changes, and say which of them do nothing."""

from typing import Literal

from pydantic import BaseModel

from osce.exam.changes import Change
from osce.exam.mentions import PlaceName
from osce.exam.words import called, listed
from osce.findings.finding import entry

_BLANKS = "A blank item is not an absence: correct its cell, or rule on blank items."
_WHY_IDLE = {
    "station_dropped": "{Station} is already dropped.",
    "item_dropped": "Item {item} at {station} is already dropped.",
    "rater_dropped": "The marks of {Rater} are already dropped.",
    "no_move": "The pass mark would not move.",
    "decided": "The board has already decided that.",
    "nobody_absent": "Nobody missed a station.",
    "only_blanks": f"Nobody missed a station. {_BLANKS}",
    "video": "Candidate {candidate} is only for linking.",
    "set_aside": "Candidate {candidate} missed no station. Marks that were set aside cannot be replaced by zero.",
    "blank": f"Candidate {{candidate}} missed no station, but has a blank item at {{blank_at}}. {_BLANKS}",
    "present": "Candidate {candidate} missed no station.",
}


class Idle(BaseModel):
    """Why a change does nothing."""

    why: Literal[tuple(_WHY_IDLE)]  # type: ignore[valid-type]
    blank_at: list[PlaceName] = []

    def in_words(self, change: Change) -> str:
        station, rater = (getattr(change, field, None) or "" for field in ("station", "rater"))
        names = {"Station": called("Station", station), "Rater": called("rater", rater)}
        return _WHY_IDLE[self.why].format(**dict(change), **names, blank_at=listed(self.blank_at))


@entry("board", "info")
def board_change(change: Change, idle: Idle | None) -> str:
    return f"{change} {f'This changes nothing. {idle.in_words(change)} ' if idle else ''}Reason: {change.reason}"
