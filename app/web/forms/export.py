"""The form for the layout of the export: a row for each column, and a field for each code."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from app.web.forms.settings import Typed, Values, number_or_text
from osce.exam.choices.export import MOST_COLUMNS, Export, ExportColumn
from osce.exam.choices.settings import Settings
from osce.exam.choices.validation import parsed
from osce.exam.names import name_key
from osce.exam.problems import require
from osce.results.sitting import Sitting

OUTCOMES = {
    "pass": "Pass",
    "fail": "Fail",
    "none": "No decision",
    "recall": "Recalled",
    "absent": "Absent",
    "deferred": "Deferred",
    "void": "Void",
    "withheld": "Withheld",
}
_PLAIN = {
    "candidate": "Candidate number",
    "name": "Name",
    "email": "Email",
    "attempt": "Attempt",
    "reported": "Reported mark",
    "result": "Result code",
    "band": "Band",
    "score": "Score",
    "pass_mark": "Their pass mark",
    "stations_passed": "Stations passed",
    "text": "Fixed text",
}
_NAMED = {"station": "A station's score", "domain": "A domain's score", "class_list": "From the class list"}
_SPARE_ROWS = 2


def _choice(column: ExportColumn) -> str:
    return f"{column.holds}:{column.of}" if column.of else column.holds


@dataclass(frozen=True)
class ExportForm:
    sitting: Sitting
    layout: Export
    """The one that it opens with."""

    @cached_property
    def bands(self) -> list[str]:
        """The exam's own, and any other that has a code, so that the code can be taken away."""
        names = [*self.sitting.result.settings.reporting.bands, *self.layout.band_codes]
        return list({name_key(name): name for name in names}.values())

    def options(self, chosen: str) -> dict[str, dict[str, str]]:
        """By group, what a column can hold. What was chosen is there even if this exam lacks it."""
        lacking = [fact for fact in ("name", "email", "attempt") if not self.sitting.knows(fact)]
        lacking += [] if self.bands else ["band"]
        groups = {"": {"": "No column"} | {key: label for key, label in _PLAIN.items() if key not in lacking}}
        groups |= {_NAMED[kind]: {f"{kind}:{n}": n for n in names} for kind, names in self.sitting.choices.items()}
        if not any(chosen in group for group in groups.values()):
            groups["Not in this exam"] = {chosen: _PLAIN.get(chosen) or chosen.partition(":")[2]}
        return {title: group for title, group in groups.items() if group}

    @cached_property
    def shown(self) -> dict[str, str]:
        layout, spellings = self.layout, {name_key(key): key for group in self.options("").values() for key in group}
        fields = {"decimal_places": "" if layout.decimal_places is None else str(layout.decimal_places)}
        for n, column in enumerate(layout.columns):
            holds = spellings.get(name_key(_choice(column)), _choice(column))
            fields |= {f"holds-{n}": holds, f"heading-{n}": column.heading, f"text-{n}": column.text}
        fields |= {f"code-{outcome}": code for outcome, code in layout.codes.model_dump().items()}
        return fields | {f"band-{band}": layout.band_codes.get(band, "") for band in self.bands}

    def rows(self, fields: Typed) -> range:
        used = [n for n in _numbers(fields) if fields[f"holds-{n}"] or fields.get(f"heading-{n}")]
        return range(max(used, default=-1) + 1 + _SPARE_ROWS)

    def answered(self, typed: Typed) -> Export:
        """Raises a `Refusal` if a field is not valid."""
        rows = sorted((n for n in _numbers(typed) if typed[f"holds-{n}"]), key=lambda n: _position(typed, n))
        require((rows, "Choose what at least one column holds."))
        values = {
            "columns": [_column(typed, n) for n in rows],
            "codes": {outcome: typed.get(f"code-{outcome}", "") for outcome in OUTCOMES},
            "band_codes": {
                k.removeprefix("band-"): code for k, code in typed.items() if k.startswith("band-") and code
            },
            "decimal_places": number_or_text(typed.get("decimal_places", "")) if typed.get("decimal_places") else None,
        }
        return parsed(Settings, json.dumps({"export": values}), _named).export or Export()


def _numbers(fields: Typed) -> list[int]:
    found = (re.fullmatch(r"holds-(0|[1-9]\d{0,2})", name, re.ASCII) for name in fields)
    return [int(match[1]) for match in found if match and int(match[1]) < MOST_COLUMNS + _SPARE_ROWS]


def _position(typed: Typed, n: int) -> tuple[float, int]:
    """A column that is given another's place takes it: it goes before that one if it moves up, and after it if down."""
    place = number_or_text(typed.get(f"place-{n}") or str(n + 1))
    require((not isinstance(place, str), f"The place of column {n + 1} must be a number."))
    return float(place), int(float(place) > n + 1) - int(float(place) < n + 1)


def _column(typed: Typed, n: int) -> Values:
    holds, _, of = typed[f"holds-{n}"].partition(":")
    heading, text = typed.get(f"heading-{n}", ""), typed.get(f"text-{n}", "") if holds == "text" else ""
    require((heading or holds != "text", f"Give column {n + 1}, which has fixed text, a heading."))
    return {"heading": heading or of or _PLAIN.get(holds, holds), "holds": holds, "of": of, "text": text}


def _named(path: Sequence[str]) -> str | None:
    """What the form calls the setting at `path`, for a refusal."""
    match list(path[1:]):
        case []:
            return "The layout"
        case ["codes", outcome] if outcome in OUTCOMES:
            return f"The code for “{OUTCOMES[outcome]}”"
        case ["band_codes", band, *_]:
            return f"The code for “{band}”"
        case ["decimal_places"]:
            return "The number of decimal places"
        case ["columns"]:
            return "The list of columns"
        case ["columns", _, *field]:
            return f"A column's {field[0]}" if field else "A column"
    return None
