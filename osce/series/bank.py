"""The bank of stations: every use of each, and what has changed from one to the next."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np
from scipy.special import ndtri

from osce.findings import about_series
from osce.findings.about_stations import NOTABLE_SHIFT
from osce.findings.finding import Finding
from osce.results.model import Gap
from osce.results.series import PooledCut, Station, Use
from osce.series.cuts import Pool, Spread, is_own, surprises
from osce.series.fitted import Fitted, estimate
from osce.series.identities import Appearance, Identities, items_of
from osce.series.raters import is_clear

_FEWEST_FOR_A_TREND = 3
_FALSE_MOVES = 0.01
"""The chance that a station whose cut is steady is said to have moved, however often it is used."""


class Bank:
    def __init__(self, fitted: Fitted, stations: Identities) -> None:
        self._fitted, self._stations = fitted, stations
        self._numbers = {version: n for n, version in enumerate(fitted.versions)}
        self._evidence = fitted.solution.evidence(fitted.version_of)
        lines = [
            [use.used.line for use in stations[name] if use.version == version and use.used and use.used.line]
            for name, version in fitted.versions
        ]
        variances = fitted.solution.variances
        self.spread = Spread.of([list(filter(is_own, each)) for each in lines], variances["rater"] + variances["post"])
        self.stations = [self._station(name, uses) for name, uses in stations.items()]

    def _station(self, name: str, appearances: list[Appearance]) -> Station:
        pools, uses = defaultdict[int, Pool](lambda: Pool(self.spread)), list[Use]()
        for _, together in groupby(appearances, lambda each: each.sitting):
            here = list(together)
            uses += [self._use(each, pools[each.version].cut) for each in here]
            for each in here:
                if each.used and each.used.line and is_own(each.used.line):
                    pools[each.version].add(each.used.line, self._raters(name, each))
        last = appearances[-1]
        number, pooled = self._numbers[name, last.version], pools[last.version].cut
        return Station(
            station=name,
            uses=uses,
            cut=pooled and estimate(pooled.cut, pooled.error**2),
            cut_error=pooled and pooled.error,
            mean=self._fitted.mean_of(number, last.sitting),
            trend=self._trend(number),
            domains=next((each.used.domains for each in appearances[::-1] if each.used and each.used.domains), {}),
        )

    def _raters(self, name: str, use: Appearance) -> set[int]:
        here = self._fitted.version_of[use.sitting] == self._numbers[name, use.version]
        return set(self._fitted.rater_of[use.sitting][here].tolist()) - {-1}

    def _use(self, appearance: Appearance, before: PooledCut | None) -> Use:
        used = appearance.used
        assert used is not None
        line, reduction = used.line, self._fitted.reductions[appearance.sitting]
        sat = self._fitted.sittings[appearance.sitting]
        here = np.array([label == used.label for label, _ in sat.digest.marks.posts])[reduction.post] & reduction.live
        has_line = line is not None and line.mean is not None
        return Use(
            exam=sat.exam,
            label=used.label,
            version=appearance.version,
            kept_as_same=appearance.kept_as_same,
            ratings=line.n if line and has_line else here.sum(),
            mean=line.mean if line and has_line else reduction.percent[here].mean() if here.any() else None,
            r2=line and line.r2,
            cut=line and line.cut,
            error=self.spread.error(line) if line and is_own(line) else None,
            before=before,
            domain_cuts=used.domain_cuts,
            findings=used.findings,
        )

    def _trend(self, version: int) -> Gap | None:
        """Against the other stations of the same sittings, since a rise in all of them is an abler cohort."""
        precision, pulls = self._evidence[version]
        order = np.arange(len(pulls)) - (len(pulls) - 1) / 2
        weight = order @ precision @ order
        is_known = len(pulls) >= _FEWEST_FOR_A_TREND and weight > about_series.VAGUEST_TREND**-2
        return estimate(order @ pulls / weight, 1 / weight) if is_known else None

    def findings(self) -> Iterator[Finding]:
        for station, appearances in zip(self.stations, self._stations.values(), strict=True):
            yield from self._changes(station.station, appearances)
            yield from self._moves(station, appearances)
            uses = len(self._evidence[self._numbers[station.station, appearances[-1].version]][1])
            if (trend := station.trend) and trend.points > 0 and is_clear(trend, NOTABLE_SHIFT / (uses - 1)):
                yield about_series.station_grows_easier(station.station, trend.points, trend.interval, uses)

    def _changes(self, name: str, appearances: list[Appearance]) -> Iterator[Finding]:
        """A sheet of totals lists no items, so those of the last use that listed them stand for it."""
        listed: dict[int, dict[str, float]] = {}
        for before, after in pairwise(appearances):
            own, new = (dict(items_of(each)) for each in (before, after))
            old = listed[before.version] = own if len(own) > 1 else listed.get(before.version, own)
            if after.version == before.version:
                continue
            date = self._fitted.sittings[after.sitting].date
            if min(len(old), len(new)) == 1:
                yield about_series.station_out_of_other(name, date, sum(new.values()), sum(own.values()))
            else:
                reweighted = sum(old[item] != new[item] for item in old.keys() & new.keys())
                added, removed = len(new.keys() - old.keys()), len(old.keys() - new.keys())
                yield about_series.station_changed(name, date, added, removed, reweighted)

    def _moves(self, station: Station, appearances: list[Appearance]) -> Iterator[Finding]:
        """Only the furthest of a version's cuts, since it also draws the others' mean away from each of them."""
        for version in {use.version for use in station.uses}:
            own = [n for n, use in enumerate(station.uses) if use.version == version and use.error]
            if len(own) > 1:
                cuts, errors = np.array([(station.uses[n].cut, station.uses[n].error) for n in own]).T
                others, sizes = surprises(cuts, errors**2)
                far = len(own) - 1 - int(np.abs(sizes).round(6)[::-1].argmax())
                limit = -ndtri(_FALSE_MOVES / 2 / len(own))
                if abs(sizes[far]) > limit and abs(cuts[far] - others[far]) >= NOTABLE_SHIFT:
                    date = self._fitted.sittings[appearances[own[far]].sitting].date
                    yield about_series.cut_moved(station.station, date, cuts[far], others[far], len(own) - 1)
