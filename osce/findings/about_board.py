"""Findings that record the board's changes, and say which of them do nothing."""

from typing import Literal

from pydantic import BaseModel

from osce.exam.choices.changes import Change
from osce.exam.figures import fixed
from osce.exam.privacy.mentions import CandidateNames, PlaceName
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
    "not_theirs": "Candidate {candidate} was not due to take {station}.",
    "never_signed": "No standard has been signed, so it is derived from the marks anyway.",
    "no_severity": "No rater's marks would move.",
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


@entry("board", "info", "The signed standard is kept")
def standard_kept(revision: int, signed: float, derived: float | None, flips: CandidateNames) -> str:
    kept = f"The standard that was signed in revision {revision} is kept, so only those whose marks changed can change."
    if derived is None:
        return f"{kept} The marks as they now stand would give no pass mark."
    who = f"the decision would differ for {listed(flips)}" if flips else "no decision would differ"
    return (
        f"{kept} Derived again, the pass mark would be {fixed(derived, 2)}% in place of {fixed(signed, 2)}%, and {who}."
    )
