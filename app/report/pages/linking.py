"""Who marked whom, drawn, and what that lets a board know."""

import math
from collections import Counter
from collections.abc import Iterator

from app.report.blocks.charts import BLUE, Axis, Chart, Layer, Line, Points, distinct_colour
from app.report.blocks.formats import about, number_cell
from app.report.blocks.kinds import Answer, Block, Cell, Column, Empty, Figure, Link, Notes, Section, Table, Text
from app.report.pages.sections import places
from osce.exam.words import called, counted, listed
from osce.results import Result
from osce.results.linking import Linking

_MOST_NAMED = 16


def linking(result: Result) -> Iterator[Block]:
    if (found := result.linking) is None:
        yield Empty("No raters are named", "Add a column headed rater to the files to see who marked whom.")
        return
    if len(result.raters) == 1:
        yield Answer("There is only one rater, so there is no one to compare.")
    elif found.clusters == 1:
        yield Answer(
            "The raters are linked.", "Candidates in common join every rater to the rest, so they can be compared."
        )
    else:
        how = "are linked too thinly to compare" if found.linked else "are not linked"
        yield Answer(
            f"The raters {how}: they fall into {found.clusters} groups.", "The pass mark does not depend on this."
        )
    if unchecked := [s for s in places.station_labels(result) if s not in {post.station for post in found.posts}]:
        yield Text(f"This leaves out {listed(unchecked)}, as the rater model does.")
    yield _drawing(found)
    if found.clusters > 1:
        yield Section("What cannot be known", list(_limits(result)))
        yield Section("How to link them", list(_remedy(result, found)))
    yield Section("Each rater's place in the design", [_posts(result, found)], folded=True)


def _limits(result: Result) -> Iterator[Block]:
    yield Text(
        "If one group's marks are lower, its raters may be stricter or its candidates weaker. The marks cannot say "
        "which, so no rater is blamed for what their whole group shares, and abilities compare only within a group."
    )
    yield Text("With three stations or more, a rater is still set against how the same candidates did at the others.")
    if result.settings.linking.allocated_at_random:
        yield Text(
            "Candidates were allocated by lot, so the check on close decisions puts groups' differences down to raters."
        )
    else:
        text = "Scores with severity taken off are offered only if candidates were put in circuits by lot."
        yield Text(text, Link("Say so in the settings", "settings#linking"))


def _remedy(result: Result, found: Linking) -> Iterator[Block]:
    yield Notes(about(result, "linking"), advice=True)
    if rows := found.double_markings:
        columns = [Column("Station"), Column("Candidate"), Column("Marked by"), Column("To be marked also by")]
        cells = [[Cell(m.station), Cell(m.candidate), Cell(m.marked_by), Cell(m.second_rater)] for m in rows]
        note = (
            "From recordings, or like these at the next sitting. Put yes in a column headed linking, "
            "and they count for no one's score."
        )
        yield Table("double-markings", columns, cells, "The fewest double markings that join the groups", note)


def _places(found: Linking, stations: list[str]) -> list[tuple[float, float]]:
    """A column for each station, with each cluster's raters together. One station's raters stand in a ring."""
    order, taken = sorted(range(len(found.posts)), key=lambda p: found.posts[p].cluster), Counter[str]()
    sizes, column, places = Counter(post.station for post in found.posts), {s: n for n, s in enumerate(stations)}, {}
    for p in order:
        station = found.posts[p].station
        along = (taken[station] + 0.5) / sizes[station]
        taken[station] += 1
        ring = (math.sin(math.tau * along), math.cos(math.tau * along))
        places[p] = ring if len(stations) == 1 else (column[station], -along)
    return [(round(places[p][0], 3), round(places[p][1], 3)) for p in range(len(order))]


def _drawing(found: Linking) -> Figure:
    stations = list(dict.fromkeys(post.station for post in found.posts))
    at, busiest = _places(found, stations), max((count for *_, count in found.ties), default=1)
    ends: dict[float, list[tuple[float | None, float | None]]] = {}
    for first, second, count in found.ties:
        ends.setdefault(0.6 if count < 0.3 * busiest else 2.5, []).extend((at[first], at[second], (None, None)))
    layers: list[Layer] = [
        Line([x for x, _ in points], [y for _, y in points], colour="#8fa5ba", width=width)
        for width, points in ends.items()
    ]
    for cluster in range(1, found.clusters + 1):
        own = [(post, at[p]) for p, post in enumerate(found.posts) if post.cluster == cluster]
        group = f", group {cluster}" if found.clusters > 1 else ""
        layers.append(
            Points(
                x=[x for _, (x, _) in own],
                y=[y for _, (_, y) in own],
                hover=[
                    f"{called('Rater', p.rater)} at {p.station}: {counted(p.candidates, 'candidate')}{group}"
                    for p, _ in own
                ],
                colour=distinct_colour(cluster - 1) if found.clusters > 1 else BLUE,
                sizes=[12 if len(at) < 12 * len(stations) else 5] * len(own),
                labels=[p.rater for p, _ in own] if len(at) <= _MOST_NAMED else None,
            )
        )
    x = (
        Axis(ticks=dict(enumerate(stations)), grid=False)
        if len(stations) > 1
        else Axis(range=(-2.5, 2.5), ticks={}, grid=False)
    )
    caption = (
        "Each dot is a rater at a station. Lines follow candidates from rater to rater, and are thicker for more of "
        "them. Raters with no path between them are not linked."
    )
    return Figure("Who marked whom", Chart(x, Axis(ticks={}, grid=False), layers, 380), caption)


def _posts(result: Result, found: Linking) -> Table:
    numbers = places.rater_numbers(result)
    rows = [
        [
            Cell(p.rater, path=f"raters/{numbers[p.rater]}"),
            Cell(p.station),
            number_cell(p.candidates, 0),
            number_cell(p.cluster, 0),
        ]
        for p in found.posts
    ]
    return Table("posts", [Column("Rater"), Column("Station"), Column("Candidates", True), Column("Group", True)], rows)
