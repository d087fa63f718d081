"""Choices that were made for one set of files, applied to the next, whose names have changed."""

import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import TypeVar

from osce.exam.choices.settings import SheetSettings
from osce.exam.names import name_key
from osce.findings import about_files
from osce.sheets.cells.sheet import Sheet
from osce.sheets.log import Log

Value = TypeVar("Value")
_TITLE = re.compile(r"(.+?\.(?:csv|tsv|txt|xlsx|xlsm|xls|ods))(?:, (.+?))?(?: / .+)?", re.IGNORECASE)


def adapt_layout(sheets: list[Sheet], log: Log) -> None:
    """Point the settings' entries for files that are not here at the sheets that have taken their place."""
    layout, files = log.settings.sheets, {name_key(sheet.file) for sheet in sheets}
    named = {(m[1], m[2]) for key in [*layout.by_sheet, *layout.columns] if (m := _TITLE.fullmatch(key))}
    gone = sorted(((file, name) for file, name in named if name_key(file) not in files), key=str)
    free = [sheet for sheet in sheets if name_key(sheet.file) not in {name_key(file) for file, _ in named}]
    titles: dict[str, str] = {}
    for file, name in gone:
        title = ", ".join(filter(None, (file, name)))
        # Nothing says that a file under a new name is as unwanted, or as final, as the old one was.
        choice = layout.by_sheet.get(title)
        # Nor is any file at all a list because the old one was, or its marks would be lost.
        is_a_list = choice and choice.holds in ("class_list", "blueprint")
        heirs = [s for s in free if not is_a_list or _letters(s.own_name) == _letters(name or file)]
        if not (name is None and choice and choice.skip) and (heir := _heir(file, name, gone, heirs)):
            titles[title] = heir.title
    if titles:
        log.settings = log.settings.model_copy(update={"sheets": retitled(layout, titles)})
        log.note(about_files.layout_carried_over([(new, old) for old, new in titles.items()]))


def _heir(file: str, name: str | None, gone: list[tuple[str, str | None]], free: list[Sheet]) -> Sheet | None:
    """The one sheet of the same name, or the one file whose name differs only in digits, or the only sheet there is."""
    same_name = [sheet for sheet in free if name and name_key(sheet.name or "") == name_key(name)]
    same_file = [sheet for sheet in (same_name if name else free) if _letters(sheet.file) == _letters(file)]
    if len(same_file) == 1 and sum((_letters(f), n) == (_letters(file), name) for f, n in gone) == 1:
        return same_file[0]
    if len(same_name) == 1 and sum(n == name for _, n in gone) == 1:
        return same_name[0]
    return free[0] if len(free) == len(gone) == 1 and not (name and free[0].name) else None


def _letters(file: str) -> str:
    return re.sub(r"[\W\d_]+", "", name_key(PurePath(file).stem))


def retitled(layout: SheetSettings, titles: dict[str, str]) -> SheetSettings:
    """With what was chosen for each old sheet now chosen for the new one."""
    by_sheet = {
        titles.get(key, key): choice.model_copy(update={"overrides": False}) if key in titles else choice
        for key, choice in layout.by_sheet.items()
    }
    return layout.model_copy(update={"by_sheet": by_sheet, "columns": rekeyed(layout.columns, titles.items())})


def rekeyed(entries: dict[str, Value], names: Iterable[tuple[str, str]]) -> dict[str, Value]:
    """With each old name changed to its new one, where it is a whole key or stands before ` / `."""
    new_names = {name_key(old): new for old, new in names}
    parted = ((*key.partition(" / "), value) for key, value in entries.items())
    return {f"{new_names.get(name_key(first), first)}{slash}{rest}": value for first, slash, rest, value in parted}
