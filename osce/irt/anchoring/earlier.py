"""Anchors from the results of earlier sittings."""

import hashlib
from collections.abc import Callable, Sequence

from osce.exam.blueprint import variant_label
from osce.exam.choices.anchors import Anchors, StationAnchors
from osce.exam.names import name_key
from osce.exam.problems import require
from osce.exam.ratings import Ratings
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


def anchors_from(result: Result, name: str, called: Callable[[str], str] = lambda station: station) -> Anchors:
    """Every item of the sitting that has this `name`. `called` gives a station's name now, from its name then."""
    why = why_no_anchors(result)
    require((why is None, f"{name} {why}."))
    model, blueprint = result.rater_model, result.blueprint
    assert model is not None
    stations = []
    for each in model.anchoring.estimates if model.anchoring else from_estimates(model):
        station, variant = called(blueprint.station_of(each.station)), blueprint.variant_of(each.station)
        label = variant_label(station, variant) if variant else station
        stations.append(each.model_copy(update={"station": label, "source": name}))
    scale, key = (model.anchoring.scale, model.anchoring.scale_key) if model.anchoring else (name, _key(model))
    return _last_estimates([Anchors.model_construct(scale=scale, scale_key=key, stations=stations)])


def _key(model: RaterModel) -> int:
    """A fit with no anchors has a scale of its own, which its estimates identify whatever the exam is called."""
    values = repr([(row.difficulty, row.discrimination) for row in model.items])
    return int.from_bytes(hashlib.sha256(values.encode()).digest()[:6]) or 1


def by_scale(sittings: Sequence[Anchors]) -> list[Anchors]:
    """For each scale, the last estimates of every item. The sittings come newest first, and so do the scales."""
    scales: dict[object, list[Anchors]] = {}
    for place, sitting in enumerate(sittings):
        # Anchors that were written by hand have no key, so nothing shows that two sets of them share a scale.
        scales.setdefault(sitting.scale_key or ("unknown", place), []).append(sitting)
    return list(map(_last_estimates, scales.values()))


def for_exam(sittings: Sequence[Anchors], ratings: Ratings) -> list[Anchors]:
    """As `by_scale`, but only of the items that return in these ratings, and without the scales that have none."""
    scores = ratings.item_scores
    return by_scale([held for each in sittings if (held := Returning.of(each, scores, ratings.blueprint).held)])


def _last_estimates(sittings: Sequence[Anchors]) -> Anchors:
    seen: set[tuple[str, str]] = set()
    stations: list[StationAnchors] = []
    for each in (station for sitting in sittings for station in sitting.stations):
        if items := [item for item in each.items if (name_key(each.station), name_key(item.item)) not in seen]:
            seen |= {(name_key(each.station), name_key(item.item)) for item in items}
            stations.append(each.model_copy(update={"items": items}))
    return sittings[-1].model_copy(update={"stations": stations})
