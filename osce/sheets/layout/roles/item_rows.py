"""A table with a row for each item: which column is the score or which are candidates, and what the rest are."""

import numpy as np

from osce.exam.choices.settings import ColumnRole
from osce.sheets.layout.columns import Column, Columns
from osce.sheets.layout.headings import advice_of, heading_words, role_of
from osce.sheets.layout.roles.headed import rank_as_score
from osce.sheets.layout.roles.idle import described_by
from osce.sheets.layout.roles.words import set_aside_unless_telling


def beside_a_mark_in_each_row(columns: Columns) -> None:
    """A table with a column of items has one score, so any other numbers need explaining."""
    spare = columns.undecided
    scores = [*columns.having("score", "total"), *(c for c in spare if advice_of(c.heading) == "summary")]
    scores = scores or [column for column in spare if heading_words(column.heading) in ("rating", "value", "response")]
    score = min(scores, key=rank_as_score, default=None)
    for column in dict.fromkeys([*scores, *spare]):
        if column is score:
            column.use("score")
        elif score and _is_the_score_rescaled(column, score, columns):
            column.set_aside(f"It is worked out from {score.heading}.")
        elif column in scores:
            column.use("total")
        else:
            _beside_the_score(column, columns, has_score=score is not None)


def _is_the_score_rescaled(column: Column, score: Column, columns: Columns) -> bool:
    """As a percentage of its row's maximum, or times its row's weight."""
    values, marks = column.values.marks, score.values.marks
    factors = [np.ones(len(marks)), *(weight.values.marks for weight in columns.having("weight"))]
    tops = [np.where(top.values.marks > 0, top.values.marks, np.nan) for top in columns.having("max")]
    factors += [whole / top for top in tops for whole in (1, 100)]
    given = ~np.isnan(values + marks)
    slack = 0.51 if column.values.highest > 20 else 0.051
    return bool(given.any()) and any(
        (np.abs(values - marks * factor)[given] <= slack).mean() > 0.9 for factor in factors
    )


def _beside_the_score(column: Column, columns: Columns, has_score: bool) -> None:
    values, of_item = column.values, [c.values for c in columns.having("station", "item")]
    if values.kind != "numbers" and not column.maximum:
        set_aside_unless_telling(column, columns)
    elif not has_score:
        column.ask("Is this column the score? No other is headed so.", "score", "ignore")
    elif column.maximum:
        column.ask("Is this one more item, marked once for each rating?", "marks", "ignore")
    elif values.is_constant and columns.find("max"):
        column.set_aside("It is the same in every row.")
    elif any(values.follows(grade.values) and grade.values.follows(values) for grade in columns.having("global")):
        column.set_aside("It is the global grade, as a number.")
    elif whom := described_by(column, columns):
        column.set_aside(f"It describes the {whom}.")
    elif advice_of(column.heading) in ("facet", "status") or role_of(column.heading) in ("candidate", "item"):
        column.set_aside("It describes the rating, and stands apart from the marks.")
    elif values.follows(*of_item):
        roles: tuple[ColumnRole, ...] = ("weight", "ignore") if columns.find("max") else ("max", "weight", "ignore")
        column.ask("What are these numbers? Each item has its own.", *roles)
    else:
        roles = ("ignore", "marks", "score") if columns.find("global") else ("global", "ignore", "marks", "score")
        column.ask("What are these numbers? They are not the score, nor worked out from it.", *roles)


def candidates_in_columns(columns: Columns) -> None:
    """Beside a column of items, the rest are candidates, unless they are about the item."""
    spare = [*columns.undecided, *columns.having("total", "score")]
    doubtful = [c for c in spare if c.role or advice_of(c.heading) or c.values.kind == "words"]
    candidates = [column for column in spare if column not in doubtful]
    for column in [*candidates, *(c for c in columns.having("ignore") if c.values.kind == "empty" and not c.stated)]:
        if column in candidates or not advice_of(column.heading):
            column.use("marks")
    marks = np.array([column.values.marks for column in candidates]).reshape(
        len(candidates), len(columns.all[0].values.codes)
    )
    sums, counts = np.nansum(marks, axis=0), np.maximum((~np.isnan(marks)).sum(axis=0), 1)
    for column in doubtful:
        if column.values.kind == "words" and candidates:
            column.set_aside("It holds words that are not marks.")
        elif candidates and any((np.abs(column.values.marks - x) < 0.051).mean() > 0.8 for x in (sums, sums / counts)):
            column.set_aside("It is the sum or the mean of the candidates' marks.")
        else:
            column.role = None
            column.ask("Is this column a candidate? It does not look like one.", "ignore", "marks", "max", "weight")
