"""The role of each column. Where the headings and the values leave it in doubt, ask."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osce.findings import listed
from osce.names import name_key
from osce.problems import Question
from osce.settings import Role
from osce.sheets.grid import Sheet
from osce.sheets.log import Log
from osce.sheets.vocabulary import heading_words, is_no_mark, number, role_of

_DESCRIPTIVE = re.compile(
    "year|group|cohort|class|age|sex|gender|language|attempt|site|campus|centre|center|room|day|session|seat|track"
    "|version|order|total|subtotal|sum|overall|global|grade|max|maximum|%|id|station"
)
_ROWS_TO_JUDGE = 10


@dataclass
class Column:
    position: int
    heading: str
    key: str = ""
    """What the settings call it: its heading, with its letter if that is a repeat."""
    block: str | None = None
    maximum: str = ""
    role: Role | None = None
    stated: bool = False
    """Whether the role comes from the settings."""
    in_doubt: bool = False


@dataclass
class Columns:
    sheet: Sheet
    header_row: int
    all: list[Column]
    log: Log
    settled: bool = True

    def having(self, *roles: Role | None) -> list[Column]:
        return [column for column in self.all if column.role in roles]

    def find(self, role: Role) -> Column | None:
        return next(iter(self.having(role)), None)

    def refuse(self, code: str, message: str, column: Column | None = None, ask: bool = False) -> None:
        heading = column.heading if column else None
        question = Question(setting="column", subject=heading or "") if ask else None
        self.log.problems.append(self.sheet.problem(code, message, self.header_row, heading, question))
        self.settled = False
        if column:
            column.in_doubt = True

    def settle_headings(self) -> None:
        self._refuse_repeated_headings()
        if self.settled:
            self._settle_rivals()

    def _settle_rivals(self) -> None:
        """Leave one column to each role. A name gives way to the identifier beside it; an item's is its label."""
        for role in {column.role for column in self.all} - {None, "marks", "label", "ignore"}:
            rivals = self.having(role)
            best = [column for column in rivals if column.stated]
            best = best or [column for column in rivals if not heading_words(column.heading).endswith("name")] or rivals
            for column in rivals:
                if column not in best:
                    column.role = "label" if role == "item" else "ignore"
                elif len(best) > 1:
                    rival_headings = listed(rival.heading for rival in best)
                    self.refuse("column_in_doubt", f"Only one of {rival_headings} can be the {role}.", column, ask=True)

    def _refuse_repeated_headings(self) -> None:
        used = [column for column in self.all if column.role not in ("ignore", "label")]
        counts = Counter(name_key(column.heading) for column in used)
        for column in used:
            if counts[name_key(column.heading)] > 1:
                message = (
                    "Several columns have this heading. Ignore the rest or, for stations, name each in the row above."
                )
                self.refuse("repeated_heading", message, column, ask=True)

    def find_marks(self, body: pd.DataFrame, has_candidate: bool) -> None:
        """Decide which of the columns with no known heading hold marks."""
        unknown = self.having(None)
        if self.find("item") and has_candidate:
            return
        if self.find("item"):
            self._find_candidates(unknown, body)
        elif numbered := _numbered(unknown):
            _assign(numbered, "marks")
            self._find_total(body)
            self._ask_about(self.having(None), body, "It is not numbered like the items beside it.")
        elif total := self.find("total") or self.find("score"):
            numeric = [column for column in unknown if _is_numeric(body[column.position])]
            if _add_up(body, numeric + self.having("marks"), total):
                _assign(numeric, "marks")
            elif self.having("marks"):
                self._ask_about(unknown, body, "Its heading is not known.")
        else:
            self._find_named_items(unknown, body)

    def _find_candidates(self, unknown: list[Column], body: pd.DataFrame) -> None:
        """Beside a column of items, the rest are candidates, unless they look like something about the item."""
        for column in unknown:
            if _sounds_descriptive(column) or re.search(r"\b(weight|weighting|section)\b", name_key(column.heading)):
                self._ask_about([column], body, "It does not look like a candidate.")
            else:
                column.role = "marks"

    def _find_total(self, body: pd.DataFrame) -> None:
        """In any language, a column that is the sum of the items is their total."""
        for column in self.having(None):
            if not self.having("total", "score") and _add_up(body, self.having("marks"), column):
                column.role = "total"

    def _find_named_items(self, unknown: list[Column], body: pd.DataFrame) -> None:
        summary = _summary_of_the_rest(body, [*self.having("marks"), *unknown])
        highest = {column.position: numbers(body[column.position]).max() for column in unknown}
        usual_highest = pd.Series(highest, dtype=float).median()
        candidates = body[self.having("candidate")[0].position]
        for column in unknown:
            values = body[column.position]
            if not _is_numeric(values):
                doubt = "It does not hold numbers."
            elif _sounds_descriptive(column) or _describes(values, candidates):
                doubt = "It looks like a description of the candidate, not a mark."
            elif column is summary:
                doubt = "It is the sum or the mean of the columns beside it."
            elif len(body) >= _ROWS_TO_JUDGE and values.nunique() == 1:
                doubt = "It is the same in every row."
            elif highest[column.position] > 2 * usual_highest:
                doubt = "Its numbers run far higher than those beside it."
            else:
                column.role = "marks"
                continue
            self._ask_about([column], body, doubt)
        if assumed := [column.heading for column in unknown if column.role == "marks"]:
            self.log.assume("item_columns_assumed", f"These columns were taken as items: {listed(assumed, 40)}.")

    def _ask_about(self, columns: list[Column], body: pd.DataFrame, doubt: str) -> None:
        for column in columns:
            if not _is_empty(body[column.position]):
                message = f"Is this column an item? {doubt} Say whether it holds marks or is to be ignored."
                self.refuse("column_in_doubt", message, column, ask=True)


def numbers(cells: pd.Series) -> pd.Series:
    """Each cell's number, NaN where it has none."""
    codes, texts = pd.factorize(cells)
    values = np.array([np.nan if is_no_mark(text) else number(text) for text in texts], dtype=float)
    return pd.Series(values[codes], index=cells.index)


def _assign(columns: list[Column], role: Role) -> None:
    for column in columns:
        column.role = role


def _numbered(columns: list[Column]) -> list[Column]:
    """The largest family such as Q1, Q2, Q3. Columns numbered by station are not items."""
    stems = [re.match(r"(\D*)\d", name_key(column.heading)) for column in columns]
    counts = Counter(stem[1] for stem in stems if stem and role_of(stem[1]) != "station")
    if not counts or max(counts.values()) < 2:
        return []
    commonest = counts.most_common(1)[0][0]
    return [column for column, stem in zip(columns, stems, strict=True) if stem and stem[1] == commonest]


def _sounds_descriptive(column: Column) -> bool:
    return any(map(_DESCRIPTIVE.fullmatch, heading_words(column.heading).split()))


def _summary_of_the_rest(body: pd.DataFrame, columns: list[Column]) -> Column | None:
    if len(columns) < 3 or len(body) < _ROWS_TO_JUDGE:
        return None
    values = np.nan_to_num([numbers(body[column.position].head(200)) for column in columns])
    rest = values.sum(axis=0) - values
    for summary in (rest, rest / (len(columns) - 1)):
        if (agreement := np.isclose(values, summary, atol=0.051).mean(axis=1)).max() > 0.9:
            return columns[int(agreement.argmax())]
    return None


def _is_empty(cells: pd.Series) -> bool:
    return all(map(is_no_mark, cells.unique()))


def _is_numeric(cells: pd.Series) -> bool:
    return bool(numbers(cells).count() > 0.5 * (~cells.isin(list(filter(is_no_mark, cells.unique())))).sum())


def _describes(values: pd.Series, candidates: pd.Series) -> bool:
    """Whether it is the same in all of each candidate's rows, as no mark would be."""
    return bool(
        candidates.duplicated().sum() >= 2 * _ROWS_TO_JUDGE and (values.groupby(candidates).nunique() == 1).all()
    )


def _add_up(body: pd.DataFrame, parts: list[Column], total: Column) -> bool:
    if len(parts) < 2:
        return False
    sums = pd.concat([numbers(body[column.position]) for column in parts], axis=1).sum(axis=1)
    return bool(np.isclose(sums, numbers(body[total.position])).mean() > 0.5)
