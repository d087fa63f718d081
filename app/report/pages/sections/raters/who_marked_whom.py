"""The design as a picture: a dot for each rater at a station, and lines for the candidates whom they share."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from app.report.blocks.charts import AMBER, BLUE, Axis, Chart, Layer, Line, Points, distinct_colour
from app.report.blocks.kinds import Figure
from osce.exam.blueprint import Blueprint
from osce.exam.words import called, counted
from osce.results.linking import Linking

_MOST_NAMED = 16
_THIN = 0.3
"""A tie is thin if it has less than this share of the busiest one's candidates."""
_THREAD = "#8fa5ba"


class Dot(NamedTuple):
    """A rater at a station, whichever of its variants they marked."""

    station: str
    rater: str
    cluster: int


Ties = Counter[tuple[Dot, Dot]]
Places = dict[Dot, tuple[float, float]]


def who_marked_whom(found: Linking, blueprint: Blueprint) -> Figure:
    dots = [Dot(blueprint.station_of(post.station), post.rater, post.cluster) for post in found.posts]
    seen, ties = Counter[Dot](), Ties()
    for dot, post in zip(dots, found.posts, strict=True):
        seen[dot] += post.candidates
    for first, second, count in found.ties:
        ties[dots[first], dots[second]] += count
    stations = list(dict.fromkeys(dot.station for dot in dots))
    if len(stations) == 1:
        at, across, lines = _in_a_ring(list(seen)), Axis(range=(-2.5, 2.5), ticks={}, grid=False), _by_strength(ties)
    else:
        at, across = _in_columns(list(seen), stations, ties), Axis(ticks=dict(enumerate(stations)), grid=False)
        lines = _worth_drawing(ties)
    layers = [*(_line(pairs, at, *style) for style, pairs in lines.items()), *_points(seen, at, found.clusters)]
    tallest = max(Counter(dot.station for dot in seen).values())
    chart = Chart(across, Axis(ticks={}, grid=False), layers, min(260 + 24 * tallest, 460))
    return Figure("Who marked whom", chart, _caption(lines, len(ties)))


def _in_a_ring(dots: list[Dot]) -> Places:
    order = sorted(dots, key=lambda dot: dot.cluster)
    turns = {dot: math.tau * (n + 0.5) / len(order) for n, dot in enumerate(order)}
    return {dot: (round(math.sin(turn), 3), round(math.cos(turn), 3)) for dot, turn in turns.items()}


def _in_columns(dots: list[Dot], stations: list[str], ties: Ties) -> Places:
    """Each rater stands level with the one who sent them most candidates, so that a circuit is a straight line."""
    senders, at = defaultdict[Dot, Counter[Dot]](Counter), Places()
    for (first, second), count in ties.items():
        if first.station != second.station:
            senders[second][first] += count

    def rank(dot: Dot) -> tuple[int, float]:
        return dot.cluster, next((-at[each][1] for each, _ in senders[dot].most_common() if each in at), 1)

    for x, station in enumerate(stations):
        column = sorted((dot for dot in dots if dot.station == station), key=rank)
        at |= {dot: (x, round(-(n + 0.5) / len(column), 3)) for n, dot in enumerate(column)}
    return at


_Style = tuple[str, float]
_Lines = dict[_Style, list[tuple[Dot, Dot]]]
_THICK_LINE, _THIN_LINE, _SAME_PERFORMANCE = (_THREAD, 2.5), (_THREAD, 0.6), (AMBER, 2.0)


def _by_strength(ties: Ties) -> _Lines:
    lines, busiest = defaultdict(list), max(ties.values(), default=0)
    for pair, count in ties.most_common():
        lines[_THIN_LINE if count < _THIN * busiest else _THICK_LINE].append(pair)
    return dict(lines)


def _worth_drawing(ties: Ties) -> _Lines:
    """A thin tie between stations is drawn only if nothing else joins its raters."""
    within = [pair for pair in ties if pair[0].station == pair[1].station and pair[0] != pair[1]]
    lines = _by_strength(Ties({pair: n for pair, n in ties.items() if pair[0].station != pair[1].station}))
    thick, joined = lines.get(_THICK_LINE, []), DisjointSet(dot for pair in ties for dot in pair)
    for pair in (*thick, *within):
        joined.merge(*pair)
    needed = [pair for pair in lines.get(_THIN_LINE, []) if joined.merge(*pair)]
    kinds = {_THIN_LINE: needed, _THICK_LINE: thick, _SAME_PERFORMANCE: within}
    return {style: pairs for style, pairs in kinds.items() if pairs}


def _line(pairs: list[tuple[Dot, Dot]], at: Places, colour: str, width: float) -> Layer:
    x, y = zip(*(end for first, second in pairs for end in (at[first], at[second], (None, None))), strict=True)
    return Line(x, y, colour=colour, width=width)


def _points(seen: Counter[Dot], at: Places, clusters: int) -> Iterator[Layer]:
    is_crowded = max(Counter(dot.station for dot in seen).values()) >= 12
    for cluster in range(1, clusters + 1):
        own, group = [dot for dot in seen if dot.cluster == cluster], f", group {cluster}" * (clusters > 1)
        yield Points(
            x=[at[dot][0] for dot in own],
            y=[at[dot][1] for dot in own],
            hover=[f"{called('Rater', d.rater)} at {d.station}: {counted(seen[d], 'candidate')}{group}" for d in own],
            colour=distinct_colour(cluster - 1) if clusters > 1 else BLUE,
            sizes=[5 if is_crowded else 12] * len(own),
            labels=[dot.rater for dot in own] if len(seen) <= _MOST_NAMED else None,
        )


def _caption(lines: _Lines, ties: int) -> str:
    said = ["Each dot is a rater at a station. Grey lines follow candidates from rater to rater."]
    if _SAME_PERFORMANCE in lines:
        said.append("An upright amber line joins raters who marked the same performances, such as videos.")
    if sum(map(len, lines.values())) < ties:
        said.append("A route that few candidates took is drawn only where nothing else joins its raters.")
    return " ".join([*said, "Raters with no path between them are not linked."])
