"""Trying a change, and setting one revision against another. Nothing here is stored."""

from app.review.view import View
from app.store.errors import NotNow
from osce import analysis
from osce.changes import BorrowCuts
from osce.difference import Difference, difference
from osce.proposal import NO_REASON_YET, Proposal


def preview(view: View, proposal: Proposal) -> Difference:
    """Raises a `Refusal` if the proposal cannot apply."""
    now = view.decided()
    return difference(now, analysis.try_out(view.ratings, now.settings, proposal))


def between(before: View, after: View) -> Difference:
    found = difference(before.decided(), after.decided())
    if [file[1:] for file in before.files] != [file[1:] for file in after.files]:
        found.changes.insert(0, "The files differ.")
    return found


def cuts_of(view: View) -> BorrowCuts:
    """As a change that another exam can adopt."""
    if (standard := view.analysed().standard) is None:
        raise NotNow("That exam has no standard to take cuts from.")
    cuts = {station.station: station.cut for station in standard.stations if station.cut is not None}
    if not all(0 <= cut <= 100 for cut in cuts.values()):
        raise NotNow("That exam has a cut outside 0 to 100%.")
    source = f"{view.text(view.revision.exam.name)}, revision {view.revision.number}"
    return BorrowCuts(action="borrow_cuts", source=source, cuts=cuts, sem=standard.sem, reason=NO_REASON_YET)
