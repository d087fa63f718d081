"""Findings about one candidate, which the board must settle."""

from osce.exam.privacy.mentions import CandidateName, FlagText, PlaceName, Private, RaterName
from osce.exam.problems import Place
from osce.exam.words import called
from osce.findings.finding import Words, entry

_SETTLE = "Record what the board decided. If it is a fail, rule on the candidate under What if."


@entry("candidate", "warning", "A flag", _SETTLE)
def flag(
    candidate: CandidateName, station: PlaceName, rater: RaterName | None, text: FlagText, cell: Private[Place]
) -> Words:
    who = f" by {called('rater', rater)}" if rater else ""
    return Words(
        f"Candidate {candidate} was flagged at {station}{who}: “{text}”", candidate, station=station, cell=cell
    )
