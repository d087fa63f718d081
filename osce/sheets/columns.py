"""A table's columns and their roles."""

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
from osce.sheets.vocabulary import heading_words, is_no_mark, number


@dataclass(eq=False)
class Column:
    position: int
    heading: str
    key: str = ""
    """What the settings call it: its heading, with its letter if that is a repeat."""
    block: str | None = None
    rater: str | None = None
    """Named in a second band, under the station's."""
    maximum: str = ""
    role: Role | None = None
    stated: bool = False
    """Whether the role comes from the settings."""
    in_doubt: bool = False
    scores_of: Role | None = None
    """Set where this one column is a station's or a rater's whole block."""

    def own_key(self, sheet: Sheet) -> str:
        """What the settings call this column alone, where `key` is every one with its heading."""
        return " / ".join(filter(None, (sheet.title, None if self.scores_of else self.block, self.key)))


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


def numbers(cells: pd.Series) -> pd.Series:
    """Each cell's number, NaN where it has none."""
    codes, texts = pd.factorize(cells)
    values = np.array([np.nan if is_no_mark(text) else number(text) for text in texts], dtype=float)
    return pd.Series(values[codes], index=cells.index)
