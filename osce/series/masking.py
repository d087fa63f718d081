"""A series for a reader who is under pseudonyms in some or all of its sittings."""

from collections.abc import Mapping

from osce.exam.privacy.mentions import Masks
from osce.exam.privacy.pseudonyms import Pseudonyms
from osce.results.series import Rater, Series, Station


def under_pseudonyms(series: Series, masks: Mapping[int, Pseudonyms]) -> Series:
    """`masks` is by exam. A rater has their pseudonym in each sitting, and goes by the latest.

    A reader who sees names in some sittings gets no raters, since a history would put a name to a pseudonym.
    """
    stations = {each.station: _station(each, n, masks) for n, each in enumerate(series.stations, 1)}
    is_mixed = any(sitting.exam not in masks for sitting in series.sittings)
    raters = {} if is_mixed else {each.rater: _rater(each, masks) for each in series.raters}
    names: Masks = {"place": lambda name: stations[name].station, "rater": lambda name: raters[name].rater}
    shown = {
        "stations": list(stations.values()),
        "raters": sorted(raters.values(), key=lambda rater: rater.rater),
        "likely_matches": [],
        "findings": [finding.under(names) for finding in series.findings if raters or "rater" not in finding.fields],
    }
    return series.model_copy(update=shown)


def _station(station: Station, number: int, masks: Mapping[int, Pseudonyms]) -> Station:
    uses = [masks[use.exam].renamed(use) if use.exam in masks else use for use in station.uses]
    own = [masks[use.exam] for use in uses if use.exam in masks]
    is_named = any(each.names_someone(station.station) for each in own)
    is_named |= any(shown.label != use.label for shown, use in zip(uses, station.uses, strict=True))
    domains = {name: share for name, share in station.domains.items() if not any(m.names_someone(name) for m in own)}
    name = f"Station #{number} of the series" if is_named else station.station
    return station.model_copy(update={"station": name, "uses": uses, "domains": domains})


def _rater(rater: Rater, masks: Mapping[int, Pseudonyms]) -> Rater:
    visits = [masks[visit.exam].renamed(visit) for visit in rater.sittings]
    return rater.model_copy(update={"rater": visits[-1].names[0], "sittings": visits})
