"""Which elements each observation belongs to: by the fields of its line, or by `Dvalues=`."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osce.exam.grouping import Indices
from osce.sheets.linacre.elements import Element, ElementList
from osce.sheets.linacre.lines import Line
from osce.sheets.linacre.specification import Slot, Specification

_LONGEST_RANGE = 10_000
_MOST_ELEMENTS = 100_000
_CELLS_FOR_A_MARK = 3
"""As in any upload, a third of the cells may be marks."""
_COUNTERS = ("$line", "$cumulative")


@dataclass(frozen=True)
class DataFile:
    file: str
    sheet: str | None
    fields: pd.DataFrame
    """Text, by line number and position."""
    exact: dict[int, list[str]]
    """By line number, the marks that OSCE Board had to round."""
    lines_before: int
    """In the earlier files."""

    def line(self, at: int) -> Line:
        """The line with this place among the lines of data."""
        return Line(self.file, self.sheet, int(self.fields.index[at]), "")


def find_observations(specification: Specification, data: DataFile, room: int) -> pd.DataFrame:
    """Each observation's `row`, its `position` in that line, and its element under each facet's number."""
    slots = [slot for slot in specification.slots if slot.elements]
    own = [(slot, *_spans(slot, data, specification)) for slot in slots if not _is_derived(slot)]
    if not own:
        raise data.line(0).fault("No facet is given in the data, nor by a number in Dvalues=.")
    counts = _counts(np.array([sizes for _, _, sizes in own]), data, specification.first_observation, room)
    line = np.repeat(np.arange(len(counts)), counts)
    turn = np.arange(len(line)) - np.repeat(np.cumsum(counts) - counts, counts)
    found = pd.DataFrame({"row": data.fields.index[line], "position": specification.first_observation + turn})
    for slot, firsts, sizes in own:
        numbers, elements = firsts[line] + turn * (sizes[line] > 1), _list_of(slot)
        for at in line[pd.factorize(numbers)[0] == _MOST_ELEMENTS][:1]:
            raise data.line(at).fault(f"{elements.name} has over {_MOST_ELEMENTS:,} elements, the limit.", "too_large")
        found[elements.number] = _merged(elements, numbers)
    for slot in filter(_is_derived, slots):
        found[_list_of(slot).number] = _merged(_list_of(slot), _derived(slot, specification, found))
    return found


def _list_of(slot: Slot) -> ElementList:
    assert slot.elements is not None
    return slot.elements


def _is_derived(slot: Slot) -> bool:
    return slot.supplied is not None and len(slot.supplied[1]) > 1


def each_number(numbers: "pd.Series[int] | Indices", meaning: Callable[[int], object], kind: type = int) -> np.ndarray:
    """The meaning of each, worked out once for each different number."""
    codes, distinct = pd.factorize(numbers)
    return np.array([meaning(int(number)) for number in distinct], kind)[codes]


def _merged(elements: ElementList, numbers: Indices) -> Indices:
    return each_number(numbers, lambda number: (elements.get(number) or Element()).target or number)


def _spans(slot: Slot, data: DataFile, specification: Specification) -> tuple[Indices, Indices]:
    """The first element that each line gives, and how many it gives."""
    lines = len(data.fields)
    if slot.supplied is None:
        codes, texts = pd.factorize(data.fields[slot.position])
        firsts = np.unique(codes, return_index=True)[1]
        spans = [_identified(t, slot, data.line(at), specification) for t, at in zip(texts, firsts, strict=True)]
        return np.array([span.start for span in spans])[codes], np.array(list(map(len, spans)))[codes]
    line, (value,) = slot.supplied
    if value.casefold() in _COUNTERS:
        if data.fields.index[-1] != lines:
            raise line.unsupported(f"{value} with other lines among the data", "Put the data alone in a file.")
        before = data.lines_before * (value.casefold() == "$cumulative")
        return np.arange(1, lines + 1) + before, np.ones(lines, int)
    if value.startswith("$"):
        raise line.unsupported(f"“{value[:40]}” in Dvalues=")
    span = line.elements(value) or _identified(value, slot, line, specification)
    return np.full(lines, span.start), np.full(lines, len(span))


def _identified(text: str, slot: Slot, line: Line, specification: Specification) -> range:
    elements = _list_of(slot)
    labelled = elements.labelled(text) if "L" in slot.identifiers else []
    if labelled and slot.identifiers == "NL" and re.fullmatch(r"\d{1,10}([-_]\d{1,10})?", text, re.ASCII):
        labelled = [] if elements.get(int(re.split("[-_]", text)[0])) else labelled
    if len(labelled) > 1:
        raise line.fault(f"Several elements of {elements.name} have the label “{text[:40]}”. Give each its own.")
    if labelled:
        return range(labelled[0], labelled[0] + 1)
    span = line.elements(text.removesuffix(".0"))
    if span and slot.identifiers == "L":
        is_unlabelled = len(span) == 1 and not (elements.get(span.start) or Element()).label
        span = span if is_unlabelled or span.start == specification.null else None
    if span:
        return span
    if not text:
        raise line.fault(f"This line gives no element of {elements.name}. Note that a ; starts a comment.", "bad_data")
    if "L" in slot.identifiers:
        raise line.fault(f"No element of {elements.name} has the whole label “{text[:40]}”.", "bad_data")
    raise line.fault(
        f"“{text[:40]}” is not the number of an element of {elements.name}. A line of headings needs a ; before it, "
        "labels need Delements=, and a range that a spreadsheet would turn into a date is written 1-5a.",
        "bad_data",
    )


def _counts(sizes: Indices, data: DataFile, first: int, room: int) -> Indices:
    """How many observations each line is for. `sizes` has a row for each facet. Any left off the end are missing."""
    counts: Indices = sizes.max(axis=0)
    filled = data.fields.to_numpy() != ""
    given = filled.shape[1] - filled[:, ::-1].argmax(axis=1) - first
    for at in np.flatnonzero((sizes > 1).sum(axis=0) > 1)[:1]:
        raise data.line(at).fault("Only one facet in a line can have a range.", "bad_data")
    for at in np.flatnonzero(counts > _LONGEST_RANGE)[:1]:
        message = f"This line has a range of {counts[at]:,} elements, and the limit is {_LONGEST_RANGE:,}."
        raise data.line(at).fault(message, "too_large")
    spanned = np.maximum.accumulate(counts + first) * np.arange(1, len(counts) + 1)
    for at in np.flatnonzero(np.maximum(spanned, _CELLS_FOR_A_MARK * np.cumsum(counts)) > room)[:1]:
        raise data.line(at).fault("With this line, the data span more cells than an upload may have.", "too_large")
    for at in np.flatnonzero(given > counts)[:1]:
        message = f"This line has {given[at]} observations, and its elements allow for {counts[at]}."
        raise data.line(at).fault(f"{message} Several need a range, such as 1-{given[at]}.", "bad_data")
    return counts


def _derived(slot: Slot, specification: Specification, found: pd.DataFrame) -> Indices:
    """The elements that are another facet's groups, or are spelt in some columns of its labels."""
    assert slot.supplied is not None
    line, (place, *how) = slot.supplied
    source = {str(n): other.elements for n, other in enumerate(specification.slots, 1)}.get(place)
    by_group = [text.casefold() for text in how] == ["$group"]
    by_columns = len(how) == 2 and all(re.fullmatch(r"[1-9]\d{0,3}", text) for text in how)
    if source is None or source.number not in found or not (by_group or by_columns):
        raise line.unsupported(f"“{', '.join([place, *how])[:40]}” in Dvalues=")

    def element_for(number: int) -> int:
        if (element := source.get(number)) is None or number == specification.null:
            return specification.null or 0
        if by_group:
            return element.group or 0
        return _spelt(element.label[int(how[0]) - 1 :][: int(how[1])].strip(), _list_of(slot), line)

    return each_number(found[source.number], element_for)


def _spelt(part: str, elements: ElementList, line: Line) -> int:
    if re.fullmatch(r"\d{1,9}", part, re.ASCII):
        return int(part)
    if len(found := elements.labelled(part) or elements.starting(part)) != 1:
        raise line.fault(f"Dvalues= takes “{part}” from a label, and that is not one element of {elements.name}.")
    return found[0]
