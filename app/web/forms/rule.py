"""What the pass rule's form offers: a row for each of the exam's own stations, variants and domains."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.web.forms.settings import MOST_BANDS, Typed, band_fields, entries_in, entry_field
from osce.exam.blueprint import Blueprint
from osce.exam.choices.settings import Settings
from osce.exam.names import name_key
from osce.exam.words import listed
from osce.results import Result
from osce.sheets.reading import Reading
from osce.standard.wording.rule_words import rule_clauses

_SPARE_BANDS = 3
_MOST_STATIONS = 40


@dataclass(frozen=True)
class Row:
    field: str
    name: str
    value: str
    is_stray: bool
    """Whether the rule names it and the files do not. It stays in the rule until someone takes it out."""


@dataclass(frozen=True)
class RuleForm:
    fields: Typed
    labels: Sequence[str] = ()
    """The stations, with each variant apart. There are none until the files have been read."""
    blueprint: Blueprint = Blueprint()  # noqa: RUF009

    @classmethod
    def of(cls, fields: Typed, reading: Reading) -> "RuleForm":
        return cls(fields, list(reading.maxima | reading.lacking), reading.blueprint)

    @property
    def stations(self) -> list[str]:
        return list(dict.fromkeys(map(self.blueprint.station_of, self.labels)))

    def in_words(self, settings: Settings, result: Result | None = None) -> list[str]:
        """A result also knows which stations were dropped, and what a derived minimum came to."""
        clauses = result.clauses if result else rule_clauses(settings, self.stations, self.blueprint)
        panel = [f"{name} to {cut:g}%" for name, cut in settings.standard.angoff_cuts.items()]
        angoff = [f"An Angoff panel set the cut at {listed(panel, _MOST_STATIONS)}."] if panel else []
        return [*clauses, *angoff]

    def rows(self, setting: str) -> list[Row]:
        """A row has the field of the entry that is there, however that spells the name."""
        given, rows = entries_in(self.fields, setting), []
        for name in self._offered(setting):
            key = next((key for key in given if name_key(key) == name_key(name)), name)
            rows.append(Row(entry_field(setting, key), name, given.pop(key, ""), is_stray=False))
        return rows + [Row(entry_field(setting, n), n, text, self._is_stray(setting, n)) for n, text in given.items()]

    def _offered(self, setting: str) -> Sequence[str]:
        """Each variant has its own cut, but weighs what its station does."""
        if "domain" in setting:
            return self.blueprint.domain_names
        return self.labels if setting == "angoff_cuts" else self.stations

    def _is_stray(self, setting: str, name: str) -> bool:
        if "domain" in setting:
            return bool(self.labels) and name_key(name) not in map(name_key, self.blueprint.domain_names)
        return bool(self.labels) and not any(self.blueprint.are_called(self.labels, name))

    @property
    def bands(self) -> list[tuple[str, str]]:
        """The two fields of each band, and of a few more."""
        used = [n for n in range(MOST_BANDS) if any(map(self.fields.get, band_fields(n)))]
        return [band_fields(n) for n in range(min(max(used, default=-1) + 1 + _SPARE_BANDS, MOST_BANDS))]

    @property
    def minima(self) -> dict[str, str]:
        """The choices for the minimum of stations, among which is always the one that is set."""
        counts = {str(n): str(n) for n in range(1, (len(self.stations) or _MOST_STATIONS) + 1)}
        choices = {"0": "No minimum", "derived": "Derived from the marks", **counts}
        chosen = self.fields.get("minimum_stations") or "0"
        return choices | {chosen: choices.get(chosen, chosen)}

    def uses(self, *settings: str) -> bool:
        """Whether any of these is set, so that its part of the form should be open."""
        texts = [self.fields.get(setting, "") for setting in settings]
        texts += [text for setting in settings for text in entries_in(self.fields, setting).values()]
        texts += [self.fields.get(field, "") for band in self.bands for field in band if "bands" in settings]
        return any(text not in ("", "False", "no_decision") for text in texts)
