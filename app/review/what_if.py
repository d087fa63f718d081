"""Trying a change, and setting one revision against another. Nothing here is stored."""

from itertools import compress

from app.review.view import View
from app.store.errors import NotNow
from osce import analysis
from osce.changes import BorrowCuts
from osce.difference import Difference, difference
from osce.proposal import NO_REASON_YET, Proposal
from osce.selection import select
from osce.standard.scores import Scores


def preview(view: View, proposal: Proposal) -> Difference:
    """Raises a `Refusal` if the proposal cannot apply."""
    now = view.decided()
    return difference(now, analysis.try_out(view.ratings, now.settings, proposal))


def without_a_station(view: View) -> list[str]:
    """Those whom a ruling on absence would touch. A blank item is not an absence."""
    result = view.analysed()
    if not any(None in row.stations or 0 in row.stations for row in result.candidates):
        return []
    scores = Scores.of(select(view.ratings, result.settings).counted(), result.settings, view.ratings)
    return list(compress(scores.candidates, (scores.absent | scores.withdrawn).sum(axis=1)))


def between(before: View, after: View) -> Difference:
    found = difference(before.decided(), after.decided())
    if before.files != after.files:
        found.changes.insert(0, "The files differ.")
    return found


def cuts_of(view: View) -> BorrowCuts:
    """As a change that another exam can adopt."""
    if (standard := view.analysed().standard) is None:
        raise NotNow("That exam has no standard to take cuts from.")
    cuts = {station.station: station.cut for station in standard.stations if station.cut is not None}
    if not all(0 <= cut <= 100 for cut in cuts.values()):
        raise NotNow("That exam has a cut outside 0 to 100%.")
    source = f"{view.name}, revision {view.revision.number}"
    return BorrowCuts(action="borrow_cuts", source=source, cuts=cuts, sem=standard.sem, reason=NO_REASON_YET)
