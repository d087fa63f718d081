"""Each domain's cuts, and how far its scores can be trusted."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from osce.exam.choices.changes import BorrowCuts, SetDomainCut
from osce.exam.choices.regulations import Rule
from osce.exam.choices.settings import Settings
from osce.exam.grouping import Floats
from osce.exam.names import name_key
from osce.exam.ratings import GradeScale
from osce.results.standard import Domain, Regression
from osce.standard.cuts.regression import least_squares
from osce.standard.cuts.reliability import by_form, cronbach_alpha, predicted_by_total, standard_error_of_measurement
from osce.standard.cuts.stations import FEWEST_FOR_A_VARIANT
from osce.standard.rule.rounding import reaches_cut
from osce.standard.scoring.scores import Scores


def domain_cuts(scores: Scores, stations: list[Regression], scale: GradeScale | None, settings: Settings) -> Floats:
    """Labels by domains. NaN where a station lacks the domain, or has no cut."""
    domains, labels, blueprint = scores.domains, scores.seating.labels, scores.seating.blueprint
    cuts = np.array([[np.nan if station.cut is None else station.cut] for station in stations])
    cuts = cuts + _above_station(scores, stations, scale.borderline if scale else 0)
    columns = {name_key(name): column for column, name in enumerate(domains.names)}

    def give(domain: str, by_label: dict[str, float]) -> None:
        if (column := columns.get(name_key(domain))) is not None:
            cuts[:, column] = [by_label.get(label, cut) for label, cut in zip(labels, cuts[:, column], strict=True)]

    for change in settings.changes:
        if isinstance(change, SetDomainCut):
            give(change.domain, dict.fromkeys(labels, change.cut))
        elif isinstance(change, BorrowCuts):
            borrowed = [station.label for station in stations if station.source == "earlier_exam"]
            for domain, theirs in change.domain_cuts.items():
                give(domain, blueprint.same_variants(theirs, borrowed))
    for domain, signed in settings.kept_standard.domain_cuts.items() if settings.kept_standard else ():
        give(domain, signed)
    return np.where(domains.shares > 0, cuts, np.nan)


def _above_station(scores: Scores, stations: list[Regression], borderline: float) -> Floats:
    """How far each domain's line lies above its station's, at the borderline grade.

    Added to the station's own cut, this is the domain's. So where that cut is given or corrected, its domains follow.
    """
    gaps, rated = np.zeros(scores.domains.shares.shape), scores.ratings
    label, grades = rated["station"].cat.codes.to_numpy(), rated["grade"].to_numpy()
    for n, domain in zip(*np.nonzero(scores.domains.shares), strict=True):
        station, percents = stations[n], scores.domains.percents[:, domain]
        if station.intercept is None or station.slope is None:
            continue
        here = (label == n) & ~np.isnan(grades + percents)
        line = least_squares(grades[here], percents[here])
        if line and (station.source == "regression" or line.n >= FEWEST_FOR_A_VARIANT):
            gaps[n, domain] = line.at(borderline) - station.intercept - station.slope * borderline
    return gaps


def describe_domains(scores: Scores, station_cuts: Floats, cuts: Floats, rule: Rule) -> Iterator[Domain]:
    """Like the exam's own alpha, these rest on the first stage, and no ruling on a candidate moves them."""
    if not scores.domains.names:
        return
    first, seating = scores.first_stage, scores.seating
    first = replace(first, rulings=first.rulings.with_nobody_excused())
    own_cuts = cuts[seating.taken]
    marks, bars, exam = (
        first.by_domain(),
        first.by_domain(own_cuts),
        first.above(station_cuts) * first.shares(first.due),
    )
    for d, name in enumerate(scores.domains.names):
        tested, known = first.due & (scores.domains.shares[seating.taken, d] > 0), ~np.isnan(marks[:, d] + bars[:, d])
        above = np.where(tested, scores.domains.marked[..., d] - own_cuts[..., d], 0)
        above /= np.maximum(tested.sum(axis=1, keepdims=True), 1)
        rows = ~np.isnan(np.where(first.due, above + exam, 0)).any(axis=1) & first.is_complete
        parts, labels = list(by_form(above, tested, rows)), np.flatnonzero(scores.domains.shares[:, d])
        pairs = list(zip(by_form(above, first.due, rows), by_form(exam, first.due, rows), strict=True))
        yield Domain(
            domain=name,
            cut=bars[known, d].mean() if known.any() else None,
            mean=marks[known, d].mean() if known.any() else None,
            alpha=cronbach_alpha(*parts),
            sem=standard_error_of_measurement(*parts),
            predicted_by_total=predicted_by_total(pairs),
            below=(~reaches_cut(marks[known, d], bars[known, d], rule)).sum(),
            shares={seating.labels[n]: scores.domains.shares[n, d] for n in labels},
            cuts={seating.labels[n]: cuts[n, d] for n in labels if not np.isnan(cuts[n, d])},
        )
