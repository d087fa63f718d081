"""Anchors from the results of earlier sittings."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence

from osce.exam.choices.anchors import Anchors, StationAnchors
from osce.exam.names import name_key
from osce.exam.problems import require
from osce.exam.ratings import Ratings
from osce.findings.finding import Finding
from osce.irt.anchoring.errors import from_estimates
from osce.irt.anchoring.returning import Returning
from osce.results import Result
from osce.results.model import RaterModel


def why_no_anchors(result: Result) -> str | None:
    """What keeps a result from giving anchors, as the rest of a sentence about it."""
    if (model := result.rater_model) is None:
        return "has no rater model"
    if not model.converged:
        return "has a rater model that did not converge"
    return None if model.model == "pooled" else f"has the {model.model} model, and only the pooled model gives anchors"


def anchors_from(result: Result, name: str, labels: Mapping[str, str] | None = None) -> Anchors:
    """The items of the sitting that has this `name`.

    `labels` has a later exam's name for each station that returns there. By default they all keep their own.
    """
    why = why_no_anchors(result)
    require((why is None, f"{name} {why}."))
    model = result.rater_model
    assert model is not None
    found = model.anchoring.estimates if model.anchoring else from_estimates(model)
    if labels is None:
        labels = {each.station: result.blueprint.in_full(each.station) for each in found}
    stations = [
        each.model_copy(update={"station": labels[each.station], "source": name})
        for each in found
        if each.station in labels
    ]
    scale, key = (model.anchoring.scale, model.anchoring.scale_key) if model.anchoring else (name, 0)
    # There may be no station, and two may have been given one name. Only the first of those is kept.
    return _last_estimates([Anchors.model_construct(scale=scale, scale_key=key or _key(model), stations=stations)])


def _key(model: RaterModel) -> int:
    """A fit's estimates identify its scale, where it had no anchors or ones that were written with no key."""
    values = repr([(row.difficulty, row.discrimination) for row in model.items])
    return int.from_bytes(hashlib.sha256(values.encode()).digest()[:6]) or 1


def by_scale(sittings: Sequence[Anchors]) -> list[Anchors]:
    """For each scale, the last estimates of every item. The sittings come newest first, and so do the scales."""
    scales: dict[int, list[Anchors]] = {}
    for sitting in sittings:
        scales.setdefault(sitting.scale_key, []).append(sitting)
    return list(map(_last_estimates, scales.values()))


def for_exam(sittings: Sequence[Anchors], ratings: Ratings) -> list[Anchors]:
    """As `by_scale`, but only of the items that return in these ratings, and without the scales that have none."""
    scores = ratings.item_scores
    return by_scale([held for each in sittings if (held := Returning.of(each, scores, ratings.blueprint).held)])


def changed_items(sittings: Sequence[Anchors], offered: Sequence[Anchors], ratings: Ratings) -> Iterator[Finding]:
    """About the items that are on no scale that is `offered`, only because their maximum or their marks differ."""
    scores = ratings.item_scores
    found = [Returning.of(each, scores, ratings.blueprint) for each in sittings]
    held = {(station.station, item.item) for each in offered for station in each.stations for item in station.items}
    marks = {name for each in found for name in each.other_marks} - held
    maximum = {name for each in found for name in each.other_maximum} - held - marks
    return Returning(other_maximum=tuple(sorted(maximum)), other_marks=tuple(sorted(marks))).changed()


def _last_estimates(sittings: Sequence[Anchors]) -> Anchors:
    seen: set[tuple[str, str]] = set()
    stations: list[StationAnchors] = []
    for each in (station for sitting in sittings for station in sitting.stations):
        if items := [item for item in each.items if (name_key(each.station), name_key(item.item)) not in seen]:
            seen |= {(name_key(each.station), name_key(item.item)) for item in items}
            stations.append(each.model_copy(update={"items": items}))
    return sittings[-1].model_copy(update={"stations": stations})
