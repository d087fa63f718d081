"""The browser's fields for `Settings`. A form changes the settings that it has fields for, and keeps the rest."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote, unquote

from starlette.datastructures import FormData

from app.store import exams
from app.store.errors import NotNow
from app.store.tables import Revision
from osce.exam.choices.settings import Settings
from osce.exam.choices.validation import parsed
from osce.exam.names import name_key
from osce.exam.problems import Problem, Refusal, require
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
MOST_BANDS = 30
_FIELDS = {
    "borderline_grade": ("standard", "borderline_grade", "Borderline grade"),
    "grades": ("standard", "grades", "Grades from worst to best"),
    "weighting": ("standard", "weighting", "Stations count"),
    "blank_items": ("standard", "blank_items", "A blank item"),
    "sem_added": ("rule", "sem_added", "SEMs added to the standard"),
    "minimum_stations": ("rule", "minimum_stations", "Stations a candidate must pass"),
    "recall_sems": ("rule", "recall_sems", "SEMs to clear in the first stage"),
    "minimum_over_both_stages": ("rule", "minimum_over_both_stages", "Stations to pass over both stages"),
    "decimal_places": ("rule", "decimal_places", "Rounding"),
    "rounded": ("rule", "rounded", "What is rounded"),
    "round_stations": ("rule", "round_stations", "Round at each station too"),
    "pass_mark_as": ("reporting", "pass_mark_as", "Report the pass mark as"),
    "cap_resits": ("reporting", "cap_resits", "Cap a second or later attempt at the pass mark"),
    "hold_fails_below": ("reporting", "hold_fails_below", "Report every fail as below the pass mark"),
    "reported_places": ("reporting", "decimal_places", "Round the reported mark"),
    "angoff": ("standard", "angoff", "Angoff standard (%)"),
    "linking_candidates": ("linking", "candidates", "Candidates who are only for linking"),
    "linking_raters": ("linking", "raters", "Raters whose marks are only for linking"),
    "allocated_at_random": ("linking", "allocated_at_random", "Candidates were put in circuits by lot"),
    "model": ("model", "name", "Model"),
    "seed": ("model", "seed", "Seed"),
    "compare": ("model", "compare", "Compare all the models"),
}
"""Each field's section, setting and label."""
LABELS = {field: label for field, (_, _, label) in _FIELDS.items()}
_BY_ENTRY = {
    "critical_stations": "rule",
    "critical_domains": "rule",
    "station_weights": "standard",
    "domain_weights": "standard",
    "angoff_cuts": "standard",
}
"""The settings that have a field for each station or domain, and their sections."""
_ENTRY_WORDS = {
    "station_weights": "The weight of {}",
    "domain_weights": "The weight of the domain {}",
    "angoff_cuts": "The Angoff cut at {}",
    "bands": "The lowest mark for {}",
}
_OF_THE_RULE = ("weighting", "station_weights", "domain_weights", "angoff_cuts", "blank_items")


def typed_in(form: FormData) -> Typed:
    return {name: value.strip() for name, value in form.items() if isinstance(value, str)}


def entry_field(setting: str, name: str) -> str:
    """The name is escaped, since a browser alters some characters in a field's name."""
    return f"{setting}:{quote(name, safe='', errors='replace')}"


def entries_in(fields: Typed, setting: str) -> dict[str, str]:
    """What the fields hold for each station or domain."""
    prefix = entry_field(setting, "")
    return {unquote(field.removeprefix(prefix)): text for field, text in fields.items() if field.startswith(prefix)}


def band_fields(row: int) -> tuple[str, str]:
    return f"band-{row}-name", f"band-{row}-from"


def fields_of(settings: Settings) -> dict[str, str]:
    return dict(_fields(settings.model_dump(include={section for section, _, _ in _FIELDS.values()})))


def refused_fields(revision: Revision) -> dict[str, str]:
    """What was given for each field, if its settings were refused, so that the form can show it for correcting."""
    if not exams.accepted_settings(revision):
        with suppress(ValueError, TypeError, AttributeError):
            return dict(_fields(json.loads(revision.settings)))
    return {}


def _fields(values: Values) -> Iterator[tuple[str, str]]:
    for field, (section, name, _) in _FIELDS.items():
        if name in values.get(section, {}):
            yield field, _as_text(values[section][name])
    for setting, section in _BY_ENTRY.items():
        entries = values.get(section, {}).get(setting, {})
        entries = dict.fromkeys(entries, True) if isinstance(entries, list) else entries
        for name, value in entries.items() if isinstance(entries, dict) else ():
            yield entry_field(setting, str(name)), _as_text(value)
    if isinstance(bands := values.get("reporting", {}).get("bands"), dict):
        for row, band in enumerate([*bands.items(), *[("", "")] * MOST_BANDS][:MOST_BANDS]):
            yield from zip(band_fields(row), map(_as_text, band), strict=True)


def applied(typed: Typed, settings: Settings) -> Values:
    """An empty field puts its setting back to the default. Raises a `Refusal` if two bands have one name."""
    values = settings.model_dump(mode="json")
    for field, (section, name, _) in _FIELDS.items():
        if typed.get(field):
            values[section][name] = _from_text(field, typed[field])
        elif field in typed:
            del values[section][name]
    for setting, section in _BY_ENTRY.items():
        values[section][setting] = _with_entries(values[section][setting], entries_in(typed, setting))
    if band_fields(0)[0] in typed:
        values["reporting"]["bands"] = _bands(typed)
    return values


def _with_entries(old: list[str] | Values, texts: dict[str, str]) -> list[str] | Values:
    if isinstance(old, list):
        return [name for name, ticked in (dict.fromkeys(old, "True") | texts).items() if ticked]
    merged = old | {name: number_or_text(text) for name, text in texts.items()}
    return {name: value for name, value in merged.items() if value != ""}


def _bands(typed: Typed) -> Values:
    rows = [[typed.get(field, "") for field in band_fields(row)] for row in range(MOST_BANDS)]
    keys = [name_key(name) for name, _ in rows]
    twice = {name_key(name): name for name, _ in rows if name and keys.count(name_key(name)) > 1}
    require(*((False, f"Two bands are called {name}. Give each its own name.") for name in twice.values()))
    return {name: number_or_text(start) for name, start in rows if name or start}


def checked(values: Values) -> Settings:
    """Raises a `Refusal` if a field is not valid."""
    return parsed(Settings, json.dumps(values), _as_labelled)


def problems_of(revision: Revision) -> list[Problem]:
    """Those with its settings come first, and here they call each setting what the form does."""
    problems = [Problem(**each) for each in revision.problems]
    try:
        parsed(Settings, revision.settings, _as_labelled)
    except Refusal as refusal:
        return [*refusal.problems, *problems[len(refusal.problems) :]] if problems else []
    return problems


def _as_labelled(path: Sequence[str]) -> str | None:
    match path:
        case ["rule"] | ["reporting"]:
            return "The pass rule"
        case ["reporting", "bands", _, "[key]"]:
            return "The name of a band"
        case [_, setting, name] if setting in _ENTRY_WORDS:
            return _ENTRY_WORDS[setting].format(name or "a band")
    return next((f"“{label}”" for *place, label in _FIELDS.values() if place == list(path)), None)


def layout_of(settings: Settings) -> Settings:
    """What says how files are laid out, and so can serve another sitting."""
    grades = settings.standard.model_dump(include={"grades", "borderline_grade"})
    by_sheet = {title: choice for title, choice in settings.sheets.by_sheet.items() if not choice.overrides}
    # Which attempt counts is decided for one sitting, and so is which of two files.
    sheets = settings.sheets.model_copy(update={"by_sheet": by_sheet, "repeats": {}})
    return Settings.model_validate({"sheets": sheets, "standard": grades})


def rule_of(settings: Settings) -> Values:
    """The whole pass rule, for another sitting. It leaves out what the board decided about this one."""
    standard = settings.standard.model_dump(include=set(_OF_THE_RULE))
    return {"standard": standard, **settings.model_dump(include={"rule", "reporting"})}


def reusable_rule(settings: Settings) -> Settings:
    return Settings.model_validate(rule_of(settings))


def has_rule(settings: Settings) -> bool:
    return rule_of(settings) != rule_of(Settings())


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
    # Every digit is kept, or saving the form would change a weight of a third.
    return repr(value).removesuffix(".0") if isinstance(value, float) else "" if value is None else str(value)


def _from_text(name: str, text: str) -> object:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if name in ("linking_candidates", "linking_raters"):
        return lines
    if name == "grades":
        # One grade is no scale, so a single line must be a list.
        return [number_or_text(grade.strip()) for grade in (lines if len(lines) > 1 else re.split("[,;]", text))]
    return number_or_text(text)


def placing_in(typed: Typed) -> Values:
    """The `exam` section, from a form with a series and a date."""
    return {name: typed.get(name) or None for name in ("series", "date")}
