"""How a figure is rounded for printing, and the places that keep it on its own side of what it is judged by."""

import math
from collections.abc import Callable

_MOST_PLACES = 10
_NOISE = 1e-9


def nearest(value: float, places: int) -> float:
    """Halves go away from zero, as in a spreadsheet and the export. Python alone would print 50.625 as 50.62."""
    return round(value + math.copysign(_NOISE / 10 ** max(places - 2, 0), value), places)


def fixed(value: float, places: int) -> str:
    return f"{nearest(value, places):.{places}f}"


def fewest_places(are_enough: Callable[[int], bool], least: int = 2) -> int:
    return next(filter(are_enough, range(least, _MOST_PLACES)), _MOST_PLACES)


def places_beside(value: float, *limits: float, least: int = 2) -> int:
    """The decimal places that keep a figure on its own side of each limit. Beside 0.5, 0.497 needs three."""
    return fewest_places(lambda n: all(_side(nearest(value, n), each) == _side(value, each) for each in limits), least)


def places_apart(one: float, other: float, least: int = 2) -> int:
    """The decimal places at which two figures look equal only if they are."""
    return fewest_places(lambda n: _side(nearest(one, n), nearest(other, n)) == _side(one, other), least)


def beside(value: float, *limits: float, least: int = 2) -> str:
    return fixed(value, places_beside(value, *limits, least=least))


def whole_range(interval: tuple[float, float]) -> str:
    """The sizes at the ends of an interval that is clear of zero, in whole numbers unless one would then read as 0."""
    low, high = sorted(map(abs, interval))
    return f"{beside(low, 0, least=0)} to {beside(high, 0, least=0)}"


def _side(value: float, limit: float) -> int:
    return 0 if abs(value - limit) <= _NOISE else 1 if value > limit else -1
