"""What the export for student records can be filled from, and whether a layout asks for more than that."""

from collections.abc import Iterator
from dataclasses import dataclass

from osce.exam.choices.export import Export
from osce.exam.names import name_key
from osce.exam.problems import require
from osce.exam.ratings import Ratings
from osce.exam.words import listed
from osce.results import Result
from osce.sheets.lists.columns import headings_in
from osce.sheets.reading import Reading


@dataclass(frozen=True)
class Sitting:
    result: Result
    ratings: Ratings
    reading: Reading

    @property
    def choices(self) -> dict[str, list[str]]:
        """For each kind of column that needs a name, those that it can have."""
        domains = self.ratings.blueprint.domain_names
        return {"station": self.result.stations, "domain": domains, "class_list": headings_in(self.reading)}

    def knows(self, fact: str) -> bool:
        """Whether the files give anyone's name, email or attempt."""
        return self.ratings.class_list is not None and bool(self.ratings.class_list[fact].notna().any())

    def faults_of(self, layout: Export) -> Iterator[str]:
        for column in layout.columns:
            known, wants = self.choices.get(column.holds), f"The column “{column.heading}” is to hold"
            if known is not None and name_key(column.of) not in map(name_key, known):
                what = "the class list's" if column.holds == "class_list" else f"the {column.holds}"
                yield f"{wants} {what} “{column.of}”, but this exam has {listed(known, 20) or 'none'}."
            elif column.holds in ("name", "email", "attempt") and not self.knows(column.holds):
                yield f"{wants} the {column.holds}, but no class list gives it."
        bands = self.result.settings.reporting.bands
        for band in (band for band in layout.band_codes if name_key(band) not in map(name_key, bands)):
            yield f"There is a code for the band “{band}”, but this exam has {listed(bands) or 'no bands'}."

    def check(self, layout: Export) -> None:
        """Raises a `Refusal` that names whatever the layout asks for and the exam lacks."""
        require(*((False, fault) for fault in self.faults_of(layout)))
