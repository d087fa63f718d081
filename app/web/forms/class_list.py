"""The part of the check form that says what a sheet is, what a class list's columns hold, and which are kept."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from app.web.forms.settings import Typed, Values
from osce.exam.choices.settings import ListRole, Settings
from osce.exam.names import name_key
from osce.sheets.reading import ColumnSeen, Reading, SheetSeen

_USES = {"class_list": "Use it as a class list", "blueprint": "Use it as a blueprint", "no": "Set this sheet aside"}


def use_of(sheet: SheetSeen) -> str:
    """Which of `uses_of` it has now."""
    return {"set aside": "no", "class list": "class_list", "blueprint": "blueprint"}.get(sheet.state, "yes")


def uses_of(sheet: SheetSeen) -> dict[str, str]:
    if sheet.state in ("class list", "blueprint"):
        return {"marks": "Use it as marks"} | _USES
    return {"yes": "Use this sheet"} | _USES


def choice_for(use: str) -> Values:
    """What a use says in `sheets.by_sheet`."""
    return {"skip": use == "no"} if use in ("yes", "no") else {"holds": use, "skip": None}


@dataclass(frozen=True)
class ListFields:
    reading: Reading
    settings: Settings
    ROLES: ClassVar[dict[ListRole, str]] = {
        "candidate": "Candidate",
        "name": "Name",
        "first_name": "First name",
        "surname": "Surname",
        "email": "Email",
        "attempt": "Attempt",
        "other": "Something else",
    }

    @cached_property
    def _columns(self) -> dict[str, ColumnSeen]:
        sheets = enumerate(self.reading.sheets)
        return {f"listed-{s}-{c.letter}": c for s, sheet in sheets for c in sheet.columns if c.in_list}

    @cached_property
    def groups(self) -> list[str]:
        """The headings that can be ticked. A group that the list lacks is among them, so that it can be unticked."""
        sheets = self.reading.sheets if self.reading.class_list else []
        columns = [column for sheet in sheets if sheet.state == "class list" for column in sheet.columns]
        offered = [column.heading for column in columns if column.in_list in ("other", "attempt")]
        offered += [column.heading for sheet in self.reading.sheets for column in sheet.columns if column.private]
        return list({name_key(heading): heading for heading in [*offered, *self.settings.fairness.groups]}.values())

    def is_ticked(self, field: str, typed: Typed) -> bool:
        if "groups-shown" in typed:
            return field in typed
        return self.groups[int(field.removeprefix("group-"))] in self.settings.fairness.groups

    @property
    def shown(self) -> dict[str, str]:
        return {field: column.in_list or "" for field, column in self._columns.items()}

    def apply(self, typed: Typed, changed: Typed, values: Values) -> None:
        roles = {column.heading: changed[field] for field, column in self._columns.items() if field in changed}
        values["sheets"]["list_columns"] |= roles
        ticked = [heading for n, heading in enumerate(self.groups) if f"group-{n}" in typed]
        if "groups-shown" in typed and set(ticked) != set(self.settings.fairness.groups):
            values["fairness"]["groups"] = ticked
