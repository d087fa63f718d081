"""The role of each column. Where the headings and the values leave it in doubt, ask."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from osce.findings import listed
from osce.names import name_key
from osce.problems import Question
from osce.settings import Role, SheetSettings
from osce.sheets.cells import Sheet
from osce.sheets.log import Log
from osce.sheets.vocabulary import heading_words, is_no_mark, number, role_of

_DESCRIPTIVE = re.compile(
    "year|group|cohort|class|age|sex|gender|language|attempt|site|campus|centre|center|room|day|session|seat|track"
    "|version|order|total|subtotal|sum|overall|global|grade|max|maximum|%|id|station"
)


@dataclass
class Column:
    position: int
    heading: str
    role: Role | None
    stated: bool
    """Whether the role comes from the settings."""


def stated_role(heading: str, settings: SheetSettings) -> Role | None:
    return next((role for name, role in settings.columns.items() if name_key(name) == name_key(heading)), None)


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

    def settle_rivals(self) -> None:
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

    def refuse_repeated_headings(self) -> None:
        used = [column for column in self.all if column.role not in ("ignore", "label")]
        counts = Counter(name_key(column.heading) for column in used)
        for column in used:
            if counts[name_key(column.heading)] > 1:
                message = "Several columns have this heading. Name each once, and give each station its own rows."
                self.refuse("repeated_heading", message, column)

    def find_marks(self, body: pd.DataFrame) -> None:
        """Decide which of the columns with no known heading hold marks."""
        unknown = self.having(None)
        if self.find("item") and self.find("candidate"):
            return
        if self.find("item"):
            _assign(unknown, "marks")
        elif numbered := _numbered(unknown):
            _assign(numbered, "marks")
            self._ask_about(self.having(None), body, "It is not numbered like the items beside it.")
        elif total := self.find("total") or self.find("score"):
            numeric = [column for column in unknown if _is_numeric(body[column.position])]
            if _add_up(body, numeric + self.having("marks"), total):
                _assign(numeric, "marks")
            elif self.having("marks"):
                self._ask_about(unknown, body, "Its heading is not known.")
        else:
            self._find_named_items(unknown, body)

    def _find_named_items(self, unknown: list[Column], body: pd.DataFrame) -> None:
        highest = {column.position: numbers(body[column.position]).max() for column in unknown}
        usual_highest = pd.Series(highest, dtype=float).median()
        candidates = body[self.having("candidate")[0].position]
        for column in unknown:
            values = body[column.position]
            if not _is_numeric(values):
                doubt = "It does not hold numbers."
            elif any(map(_DESCRIPTIVE.fullmatch, heading_words(column.heading).split())) or _describes(
                values, candidates
            ):
                doubt = "It looks like a description of the candidate, not a mark."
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
            if not all(map(is_no_mark, body[column.position].unique())):
                message = f"Is this column an item? {doubt} Say whether it holds marks or is to be ignored."
                self.refuse("column_in_doubt", message, column, ask=True)


def name_columns(headings: dict[int, str], settings: SheetSettings) -> list[Column]:
    stated = {position: stated_role(heading, settings) for position, heading in headings.items()}
    return [
        Column(position, heading, stated[position] or role_of(heading), stated[position] is not None)
        for position, heading in headings.items()
    ]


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


def _is_numeric(cells: pd.Series) -> bool:
    return bool(numbers(cells).count() > 0.5 * (~cells.map(is_no_mark)).sum())


def _describes(values: pd.Series, candidates: pd.Series) -> bool:
    """Whether it is the same in all of each candidate's rows, as no mark would be."""
    return bool(candidates.duplicated().sum() >= 20 and (values.groupby(candidates).nunique() == 1).all())


def _add_up(body: pd.DataFrame, parts: list[Column], total: Column) -> bool:
    if len(parts) < 2:
        return False
    sums = pd.concat([numbers(body[column.position]) for column in parts], axis=1).sum(axis=1)
    return bool(np.isclose(sums, numbers(body[total.position])).mean() > 0.5)
