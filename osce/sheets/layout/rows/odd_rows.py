"""Rows that stand among the candidates, and may be a footer, an example, or the items' maxima or weights."""

import re

import pandas as pd

from osce.exam.names import name_key
from osce.exam.problems import Answer, Question
from osce.sheets.cells.values import is_no_mark, number
from osce.sheets.layout.columns import Columns
from osce.sheets.layout.headings import heading_words
from osce.sheets.layout.rows.row_labels import RowLabels
from osce.sheets.log import omission, setting

_MOST_ODD_ROWS = 20
_ROWS_TO_JUDGE = 8
_OFFICE_WORDS = re.compile(
    r"((marks|pass mark|cut|scores?|points|mean|average|total|weight\w*|factor|max\w*|out|of|per|item|each|\d+) ?)+"
)
_EXAMPLE = re.compile(r"(e g |example|sample|test|dummy|demo) ?(student|candidate|row|entry)?( \d+)?|model answer")
_ANSWERS = {
    "ignore": "It is not marks",
    "max": "It gives the maxima",
    "weight": "It gives the weights",
    "candidate": "It is a candidate",
}


def ask_about_odd_rows(
    columns: Columns, labels: RowLabels, body: pd.DataFrame, kept: pd.Series, unrated: pd.Series
) -> pd.Series:
    """Gives the rows that were asked about, which the other checks can then pass over."""
    odd = kept & unrated & _are_odd(columns, labels, body, kept)
    odd |= kept & labels.that(lambda text: _EXAMPLE.fullmatch(heading_words(text)))
    odd |= _ungraded_at_an_edge(columns, body, kept & ~odd) & ~labels.numbered
    odd &= ~labels.among(set(map(name_key, columns.log.settings.sheets.rows)))
    if not 0 < odd.sum() <= min(_MOST_ODD_ROWS, 2 * (kept & ~odd).sum()):
        return odd & False
    for row, label in labels.of(odd):
        is_above = not (kept & ~odd).loc[:row].any()
        message = (
            f"Is “{label}” a candidate? It is not like the others."
            if label
            else "What is this row? It has no candidate."
        )
        question = Question(setting="row", subject=label, answers=_answers(columns, body, row, label, is_above))
        columns.log.account_for(columns.sheet, [row], "asked", "May not be a candidate")
        if all(problem.question != question for problem in columns.log.problems):
            columns.log.problems.append(columns.sheet.problem("row_in_doubt", message, row, ask=question))
    return odd


def _are_odd(columns: Columns, labels: RowLabels, body: pd.DataFrame, kept: pd.Series) -> pd.Series:
    """Around numbered candidates, a row with no number, station or grade is more likely a footer in some language."""
    odd = labels.that(lambda text: _OFFICE_WORDS.fullmatch(words := heading_words(text)) and not words.isdigit())
    numbered = kept & labels.numbered
    outside = kept & ~(numbered.cummax() & numbered[::-1].cummax()[::-1])
    unnumbered = outside | labels.that(lambda text: re.search(r"\b(mean|average|total)\b", heading_words(text)))
    unnumbered &= kept & ~labels.numbered & ~labels.that(lambda text: text and is_no_mark(text))
    if not numbered.any() or not 0 < unnumbered.sum() <= 1000:
        return odd
    for column in columns.having("station", "global"):
        # The mean of a column of grades has a fraction, which no grade has.
        cells = body.loc[unnumbered, column.position]
        unnumbered[cells.index] = (cells == "") | (cells.map(number).astype(float) % 1 > 0)
    marked = [c.position for c in columns.having(None, "score") if c.values.kind == "numbers"]
    nameless = body.index[unnumbered & labels.that(lambda text: not text)]
    has_no_marks = [not any(number(text) > 0 for text in body.loc[row, marked]) for row in nameless]
    unnumbered[nameless] = ~pd.Series(has_no_marks, nameless, dtype=bool) & bool(columns.having("rater", "global"))
    return odd | (unnumbered if unnumbered.sum() <= 2 * numbered.sum() else False)


def _ungraded_at_an_edge(columns: Columns, body: pd.DataFrame, kept: pd.Series) -> pd.Series:
    """Among names, a footer or a row of maxima looks like one more name. It alone has marks but no grade or rater."""
    found, rows = kept & False, body.index[kept]
    if not (judged := columns.having("global", "rater")) or len(rows) < _ROWS_TO_JUDGE:
        return found
    positions = [column.position for column in judged]
    if (body.loc[rows[[0, -1]], positions] != "").any(axis=1).all():
        return found
    blank = (body.loc[rows, positions] == "").all(axis=1)
    marked = [c.position for c in columns.having(None, "score", "total") if c.values.kind == "numbers"]
    for row in () if blank.iloc[1:-1].any() else blank.index[blank]:
        found[row] = any(number(text) > 0 for text in body.loc[row, marked])
    return found


def _answers(columns: Columns, body: pd.DataFrame, row: int, label: str, is_above: bool) -> tuple[Answer, ...]:
    """The likeliest first: numbers above the candidates are maxima if no mark is higher, and otherwise weights."""
    numeric = [c for c in columns.having(None, "score") if c.values.kind == "numbers"]
    pairs = [(own, c.values.highest) for c in numeric if (own := number(str(body.loc[row, c.position]))) >= 0]
    likely = "max" if all(own >= highest for own, highest in pairs) else "weight"
    is_a_guide = is_above and pairs and not _EXAMPLE.fullmatch(heading_words(label))
    roles = dict.fromkeys([likely, *_ANSWERS] if is_a_guide else _ANSWERS)
    if label:
        return tuple(setting(_ANSWERS[role], rows={label: role}) for role in roles)
    # With no label to go by, the row is given one.
    place = columns.sheet.place(row, columns.having("candidate")[0].position).model_dump(exclude_none=True)
    named: dict[str, tuple[Answer, ...]] = {
        role: (
            Answer(label=_ANSWERS[role], settings={"corrections": [place | {"value": word, "reason": _ANSWERS[role]}]}),
        )
        for role, word in (("max", "Out of"), ("weight", "Weight"))
    }
    named["ignore"] = omission(_ANSWERS["ignore"], [(columns.sheet, row)], "The row is not a candidate's marks.")
    return tuple(answer for role in roles for answer in named.get(role, ()))
