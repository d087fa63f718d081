"""Which columns say who, where and how well. A heading puts a column forward, and its values must bear that out."""

import re
from collections import Counter

from osce.exam.choices.settings import ColumnRole
from osce.exam.facets import FACET_ROLES
from osce.exam.names import name_key
from osce.sheets.cells.values import is_absence, number
from osce.sheets.layout.columns import Column, Columns
from osce.sheets.layout.headings import advice_of, heading_words, is_numbered, is_percentage, role_of, says_global
from osce.sheets.layout.roles.grade_column import settle_grade
from osce.sheets.layout.roles.make_up import claim_make_up
from osce.sheets.layout.roles.notes import claim_flags
from osce.sheets.layout.roles.rivals import ask_which, preferred

_NAMING: tuple[ColumnRole, ...] = ("station", "rater", "item", *FACET_ROLES)
_GENERIC_ID = re.compile(r"id( no| number)?|record id|user ?name|user id")
_PRESENT = {"present", "attended", "sat", "late", "p", "ok"}


def can_be(column: Column, role: ColumnRole) -> bool:
    """Whether the column's values allow the role that its heading suggests. "Checks ID /1" is not the candidate."""
    values = column.values
    if values.kind == "times" or role in ("score", "total") or says_global(column.heading):
        return values.kind != "times" or role in ("score", "max")
    is_plainly_named = role_of(column.heading) == role and not is_numbered(column.heading)
    if values.looks_like_marks and not is_plainly_named:
        return False
    if role == "attendance":
        return len(values.words) <= 4 and not column.maximum and (values.kind != "numbers" or values.highest <= 1)
    if role == "circuit" and values.looks_like_marks:
        # Circuits are not counted from zero, and a checklist for anaesthesia has a breathing circuit.
        return False
    if role == "global":
        is_score = len(values.words) > 12 or number(column.maximum) >= 10 or values.share(is_percentage) > 0.5
        return not is_score and not (column.maximum and (values.lowest == 0 or not is_plainly_named))
    # "Station (1-12)" gives a range, not a maximum.
    return not column.maximum or values.kind == "text" or bool(re.search(r"\(1 ?(-|–|to)", column.written))


def choose_candidate(columns: Columns) -> None:
    """Done from a glance at the first rows, since the rows of marks cannot be found without it."""
    nominees = [column for column in columns.having("candidate") if column.stated or can_be(column, "candidate")]
    best = min(nominees, key=_rank_as_candidate, default=None)
    for column in columns.having("candidate"):
        if column is not best:
            column.role = None


def _rank_as_candidate(column: Column) -> tuple[object, ...]:
    """The school's own number comes first, then any other, then a name, and last a number that only counts rows."""
    values, words = column.values, heading_words(column.heading)
    kind = 1 + 2 * _counts_rows(column) if is_generic_id(column) else 2 * _is_name(column)
    mostly_blank = 2 * sum(values.common.values()) < len(values.codes)
    return not column.stated, values.looks_like_marks, mostly_blank, kind, values.is_counter, "cand" not in words, words


def is_generic_id(column: Column) -> bool:
    return bool(_GENERIC_ID.fullmatch(heading_words(column.heading)))


def _is_name(column: Column) -> bool:
    return heading_words(column.heading).endswith("name") or column.values.share(lambda t: re.search(r"\d", t)) < 0.5


def _counts_rows(column: Column) -> bool:
    values = column.values
    rises_from_one = list(values.common) == [str(n + 1) for n in range(len(values.codes))]
    return rises_from_one or (values.is_counter and values.highest < 10_000)


def settle_roles(columns: Columns) -> None:
    """Leave at most one column to each role, and ask where the values cannot choose."""
    for column in columns.all:
        if column.role and column.role != "candidate" and not column.stated and not can_be(column, column.role):
            column.role = "score" if column.role == "global" and _is_a_score(column, columns) else None
    _settle_by_company(columns)
    _settle_repeated_headings(columns)
    if columns.in_doubt:
        return
    _check_candidate(columns)
    for role in _NAMING:
        _settle_names(columns, role)
    settle_grade(columns)
    _settle_attendance(columns)
    for role in ("max", "weight", "linking"):
        if len(rivals := preferred(columns.having(role))) > 1:
            ask_which(rivals, role)
    claim_make_up(columns)
    claim_flags(columns)


def _settle_by_company(columns: Columns) -> None:
    """Some headings mean one thing or another, by what else the table has. "Grade" beside a maximum is a score."""
    if len(grades := columns.having("global")) > 1 and not columns.having("score", "total") and columns.find("max"):
        for column in (column for column in grades if not (column.stated or says_global(column.heading))):
            column.role = "score"
    if len(maxima := columns.having("max")) > 1 and columns.find("item"):
        for column in (c for c in maxima if not c.stated and heading_words(c.heading).startswith("station")):
            column.set_aside("It is the whole station's maximum, and each item has its own.")
    if not columns.find("item"):
        for column in columns.having("label", "weight"):
            column.role = column.role if column.stated or _weights_stations(column, columns) else None


def _weights_stations(column: Column, columns: Columns) -> bool:
    """With no column of items, Weight is either an item or the same for a whole station."""
    station = columns.find("station")
    is_fixed = column.values.follows(station.values) if station else column.values.is_constant
    return column.role == "weight" and is_fixed and bool(columns.having("score", "total"))


def _is_a_score(column: Column, columns: Columns) -> bool:
    """Moodle heads a quiz's score "Grade/20"."""
    values = column.values
    is_large = number(column.maximum) >= 10 or values.highest > 10 or values.share(is_percentage) > 0.5
    return is_large and not columns.having("score", "total")


def _check_candidate(columns: Columns) -> None:
    chosen = columns.find("candidate")
    if chosen is None or chosen.stated:
        return
    spare = columns.having(None)
    if is_generic_id(chosen) and _counts_rows(chosen):
        station = columns.find("station")
        is_a_form = any(c.values.kind == "times" for c in spare) or (station and len(station.values.words) > 1)
        people = [c for c in spare if c.values.kind == "text" and advice_of(c.heading) not in ("words", "status")]
        numbers = [c for c in spare if c.values.looks_like_identifiers and advice_of(c.heading) is None]
        if rivals := numbers or (people if is_a_form else []):
            ask_which([*rivals[:3], chosen], "candidate")
        return
    numbers = [c for c in spare if role_of(c.heading) == "candidate" and can_be(c, "candidate")]
    numbers = [c for c in numbers if not (is_generic_id(c) or _is_name(c) or c.values.is_counter)]
    if rivals := [c for c in numbers if not (c.values.follows(chosen.values) and chosen.values.follows(c.values))]:
        ask_which([chosen, *rivals], "candidate")


def _settle_names(columns: Columns, role: ColumnRole) -> None:
    """Two columns may name one thing, by number and in words. An item's words are then its label."""
    if len(rivals := preferred(columns.having(role))) < 2:
        return
    chosen, *others = sorted(rivals, key=lambda column: _rank_as_name(column, role))
    if role == "item" and not chosen.stated:
        for column in others:
            is_label = column.values.follows(*(c.values for c in (chosen, *columns.having("station"))))
            column.role = "label" if is_label and "domain" not in heading_words(column.heading) else None
    elif all(chosen.values.follows(c.values) and c.values.follows(chosen.values) for c in others):
        for column in others:
            column.set_aside(f"It names the same {role} as {chosen.heading}.")
    else:
        ask_which([chosen, *others], role)


def _rank_as_name(column: Column, role: ColumnRole) -> tuple[object, ...]:
    words = heading_words(column.heading)
    return "domain" in words, words.endswith("name"), role not in words, column.position


def _settle_attendance(columns: Columns) -> None:
    """One column of Present and Absent is a register. Several are a checklist of signs."""
    registers = [
        column
        for column in columns.having(None)
        if column.values.words and column.values.words <= _PRESENT and any(map(is_absence, column.values.texts))
    ]
    if len(registers) == 1 and not registers[0].maximum:
        registers[0].role = "attendance"
    preferred(columns.having("attendance"))


def _settle_repeated_headings(columns: Columns) -> None:
    """A checklist may ask twice for clean hands. Many repeats are stations side by side, with no names over them."""
    used = [c for c in columns.all if c.role not in ("ignore", "label") and c.values.kind in ("numbers", "words")]
    used = [c for c in used if c.role not in (None, "total") or not (advice_of(c.heading) or role_of(c.heading))]
    counts = Counter(name_key(column.heading) for column in used)
    repeated = [column for column in used if counts[name_key(column.heading)] > 1 and not column.stated]
    is_checklist = all(c.role is None and c.maximum for c in repeated) and 2 * len(repeated) < len(used)
    for column in repeated:
        twins = [c for c in repeated if c is not column and name_key(c.heading) == name_key(column.heading)]
        is_copy = any(c.values.texts == column.values.texts and c.values.follows(column.values) for c in twins)
        if not is_checklist or is_copy:
            why = "Several columns have this heading. If they belong to different stations, name each in the row above."
            column.ask(why, *(() if column.key == column.heading else ("ignore", "marks")), code="repeated_heading")


def rank_as_score(column: Column) -> tuple[bool, ...]:
    """Lowest first: the one that the settings name, and then marks before a percentage or a total."""
    is_percent = is_percentage(column.heading) or column.values.share(is_percentage) > 0.5
    role = role_of(column.heading)
    return not column.stated, is_percent, role is None, role == "total"
