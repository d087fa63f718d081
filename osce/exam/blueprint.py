"""How an exam is made up: its stations' variants, who was due at which stations, and what each item tests."""

from pydantic import BaseModel, Field

from osce.exam.mentions import CandidateNames, PlaceName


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

    def station_of(self, label: str) -> str:
        """The station that a variant is a version of. Any other name is a station's own."""
        return next((variant.station for variant in self.variants if variant.label == label), label)


def variant_label(station: str, variant: str) -> str:
    return f"{station} ({variant})"
