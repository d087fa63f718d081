"""How long some work has still to run, and how that is said."""

import time
from bisect import bisect_right
from collections.abc import Callable

from osce.exam.words import counted

ShareDone = Callable[[float], object]
"""Long work calls one of these, now and then, with the share of it that is done."""
_LEAST_SECONDS = 1
"""Work that has been watched for less time than this gives no estimate."""


class TimeLeft:
    """Estimates the seconds that a stage has left, each time that it is told what share of the stage is done.

    It goes by the pace of the later half of what is done, since a start is often slower than the rest.
    A share that falls, or is not known, begins another stage.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._shares: list[float] = []
        self._reached_at: list[float] = []

    def __call__(self, share: float | None) -> float | None:
        shares, now = self._shares, self._clock()
        if share is None or (shares and share < shares[-1]):
            shares.clear()
            self._reached_at.clear()
        if share is None:
            return None
        if not shares or share > shares[-1]:
            shares.append(share)
            self._reached_at.append(now)
        if len(shares) < 2 or now - self._reached_at[0] < _LEAST_SECONDS:
            return None
        half_way = bisect_right(shares, (shares[0] + share) / 2, hi=len(shares) - 1) - 1
        return round((1 - share) * (now - self._reached_at[half_way]) / (share - shares[half_way]), 1)


def progress_in_words(stage: str, share: float | None, seconds_left: float | None) -> str:
    """Such as "Sampling: 40%, about 2 minutes left"."""
    if share is None:
        return stage
    done = f"{stage}: {int(100 * share + 1e-9)}%"
    return done if seconds_left is None or share >= 1 else f"{done}, {roughly(seconds_left)} left"


def roughly(seconds: float) -> str:
    if seconds < 7.5:
        return "a few seconds"
    if seconds < 55:
        return f"about {10 * round(seconds / 10)} seconds"
    if seconds < 90 * 60:
        return f"about {counted(round(seconds / 60), 'minute')}"
    return f"about {round(seconds / 3600)} hours"
