"""The lists under `Labels=`: each has a name, and the numbers and labels of its elements."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

from osce.exam.names import name_key, tidy
from osce.sheets.linacre.asides import exact_name
from osce.sheets.linacre.lines import Line, unquoted

_MOST_RANGES = 1000
_ELEMENT_FIELDS = 6


@dataclass(frozen=True)
class Element:
    label: str = ""
    group: int | None = None
    weight: float | None = None
    target: int | None = None
    """The element that its observations are given to."""
    asides: dict[str, str] = field(default_factory=dict)

    def updated(self, later: "Element") -> "Element":
        """The details of an element that is listed twice are combined."""
        return replace(self, **{name: value for name, value in vars(later).items() if value not in ("", None, {})})


@dataclass
class ElementList:
    """What Facets calls a facet."""

    number: int
    name: str
    line: Line
    is_dummy: bool
    """Whether Facets gives its elements no measures of their own."""
    weighted_on: Line | None = None
    _singles: dict[int, list[tuple[int, Element]]] = field(default_factory=lambda: defaultdict(list))
    _ranges: list[tuple[int, range, Element]] = field(default_factory=list)
    _count: int = 0
    """How many lines it has. Each is kept with its turn, since a later one outranks an earlier."""

    @classmethod
    def headed(cls, line: Line) -> "ElementList":
        number, name, code, *_ = *map(unquoted, line.fields), "", ""
        if not re.fullmatch(r"[1-9]\d?", number):
            raise line.fault("A list under Labels= must start with its facet's number and name, as in “1, Candidates”.")
        return cls(int(number), tidy(name) or f"Facet {number}", line, code[:1].upper() in ("D", "X"))

    def add(self, line: Line) -> None:
        numbers, element = _element(line)
        self._count += 1
        if len(numbers) == 1:
            self._singles[numbers[0]].append((self._count, element))
        elif len(self._ranges) < _MOST_RANGES:
            self._ranges.append((self._count, numbers, element))
        else:
            raise line.fault(f"{self.name} has over {_MOST_RANGES:,} ranges, which is the limit.", "too_large")
        if element.weight not in (None, 1):
            self.weighted_on = self.weighted_on or line

    def get(self, number: int) -> Element | None:
        """None if it is not listed. A range is never spelt out, since it may be vast."""
        found = [(turn, element) for turn, numbers, element in self._ranges if number in numbers]
        in_turn = [element for _, element in sorted(found + self._singles.get(number, []))]
        return reduce(Element.updated, in_turn) if in_turn else None

    def labelled(self, text: str) -> list[int]:
        """The elements that have this label, or whose label starts with it and a colon."""
        return self._by_label.get(name_key(text), [])

    def starting(self, text: str) -> list[int]:
        """The elements whose labels start with it."""
        key = name_key(text)
        return list({n for label, found in self._by_label.items() if key and label.startswith(key) for n in found})

    @cached_property
    def _by_label(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for number in self._singles:
            label = (self.get(number) or Element()).label
            for key in {name_key(label), name_key(label.partition(":")[0])} - {""}:
                found[key].append(number)
        return found

    def names(self, numbers: Iterable[int]) -> dict[int, str]:
        """What to call these elements. Two that share a label, as in "1-17 = Boy", are still two."""
        elements = {number: self.get(number) or Element() for number in numbers}
        exact = {n: name for n, each in elements.items() if (name := exact_name(each.label, each.asides)) is not None}
        names = {number: tidy(element.label) or str(number) for number, element in elements.items()} | exact
        uses = Counter(map(name_key, names.values()))
        return {n: name if uses[name_key(name)] == 1 else f"{name} ({n})" for n, name in names.items()} | exact


def _element(line: Line) -> tuple[range, Element]:
    fields = list(map(unquoted, line.fields))
    if (numbers := line.elements(fields[0])) is None:
        raise line.fault(f"“{fields[0][:40]}” is not an element's number, nor a range such as 1-5.")
    _, label, measure, group, weight, target, *more = *fields, *[""] * (_ELEMENT_FIELDS - len(fields))
    are_whole = all(re.fullmatch(r"\d{0,10}", text, re.ASCII) for text in (group, target))
    if more or not are_whole or not re.fullmatch(r"([-+]?[\d.]+(e[-+]?\d+)?)?", measure, re.IGNORECASE):
        raise line.fault(
            "After an element's label can come only numbers: its measure, group, weight and target. "
            "If the label has a comma or an equals sign, put it in quotation marks."
        )
    details = int(group) if group else None, weight_in(weight, line), int(target or 0) or None
    return numbers, Element(label, *details, line.asides)


def weight_in(text: str, line: Line) -> float | None:
    try:
        weight = float(text) if text else None
    except ValueError:
        weight = math.nan
    if weight is not None and not 0 <= weight < 1e6:
        raise line.fault(f"“{text[:40]}” is not a weight. Give a number that is not below zero.")
    return weight
