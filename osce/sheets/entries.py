"""Every table's entries in one frame, each of which can say where it came from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from osce.names import in_natural_order, name_key, tidy
from osce.problems import Problem, Question
from osce.ratings import RATING
from osce.sheets.columns import Column
from osce.sheets.layout import Table
from osce.sheets.log import MAX_PROBLEMS_OF_A_KIND, Log
from osce.sheets.unfold import FIELDS
from osce.sheets.vocabulary import UNSAVED, is_error, role_of

Entry = Any
"""One row of the frame, as `itertuples` gives it."""


@dataclass
class Entries:
    frame: pd.DataFrame
    """The fields as categoricals of text (`global` as `grade`), with each entry's table, row and position."""
    tables: list[Table]
    log: Log

    @classmethod
    def gather(cls, tables: list[Table], log: Log) -> "Entries":
        frame = pd.concat([table.entries.assign(table=n) for n, table in enumerate(tables)], ignore_index=True)
        for field in FIELDS:
            frame[field] = one_spelling(frame[field])
        entries = cls(_lift_grade_items(frame.rename(columns={"global": "grade"})), tables, log)
        entries._refuse_failed_formulas()
        return entries

    def _refuse_failed_formulas(self) -> None:
        """They are then blanked, so that nothing else is said of them."""
        for field in ("candidate", "station", "rater", "item", "score", "max", "grade"):
            cells = self.frame[field]
            # A lookup that finds nothing is how many sheets show a mark that was never given.
            faulty = [text for text in cells.cat.categories if is_error(text) and (text != "#N/A" or field in RATING)]
            if faulty:
                self.refuse(self.frame[cells.isin(faulty)], field, "failed_formula", partial(_why_failed, field))
                self.frame[field] = one_spelling(cells.astype(object).replace(faulty, ""))

    def refuse(
        self, rows: pd.DataFrame, field: str, code: str, explain: Callable[[Entry], str], ask: Question | None = None
    ) -> None:
        """Log a problem at the cell that holds `field` for each of the rows."""
        if rows.empty:
            return
        if field != "score":
            rows = rows.drop_duplicates(["table", "row", field])
        for entry in rows.head(MAX_PROBLEMS_OF_A_KIND).itertuples():
            self.log.problems.append(self._problem(entry, field, code, explain(entry), ask))
        self.log.refuse_unlisted(code, len(rows))

    def _problem(self, entry: Entry, field: str, code: str, message: str, ask: Question | None) -> Problem:
        table = self.tables[int(entry.table)]
        column = _column_of(table, field, entry.position)
        problem = table.sheet.problem_in_cell(code, message, entry.row, column.position, column.heading)
        rival = None
        if hasattr(entry, "row_usual"):
            other = self.tables[int(entry.table_usual)]
            rival = other.sheet.place(entry.row_usual, _column_of(other, field, entry.position_usual).position)
        return problem.model_copy(update={"question": ask, "rival": rival})

    def refuse_disagreements(
        self, rows: pd.DataFrame, keys: list[str], field: str, code: str, subject: Callable[[Entry], str]
    ) -> None:
        """Rows with the same keys must have the same `value`. The commonest one is the yardstick."""
        disputed = rows[rows.groupby(keys)["value"].transform("nunique") > 1]
        if disputed.empty:
            return
        support = disputed.groupby([*keys, "value"])["row"].transform("size")
        ranked = disputed.loc[support.sort_values(ascending=False, kind="stable").index]
        usual = ranked.drop_duplicates(keys)[[*keys, "value", field, "table", "row", "position"]]
        compared = ranked.merge(usual, on=keys, suffixes=("", "_usual"))

        def explain(entry: Entry) -> str:
            elsewhere = "" if entry.table == entry.table_usual else f"{self.tables[entry.table_usual].sheet.title}, "
            here, there = getattr(entry, field), getattr(entry, f"{field}_usual")
            return f"{subject(entry)} is {here} here but {there} in {elsewhere}row {entry.row_usual}. Keep one."

        self.refuse(compared[compared["value"] != compared["value_usual"]], field, code, explain)


def _column_of(table: Table, field: str, score_position: int) -> Column:
    """Where a field has no column of its own, the mark's is the nearest thing."""
    role = {"grade": "global", "score": None}.get(field, field)
    return next((column for column in table.columns if role and column.role == role), table.positions[score_position])


def _why_failed(field: str, entry: Entry) -> str:
    if getattr(entry, field) == UNSAVED:
        return "This is a formula with no saved value. Open the file in a spreadsheet program, and save it again."
    return f"The formula here gives {getattr(entry, field)}."


def each(column: pd.Series, meaning: Callable[[str], Any]) -> pd.Series:
    """The meaning of each cell of a categorical column, worked out once for each distinct text."""
    meanings = np.array([meaning(text) for text in column.cat.categories])
    return pd.Series(meanings[column.cat.codes.to_numpy()], index=column.index)


def one_spelling(cells: pd.Series) -> "pd.Categorical[str]":
    """Stray spaces and letter case do not make a second name. The commonest spelling is kept."""
    codes, texts = pd.factorize(cells)
    spellings: dict[str, str] = {}
    for _, text in sorted(zip(-np.bincount(codes), map(tidy, texts), strict=True)):
        spellings.setdefault(name_key(text), text)
    names = pd.Index(in_natural_order(spellings.values()))
    return pd.Categorical.from_codes(names.get_indexer(pd.Index([spellings[name_key(t)] for t in texts]))[codes], names)


def _lift_grade_items(frame: pd.DataFrame) -> pd.DataFrame:
    """With no column of grades, an item called Global is the grade, and not part of the checklist."""
    is_grade = each(frame["item"], lambda item: role_of(item) == "global")
    if not is_grade.any() or (frame["grade"] != "").any():
        return frame
    score = frame["score"].astype(object)
    return frame.assign(
        grade=one_spelling(score.where(is_grade, "")),
        score=one_spelling(score.mask(is_grade, "")),
    )
