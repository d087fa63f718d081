"""The form on which a reading is checked: what it shows, and what its answers do to the settings.

Its fields are numbered by place in the reading. Only an answer that differs from what was shown becomes a setting.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from app.web.forms.answers import with_answers, without_answers
from app.web.forms.class_list import ListFields, choice_for, use_of, uses_of
from app.web.forms.settings import Typed, Values, applied, checked, fields_of, number_or_text
from osce.exam.choices.settings import Correction, Settings
from osce.exam.problems import Place, Problem, Refusal
from osce.sheets.reading import ColumnSeen, Reading, SheetSeen
from osce.sheets.reuse import rekeyed

ROLES = {
    "": "Not known",
    "candidate": "Candidate",
    "station": "Station",
    "rater": "Rater",
    "item": "Names the item",
    "label": "Describes the item",
    "score": "The score",
    "marks": "Marks",
    "station_score": "This station's score",
    "rater_score": "This rater's score",
    "max": "Maximum",
    "weight": "Weight",
    "total": "A total, to be checked",
    "global": "Global grade",
    "circuit": "Circuit",
    "variant": "The station's variant",
    "stage": "Stage (1 or 2)",
    "domain": "The item's domain",
    "comment": "Comments for the candidate",
    "flag": "Flags for the board",
    "linking": "Only for linking?",
    "attendance": "Attendance",
    "ignore": "Not used",
}
MOST_FIXES = 100
MOST_COLUMNS = 120


@dataclass(frozen=True)
class CheckForm:
    reading: Reading
    problems: list[Problem]
    settings: Settings
    hashes: dict[str, str]
    """Each file's SHA-256, by its name."""

    @property
    def sheet_titles(self) -> dict[str, str]:
        return {str(n): sheet.title for n, sheet in enumerate(self.reading.sheets)}

    @cached_property
    def lists(self) -> ListFields:
        return ListFields(self.reading, self.settings)

    def uses(self, sheet: SheetSeen) -> dict[str, str]:
        return uses_of(sheet)

    @property
    def variants(self) -> dict[str, list[str]]:
        """By station, for those that have several."""
        found = defaultdict(list)
        for row in self.reading.blueprint.variants:
            found[row.station].append(row.variant)
        return {station: names for station, names in found.items() if len(names) > 1}

    @property
    def lacking(self) -> dict[tuple[str, ...], list[str]]:
        """The stations at which marks are missing, by who lacks them, so that one absence takes one row."""
        found = defaultdict(list)
        for station, names in self.reading.lacking.items():
            found[tuple(names)].append(station)
        return found

    def columns(self, sheet: SheetSeen) -> list[ColumnSeen]:
        """With a column for each candidate there may be thousands, all alike."""
        return [c for n, c in enumerate(sheet.columns) if n < MOST_COLUMNS or c.role != "marks"]

    @cached_property
    def shown(self) -> dict[str, str]:
        fields, domains = fields_of(self.settings) | self.lists.shown, defaultdict(list)
        for row in self.reading.blueprint.domains:
            domains[row.station, row.item].append(row.domain)
        for s, sheet in enumerate(self.reading.sheets):
            fields[f"use-{s}"] = use_of(sheet)
            fields[f"header-{s}"], fields[f"station-{s}"] = str(sheet.header_row or ""), sheet.station or ""
            fields[f"stage-{s}"] = str(sheet.stage or "")
            fields |= {
                f"role-{s}-{column.letter}": "" if column.in_doubt else column.role or "" for column in sheet.columns
            }
        for s, (station, items) in enumerate(self.reading.maxima.items()):
            weights = self.reading.weights.get(station, {})
            for i, (item, maximum) in enumerate(items.items()):
                fields[f"max-{s}-{i}"] = f"{maximum:g}" if maximum else ""
                fields[f"weight-{s}-{i}"] = f"{weights.get(item, 1):g}"
                fields[f"domain-{s}-{i}"] = "; ".join(domains[station, item])
        fields["due"] = "all" if self.settings.sheets.every_station_due else "found"
        fields["encoding"] = next((each.encoding for each in self.reading.decodings), "")
        return fields

    def answered(self, typed: Typed) -> Settings:
        """Raises a `Refusal` if an answer is not valid."""
        changed = {name: text for name, text in typed.items() if text != self.shown.get(name, "")}
        values = applied(typed, self.settings)
        without_answers(values, self.settings, typed)
        for kind in ("corrections", "renames", "changes"):
            values[kind] = [old for n, old in enumerate(values[kind]) if f"undo-{kind}-{n}" not in typed]
        values = with_answers(values, self.problems, typed)
        self._set_numbers(changed, "max", values["sheets"]["maxima"])
        self._set_numbers(changed, "weight", values["sheets"]["weights"])
        self._set_domains(changed, values["sheets"]["domains"])
        self._map_sheets(changed, values["sheets"])
        self.lists.apply(typed, changed, values)
        if "due" in changed:
            values["sheets"]["every_station_due"] = changed["due"] == "all"
        values["sheets"]["encoding"] = changed.get("encoding") or values["sheets"].get("encoding")
        values["corrections"] += self._corrections(typed)
        for correction in values["corrections"][self._corrections_kept(typed) :]:
            correction["sha256"] = self.hashes.get(correction["file"])
        slips = (slip for n, slip in enumerate(self.reading.slips) if f"slip-{n}" in typed)
        values["renames"] += [{"of": slip.of, "name": slip.name, "to": slip.like} for slip in slips]
        return checked(values)

    def new_corrections(self, typed: Typed) -> list[Correction]:
        return checked({"corrections": list(self._corrections(typed))}).corrections

    def _corrections_kept(self, typed: Typed) -> int:
        return sum(f"undo-corrections-{n}" not in typed for n in range(len(self.settings.corrections)))

    def _map_sheets(self, changed: Typed, mapping: Values) -> None:
        for s, sheet in enumerate(self.reading.sheets):
            choice: Values = {
                name: changed[key] or None
                for name, key in (("header_row", f"header-{s}"), ("station", f"station-{s}"), ("stage", f"stage-{s}"))
                if key in changed
            }
            if use := changed.get(f"use-{s}"):
                choice |= choice_for(use)
            if sheet.station and choice.get("station"):
                for name in ("maxima", "weights", "domains"):
                    mapping[name] = rekeyed(mapping[name], [(sheet.station, choice["station"])])
            if choice:
                mapping["by_sheet"][sheet.title] = mapping["by_sheet"].get(sheet.title, {}) | choice
            for column in sheet.columns:
                if (field := f"role-{s}-{column.letter}") in changed:
                    _set_role(column, changed[field], mapping["columns"])

    def _set_numbers(self, changed: Typed, kind: str, numbers: Values) -> None:
        for s, (station, items) in enumerate(self.reading.maxima.items()):
            names = {f"{kind}-{s}-{i}": f"{station} / {item}" if item else station for i, item in enumerate(items)}
            for field, name in (names | {f"{kind}-{s}": station}).items():
                if text := changed.get(field):
                    numbers[name] = number_or_text(text)
                elif text == "":
                    numbers.pop(name, None)

    def _set_domains(self, changed: Typed, domains: Values) -> None:
        """A field that is emptied says that the item has none, whatever the files suggest."""
        for s, (station, items) in enumerate(self.reading.maxima.items()):
            for i, item in enumerate(items):
                if (text := changed.get(f"domain-{s}-{i}")) is not None:
                    domains[f"{station} / {item}" if item else station] = text

    def _corrections(self, typed: Typed) -> Iterator[Values]:
        cells = {f"fix-{n}": (problem.cell, problem.rival) for n, problem in enumerate(self.problems[:MOST_FIXES])}
        cells |= {f"blank-{n}": (blank.place, None) for n, blank in enumerate(self.reading.blanks)}
        cells["any"] = (self._chosen_cell(typed), None)
        for name, (own, rival) in cells.items():
            value, reason = typed.get(f"{name}-value", ""), typed.get(f"{name}-reason", "")
            action = typed.get(f"{name}-action") or (value and "set")
            cell, action = (rival, "omit_row") if action == "omit_rival" else (own, action)
            if cell and action:
                if not reason:
                    raise _refusal(f"Give a reason for the correction at {cell.place}.")
                if action == "set" and not value:
                    raise _refusal(f"Type the right value for {cell.place}, or - for none.")
                yield cell.model_dump() | {
                    "action": action,
                    "value": value if action == "set" else "",
                    "reason": reason,
                }

    def _chosen_cell(self, typed: Typed) -> Place | None:
        if not (typed.get("any-action") or typed.get("any-value")):
            return None
        sheet = {str(n): sheet for n, sheet in enumerate(self.reading.sheets)}.get(typed.get("any-sheet", ""))
        address = re.fullmatch(r"([A-Z]{1,5})([1-9]\d{0,8})", typed.get("any-cell", "").upper(), re.ASCII)
        if not (sheet and address):
            raise _refusal("Give the cell to correct as a spreadsheet names it, such as D12.")
        return Place(file=sheet.file, sheet=sheet.name, row=int(address[2]), column=address[1])


def _set_role(column: ColumnSeen, role: str, roles: Values) -> None:
    """Taking one item in or out says nothing of another station's item with its number. The rest holds for all."""
    roles.pop(column.own_key, None)
    if not role:
        roles.pop(column.key, None)
    elif {role, column.role} == {"marks", "ignore"} and not column.in_doubt:
        roles[column.own_key] = role
    else:
        roles[column.key] = role


def _refusal(message: str) -> Refusal:
    return Refusal([Problem(code="bad_correction", message=message)])
