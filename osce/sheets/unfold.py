"""A table as one entry for each mark, whether it has a row for each mark or a column for each item or candidate."""

import numpy as np
import pandas as pd

from osce.names import tidy
from osce.settings import Role
from osce.sheets.body import Body
from osce.sheets.columns import Column, Columns, numbers
from osce.sheets.vocabulary import UNKNOWN, number

FIELDS: tuple[Role, ...] = ("candidate", "station", "rater", "item", "score", "max", "global", "circuit", "linking")
TOTAL = "Total"


def unfold(columns: Columns, body: Body) -> pd.DataFrame:
    """The text of each of FIELDS, with the `row` and `position` of the score."""
    given = {field: columns.find(field) for field in FIELDS}
    fields = {field: body.cells[at.position] if at else body.names.get(field, "") for field, at in given.items()}
    rows = pd.DataFrame(fields, body.cells.index, dtype=object).assign(row=body.cells.index)

    def under(column: Column, **named: str) -> pd.DataFrame:
        return rows.assign(score=body.cells[column.position], position=column.position, **named)

    def out_of(column: Column) -> dict[str, str]:
        maximum = _stated_maximum(column, body)
        return {"max": maximum} if maximum else {}

    marks, total = columns.having("marks"), columns.find("total") or columns.find("score")
    if not marks:
        score = given["score"] or columns.having("total")[0]
        return under(score, **({} if given["max"] else out_of(score)))
    if given["item"]:
        return pd.concat([under(column, candidate=column.heading) for column in marks])
    if given["max"]:
        rows["max"] = _item_maxima(columns, body, rows["max"])
    elif total and not any(map(out_of, marks)):
        rows["max"] = _share_of_total(columns, body, total)
    parts = [under(column, item=column.heading, **out_of(column)) for column in marks]
    return pd.concat([*parts, under(total, item=TOTAL)] if total else parts)


def check_maxima(columns: Columns, body: Body) -> None:
    """Either of these would put every candidate's score over the wrong number."""
    marks, total = columns.having("marks"), columns.find("total")
    maxima = [number(_stated_maximum(column, body)) for column in marks]
    for column, maximum in zip(marks, maxima, strict=True):
        if maximum > 0 and not numbers(body.cells[column.position]).count() and _marks(columns, body).count().any():
            message = "It has a maximum, but no one has a mark in it. Fill it in, or say that it is not used."
            columns.refuse("empty_item", message, column, ask=True)
    if marks and total and abs((stated := number(_stated_maximum(total, body))) - sum(maxima)) > 0.005:
        message = (
            f"It is out of {stated:g}, but the items' maxima add to {sum(maxima):g}. Correct one, or do not use it."
        )
        columns.refuse("wrong_total", message, total, ask=True)


def _stated_maximum(column: Column, body: Body) -> str:
    return (tidy(body.maxima[column.position]) if body.maxima is not None else "") or column.maximum


def _marks(columns: Columns, body: Body) -> pd.DataFrame:
    return pd.concat([numbers(body.cells[column.position]) for column in columns.having("marks")], axis=1)


def _share_of_total(columns: Columns, body: Body, total: Column) -> str:
    """With only "Total /12" to go on, six items whose highest mark is 2 are each out of 2."""
    if not (stated := _stated_maximum(total, body)):
        return ""
    marks = _marks(columns, body)
    if np.isclose(number(stated), marks.shape[1] * (highest := marks.max().max())):
        return f"{highest:g}"
    return UNKNOWN


def _item_maxima(columns: Columns, body: Body, stated: pd.Series) -> "pd.Series[str] | str":
    """Beside item columns, `max` may be each item's or the whole row's. The marks tell which."""
    marks = _marks(columns, body)
    maximum, highest = numbers(stated), marks.max().max()
    # A few rows may exceed a row's maximum by mistake; that does not make it an item's.
    if (marks.sum(axis=1) > maximum).mean() > 0.1 or maximum.max() <= highest or maximum.isna().all():
        return stated
    return f"{highest:g}" if np.isclose(maximum.dropna(), marks.shape[1] * highest).all() else UNKNOWN
