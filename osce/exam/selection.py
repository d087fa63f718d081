"""The ratings as the settings leave them: less what the board has dropped, and with those for linking marked."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from osce.exam.blueprint import Blueprint
from osce.exam.choices.changes import (
    Absence,
    Borderline,
    BorrowCuts,
    Change,
    Discount,
    DropItem,
    DropRater,
    DropStation,
    RemoveSeverity,
    Ruling,
    SetCut,
    ShareCut,
)
from osce.exam.choices.rule_checks import faults_of_rule
from osce.exam.choices.settings import Settings
from osce.exam.names import name_key
from osce.exam.problems import Problem, Refusal
from osce.exam.ratings import RATING, Ratings, only_for_linking
from osce.exam.words import listed
from osce.sheets.checks.grade_scale import Order, UnclearScale, grade_key


def select(ratings: Ratings, settings: Settings) -> Ratings:
    """Raises a `Refusal` if the settings name what is not there, or leave nothing to judge."""
    names, as_read = _Names(ratings), ratings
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
    for station in (
        *settings.rule.critical_stations,
        *settings.standard.station_weights,
        *settings.standard.angoff_cuts,
    ):
        names.labels(station)
    if ratings.context["linking_only"].all():
        names.faults.append("The settings leave no marks to count.")
    counted = ratings.counted()
    if as_read.blueprint != Blueprint():
        blueprint = as_read.blueprint.within(counted.stations, counted.items)
        ratings, counted = (replace(each, blueprint=blueprint) for each in (ratings, counted))
    if faults := [*names.faults, *faults_of_rule(settings, as_read, counted)]:
        raise Refusal(Problem(code="bad_setting", message=message) for message in dict.fromkeys(faults))
    return ratings


class _Names:
    """Those in the files, whatever has been dropped."""

    def __init__(self, ratings: Ratings) -> None:
        self.scores, self.blueprint, self.stations = ratings.scores, ratings.blueprint, ratings.stations
        self.faults: list[str] = []

    def labels(self, station: str) -> list[str]:
        """Those of all the station's variants, or of the one that is named."""
        if not (found := list(self.blueprint.by_label({station: None}, self.stations))):
            self.faults.append(f"The station “{station}” is not in the files, which have {listed(self.stations)}.")
        return found

    def check_posts(self, posts: list[tuple[str, str]]) -> None:
        """Each is a station's label and a rater, and may be named once."""
        present = self.scores[["station", "rater"]].drop_duplicates().itertuples(index=False)
        left = {(name_key(station), name_key(rater)) for station, rater in present}
        for station, rater in posts:
            if (key := (name_key(station), name_key(rater))) not in left:
                self.faults.append(f"The rater “{rater}” at {station} is not in the files, or has two allowances.")
            left.discard(key)

    def find(self, kind: str, name: str, labels: Sequence[str] = ()) -> str | None:
        column = self.scores[kind]
        known = column[self.scores["station"].isin(labels)].unique() if labels else column.cat.categories
        if found := {name_key(each): str(each) for each in known}.get(name_key(name)):
            return found
        self.faults.append(f"The {kind} “{name}” is not in the files{f' at {listed(labels)}' if labels else ''}.")
        return None


def _changed(ratings: Ratings, change: Change, names: _Names) -> Ratings:
    match change:
        case DropStation():
            labels = names.labels(change.station)
            return ratings.unlisting("station", [name for name in ratings.stations if name in labels])
        case DropItem() if labels := names.labels(change.station):
            return _without_item(ratings, labels, names.find("item", change.item, labels), names)
        case DropRater():
            labels = names.labels(change.station) if change.station else []
            theirs = ratings.context["rater"] == names.find("rater", change.rater, labels)
            return _without_ratings(ratings, theirs & ratings.context["station"].isin(labels) if labels else theirs)
        case Borderline():
            return _with_borderline(ratings, change.grade, names)
    _check_names(change, names)
    return ratings


def _check_names(change: Change, names: _Names) -> None:
    match change:
        case SetCut():
            names.labels(change.label)
        case ShareCut():
            taking, giving = names.labels(change.station), names.labels(change.source)
            is_a_pair = len({*taking, *giving}) == len(taking) + len(giving) == 2
            if (
                taking
                and giving
                and not (is_a_pair and len(set(map(names.blueprint.station_of, taking + giving))) == 1)
            ):
                names.faults.append(f"{change.station} and {change.source} are not two variants of one station.")
        case RemoveSeverity(allowances=None):
            names.faults.append("Taking severity off needs each rater's allowance. Adopt it from a what-if.")
        case RemoveSeverity():
            names.check_posts([(each.station, each.rater) for each in change.allowances or ()])
        case Discount():
            names.labels(change.station)
            names.find("candidate", change.candidate)
        case Absence(candidate=str(candidate)) | Ruling(candidate=candidate):
            names.find("candidate", candidate)
        case BorrowCuts() if not names.blueprint.same_variants(change.cuts, names.stations):
            names.faults.append(f"No station of {change.source} has the name of one in this exam.")


def _without_ratings(ratings: Ratings, dropped: pd.Series) -> Ratings:
    """A simulated patient's marks are no score by themselves, so they go with the last rater's."""
    context = ratings.context
    performance = [context["candidate"], context["station"]]
    had, has = ((rated & (context["part"] == 0)).groupby(performance).transform("any") for rated in (True, ~dropped))
    return ratings.keeping(~dropped & (has | ~had))


def _without_item(ratings: Ratings, labels: list[str], item: str | None, names: _Names) -> Ratings:
    dropped = ratings.scores["station"].isin(labels) & (ratings.scores["item"] == item)
    emptied = dropped.groupby(ratings.scores["station"]).all()
    names.faults += [
        f"{item} is the last item at {label}. Drop the station instead." for label in emptied.index[emptied]
    ]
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
