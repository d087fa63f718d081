"""The mark that goes on a candidate's record: rescaled about their pass mark, capped, rounded, and given its band."""

import math

import numpy as np

from osce.exam.choices.regulations import Reporting
from osce.results.standard import Candidate
from osce.standard.rule.rounding import TIE, reaches, rounded


def rescaled(score: float, pass_mark: float, pass_mark_as: float | None) -> float:
    """Linear from 0 to the pass mark, and from there to 100."""
    if pass_mark_as is None:
        return score
    if not reaches(score, pass_mark):
        return pass_mark_as * score / pass_mark
    room = 100 - pass_mark
    return pass_mark_as + (100 - pass_mark_as) * (max(0, score - pass_mark) / room if room > TIE else 1)


def reported_mark(score: float, pass_mark: float, passed: bool, is_resit: bool, reporting: Reporting) -> float:
    """`score` and `pass_mark` are as the rule compares them, after any rounding."""
    line, places = _line(pass_mark, reporting), reporting.decimal_places
    mark = rescaled(score, pass_mark, reporting.pass_mark_as)
    if reporting.cap_resits and is_resit:
        mark = min(mark, line)
    if reporting.hold_fails_below and not passed:
        mark = min(mark, max(0, _last_below(line, places or 0)))
    return mark if places is None else on_its_side(mark, places, [line])


def band_of(mark: float, reporting: Reporting) -> str | None:
    return max(((start, name) for name, start in reporting.bands.items() if reaches(mark, start)), default=(0, None))[1]


def printed_mark(candidate: Candidate, reporting: Reporting, places: int | None = None) -> str:
    """The reported mark as text, never rounded across the pass mark or into another band. Empty if there is none."""
    if candidate.decision == "none" or candidate.pass_mark is None or candidate.margin is None:
        return ""
    # The first release stored no reported mark, which was then the score as the rule compared it.
    mark = candidate.pass_mark + candidate.margin if candidate.reported is None else candidate.reported
    if places is None:
        places = 2 if reporting.decimal_places is None else reporting.decimal_places
    lines = [_line(candidate.pass_mark, reporting), *reporting.bands.values()]
    return f"{on_its_side(mark, places, lines):.{places}f}"


def _line(pass_mark: float, reporting: Reporting) -> float:
    return pass_mark if reporting.pass_mark_as is None else reporting.pass_mark_as


def _last_below(line: float, places: int) -> float:
    return float((math.ceil((line - TIE) * 10**places) - 1) / 10**places)


def on_its_side(mark: float, places: int, lines: list[float]) -> float:
    """Rounded to the nearest figure that is on the same side of each line. The first line matters most."""
    nearest = float(rounded(mark, places))
    for line in reversed(lines):
        below = _last_below(line, places)
        nearest = max(nearest, below + 10.0**-places) if reaches(mark, line) else min(nearest, below)
    return float(np.round(nearest, places))
