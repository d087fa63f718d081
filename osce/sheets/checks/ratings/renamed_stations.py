"""Maxima and weights that the settings give for a station which now has another name."""

import re
from collections import defaultdict

from osce.exam.names import name_key
from osce.exam.problems import Answer, Problem, Question
from osce.exam.ratings import ITEM
from osce.findings import about_files
from osce.sheets.checks.entries import Entries, item_key
from osce.sheets.log import confirmation

_YEAR = re.compile(r"(?<!\d)(19|20)\d\d([-_/ ]\d\d){0,2}(?!\d)")
_MOST_ANSWERS = 12
Numbers = dict[str, dict[str, float]]
"""By `maxima` or `weights`, and then by item. A whole station's number is under the empty name."""


def follow_renamed_stations(entries: Entries) -> bool:
    """A file's name can name its station, and changes from year to year. True if it had to ask."""
    if not (typed := _typed_by_station(entries)):
        return False
    by_station = entries.marks.drop_duplicates(ITEM).groupby("station")["item"]
    items = {str(station): set(map(name_key, names)) for station, names in by_station}
    keys = {name: set(map(name_key, [name, *entries.former_names.get(name, [])])) for name in items}
    known, named = set[str]().union(*keys.values(), *items.values()), set(map(name_key, typed))
    unstated = set(entries.marks.loc[entries.marks["max"] == "", "station"].unique())
    for old in (name for name in typed if name_key(name) not in known):
        wanted = {name_key(item) for numbers in typed[old].values() for item in numbers} - {""}
        heirs = [name for name in keys if not keys[name] & named and wanted <= items[name]]
        heirs = heirs if wanted else [name for name in heirs if name in unstated]
        same = [name for name in heirs if _undated(old) in map(_undated, keys[name])]
        if len(same) == 1:
            entries.former_names.setdefault(same[0], []).append(old)
            entries.log.note(about_files.maxima_carried_over(old, same[0]))
        elif heirs and not entries.log.is_confirmed(f"station_gone: {old}"):
            entries.log.problems.append(_question(old, typed[old], heirs))
    return entries.log.has("station_renamed")


def _typed_by_station(entries: Entries) -> dict[str, Numbers]:
    layout = entries.log.settings.sheets
    typed: dict[str, Numbers] = defaultdict(lambda: defaultdict(dict))
    for kind, numbers in (("maxima", layout.maxima), ("weights", layout.weights)):
        for key, number in numbers.items():
            station, _, item = key.partition(" / ")
            if item or kind == "maxima":
                typed[station][kind][item] = number
    return typed


def _undated(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", _YEAR.sub("", name_key(name))))


def _question(old: str, typed: Numbers, heirs: list[str]) -> Problem:
    gone = confirmation("They are for none of these", f"station_gone: {old}")
    answers = [
        Answer(label=f"They are for {name}", settings=gone.settings | {"sheets": _keyed(typed, name)})
        for name in heirs[:_MOST_ANSWERS]
    ]
    message = f"The settings give {' and '.join(typed)} for “{old}”, which is not in the files. Has it been renamed?"
    ask = Question(setting="sheet", subject=old, answers=(*answers, gone), ranked=len(heirs) == 1)
    return Problem(code="station_renamed", message=message, question=ask)


def _keyed(typed: Numbers, station: str) -> Numbers:
    return {
        kind: {item_key(station, item): number for item, number in numbers.items()} for kind, numbers in typed.items()
    }
