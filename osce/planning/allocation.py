"""A plan for a list of raters: who goes to which circuit, and how the circuits are then linked."""

from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import count, islice

import numpy as np
from pydantic import Field

from osce.exam.grouping import Floats
from osce.exam.names import name_key
from osce.exam.problems import require
from osce.exam.words import counted, listed
from osce.planning.balancing import balanced
from osce.planning.basis import Basis, Design
from osce.planning.linking import Seats, fewest_movers, fewest_videos, steps, videos_by_station
from osce.planning.questions import RatersQuestion
from osce.planning.rater_list import Listed, read_list
from osce.results.part import Part

MOST_PLACES, MOST_CIRCUITS, MOST_PERFORMANCES = 1500, 100, 100_000
_MOST_LOOKALIKES, _ALIKE = 8, 0.85


class Place(Part):
    circuit: int = Field(description="From 1.")
    station: str
    rater: str | None = Field(description="Null where the list has nobody left for it.")
    lenience: float | None = Field(description="Points above the average rater. Null for one counted as average.")


class Move(Part):
    from_circuit: int
    to_circuit: int
    candidates: int


class Regrouping(Part):
    """Those who move take the stations after `after` in their new circuit."""

    after: str
    from_each_circuit: int
    moves: list[Move]


class RatersPlan(Design):
    """Either the videos or the regrouping is enough to link the circuits firmly."""

    places: list[Place]
    reserves: list[str] = Field(description="Those for whom there was no place, from the end of the list.")
    newcomers: list[str] = Field(description="Those whose severity is not known, and who are counted as average.")
    leniences: list[float] = Field(description="The mean of each circuit's raters.")
    spread: float | None = Field(description="The SD to expect between circuits' true severities, in points.")
    spread_by_lots: float | None = Field(description="The same, if each station's raters drew lots.")
    videos: dict[str, int] | None = Field(description="By station, how many all its raters mark.")
    regrouping: Regrouping | None
    cautions: list[str]


def plan_raters(basis: Basis, question: RatersQuestion) -> RatersPlan:
    people, design = read_list(question.names, basis), question.applied_to(basis.design)
    seats = _seats(design, len(people))
    panels, reserves = _panels(basis, people, seats)
    rows = [panel[seat :: seats.raters] for panel in panels.values() for seat in range(seats.raters)]
    beliefs = _Beliefs(basis, rows)
    order = balanced(beliefs.loads(seats.halfway * seats.raters))
    stations, placed = list(panels), [each for row in rows for each in row if each]
    return RatersPlan(
        **vars(seats),
        places=[
            _place(circuit, stations[seat // seats.raters], row[order[seat, circuit]])
            for circuit in range(seats.circuits)
            for seat, row in enumerate(rows)
        ],
        reserves=[each.name for each in reserves],
        newcomers=[each.name for each in placed if _lenience(each) is None],
        leniences=np.take_along_axis(beliefs.leniences, order, axis=1).mean(axis=0).tolist(),
        spread=beliefs.spread(order),
        spread_by_lots=beliefs.spread_by_lots(),
        videos=_videos(seats, stations),
        regrouping=_regrouping(seats, stations),
        cautions=list(_cautions(basis, people, placed, seats)),
    )


def _seats(design: Design, people: int) -> Seats:
    """Where neither the exam nor the question gives the circuits, there are as many as the list fills."""
    circuits = design.circuits or max(people // (design.stations * design.raters), 1)
    seats = Seats(design.stations, circuits, design.candidates, design.raters)
    by_site = "Plan each site or day by itself."
    require(
        (max(seats.posts, people) <= MOST_PLACES, f"At most {MOST_PLACES:,} raters can be placed at once. {by_site}"),
        (circuits <= MOST_CIRCUITS, f"At most {MOST_CIRCUITS} circuits can be filled at once. {by_site}"),
        (
            seats.candidates * seats.stations * seats.raters <= MOST_PERFORMANCES,
            f"Links can be planned for at most {MOST_PERFORMANCES:,} ratings at once. {by_site}",
        ),
        (circuits <= design.candidates, f"{counted(circuits, 'circuit')} need at least as many candidates."),
    )
    return seats


def _stations(basis: Basis, people: list[Listed], wanted: int) -> list[str]:
    """Those that the list names, then those that its other raters know, then the exam's, then numbered ones."""
    named = list(dict.fromkeys(each.station for each in people if each.station))
    too_many = f"The list names {counted(len(named), 'station')}, but the design has {wanted}. Change one or the other."
    require((len(named) <= wanted, too_many))
    bank = list(dict.fromkeys(each.station for each in basis.stations if each.is_current))
    used = Counter(each.known.station for each in people if each.known and not each.station)
    others = sorted((name for name in bank if name not in named), key=lambda name: -used[name])[: wanted - len(named)]
    taken = {name_key(name) for name in (*named, *others)}
    numbered = (name for n in count(len(taken) + 1) if name_key(name := f"Station {n}") not in taken)
    return [*named, *(name for name in bank if name in others), *islice(numbered, wanted - len(taken))]


def _panels(basis: Basis, people: list[Listed], seats: Seats) -> tuple[dict[str, list[Listed | None]], list[Listed]]:
    """Each station's raters, with None for a place unfilled, and the reserves.

    Whoever is given no station goes back to their last if it has room, and otherwise where most are wanted.
    """
    size = seats.circuits * seats.raters
    panels: dict[str, list[Listed]] = {name: [] for name in _stations(basis, people, seats.stations)}

    def seat(person: Listed, station: str | None) -> bool:
        if has_room := station in panels and len(panels[station]) < size:
            panels[station or ""].append(person)
        return has_room

    reserves = [each for each in people if each.station and not seat(each, each.station)]
    free, room = [each for each in people if not each.station], seats.posts - sum(map(len, panels.values()))
    for person in [each for each in free[:room] if not seat(each, each.known.station if each.known else None)]:
        seat(person, min(panels, key=lambda name: len(panels[name])))
    return {name: [*own, *[None] * (size - len(own))] for name, own in panels.items()}, reserves + free[room:]


def _lenience(person: Listed | None) -> float | None:
    return person.known.lenience if person and person.known else None


def _place(circuit: int, station: str, person: Listed | None) -> Place:
    return Place(
        circuit=circuit + 1, station=station, rater=person.name if person else None, lenience=_lenience(person)
    )


class _Beliefs:
    """What is known of the raters' severities. Matrices are seats by the raters who share a seat, one a circuit."""

    def __init__(self, basis: Basis, rows: list[list[Listed | None]]) -> None:
        known = [[p.known if p and _lenience(p) is not None else None for p in row] for row in rows]
        self._variance = variance = basis.variances.severity if basis.variances else None
        self.leniences = np.array([[each.lenience if each else 0 for each in row] for row in known], dtype=float)
        self._doubts = np.array([[(k.error or 0) ** 2 if k else variance or 0 for k in row] for row in known])
        # Unlinked circuits' raters average zero by construction, so keeping them together would only look balanced.
        clusters = np.array([[each.cluster if each else 0 for each in row] for row in known])
        of_a_level = np.sqrt((variance or 0) / basis.design.stations) * (
            len({r.cluster for r in basis.raters} - {0}) > 1
        )
        self._levels = of_a_level * (clusters[..., None] == np.unique(clusters[clusters > 0]))

    @property
    def _whole(self) -> Floats:
        return np.dstack([self.leniences, self._levels])

    def loads(self, halfway: int) -> Floats:
        """Each half of a circuit is balanced too, so that it stays fair to those who change circuit."""
        is_first = np.arange(len(self.leniences))[:, None] < halfway
        return np.dstack([self._whole, self.leniences * (is_first - 0.5)])

    def spread(self, order: np.ndarray) -> float | None:
        means = np.take_along_axis(self._whole, order[..., None], axis=1).mean(axis=0)
        return self._with_doubt(means.var(axis=0).sum())

    def spread_by_lots(self) -> float | None:
        return self._with_doubt(self._whole.var(axis=1).sum() / len(self.leniences) ** 2)

    def _with_doubt(self, variance: float) -> float | None:
        seats, circuits = self.leniences.shape
        if self._variance is None or circuits == 1:
            return None
        return float(np.sqrt(variance * circuits / (circuits - 1) + self._doubts.mean() / seats))


def _videos(seats: Seats, stations: list[str]) -> dict[str, int] | None:
    if seats.circuits == 1 or (videos := fewest_videos(seats)) is None:
        return None
    return {name: own for name, own in zip(stations, videos_by_station(seats, videos), strict=True) if own}


def _regrouping(seats: Seats, stations: list[str]) -> Regrouping | None:
    if seats.circuits == 1 or (movers := fewest_movers(seats)) is None:
        return None
    along = sorted(Counter(steps(seats.circuits, movers)).items())
    moves = [
        Move(from_circuit=circuit + 1, to_circuit=(circuit + step) % seats.circuits + 1, candidates=candidates)
        for circuit in range(seats.circuits)
        for step, candidates in along
    ]
    return Regrouping(after=stations[seats.halfway - 1], from_each_circuit=movers, moves=moves)


def _cautions(basis: Basis, people: list[Listed], placed: list[Listed], seats: Seats) -> Iterator[str]:
    if unfilled := seats.posts - len(placed):
        yield f"The list leaves {counted(unfilled, 'place')} to fill. Whoever takes one is counted as average."
    absent = {each.name for each in basis.raters} - {each.name for each in people}
    strangers = [each.name for each in people if each.known is None][: 4 * _MOST_LOOKALIKES]
    alike = [f"{name} ({near[0]}?)" for name in strangers if (near := get_close_matches(name, absent, 1, _ALIKE))]
    if alike:
        yield f"Check the spelling of {listed(alike, _MOST_LOOKALIKES)}. As typed, they count as newcomers."
    if len({each.known.cluster for each in placed if each.known and _lenience(each) is not None} - {0}) > 1:
        yield (
            "These raters' circuits were not firmly linked, so it is not known which of those circuits was the most "
            "severe. The raters of each are spread over the new circuits."
        )
