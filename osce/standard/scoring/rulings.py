"""What the board has ruled about particular candidates, and about the stations that they lack."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from osce.exam.choices.changes import Absence, Discount, DropRater, DropStation, Ruling
from osce.exam.choices.settings import Settings
from osce.exam.grouping import Truths
from osce.exam.names import name_key
from osce.exam.ratings import Ratings
from osce.standard.scoring.seating import Seating


@dataclass(frozen=True)
class Rulings:
    """Matrices are candidates by stations."""

    withdrawn: Truths
    """Whether the only marks there were have been dropped, or are only for linking."""
    zeroed: Truths
    excused: Truths
    discounted: Truths
    """Whether they are excused because the station was disrupted for them."""
    on_result: dict[int, Ruling]
    """By the candidate's row, the last ruling on their whole result."""

    @classmethod
    def of(cls, settings: Settings, seating: Seating, lacking: Truths, as_read: Ratings) -> "Rulings":
        """A ruling on one candidate outranks one on everyone, and a later an earlier."""
        zeroed, excused, discounted = np.zeros((3, *lacking.shape), dtype=bool)
        # A dropped variant is no longer among the seating's labels, so ratings are found by their station.
        seen = _Seen(as_read, seating)
        withdrawn, rows = seen.where() & lacking, {name_key(name): j for j, name in enumerate(seating.candidates)}
        for change in settings.changes:
            if isinstance(change, DropRater):
                excused[seen.where(change.station, change.rater) & lacking] = change.prorate
            elif isinstance(change, DropStation):
                excused[seen.where(change.station) & lacking] = True
        absences = [change for change in settings.changes if isinstance(change, Absence)]
        for ruling in sorted(absences, key=lambda ruling: ruling.candidate is not None):
            theirs = _named(pd.Series(seating.candidates), ruling.candidate)[:, None] & lacking
            # Whoever's marks were set aside was not absent: they are never given zero, and are pro-rated only by name.
            if ruling.action == "zero" or ruling.candidate is None:
                theirs &= ~withdrawn
            zeroed[theirs], excused[theirs] = ruling.action == "zero", ruling.action == "prorate"
        for change in settings.changes:
            if isinstance(change, Discount) and (j := rows.get(name_key(change.candidate))) is not None:
                discounted[j, seating.station_of[as_read.blueprint.are_called(seating.labels, change.station)]] = True
        whole = [change for change in settings.changes if isinstance(change, Ruling)]
        on_result = {rows[key]: ruling for ruling in whole if (key := name_key(ruling.candidate)) in rows}
        return cls(withdrawn, zeroed & ~discounted, excused | discounted, discounted, on_result)

    def with_nobody_excused(self) -> "Rulings":
        """For figures about everyone, which a ruling on one candidate must not move."""
        return replace(self, excused=np.zeros_like(self.excused))


class _Seen:
    """Where the files had ratings, before the board dropped any."""

    def __init__(self, as_read: Ratings, seating: Seating) -> None:
        self.context, self.blueprint, self.labels = as_read.context, as_read.blueprint, as_read.stations
        self.label = self.context["station"].cat.codes.to_numpy()
        columns = pd.Index(seating.stations).get_indexer(pd.Index(map(self.blueprint.station_of, self.labels)))
        self.row, self.column, self.shape = seating.cells(self.context)[0], columns[self.label], seating.taken.shape

    def where(self, station: str | None = None, rater: str | None = None) -> Truths:
        here = (self.row >= 0) & (self.column >= 0)
        if station:
            here &= np.array(self.blueprint.are_called(self.labels, station))[self.label]
        if rater:
            here &= _named(self.context["rater"], rater)
        found = np.zeros(self.shape, dtype=bool)
        found[self.row[here], self.column[here]] = True
        return found


def _named(names: pd.Series, wanted: str | None) -> Truths:
    """Everyone, if no one is named."""
    key = wanted and name_key(wanted)
    return names.isin([name for name in names.unique() if not key or name_key(name) == key]).to_numpy()
