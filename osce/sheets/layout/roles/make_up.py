"""Which columns say how the exam is made up: a station's variant, its stage, and an item's domain."""

import re
from collections.abc import Callable

from osce.exam.choices.settings import ColumnRole
from osce.sheets.cells.remarks import stage_in
from osce.sheets.layout.columns import Column, Columns
from osce.sheets.layout.headings import cores, heading_words

_TAG = r"( (id|no|number|code|name|letter))?"
_HEADINGS: dict[ColumnRole, str] = {
    "variant": rf"((station|case|scenario) )?(variant|variation|version){_TAG}|(variant|version) (station|case)",
    "stage": rf"(exam )?(stage|sequence|phase){_TAG}",
    "domain": rf"((item|skill|marking|assessment) )?domains?{_TAG}|skill( area)?|competenc[ey]",
}


def claim_make_up(columns: Columns) -> None:
    """Whether they turn out to be idle is known only from every sheet together, and so is left to the checks."""
    fits: dict[ColumnRole, Callable[[Column, Columns], bool]] = {
        "variant": _could_be_variants,
        "stage": _could_be_stages,
        "domain": _could_be_domains,
    }
    for role, pattern in _HEADINGS.items():
        headed = [c for c in columns.undecided if any(re.fullmatch(pattern, core) for core in cores(c.heading))]
        found = [c for c in headed if c.values.kind not in ("empty", "times") and fits[role](c, columns)]
        if found and not columns.find(role):
            min(found, key=lambda column: role not in heading_words(column.heading)).use(role)


def may_be_the_forms_own(column: Column) -> bool:
    """A bare "Version" may be that of the form, the tablet's program or the record."""
    return not column.stated and cores(column.heading)[0].startswith("version") and "station" not in column.heading


def _could_be_variants(column: Column, _: Columns) -> bool:
    return not (column.maximum or (column.values.looks_like_marks and may_be_the_forms_own(column)))


def _could_be_stages(column: Column, columns: Columns) -> bool:
    """Numbers under "Sequence" may be marks, or the order of the stations. Then everyone has a 2."""
    values = column.values
    is_unclear = values.kind == "numbers" and "stage" not in heading_words(column.heading)
    if is_unclear and not values.is_constant and (candidate := columns.find("candidate")):
        at_second = set(candidate.values.codes[values.each(stage_in) == "2"])
        if len(at_second) > 0.7 * len(candidate.values.texts):
            return False
    if is_unclear and any(not item.maximum for item in columns.items_beside(column)):
        return False
    return not (column.maximum or values.looks_like_marks) and values.share(stage_in) >= 0.9


def _could_be_domains(column: Column, columns: Columns) -> bool:
    item = columns.find("item")
    if item is None or column.maximum or "domain" in heading_words(item.heading):
        return False
    return column.values.kind != "numbers" or "domain" in heading_words(column.heading)
