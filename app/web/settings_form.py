"""The browser's form for `Settings`."""

import json
import re
from dataclasses import dataclass
from typing import Any

from starlette.datastructures import FormData

from osce.irt.models import MODELS
from osce.problems import Problem, Question, Refusal
from osce.settings import Settings, parse_settings
from osce.sheets.vocabulary import number

ROLES = {
    "": "Choose…",
    "marks": "It holds marks",
    "ignore": "Ignore it",
    "candidate": "It is the candidate",
    "station": "It is the station",
    "rater": "It is the rater",
    "item": "It names the item",
    "label": "It describes the item",
    "score": "It is the score",
    "max": "It is the maximum",
    "total": "It is the total of the items",
    "global": "It is the global grade",
}
MODEL_CHOICES = {name: f"{name}: {model.title}" for name, model in MODELS.items()} | {
    "averaging": "averaging: Mean marks, with no model",
    "none": "none: The pass mark only",
}
_PLACES = {
    "borderline_grade": "standard",
    "grades": "standard",
    "weighting": "standard",
    "sem_added": "rule",
    "minimum_stations": "rule",
    "critical_stations": "rule",
    "seed": "model",
    "compare": "model",
}


@dataclass(frozen=True)
class SettingsForm:
    """The text of each field. A column's role is `column:HEADING`, and a station's maximum `maximum:STATION`."""

    fields: dict[str, str]
    grades_asked: Question | None = None

    @classmethod
    def showing(cls, settings: Settings, problems: list[Problem]) -> "SettingsForm":
        values = {name: getattr(getattr(settings, section), name) for name, section in _PLACES.items()}
        values["model"] = settings.model.name
        values |= {f"column:{heading}": role for heading, role in settings.sheets.columns.items()}
        values |= {f"maximum:{station}": maximum for station, maximum in settings.sheets.maxima.items()}
        return cls({name: _as_text(value) for name, value in values.items()}).asking(problems)

    @classmethod
    def submitted(cls, form: FormData) -> "SettingsForm":
        typed = {name: value.strip() for name, value in form.items() if isinstance(value, str)}
        return cls(cls.showing(Settings(), []).fields | typed)

    def asking(self, problems: list[Problem]) -> "SettingsForm":
        questions = [problem.question for problem in problems if problem.question]
        blanks = {f"{q.setting}:{q.subject}": "" for q in questions if q.setting != "grades"}
        return SettingsForm(blanks | self.fields, next((q for q in questions if q.setting == "grades"), None))

    def about(self, setting: str) -> dict[str, str]:
        prefix = f"{setting}:"
        return {name.removeprefix(prefix): text for name, text in self.fields.items() if name.startswith(prefix)}

    def as_json(self) -> str:
        """Raises a `Refusal` if a field is not valid."""
        sections: dict[str, dict[str, Any]] = {"standard": {}, "rule": {}, "model": {"name": self.fields["model"]}}
        for name, section in _PLACES.items():
            if text := self.fields[name]:
                sections[section][name] = _from_text(name, text)
        sections["sheets"] = {
            "columns": {heading: role for heading, role in self.about("column").items() if role},
            "maxima": {station: _number_or_text(text) for station, text in self.about("maximum").items() if text},
        }
        return parse_settings(json.dumps(sections)).model_dump_json()

    def errors(self) -> list[str]:
        try:
            self.as_json()
        except Refusal as refusal:
            return [problem.message for problem in refusal.problems]
        return []


def _as_text(value: object) -> str:
    if isinstance(value, list):
        return "\n".join(map(_as_text, value))
    return f"{value:.15g}" if isinstance(value, float) else "" if value is None else str(value)


def _from_text(name: str, text: str) -> object:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    if name == "critical_stations":
        return lines
    if name == "grades":
        # One grade is no scale, so a single line must be a list.
        return [_number_or_text(grade.strip()) for grade in (lines if len(lines) > 1 else re.split("[,;]", text))]
    return _number_or_text(text)


def _number_or_text(text: str) -> float | str:
    return number(text) if re.fullmatch(r"[+-]?\d{1,9}([.,]\d{1,2}|\.\d*)?", text, re.ASCII) else text
