"""Findings that only several sittings can show. They belong to the series, and are in no exam's result."""

import datetime

from osce.exam.figures import fixed, whole_range
from osce.exam.privacy.mentions import PlaceName, RaterName
from osce.exam.words import called, counted, day, listed
from osce.findings.finding import Words, entry

VAGUEST_TREND = 10
"""The standard error, in points for each use, beyond which a station's trend is not given."""
_CHANGED = "A station whose items have changed"
_IF_THE_SAME = "If it is still the same task, as when only its wording was tidied, say so under Same or different."


@entry("series", "info", _CHANGED)
def station_changed(station: PlaceName, date: datetime.date, added: int, removed: int, reweighted: int) -> Words:
    changes = ((added, "added"), (removed, "removed"), (reweighted, "counting for more or less"))
    how = listed(f"{counted(count, 'item')} {what}" for count, what in changes if count)
    message = f"{station} had other items on {day(date)} than at its use before: {how}. The two are not compared."
    return Words(message, station, 0, advice=_IF_THE_SAME)


@entry("series", "info", _CHANGED, code="station_changed")
def station_out_of_other(station: PlaceName, date: datetime.date, out_of: float, before: float) -> Words:
    message = f"{station} was out of {out_of:g} on {day(date)}, and out of {before:g} at its use before."
    return Words(f"{message} The two are not compared.", station, 0, advice=_IF_THE_SAME)


@entry("series", "warning", "A cut that moved")
def cut_moved(station: PlaceName, date: datetime.date, cut: float, others: float, uses: int) -> Words:
    message = (
        f"At {station}, the cut was {fixed(cut, 2)}% on {day(date)}, against {fixed(others, 2)}% at its "
        f"{'other use' if uses == 1 else f'{uses} other uses'}. That is more than a change of raters explains."
    )
    advice = "Ask what differed that day: the briefing, the patient, the equipment, or the raters' idea of borderline."
    return Words(message, station, abs(cut - others), advice=advice)


@entry("series", "warning", "A station that grows easier with use")
def station_grows_easier(station: PlaceName, points: float, interval: tuple[float, float], uses: int) -> Words:
    message = (
        f"Over its {uses} uses, {station} has grown easier by {fixed(points, 1)} points each time (95% interval "
        f"{fixed(interval[0], 1)} to {fixed(interval[1], 1)}), allowing for the cohorts and the raters."
    )
    advice = "Candidates may know what it asks, or it may now be taught better. Rest it, or write a new variant."
    return Words(message, station, points * (uses - 1), advice=advice)


@entry("series", "info", "A rater who stays severe or lenient")
def rater_over_time(rater: RaterName, points: float, interval: tuple[float, float], sittings: int) -> Words:
    message = (
        f"Over {sittings} sittings, {called('rater', rater)} has marked about {abs(points):.0f} points "
        f"{'lower' if points < 0 else 'higher'} than the average rater (95% interval {whole_range(interval)})."
    )
    advice = "Offer them a session with marked videos, and spread such raters evenly over the circuits."
    return Words(message, rater, abs(points), advice=advice)
