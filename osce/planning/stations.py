"""A plan for a set of stations from the bank: the pass mark and pass rate to expect, and the domains that it covers."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from pydantic import Field
from scipy.special import ndtr

from osce.exam.figures import fixed
from osce.exam.grouping import Floats
from osce.exam.names import name_key
from osce.exam.problems import require
from osce.exam.words import listed
from osce.planning.basis import BankStation, Basis, Design
from osce.planning.designs import cautions
from osce.planning.forecast import Forecaster
from osce.planning.questions import MOST_STATIONS, StationsQuestion
from osce.results.model import Interval
from osce.results.part import Part
from osce.standard.cuts.regression import Z_95


class Chosen(Part):
    label: str
    share: float = Field(description="Of the exam's score, 0 to 1.")
    cut: float
    error: float | None
    mean: float | None


class Coverage(Part):
    domain: str
    critical: bool
    stations: int = Field(description="How many of those chosen test it.")
    share: float = Field(description="Of the exam's marks, 0 to 1.")
    usual_share: float = Field(description="The same in the exam that the plan starts from.")


class StationsPlan(Design):
    """It assumes candidates like the exam's, and the same rule. Intervals are 95%, and are for the next sitting."""

    chosen: list[Chosen]
    cut: float
    sem: float | None
    reliability: float | None
    pass_mark: float | None
    pass_mark_interval: Interval | None
    pass_rate: float | None = Field(description="0 to 1.")
    pass_rate_interval: Interval | None
    domains: list[Coverage]
    cautions: list[str]


def usual_stations(basis: Basis) -> list[BankStation]:
    return [each for each in basis.stations if each.cut is not None and each.is_current]


def plan_stations(basis: Basis, question: StationsQuestion) -> StationsPlan:
    chosen, forecaster = _chosen(basis, question.station), Forecaster(basis)
    design = question.applied_to(basis.design).model_copy(update={"stations": len({s.station for s in chosen})})
    shares, sem = _shares(chosen), forecaster.sem(design)
    cut = float(shares @ np.array([each.cut for each in chosen]))
    pass_mark = None if sem is None and basis.sem_added else cut + basis.sem_added * (sem or 0)
    error = _error(chosen, shares, forecaster.se_with_raters(design), basis.cuts_move)
    rate, rate_interval = _pass_rate(forecaster, design, chosen, error)
    return StationsPlan(
        **dict(design),
        chosen=[
            Chosen(label=each.label, share=share, cut=each.cut, error=each.error, mean=each.mean)
            for each, share in zip(chosen, shares.tolist(), strict=True)
        ],
        cut=cut,
        sem=sem,
        reliability=forecaster.reliability(design),
        pass_mark=pass_mark,
        pass_mark_interval=None if pass_mark is None or not error else _about(pass_mark, Z_95 * error, 100),
        pass_rate=rate,
        pass_rate_interval=rate_interval,
        domains=list(_coverage(basis, chosen)),
        cautions=[*_own_cautions(basis, chosen), *cautions(forecaster, design)],
    )


def _chosen(basis: Basis, labels: list[str]) -> list[BankStation]:
    """A station's name stands for all its variants that have a cut."""
    keys = set(map(name_key, labels))
    named = [
        s for s in basis.stations if name_key(s.label) in keys or (name_key(s.station) in keys and s.cut is not None)
    ]
    chosen = named if labels else usual_stations(basis)
    known = {name_key(name) for each in chosen for name in (each.label, each.station)}
    unknown, uncut = (
        [name for name in labels if name_key(name) not in known],
        [s.label for s in chosen if s.cut is None],
    )
    require(
        (not unknown, f"The bank has no station with a cut that is called {listed(unknown, joint='or')}."),
        (not uncut, f"There is no cut for {listed(uncut, joint='or')}, so no pass mark could be worked out."),
        (chosen or labels, "No station has a cut, so there are none to choose from."),
        (len({each.station for each in chosen}) <= MOST_STATIONS, f"Choose at most {MOST_STATIONS} stations."),
    )
    return chosen


def _shares(stations: list[BankStation]) -> Floats:
    taken = Counter[str]()
    for each in stations:
        taken[each.station] += each.taken_by
    weights = np.array([each.weight * each.taken_by / taken[each.station] for each in stations])
    return np.asarray(weights / weights.sum())


def _error(chosen: list[BankStation], shares: Floats, next_time: float | None, moves: float) -> float | None:
    """The bank's cuts have an error, and so will those that the next sitting sets."""
    if next_time is None:
        return None
    return float(np.hypot(np.linalg.norm(shares * np.hypot([each.error or 0 for each in chosen], moves)), next_time))


def _pass_rate(
    forecaster: Forecaster, design: Design, chosen: list[BankStation], error: float | None
) -> tuple[float | None, Interval | None]:
    basis, sem = forecaster.basis, forecaster.sem(design)
    margins = np.array([None if s.mean is None or s.cut is None else s.mean - s.cut for s in chosen], dtype=float)
    if basis.cohort is None or sem is None or np.isnan(margins).any():
        return None, None
    line, true = basis.sem_added * sem + basis.cohort.other_clauses, basis.cohort.true_scores
    above = true - true.mean() + _shares(chosen) @ margins - line
    rate = float(ndtr(above / sem).mean())
    if error is None:
        return rate, None
    # The mean is as far from settled as the cut is, and both cohorts are samples.
    by_chance = Z_95 * np.sqrt(rate * (1 - rate) * (1 / design.candidates + 1 / basis.design.candidates))
    reach = Z_95 * np.hypot(error, basis.cohort.between_years)
    low, high = (float(ndtr((above + sign * reach) / sem).mean()) for sign in (-1, 1))
    return rate, (max(rate - np.hypot(rate - low, by_chance), 0), min(rate + np.hypot(high - rate, by_chance), 1))


def _about(middle: float, reach: float, most: float) -> Interval:
    return max(middle - reach, 0), min(middle + reach, most)


def _coverage(basis: Basis, chosen: list[BankStation]) -> Iterator[Coverage]:
    def share(domain: str, stations: list[BankStation]) -> float:
        return float(_shares(stations) @ [each.domains.get(domain, 0) for each in stations]) if stations else 0

    critical, usual = set(map(name_key, basis.critical_domains)), usual_stations(basis)
    for domain in dict.fromkeys(name for each in basis.stations for name in each.domains):
        yield Coverage(
            domain=domain,
            critical=name_key(domain) in critical,
            stations=len({each.station for each in chosen if domain in each.domains}),
            share=share(domain, chosen),
            usual_share=share(domain, usual),
        )


def _own_cautions(basis: Basis, chosen: list[BankStation]) -> Iterator[str]:
    if unseen := [each.label for each in chosen if each.mean is None]:
        yield f"There is no pass rate, since no whole cohort has taken {listed(unseen, joint='or')}."
    if basis.cohort and basis.cohort.other_clauses:
        yield (
            "The rule's other clauses failed as many as a pass mark "
            f"{fixed(basis.cohort.other_clauses, 1)} points higher would have. "
            "The pass rate assumes that they do so again."
        )
