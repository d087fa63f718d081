"""How an exam is made up: its stations' variants, who was due at which stations, and what each item tests."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from pydantic import BaseModel, Field

from osce.exam.names import name_key
from osce.exam.privacy.mentions import CandidateNames, PlaceName

Value = TypeVar("Value")


class Variant(BaseModel, frozen=True):
    """One version of a station. It has its own items, raters and cut, so the ratings list it as a station."""

    label: PlaceName = Field(description="What the ratings call it. A station's only variant has the station's name.")
    station: PlaceName
    variant: PlaceName


class Form(BaseModel, frozen=True):
    """The stations that some candidates were due at, where days or sites had different ones."""

    stations: list[PlaceName]
    candidates: CandidateNames


class ItemDomain(BaseModel, frozen=True):
    station: PlaceName = Field(description="As the ratings call it, so a variant has its label.")
    item: PlaceName = Field(description="Empty for a station total.")
    domain: PlaceName


class Blueprint(BaseModel, frozen=True):
    """All of it is empty for an exam in which everyone takes the same stations, and no item has a domain."""

    variants: list[Variant] = []
    forms: list[Form] = Field(default=[], description="Whoever is in none of them was due at every station.")
    second_stage: list[PlaceName] = Field(default=[], description="Stations that only those who are recalled take.")
    domains: list[ItemDomain] = Field(default=[], description="An item may be in several domains, or in none.")

    @property
    def domain_names(self) -> list[str]:
        return list(dict.fromkeys(row.domain for row in self.domains))

    @cached_property
    def _variants(self) -> dict[str, Variant]:
        return {variant.label: variant for variant in self.variants}

    def station_of(self, label: str) -> str:
        """The station that a variant is a version of. Any other name is a station's own."""
        return self._variants[label].station if label in self._variants else label

    def variant_of(self, label: str) -> str | None:
        return self._variants[label].variant if label in self._variants else None

    def in_full(self, label: str) -> str:
        """With its variant, even if that is the station's only one."""
        variant = self.variant_of(label)
        return label if variant is None else variant_label(self.station_of(label), variant)

    def are_called(self, labels: Sequence[str], name: str) -> list[bool]:
        """Whether each goes by that name, as a setting writes it. A station's name is that of all its variants."""
        return [name_key(name) in map(name_key, (each, self.in_full(each), self.station_of(each))) for each in labels]

    def by_label(self, values: Mapping[str, Value], labels: Sequence[str]) -> dict[str, Value]:
        """What the settings give each label. An entry for one variant outranks one for its station."""
        keyed = {name_key(name): value for name, value in values.items()}
        names = ((label, (self.station_of(label), self.in_full(label), label)) for label in labels)
        return {label: keyed[key] for label, own in names for key in map(name_key, own) if key in keyed}

    def same_variants(self, values: Mapping[str, Value], labels: Sequence[str]) -> dict[str, Value]:
        """What another exam gives each label. There, a station's name stands for no variant but its only one."""
        keyed, found = {name_key(name): value for name, value in values.items()}, {}
        for label in labels:
            key = name_key(self.in_full(label))
            has_others = self.variant_of(label) and any(k.startswith(name_key(f"{label} (")) for k in keyed)
            if key in keyed or (not has_others and (key := name_key(label)) in keyed):
                found[label] = keyed[key]
        return found

    def within(self, labels: Sequence[str], items: Collection[tuple[str, str]]) -> "Blueprint":
        """Without the stations and items that are not among these."""
        stations = set(map(self.station_of, labels))
        return Blueprint(
            variants=[variant for variant in self.variants if variant.label in labels],
            forms=[
                form.model_copy(update={"stations": [s for s in form.stations if s in stations]}) for form in self.forms
            ],
            second_stage=[station for station in self.second_stage if station in stations],
            domains=[row for row in self.domains if (row.station, row.item) in items],
        )

    def lengths(self, stations: Sequence[str]) -> list[int]:
        """How many of these stations a form has in its first stage, fewest first."""
        first = set(stations) - set(self.second_stage)
        return sorted({len(first.intersection(form.stations)) for form in self.forms} or {len(first)})


def variant_label(station: str, variant: str) -> str:
    return f"{station} ({variant})"
