"""How many decimal places a figure needs, so that rounding never puts it on the wrong side of what it is judged by."""

from collections.abc import Callable

_MOST_PLACES = 10
_NOISE = 1e-9


def fewest_places(are_enough: Callable[[int], bool], least: int = 2) -> int:
    return next(filter(are_enough, range(least, _MOST_PLACES)), _MOST_PLACES)


def places_beside(value: float, *limits: float, least: int = 2) -> int:
    """For a figure beside limits that are printed exactly. Beside 0.5, a figure of 0.497 needs three."""
    return fewest_places(lambda n: all(_side(round(value, n), each) == _side(value, each) for each in limits), least)


def places_apart(one: float, other: float, least: int = 2) -> int:
    """For two figures that are both rounded, so that they look equal only if they are."""
    return fewest_places(lambda n: _side(round(one, n), round(other, n)) == _side(one, other), least)


def beside(value: float, *limits: float, least: int = 2) -> str:
    return f"{value:.{places_beside(value, *limits, least=least)}f}"


def _side(value: float, limit: float) -> int:
    return 0 if abs(value - limit) <= _NOISE else 1 if value > limit else -1
