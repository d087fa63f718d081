"""The forms of the What if page: what each offers, and the change that it stands for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from app.exams.trying.what_if import Remaining
from app.web.forms.searching import is_found, search_key
from app.web.forms.settings import Typed, Values, number_or_text
from osce.exam.names import name_key
from osce.exam.problems import require
from osce.exam.words import listed
from osce.results import Result
from osce.results.standard import Candidate

# No name has a tab, so one parts the two names of a choice.
_PAIRS = {"drop_item": ("item", "station", "item"), "share_cut": ("pair", "station", "source")}


def as_listed(row: Candidate) -> str:
    return f"{row.candidate} ({row.name})" if row.name else row.candidate


def candidate_meant(text: str, candidates: Sequence[Candidate]) -> str:
    """By their number, their whole name or both. Anything less is refused, since a ruling must not land on a guess."""
    key = name_key(text)
    require((key, "Say which candidate."))
    found = [row for row in candidates if key in (name_key(row.candidate), name_key(as_listed(row)))]
    found = found or [row for row in candidates if key == name_key(row.name or "")]
    found = found or [row for row in candidates if row.name and search_key(text) == search_key(row.name) != ""]
    if len(found) != 1:
        alike = found or [row for row in candidates if search_key(text) and is_found(text, as_listed(row))]
        choice = f"“{text}” could be {listed(map(as_listed, alike), joint='or')}. Give the candidate's number."
        require((False, choice if alike else f"This exam has no candidate “{text}”."))
    return found[0].candidate


def change_of(typed: Typed, candidates: Sequence[Candidate]) -> Values:
    action = typed.get("action", "")
    change: Values = {
        name: typed[name]
        for name in ("station", "domain", "rater", "candidate", "prorate", "reason")
        if typed.get(name)
    }
    change |= {name: number_or_text(typed[name]) for name in ("cut", "grade", "errors") if name in typed}
    if action in _PAIRS:
        field, first, second = _PAIRS[action]
        change[first], _, change[second] = typed.get(field, "").partition("\t")
    if action in ("ruling", "discount"):
        change["candidate"] = candidate_meant(typed.get("candidate", ""), candidates)
    if action in ("ruling", "absence"):
        require((action := typed.get("treatment", ""), "Choose a ruling."))
    return change | {"action": "drop_station" if action == "drop_variant" else action}


@dataclass(frozen=True)
class Choices:
    """Each is a menu's options, and is empty where its change does not apply."""

    result: Result
    left: Remaining

    @cached_property
    def _labels(self) -> dict[str, list[str]]:
        """The labels of each station's variants, by station."""
        labels = defaultdict(list)
        for label in self.left.stations:
            labels[self.left.blueprint.station_of(label)].append(label)
        return labels

    @property
    def stations(self) -> dict[str, str]:
        return {station: station for station in self._labels}

    @property
    def variants(self) -> dict[str, str]:
        return {label: label for labels in self._labels.values() if len(labels) > 1 for label in labels}

    @property
    def stations_and_variants(self) -> dict[str, str]:
        options = {}
        for station, labels in self._labels.items():
            options[station] = f"{station}, all variants" if len(labels) > 1 else station
            options |= {label: label for label in labels if len(labels) > 1}
        return options

    @property
    def shared_cuts(self) -> dict[str, str]:
        """A variant with no cut of its own comes first."""
        uncut = (
            {row.label for row in self.result.regressions.stations if row.cut is None}
            if self.result.regressions
            else ()
        )
        pairs = [pair for labels in self._labels.values() for pair in permutations(labels, 2)]
        pairs.sort(key=lambda pair: (pair[0] not in uncut, pair[1] in uncut))
        return {f"{taker}\t{giver}": f"{taker} takes the cut of {giver}" for taker, giver in pairs}

    @property
    def domains(self) -> dict[str, str]:
        return {domain: domain for domain in self.left.blueprint.domain_names}

    @property
    def items(self) -> dict[str, str]:
        return {f"{station}\t{item}": f"{station}: {item}" for station, item in self.left.items}

    @property
    def raters(self) -> dict[str, str]:
        return {rater: f"{rater} ({', '.join(stations[:3])})" for rater, stations in self.left.raters.items()}

    @property
    def candidates(self) -> list[str]:
        return list(map(as_listed, self.result.candidates))

    @property
    def absentees(self) -> dict[str, str]:
        absent = set(self.left.absentees)
        return {row.candidate: as_listed(row) for row in self.result.candidates if row.candidate in absent}

    @property
    def can_remove_severity(self) -> bool:
        effect = self.result.rater_effect
        return bool(effect and effect.allowances and effect.allowances != self.left.allowances)

    @property
    def grades(self) -> list[str]:
        return [grade.label for grade in self.result.regressions.scale.grades] if self.result.regressions else []
