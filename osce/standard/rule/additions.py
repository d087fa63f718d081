"""What turns the standard into the pass mark: the rule's SEMs, and the board's moves."""

from dataclasses import dataclass

from osce.exam.choices.changes import MovePassMark
from osce.exam.choices.settings import Settings


@dataclass(frozen=True)
class Addition:
    times: float
    name: str
    points: float | None
    """None if it is a multiple of an error that is not known."""
    is_the_boards: bool = False


def additions(settings: Settings, sem: float | None = None, error: float | None = None) -> list[Addition]:
    """`error` is that of the standard."""
    times = settings.rule.sem_added
    found = [Addition(times, f"{abs(times):g} SEM", None if sem is None else times * sem)]
    found += [
        Addition(
            move.errors,
            move.size if move.points is None else f"{move.size} as first signed",
            move.in_points(error),
            True,
        )
        for move in _moves(settings)
    ]
    return [each for each in found if each.times]


def total_added(settings: Settings, sem: float | None, error: float | None) -> float | None:
    """None if it needs an error that is not known."""
    points = [each.points for each in additions(settings, sem, error)]
    return None if None in points else sum(filter(None, points))


def with_moves_as_signed(settings: Settings, signed: Settings, error: float | None) -> Settings:
    """The settings, with each move of the pass mark that was signed held to the size that it then had.

    A later correction, or a later version of this program, may give the standard another `error`.
    """
    changes, unmatched = list(settings.changes), list(settings.changes)
    for move in _moves(signed):
        sized = move.model_copy(update={"points": abs(move.in_points(error) or 0)})
        if sized in unmatched:
            unmatched.remove(sized)
        elif move.unsized in changes:
            changes[changes.index(move.unsized)] = sized
    return settings.model_copy(update={"changes": changes})


def sized_moves(settings: Settings) -> set[MovePassMark]:
    return {move for move in _moves(settings) if move.points is not None}


def _moves(settings: Settings) -> list[MovePassMark]:
    return [change for change in settings.changes if isinstance(change, MovePassMark)]
