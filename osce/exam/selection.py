"""The ratings as the settings leave them: less what the board has dropped, and with those for linking marked."""

from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from osce.exam.changes import Absence, Borderline, BorrowCuts, Change, DropItem, DropRater, DropStation, SetCut
from osce.exam.names import name_key
from osce.exam.problems import Problem, Refusal
from osce.exam.ratings import RATING, Ratings, only_for_linking
from osce.exam.settings import Settings
from osce.exam.words import listed
from osce.sheets.checks.grade_scale import Order, UnclearScale, grade_key


def select(ratings: Ratings, settings: Settings) -> Ratings:
    """Raises a `Refusal` if the settings name what is not there, or leave nothing to judge."""
    names = _Names(ratings)
    named, second = (
        [names.find(kind, name) for name in given]
        for kind, given in (("candidate", settings.linking.candidates), ("rater", settings.linking.raters))
    )
    context = ratings.context
    only_linking = context["linking_only"] | context["candidate"].isin(named) | context["rater"].isin(second)
    # This is settled before anything is dropped, or a candidate left with only a second marker would pass for a video.
    videos = sorted({*filter(None, named), *only_for_linking(context, "candidate")})
    ratings = replace(ratings, context=context.assign(linking_only=only_linking), videos=videos)
    for change in settings.changes:
        ratings = _changed(ratings, change, names)
    uncounted = only_for_linking(ratings.context, "station")
    _check_rule(settings, [station for station in ratings.stations if station not in uncounted], names)
    _check_weights(settings, ratings, names)
    if ratings.context["linking_only"].all():
        names.faults.append("The settings leave no marks to count.")
    if names.faults:
        raise Refusal(Problem(code="bad_setting", message=message) for message in dict.fromkeys(names.faults))
    return ratings


class _Names:
    """Those in the files, whatever has been dropped."""

    def __init__(self, ratings: Ratings) -> None:
        self.scores = ratings.scores
        self.faults: list[str] = []

    def find(self, kind: str, name: str, station: str | None = None) -> str | None:
        column = self.scores[kind]
        known = column[self.scores["station"] == station].unique() if station else column.cat.categories
        if found := {name_key(each): str(each) for each in known}.get(name_key(name)):
            return found
        others = f", which have {listed(known)}" if kind == "station" else f" at {station}" if station else ""
        self.faults.append(f"The {kind} “{name}” is not in the files{others}.")
        return None


def _changed(ratings: Ratings, change: Change, names: _Names) -> Ratings:
    match change:
        case DropStation():
            station = names.find("station", change.station)
            return ratings.unlisting("station", [name for name in ratings.stations if name == station])
        case DropItem():
            station = names.find("station", change.station)
            return _without_item(ratings, station, station and names.find("item", change.item, station), names)
        case DropRater():
            station = change.station and names.find("station", change.station)
            theirs = ratings.context["rater"] == names.find("rater", change.rater, station)
            return _without_ratings(ratings, theirs & (ratings.context["station"] == station) if station else theirs)
        case Borderline():
            return _with_borderline(ratings, change.grade, names)
        case SetCut():
            names.find("station", change.station)
        case Absence(candidate=str(candidate)):
            names.find("candidate", candidate)
        case BorrowCuts() if not _keys(change.cuts) & _keys(names.scores["station"].cat.categories):
            names.faults.append(f"No station of {change.source} has the name of one in this exam.")
    return ratings


def _without_ratings(ratings: Ratings, dropped: pd.Series) -> Ratings:
    """A simulated patient's marks are no score by themselves, so they go with the last rater's."""
    context = ratings.context
    performance = [context["candidate"], context["station"]]
    had, has = ((rated & (context["part"] == 0)).groupby(performance).transform("any") for rated in (True, ~dropped))
    return ratings.keeping(~dropped & (has | ~had))


def _without_item(ratings: Ratings, station: str | None, item: str | None, names: _Names) -> Ratings:
    here = ratings.scores["station"] == station
    dropped = here & (ratings.scores["item"] == item)
    if dropped.any() and dropped.sum() == here.sum():
        names.faults.append(f"{item} is the last item at {station}. Drop the station instead.")
    scores = ratings.scores[~dropped]
    marked = pd.MultiIndex.from_frame(ratings.context[RATING]).isin(pd.MultiIndex.from_frame(scores[RATING]))
    return replace(ratings, scores=scores, cells=ratings.cells[~dropped]).keeping(
        pd.Series(marked, ratings.context.index)
    )


def _with_borderline(ratings: Ratings, grade: float | str, names: _Names) -> Ratings:
    try:
        if ratings.scale is None:
            raise UnclearScale("The files have no global grades, so none can be borderline.")
        return replace(ratings, scale=Order({grade_key(g.label): g for g in ratings.scale.grades}).scale(grade))
    except UnclearScale as unclear:
        names.faults.append(str(unclear))
        return ratings


def _check_rule(settings: Settings, stations: list[str], names: _Names) -> None:
    rule = settings.rule
    for station in rule.critical_stations:
        if (found := names.find("station", station)) and found not in stations:
            names.faults.append(f"{found} is a critical station. Take it out of the pass rule before dropping it.")
    if rule.minimum_stations != "derived" and rule.minimum_stations > len(stations):
        names.faults.append(
            f"The rule asks for {rule.minimum_stations} stations passed, but there are {len(stations)}."
        )


def _check_weights(settings: Settings, ratings: Ratings, names: _Names) -> None:
    """Without a cut from the board, such a station leaves the exam with no standard anyway."""
    if settings.standard.weighting == "sum_of_marks" and any(
        isinstance(c, SetCut | BorrowCuts) for c in settings.changes
    ):
        unmarked = set(ratings.stations) - set(ratings.context["station"].unique())
        names.faults += [
            f"{name} has no marks, so it cannot be weighted by them. Drop it." for name in sorted(unmarked)
        ]


def _keys(names: Iterable[str]) -> set[str]:
    return set(map(name_key, names))
