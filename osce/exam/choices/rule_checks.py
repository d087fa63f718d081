"""Whether a rule can be applied to these ratings. What cannot is refused by name."""

from collections.abc import Iterator

from osce.exam.choices.anchors import MODELS_THAT_ANCHOR
from osce.exam.choices.changes import BorrowCuts, SetCut, SetDomainCut
from osce.exam.choices.settings import Settings
from osce.exam.names import name_key
from osce.exam.ratings import Ratings
from osce.exam.words import listed


def faults_of_rule(settings: Settings, as_read: Ratings, counted: Ratings) -> Iterator[str]:
    """A station that is not in the files at all has been named already."""
    yield from _stations(settings, as_read, counted)
    yield from _domains(settings, as_read, counted)
    if settings.standard.weighting == "sum_of_marks" and _gives_cuts(settings):
        unmarked = sorted(set(counted.stations) - set(counted.context["station"].unique()))
        yield from (f"{name} has no marks, so it cannot be weighted by them. Drop it." for name in unmarked)
    if settings.reporting.cap_resits and (counted.class_list is None or counted.class_list["attempt"].isna().all()):
        yield "Resits are to be capped, but no class list gives each candidate's attempt. Add one with that column."
    if settings.anchors and settings.model.name not in (*MODELS_THAT_ANCHOR, "none"):
        yield (
            f"The {settings.model.name} model cannot take anchors. Choose the pooled model, or take the anchors off."
        )


def _gives_cuts(settings: Settings) -> bool:
    """Without a given cut, a station with no marks leaves the exam with no standard anyway."""
    return bool(settings.standard.angoff_cuts) or any(isinstance(c, SetCut | BorrowCuts) for c in settings.changes)


def _stations(settings: Settings, as_read: Ratings, counted: Ratings) -> Iterator[str]:
    rule, blueprint = settings.rule, as_read.blueprint
    for name in rule.critical_stations:
        found, left = (list(blueprint.by_label({name: None}, each.stations)) for each in (as_read, counted))
        if found and not left:
            station = blueprint.station_of(found[0])
            yield f"{station} is a critical station. Take it out of the pass rule before dropping it."
    stations = set(map(blueprint.station_of, counted.stations))
    second = stations.intersection(blueprint.second_stage)
    shortest = blueprint.lengths(list(stations))[0]
    if rule.recall_sems is None:
        shortest += len(second)
    elif stations and second == stations:
        yield "Every station is in the second stage, so there is no first stage to recall anyone from."
    if rule.minimum_stations != "derived" and rule.minimum_stations > shortest:
        where = (
            "the first stage has" if rule.recall_sems is not None else "a form has" if blueprint.forms else "there are"
        )
        yield f"The rule asks for {rule.minimum_stations} stations passed, but {where} {shortest}."
    if second and (both := rule.minimum_over_both_stages or 0) > shortest + len(second):
        yield f"The rule asks for {both} stations passed over both stages, but there are {shortest + len(second)}."


def _domains(settings: Settings, as_read: Ratings, counted: Ratings) -> Iterator[str]:
    known, left = ({name_key(name): name for name in each.blueprint.domain_names} for each in (as_read, counted))
    critical, weighted = settings.rule.critical_domains, settings.standard.domain_weights
    for name in (*critical, *weighted, *(c.domain for c in settings.changes if isinstance(c, SetDomainCut))):
        if name_key(name) not in known:
            yield f"The domain “{name}” is not in the files, which have {listed(known.values(), 20) or 'none'}."
        elif name in critical and name_key(name) not in left:
            yield f"{name} is a critical domain. Take it out of the pass rule before dropping the last of its marks."
    for name in weighted if settings.standard.weighting == "mean_percent" else ():
        if name_key(name) in left and _fills_its_stations(left[name_key(name)], counted):
            yield (
                f"A weight for the domain {name} would change nothing, since it has every mark at its stations. "
                "Weight those stations instead."
            )


def _fills_its_stations(domain: str, ratings: Ratings) -> bool:
    own = {(row.station, row.item) for row in ratings.blueprint.domains if row.domain == domain}
    stations = {station for station, _ in own}
    return own >= {(station, item) for station, item in ratings.items if station in stations}
