"""A list of raters as someone types it, or pastes it from a spreadsheet or an email."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from osce.exam.names import name_key, tidy
from osce.exam.problems import Problem, Refusal, require
from osce.planning.basis import Basis, KnownRater

_RATER_HEADINGS = {"rater", "raters", "examiner", "examiners", "assessor", "assessors", "name", "names"}
_ADDRESS = re.compile(r"<?[^\s,;<>]+@[^\s,;<>]+>?")
_BULLET = re.compile(r"^ *(?:[-*•]|\d{1,4}[.)]) +")
_LONGEST_LINE, _MOST_PROBLEMS = 500, 10


@dataclass(frozen=True)
class Listed:
    name: str
    station: str | None
    """Where they must be, if the list says."""
    known: KnownRater | None


class _Unclear(Exception):
    pass


def read_list(text: str, basis: Basis) -> list[Listed]:
    lines = [(n, _BULLET.sub("", line)) for n, line in enumerate(text.splitlines(), 1) if tidy(line).strip(",; ")]
    require((all(len(line) <= _LONGEST_LINE for _, line in lines), "Put each rater on a line of their own."))
    reader, faults, found = _Reader(basis), list[str](), dict[str, tuple[int, Listed]]()
    for number, line in lines[1:] if lines and reader.take_headings(lines[0][1]) else lines:
        try:
            listed = reader.read(line)
        except _Unclear as unclear:
            faults.append(f"Line {number} {unclear}")
            continue
        if (first := found.setdefault(name_key(listed.name), (number, listed))[0]) != number:
            faults.append(f"Lines {first} and {number} both have {listed.name}. A rater can have only one place.")
    if faults:
        raise Refusal(Problem(code="bad_request", message=fault) for fault in faults[:_MOST_PROBLEMS])
    require((found, "List at least one rater."))
    return [listed for _, listed in found.values()]


def as_list(basis: Basis) -> str:
    """The raters of the exam with their stations, to start from."""
    stations = list(dict.fromkeys(each.station for each in basis.stations if each.is_current))
    raters = [each for each in basis.raters if each.is_current]
    placed = [f"{each.name}, {station}" for station in stations for each in raters if each.station == station]
    return "\n".join(placed + [each.name for each in raters if each.station not in stations])


class _Reader:
    def __init__(self, basis: Basis) -> None:
        spellings = Counter(key for each in basis.raters for key in set(map(name_key, each.other_names)))
        self._raters = {
            key: each for each in basis.raters for key in map(name_key, each.other_names) if spellings[key] == 1
        }
        self._raters |= {name_key(each.name): each for each in basis.raters}
        self._stations = {name_key(each.station): each.station for each in basis.raters if each.station}
        self._stations |= {
            name_key(name): each.station for each in basis.stations for name in (each.label, each.station)
        }
        self._headings: list[str] = []
        self._separator = ","

    def take_headings(self, line: str) -> bool:
        self._separator = next((mark for mark in "\t;" if mark in line), ",")
        cells = [name_key(cell) for cell in self._cells(line)]
        if name_key(line) not in self._raters and sum(cell in _RATER_HEADINGS for cell in cells) == 1:
            self._headings = ["rater" if cell in _RATER_HEADINGS else cell.removesuffix("s") for cell in cells]
        return bool(self._headings)

    def _cells(self, line: str) -> list[str]:
        return [tidy(cell) for cell in next(csv.reader([line], delimiter=self._separator, skipinitialspace=True))]

    def read(self, line: str) -> Listed:
        name, station = self._under_headings(line) if len(self._headings) > 1 else self._on_its_own(line)
        if not name:
            raise _Unclear("has no rater's name.")
        known = self._raters.get(name_key(name))
        return Listed(known.name if known else name, station, known)

    def _under_headings(self, line: str) -> tuple[str, str | None]:
        """A heading says which cell is the station, so it may be one that the bank does not have."""
        if any((cells := self._cells(line))[len(self._headings) :]):
            raise _Unclear("has more cells than there are headings. Put a name that has a comma in quotation marks.")
        row = dict(zip(self._headings, cells, strict=False))
        station = row.get("station")
        return row.get("rater", ""), self._stations.setdefault(name_key(station), station) if station else None

    def _on_its_own(self, line: str) -> tuple[str, str | None]:
        """A name or a station may have commas in it, so each place where the line could be split is tried."""
        line = line if name_key(line) in self._raters else line.replace('"', "")
        splits = list(_splits(line))
        name, station = next(((a, b) for a, b in splits if name_key(b) in self._stations), (line, ""))
        if name_key(name) not in self._raters and _ADDRESS.search(line) and (rest := _bare(_ADDRESS.sub("", line))):
            return self._on_its_own(rest)
        name = _bare(name)
        parts = [part for part in re.split(r"[\t,;]", name) if part.strip()]
        is_one_name = len(parts) <= 2 and not re.search(r"[\t;]", name) and not any(map(self._is_rater, parts))
        if not is_one_name and not self._is_rater(name):
            raise _Unclear(
                f"({tidy(line)}) is not one rater and a station of the bank. Give each rater a line. For a new "
                "station, make the first line the headings: rater, station."
            )
        return tidy(name), self._stations[name_key(station)] if station else None

    def _is_rater(self, name: str) -> bool:
        return name_key(name) in self._raters


def _bare(text: str) -> str:
    return text.strip(" \t,;\N{NO-BREAK SPACE}")


def _splits(line: str) -> Iterator[tuple[str, str]]:
    for mark in re.finditer(r"[\t,;]", line):
        yield _bare(line[: mark.start()]), _bare(line[mark.end() :])
