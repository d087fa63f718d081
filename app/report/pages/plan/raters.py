"""Who goes to which circuit, and how the circuits are linked."""

from collections import defaultdict
from collections.abc import Iterator

from app.report.blocks.formats import decimal
from app.report.blocks.kinds import Answer, Block, Bullets, Cell, Column, Section, Table, Text
from app.report.pages.plan.designs import limits
from osce.exam.words import counted, listed
from osce.planning.allocation import Place, RatersPlan, Regrouping

_UNFILLED = "To be found"
_WIDEST = 8
"""With more circuits than this, they go down the page."""


def raters(plan: RatersPlan) -> Iterator[Block]:
    yield _answer(plan)
    yield Section("Who goes where", [_grid(plan), *_left_over(plan)])
    if plan.circuits != 1:
        yield Section("Linking the circuits", list(_links(plan)))
    yield from limits(plan.cautions)


def _answer(plan: RatersPlan) -> Answer:
    if plan.circuits == 1:
        return Answer("With one circuit, everyone meets the same raters, so there is nothing to balance or to link.")
    ways = [counted(sum(plan.videos.values()), "video")] if plan.videos else []
    if plan.regrouping:
        ways.append(f"moving {counted(plan.regrouping.from_each_circuit, 'candidate')} from each circuit halfway")
    links = f"The circuits can be linked firmly by {listed(ways, joint='or by')}." if ways else ""
    if all(place.lenience is None for place in plan.places):
        return Answer("The severity of none of these raters is known, so the circuits cannot be balanced.", links)
    if plan.spread is None or plan.spread_by_lots is None:
        return Answer("These circuits are as alike in severity as their raters allow.", links)
    spreads = f"about {decimal(plan.spread, 1)} points, against {decimal(plan.spread_by_lots, 1)} if lots were drawn"
    doubt = "Those are standard deviations, and they allow for what is not known of each rater."
    return Answer(f"These circuits should differ in severity by {spreads}.", f"{doubt} {links}")


def _grid(plan: RatersPlan) -> Table:
    panels: dict[str, dict[int, list[Place]]] = defaultdict(lambda: defaultdict(list))
    for place in plan.places:
        panels[place.station][place.circuit].append(place)
    means = [Cell(decimal(mean, 1, signed=True)) for mean in plan.leniences]
    grid = [[Cell(""), *(Cell(f"Circuit {n}") for n in range(1, len(means) + 1))]]
    grid += [[Cell(station), *map(_cell, own.values())] for station, own in panels.items()]
    grid.append([Cell("Mean"), *means])
    is_wide = len(means) > _WIDEST
    (_, *headings), *rows = [list(row) for row in zip(*grid, strict=True)] if is_wide else grid
    columns = [Column("Circuit" if is_wide else "Station"), *(Column(cell.text) for cell in headings)]
    note = "A figure is the points that a rater gives above the average rater. The sheet leaves these out."
    return Table("", columns, rows, note=note)


def _cell(places: list[Place]) -> Cell:
    figures = ["new" if each.lenience is None else decimal(each.lenience, 1, True) for each in places if each.rater]
    return Cell(" and ".join(each.rater or _UNFILLED for each in places), aside=", ".join(figures))


def _left_over(plan: RatersPlan) -> Iterator[Block]:
    if plan.newcomers:
        yield Text(f"Counted as average, since their severity is not known: {listed(plan.newcomers, 20)}.")
    if plan.reserves:
        yield Text(f"In reserve, since no place was left for them: {listed(plan.reserves, 20)}.")


def _links(plan: RatersPlan) -> Iterator[Block]:
    ways = []
    if plan.videos:
        where = listed((f"{count} at {station}" for station, count in plan.videos.items()), 60)
        ways.append(f"By video: {where}. Every rater of a station marks each of its videos.")
    if moving := plan.regrouping:
        first = [move for move in moving.moves if move.from_circuit == 1]
        onward = listed(f"{move.candidates} to circuit {move.to_circuit}" for move in first)
        ways.append(
            f"By regrouping: {counted(moving.from_each_circuit, 'candidate')} from each circuit must take the stations "
            f"listed after {moving.after} in another. Circuit 1 sends {onward}, and the sheet has the rest."
        )
    if not ways:
        yield Text("These circuits are too small to be linked firmly.")
        return
    yield Text(
        "Either way is enough for raters to be compared across circuits. These are the fewest that pass the test of "
        "firm links, so do more if you can: an absence could break a link, and more links make severities surer."
    )
    yield Bullets(ways)


def sheet(plan: RatersPlan) -> Table:
    """For those who run the day, so it has nobody's severity."""
    headings = ("Circuit", "Station", "Rater", "If linking by video", "If linking by regrouping")
    videos, moving = plan.videos or {}, plan.regrouping
    rows = [
        (
            str(place.circuit),
            place.station,
            place.rater or _UNFILLED,
            f"Also marks this station's {counted(count, 'video')}" if (count := videos.get(place.station)) else "",
            _sending(moving, place.circuit) if moving and place.station == moving.after else "",
        )
        for place in plan.places
    ]
    rows += [("Reserve", "", name, "", "") for name in plan.reserves]
    return Table("allocation", list(map(Column, headings)), [list(map(Cell, row)) for row in rows])


def _sending(regrouping: Regrouping, circuit: int) -> str:
    own = (move for move in regrouping.moves if move.from_circuit == circuit)
    onward = listed((f"{counted(move.candidates, 'candidate')} to circuit {move.to_circuit}" for move in own), 100)
    return f"For the stations listed below this one, send {onward}"
