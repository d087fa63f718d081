"""The browser's fields for `Settings`. A form changes the settings that it has fields for, and keeps the rest."""

import json
import re
from collections.abc import Mapping
from typing import Any

from starlette.datastructures import FormData

from app.store.errors import NotNow
from app.store.tables import Revision
from osce.exam.settings import Settings, parse_settings
from osce.irt.models import MODELS
from osce.sheets.cells.values import number

Typed = Mapping[str, str]
Values = dict[str, Any]
"""Settings as plain data, not yet checked."""

MODEL_CHOICES = {
    "auto": "Whichever suits the marks",
    **{name: f"{name}: {model.title}" for name, model in MODELS.items()},
    "totals": "totals: Station totals, with raters pooled",
    "averaging": "averaging: Mean marks, with no model",
    "none": "none: The pass mark only",
}
_PLACES = {
    "borderline_grade": ("standard", "borderline_grade"),
    "grades": ("standard", "grades"),
    "weighting": ("standard", "weighting"),
    "blank_items": ("standard", "blank_items"),
    "sem_added": ("rule", "sem_added"),
    "minimum_stations": ("rule", "minimum_stations"),
    "critical_stations": ("rule", "critical_stations"),
    "decimal_places": ("rule", "decimal_places"),
    "rounded": ("rule", "rounded"),
    "round_stations": ("rule", "round_stations"),
    "angoff": ("standard", "angoff"),
    "linking_candidates": ("linking", "candidates"),
    "linking_raters": ("linking", "raters"),
    "allocated_at_random": ("linking", "allocated_at_random"),
    "model": ("model", "name"),
    "seed": ("model", "seed"),
    "compare": ("model", "compare"),
}


def typed_in(form: FormData) -> Typed:
    return {name: value.strip() for name, value in form.items() if isinstance(value, str)}


def fields_of(settings: Settings) -> dict[str, str]:
    return {field: _as_text(getattr(getattr(settings, section), name)) for field, (section, name) in _PLACES.items()}


def refused_fields(text: str) -> dict[str, str]:
    """What was given for each field, in settings that were refused, so that the form can show it for correcting."""
    try:
        values = json.loads(text)
        return {
            field: _as_text(values[at][name]) for field, (at, name) in _PLACES.items() if name in values.get(at, {})
        }
    except (ValueError, TypeError, AttributeError):
        return {}


def applied(typed: Typed, settings: Settings) -> Values:
    """An empty field puts its setting back to the default."""
    values = settings.model_dump(mode="json")
    for field, (section, name) in _PLACES.items():
        if typed.get(field):
            values[section][name] = _from_text(field, typed[field])
        elif field in typed:
            del values[section][name]
    return values


def checked(values: Values) -> Settings:
    """Raises a `Refusal` if a field is not valid."""
    return parse_settings(json.dumps(values))


def layout_of(settings: Settings) -> Settings:
    """What says how files are laid out, and so can serve another sitting."""
    grades = settings.standard.model_dump(include={"grades", "borderline_grade"})
    by_sheet = {title: choice for title, choice in settings.sheets.by_sheet.items() if not choice.overrides}
    # Which attempt counts is decided for one sitting, and so is which of two files.
    sheets = settings.sheets.model_copy(update={"by_sheet": by_sheet, "repeats": {}})
    return Settings.model_validate({"sheets": sheets, "standard": grades})


def rule_of(source: Settings, others: Settings) -> Settings:
    """The one's pass rule, with the other's everything else."""
    standard = others.standard.model_copy(update={"weighting": source.standard.weighting})
    return others.model_copy(update={"rule": source.rule, "standard": standard})


def seen_in(typed: Typed) -> int:
    """The revision that the form was opened at."""
    return int(text) if re.fullmatch(r"[1-9]\d{0,8}", text := typed.get("revision", ""), re.ASCII) else -1


def current(typed: Typed, last: Revision) -> Typed:
    """The form, unless it is from another revision, in whose reading its numbered fields mean something else."""
    if seen_in(typed) != last.number:
        raise NotNow("The exam has changed since this form was opened, so nothing was saved. Check it again.")
    return typed


def number_or_text(text: str) -> float | str:
    return number(text) if re.fullmatch(r"[+-]?\d{1,9}([.,]\d{1,2}|\.\d*)?", text, re.ASCII) else text


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_as_text, value))
    return f"{value:.15g}" if isinstance(value, float) else "" if value is None else str(value)


def _from_text(name: str, text: str) -> object:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if name in ("critical_stations", "linking_candidates", "linking_raters"):
        return lines
    if name == "grades":
        # One grade is no scale, so a single line must be a list.
        return [number_or_text(grade.strip()) for grade in (lines if len(lines) > 1 else re.split("[,;]", text))]
    return number_or_text(text)
