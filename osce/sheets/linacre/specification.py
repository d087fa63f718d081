"""A specification's instructions, gathered and checked against each other."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pydantic import ValidationError

from osce.exam.names import name_key
from osce.sheets.linacre.asides import Answers
from osce.sheets.linacre.elements import ElementList
from osce.sheets.linacre.keywords import keyword_of
from osce.sheets.linacre.lines import Folder, Line, unquoted
from osce.sheets.linacre.models import Model, Scale

_MOST_FACETS = 30
_MOST_MODELS = 10_000
_MOST_LINES = 300_000
_WITH_LISTS = ("models", "dvalues", "scale", "groups", "labels")
# A model's first facet may be X or B, which is no keyword.
_IN_A_LIST = re.compile(r"[\W\d]|[XB] *[,\t]", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    line: Line
    listed: list[Line] = field(default_factory=list)

    @property
    def values(self) -> list[str]:
        return [unquoted(value) for value in self.line.fields[1:]]

    @property
    def words(self) -> list[str]:
        """For values that have no blanks in them."""
        return " ".join(self.values).split()

    @property
    def entries(self) -> list[tuple[Line, list[str]]]:
        """The fields after the keyword, if there are any, and then those of each line of its list."""
        own = [(self.line, self.line.fields[1:])] if self.values else []
        return own + [(line, line.fields) for line in self.listed]


@dataclass(frozen=True)
class Slot:
    """One facet's place in the data."""

    elements: ElementList | None
    """None if `Entered=` passes it over."""
    position: int | None
    """Its field in a line. None if `Dvalues=` supplies it."""
    supplied: tuple[Line, list[str]] | None
    identifiers: str
    """Whether the data have its elements' numbers (N) or labels (L), and which is tried first."""


@dataclass(eq=False)
class Specification:
    file: str
    slots: list[Slot]
    models: list[Model]
    missing: set[str]
    null: int | None
    """The element number that says that a facet takes no part in an observation."""
    replication: re.Pattern[str]
    raters: int | None
    """The facet that `Inter-rater=` names."""
    answers: Answers | None
    """Set if OSCE Board wrote it."""

    @property
    def lists(self) -> list[ElementList]:
        return [slot.elements for slot in self.slots if slot.elements]

    @property
    def first_observation(self) -> int:
        """Its field in a line."""
        return sum(slot.position is not None for slot in self.slots)


def read_specification(folder: Folder) -> tuple[Specification, Iterator[Line]]:
    """With its lines of data. Raises a `Refusal` at the first thing that cannot be read exactly."""
    lines, start = folder.lines(folder.own), Line(folder.own.name, None, 1, "")
    said = _statements(lines, folder)
    if not said["data"]:
        raise start.fault("This Facets specification has no Data=. Add that line, with the data or their file's name.")
    slots = _slots(said, _element_lists(said["labels"]), start)
    specification = Specification(
        file=folder.own.name,
        slots=slots,
        models=_models(said, sum(slot.elements is not None for slot in slots), start),
        missing={name_key(code) for each in said["missing"] for code in each.words},
        null=None if (null := _number(said["null"], 0)) < 0 else null,
        replication=_replication(said["replication"]),
        raters=next(
            (int(n) for each in said["inter-rater"] for n in each.words[:1] if re.fullmatch(r"\d\d?", n)), None
        ),
        answers=_answers(said["title"]),
    )
    return specification, _data(said["data"], lines, folder)


def _statements(lines: Iterator[Line], folder: Folder) -> dict[str, list[Statement]]:
    """By keyword. It stops at a bare `Data=`, since all that follows is data."""
    said: dict[str, list[Statement]] = defaultdict(list)
    keyword, is_open = "", False
    for line in _limited(lines):
        if is_open and _IN_A_LIST.match(line.text) and (keyword == "labels" or not _ends_a_list(line)):
            said[keyword][-1].listed.append(line)
        elif _ends_a_list(line):
            is_open = False
        else:
            said[keyword := keyword_of(line)].append(statement := Statement(line))
            is_open = keyword in _WITH_LISTS
            if keyword == "labels" and [name_key(value) for value in statement.values] not in ([], ["nobuild"], ["*"]):
                named = _limited(_named_lines(line, folder))
                statement.listed.extend(each for each in named if not re.match(r"(?i)l[a-z]* *=\s*$", each.text))
            if keyword == "data" and not statement.values:
                break
    return said


def _limited(lines: Iterator[Line]) -> Iterator[Line]:
    for n, line in enumerate(lines):
        if n == _MOST_LINES:
            raise line.fault(f"A specification may have {_MOST_LINES:,} lines besides its data.", "too_large")
        yield line


def _ends_a_list(line: Line) -> bool:
    return line.text.startswith("*")


def _named_lines(line: Line, folder: Folder) -> Iterator[Line]:
    """Those of the files that follow the keyword, which are joined by +."""
    for name in re.findall(r'"[^"]+"|[^+"\s][^+"]*', re.split(r"[=,\t]+", line.text, maxsplit=1)[1]):
        if name.strip(" ,\t"):
            yield from folder.named(name, line)


def _data(statements: list[Statement], rest: Iterator[Line], folder: Folder) -> Iterator[Line]:
    for statement in statements:
        for line in _named_lines(statement.line, folder) if statement.values else rest:
            if line.text.strip(" ,\t") != "*" and not re.match(r"(?i)data *=\s*$", line.text):
                yield line


def _numbers(statement: Statement) -> list[int]:
    if not statement.words or not all(re.fullmatch(r"-1|\d{1,10}", word, re.ASCII) for word in statement.words):
        raise statement.line.fault(f"{statement.line.fields[0]}= needs whole numbers.")
    return list(map(int, statement.words))


def _number(statements: list[Statement], default: int) -> int:
    return _numbers(_only(statements))[0] if statements else default


def _only(statements: list[Statement]) -> Statement:
    first, *later = statements
    for other in (other for other in later if other.words != first.words):
        raise other.line.fault(f"{other.line.fields[0]}= is given differently in row {first.line.number}. Keep one.")
    return first


def _element_lists(statements: list[Statement]) -> dict[int, ElementList]:
    lists: dict[int, ElementList] = {}
    for statement in statements:
        current = None
        for line in statement.listed:
            if _ends_a_list(line):
                current = None
            elif current:
                current.add(line)
            else:
                headed = ElementList.headed(line)
                current = lists.setdefault(headed.number, headed)
    names = [name_key(each.name) for each in lists.values()]
    for each in (each for each in lists.values() if names.count(name_key(each.name)) > 1):
        each.name = f"{each.name} (facet {each.number})"
    return lists


def _slots(said: dict[str, list[Statement]], lists: dict[int, ElementList], start: Line) -> list[Slot]:
    order, line = _entry_order(said, start)
    supplied, kinds = _supplied(said["dvalues"], len(order)), _identifiers(said["delements"])
    slots: list[Slot] = []
    for place, number in enumerate(order, 1):
        if number and number not in lists:
            raise line.fault(f"Labels= has no list for facet {number}. Add one, and end each list with a *.")
        if number and order.count(number) > 1:
            raise line.unsupported(f"Entering facet {number} twice, as in a paired comparison,")
        position = None if place in supplied else sum(slot.position is not None for slot in slots)
        slots.append(Slot(lists.get(number), position, supplied.get(place), kinds.get(number) or kinds[None]))
    return slots


def _entry_order(said: dict[str, list[Statement]], start: Line) -> tuple[list[int], Line]:
    """The facet at each place in the data, and the line that says so."""
    sizes, line = (_numbers(_only(said["facets"])), said["facets"][0].line) if said["facets"] else ([2], start)
    order = list(range(1, min(sizes[0], _MOST_FACETS + 1) + 1))
    if said["entered"]:
        order, line = _numbers(_only(said["entered"])), said["entered"][0].line
    if not any(order) or len(order) > _MOST_FACETS:
        raise line.fault(f"The data must have from 1 to {_MOST_FACETS} facets.")
    if len(sizes) > 1 and sizes[1] != len(order):
        raise line.fault(f"Facets= says that the data have {sizes[1]} facets. Entered= must then list as many.")
    return order, line


def _supplied(statements: list[Statement], size: int) -> dict[int, tuple[Line, list[str]]]:
    """What `Dvalues=` says, by place in the data."""
    found = {}
    for line, (place, *rest) in (entry for statement in statements for entry in statement.entries):
        if place not in map(str, range(1, size + 1)) or not rest or int(place) in found:
            raise line.fault(
                f"Dvalues= needs a facet's place in the data, from 1 to {size} and only once, then a value."
            )
        found[int(place)] = line, list(map(unquoted, rest))
    return found


def _identifiers(statements: list[Statement]) -> dict[int | None, str]:
    """What `Delements=` says, by facet. None stands for the rest."""
    found: dict[int | None, str] = {None: "N"}
    for statement in statements:
        for word in statement.words:
            if not (match := re.fullmatch(r"(\d{0,2})(NL|LN|N|L|B)", word.upper())):
                raise statement.line.unsupported(f"“{word[:40]}” in Delements=", "Use N, L, NL or LN.")
            found[int(match[1]) if match[1] else None] = match[2].replace("B", "NL")
    return found


def _models(said: dict[str, list[Statement]], size: int, start: Line) -> list[Model]:
    scales = _scales(said["scale"])
    entries = [entry for statement in said["models"] for entry in statement.entries if entry[1] != ["*"]]
    if len(entries) > _MOST_MODELS:
        raise entries[_MOST_MODELS][0].fault(f"There are over {_MOST_MODELS:,} models, the limit.", "too_large")
    return [Model.of(line, fields, size, scales) for line, fields in entries or [(start, ["?"] * size + ["D"])]]


def _scales(statements: Iterable[Statement]) -> dict[str, Scale]:
    scales: dict[str, Scale] = {}
    for statement in statements:
        name, scale = Scale.declared(statement.line)
        if scales.setdefault(name, scale) is not scale:
            raise statement.line.fault("An earlier Rating scale= has this name too. Keep one.")
        for line in statement.listed:
            scale.add_category(line)
    return scales


def _replication(statements: list[Statement]) -> re.Pattern[str]:
    sign = "".join(_only(statements).words) if statements else ""
    return re.compile(rf"{re.escape(sign or 'R')}(\d+\.?\d*|\.\d+)(?!\S)", re.IGNORECASE | re.ASCII)


def _answers(titles: list[Statement]) -> Answers | None:
    for line in (title.line for title in titles if "answers" in title.line.asides):
        try:
            return Answers.model_validate_json(line.asides["answers"])
        except ValidationError:
            raise line.fault("The comment that OSCE Board wrote on this line is damaged. Delete it.") from None
    return None
