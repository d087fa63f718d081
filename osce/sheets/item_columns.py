"""Which columns with no known heading hold marks. None does just for being numeric: in doubt, ask."""

import re
from collections import Counter

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from osce.findings import listed
from osce.names import name_key
from osce.sheets.columns import Column, Columns, numbers
from osce.sheets.vocabulary import heading_words, is_no_mark, role_of

_DESCRIPTIVE = re.compile(
    "year|group|cohort|class|age|sex|gender|language|attempt|site|campus|centre|center|room|day|session|seat|track"
    "|version|order|total|subtotal|sum|overall|global|grade|max|maximum|%|id|station|weight|weighting|section|points"
)
_NOT_AN_ITEM = re.compile(r"\b(total|subtotal|sum|max|maximum|global|grade|grs|mean|average)$|%$")
_ROWS_TO_JUDGE = 10
_SAMPLE = 200


class ItemColumns:
    def __init__(self, columns: Columns, body: pd.DataFrame) -> None:
        self.columns, self.body = columns, body

    def find(self, has_candidate: bool) -> None:
        columns, unknown = self.columns, self.columns.having(None)
        if columns.find("item"):
            if not has_candidate:
                self._candidates(unknown)
        elif numbered := _numbered(unknown):
            self._numbered_items(numbered)
        elif total := columns.find("total") or columns.find("score"):
            self._parts_of(total, unknown)
        else:
            self._named_items(unknown)

    def ask_about(self, doubtful: list[Column], doubt: str) -> None:
        for column in doubtful:
            column.role = None
            if not self.is_empty(column):
                message = f"Is this column an item? {doubt} Say whether it holds marks or is to be ignored."
                self.columns.refuse("column_in_doubt", message, column, ask=True)

    def is_empty(self, column: Column) -> bool:
        return all(map(is_no_mark, self.body[column.position].unique()))

    def is_numeric(self, column: Column) -> bool:
        cells = self.body[column.position]
        return bool(numbers(cells).count() > 0.5 * (~cells.isin(list(filter(is_no_mark, cells.unique())))).sum())

    def _candidates(self, unknown: list[Column]) -> None:
        """Beside a column of items, the rest are candidates, unless they sound like something about the item."""
        for column in unknown:
            column.role = "marks"
        self.ask_about(list(filter(_sounds_descriptive, unknown)), "It does not look like a candidate.")

    def _numbered_items(self, numbered: list[Column]) -> None:
        others = [column for column in self.columns.having(None) if column not in numbered]
        for column in numbered:
            column.role = "ignore" if role_of(heading_words(column.heading).rpartition(" ")[2]) == "ignore" else "marks"
        derived = [
            column
            for column in numbered
            if column.role == "marks" and _NOT_AN_ITEM.search(heading_words(column.heading))
        ]
        self.ask_about(derived, "Its heading suggests a total, a maximum or a grade.")
        self.ask_about(
            self._subtotals([c for c in numbered if c.role == "marks"]), "It is the sum of the columns before it."
        )
        for column in others:
            # In any language, a column that is the sum of the items is their total.
            if not self.columns.having("total", "score") and self._add_up(self.columns.having("marks"), column):
                column.role = "total"
            else:
                self.ask_about([column], "It is not numbered like the items beside it.")

    def _parts_of(self, total: Column, unknown: list[Column]) -> None:
        """A total is trusted over the columns beside it only if they cannot be its items."""
        numeric, stated = list(filter(self.is_numeric, unknown)), self.columns.having("marks")
        likely = [column for column in numeric if not _sounds_descriptive(column)]
        for parts in (likely, numeric):
            if self._add_up([*parts, *stated], total):
                for column in parts:
                    column.role = "marks"
                return
        if stated or len(likely) > 1:
            self.ask_about(numeric, f"With those beside it, it does not add up to {total.heading}.")

    def _named_items(self, unknown: list[Column]) -> None:
        summaries = [self._summary_of_the_rest([*self.columns.having("marks"), *unknown]), *self._subtotals(unknown)]
        highest = {column.position: numbers(self.body[column.position]).max() for column in unknown}
        usual_highest = pd.Series(highest, dtype=float).median()
        for column in unknown:
            if not self.is_numeric(column):
                doubt = "It does not hold numbers."
            elif _sounds_descriptive(column) or self._describes(column):
                doubt = "It looks like a description of the candidate, not a mark."
            elif column in summaries:
                doubt = "It is the sum or the mean of columns beside it."
            elif len(self.body) >= _ROWS_TO_JUDGE and self.body[column.position].nunique() == 1:
                doubt = "It is the same in every row."
            elif highest[column.position] > 2 * usual_highest:
                doubt = "Its numbers run far higher than those beside it."
            else:
                column.role = "marks"
                continue
            self.ask_about([column], doubt)
        if assumed := [column.heading for column in unknown if column.role == "marks"]:
            self.columns.log.assume(
                "item_columns_assumed", f"These columns were taken as items: {listed(assumed, 40)}."
            )

    def _describes(self, column: Column) -> bool:
        """Whether it is the same in all of each candidate's rows, as no mark would be."""
        candidates = self.body[self.columns.having("candidate")[0].position]
        repeated = candidates.duplicated().sum() >= 2 * _ROWS_TO_JUDGE
        return bool(repeated and (self.body[column.position].groupby(candidates).nunique() == 1).all())

    def _sample(self, columns: list[Column]) -> NDArray[np.float64]:
        """Columns by rows."""
        return np.nan_to_num([numbers(self.body[column.position].head(_SAMPLE)) for column in columns])

    def _add_up(self, parts: list[Column], total: Column) -> bool:
        return len(parts) > 1 and np.isclose(self._sample(parts).sum(axis=0), self._sample([total])).mean() > 0.5

    def _summary_of_the_rest(self, columns: list[Column]) -> Column | None:
        if len(columns) < 3 or len(self.body) < _ROWS_TO_JUDGE:
            return None
        values = self._sample(columns)
        rest = values.sum(axis=0) - values
        for summary in (rest, rest / (len(columns) - 1)):
            if (agreement := np.isclose(values, summary, atol=0.051).mean(axis=1)).max() > 0.9:
                return columns[int(agreement.argmax())]
        return None

    def _subtotals(self, columns: list[Column]) -> list[Column]:
        """Those that equal the sum of a run of columns just before them, and run higher than any of those."""
        if len(columns) < 3 or len(self.body) < _ROWS_TO_JUDGE:
            return []
        values = self._sample(columns)

        def sums_a_run(at: int) -> bool:
            before = values[:at][::-1][:40]
            equal = np.isclose(before.cumsum(axis=0), values[at]).mean(axis=1) > 0.9
            return bool((equal & (np.maximum.accumulate(before.max(axis=1)) < values[at].max()))[1:].any())

        return [columns[at] for at in range(2, len(columns)) if sums_a_run(at)]


def _numbered(columns: list[Column]) -> list[Column]:
    """The largest family such as Q1, Q2, Q3. Columns numbered by station or rater are not items."""
    stems = [re.match(r"(\D*)\d", name_key(column.heading)) for column in columns]
    counts = Counter(stem[1] for stem in stems if stem and role_of(stem[1]) not in ("station", "rater", "global"))
    if not counts or max(counts.values()) < 2:
        return []
    commonest = counts.most_common(1)[0][0]
    return [column for column, stem in zip(columns, stems, strict=True) if stem and stem[1] == commonest]


def _sounds_descriptive(column: Column) -> bool:
    return any(map(_DESCRIPTIVE.fullmatch, heading_words(column.heading).split()))
