"""The basis of a plan, from a series: its bank, its raters over time, and the precision of its last main sittings."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from osce.exam.words import counted
from osce.planning.basis import BankStation, Basis, KnownRater, error_of
from osce.planning.forecast import Forecaster
from osce.results.series import Series, Sitting

_LOOKED_AT, _MOST_POOLED = 12, 3
_FEWEST_FOR_A_SPREAD = 3


def main_sittings(series: Series) -> list[Sitting]:
    """The latest first. One with under half the candidates of the largest of late is taken for a resit."""
    recent = series.sittings[::-1][:_LOOKED_AT]
    return [each for each in recent if 2 * each.candidates >= max(other.candidates for other in recent)]


def basis_of_series(series: Series, of_sitting: Callable[[Sitting], Basis]) -> Basis:
    """The design, the rule and the spread of the candidates are those of the last main sitting."""
    main = main_sittings(series)
    bases = [of_sitting(each) for each in main[:_MOST_POOLED]]
    last, exam = bases[0], main[0].exam
    cohorts = [each.cohort.points for each in main if each.cohort and each.group == main[0].group]
    between_years = float(np.std(cohorts, ddof=1)) if len(cohorts) >= _FEWEST_FOR_A_SPREAD else 0
    rests_on = (
        f"The design and the rule are those of the sitting of {main[0].date:%B %Y}. The figures for that design "
        f"are the average of {counted(len(bases), 'main sitting')}, each brought to it."
    )
    return replace(
        _pooled(bases),
        cohort=last.cohort and replace(last.cohort, between_years=between_years),
        stations=list(_stations(series, last, exam)),
        # A reader who sees names in only some sittings is given no rater's history.
        raters=list(_raters(series, last, exam)) or last.raters,
        cautions=[rests_on] * (len(bases) > 1) + last.cautions,
        cuts_move=series.spreads.get("cut", 0),
    )


def _pooled(bases: list[Basis]) -> Basis:
    """A figure that the last sitting lacks stays unknown, since the reason may still hold."""
    last, forecasters = bases[0], list(map(Forecaster, bases))

    def mean(name: str) -> float | None:
        values = [getattr(each, name)(last.design) for each in forecasters]
        return None if values[0] is None else float(np.mean([value for value in values if value is not None]))

    pooled = replace(last, sem=mean("sem"), reliability=mean("reliability"), se_with_raters=mean("se_with_raters"))
    return replace(pooled, accuracy=mean("accuracy"))


def _stations(series: Series, last: Basis, exam: int) -> Iterator[BankStation]:
    """One that the last main sitting did not have counts as a station of the usual weight."""
    as_sat = {each.label: each for each in last.stations}
    usual_weight = float(np.median([each.weight for each in last.stations] or [1]))
    for station in series.stations:
        own = next((as_sat.get(use.label) for use in station.uses if use.exam == exam), None)
        cut, error = (station.cut.points, station.cut_error) if station.cut else (station.uses[-1].cut, None)
        yield BankStation(
            label=station.station,
            station=own.station if own and own.station != own.label else station.station,
            cut=cut,
            error=error,
            mean=station.mean.points,
            domains=station.domains,
            weight=own.weight if own else usual_weight,
            taken_by=own.taken_by if own else 1,
            is_current=bool(own and own.is_current),
        )


def _raters(series: Series, last: Basis, exam: int) -> Iterator[KnownRater]:
    """A rater's severity next time also differs a little from their lasting one."""
    as_sat, moves = {each.name: each for each in last.raters}, series.spreads.get("post", 0)
    renamed = {use.label: each.station for each in series.stations for use in each.uses if use.exam == exam}
    for rater in series.raters:
        then = [name for visit in rater.sittings if visit.exam == exam for name in visit.names]
        own = next(filter(None, map(as_sat.get, then)), None)
        station = own.station if own else None
        yield KnownRater(
            name=rater.rater,
            lenience=rater.gap.points if rater.gap else None,
            error=float(np.hypot(error_of(rater.gap), moves)) if rater.gap else None,
            station=renamed.get(station, station) if station else None,
            cluster=own.cluster if own and len(rater.sittings) == 1 else 0,
            is_current=bool(then),
            other_names=tuple({name for visit in rater.sittings for name in visit.names}),
        )
