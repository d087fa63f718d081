"""Grouping and joining tables by their categorical columns, none of which may have a missing value.

Pandas takes milliseconds to prepare such a groupby or merge, however small the table, and an exam needs dozens.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def categorical(column: pd.Series) -> "pd.Categorical[str]":
    """A column's codes and categories, which this gives much more quickly than `column.cat` does."""
    return cast("pd.Categorical[str]", column.array)


def combined_codes(table: pd.DataFrame, keys: Sequence[str]) -> NDArray[np.int64]:
    """A number for each row, which is equal for rows with equal keys and rises in the order of the categories."""
    combined = np.zeros(len(table), dtype=np.int64)
    for key in keys:
        column = categorical(table[key])
        combined = combined * len(column.categories) + column.codes
    return combined


def matches(table: pd.DataFrame, other: pd.DataFrame, keys: Sequence[str]) -> NDArray[np.intp]:
    """For each row of `table`, the position of the one row of `other` with the same keys, or -1 if there is none."""
    theirs, known = np.zeros(len(other), dtype=np.int64), np.ones(len(other), dtype=bool)
    for key in keys:
        names, column = categorical(table[key]).categories, categorical(other[key])
        codes = column.codes if names is column.categories else names.get_indexer(column.categories)[column.codes]
        theirs, known = theirs * len(names) + codes, known & (codes >= 0)
    found = pd.Index(theirs[known]).get_indexer(pd.Index(combined_codes(table, keys)))
    return np.append(np.flatnonzero(known), -1)[found]


def joined(table: pd.DataFrame, other: pd.DataFrame, keys: Sequence[str], columns: Sequence[str]) -> pd.DataFrame:
    """The table with these columns of `other`, as a left merge gives it. No two rows of `other` may share keys."""
    at = matches(table, other, keys)
    added = {name: other[name].array.take(at, allow_fill=True) for name in columns}
    return table.reset_index(drop=True).assign(**added)


class Groups:
    """The rows of a table that agree in some keys. They come in the order of the categories, as a groupby's do."""

    def __init__(self, table: pd.DataFrame, keys: Sequence[str]) -> None:
        self._table, self._keys = table, keys
        self.of_row, found = pd.factorize(combined_codes(table, keys), sort=True)
        self._count = len(found)

    def __len__(self) -> int:
        return self._count

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.of_row)

    @cached_property
    def _levels(self) -> dict[str, "pd.Categorical[str]"]:
        member = np.empty(len(self), dtype=np.intp)
        member[self.of_row] = np.arange(len(self.of_row))
        return {key: categorical(self._table[key])[member] for key in self._keys}

    def names(self) -> list[tuple[str, ...]]:
        """Each group's keys."""
        return list(zip(*self._levels.values(), strict=True))

    def table(self, **columns: Any) -> pd.DataFrame:
        """A row for each group, with its keys and these columns."""
        return pd.DataFrame(self._levels | columns, copy=False)

    def of(self, values: "str | pd.Series | NDArray[Any]", statistic: str) -> NDArray[Any]:
        """For each group, one of pandas's statistics of some values, or of the column with that name."""
        column = pd.Series(np.asarray(self._table[values] if isinstance(values, str) else values), copy=False)
        return np.asarray(column.groupby(self.of_row).agg(statistic))

    def distinct(self, column: str) -> NDArray[np.intp]:
        """For each group, how many different values it has in another categorical column."""
        values = categorical(self._table[column])
        width = len(values.categories)
        return np.bincount(pd.unique(self.of_row * width + values.codes) // width)


def met(table: pd.DataFrame, rows: str, columns: str) -> pd.DataFrame:
    """Every category of one key by every category of another, true where the table has them together."""
    down, across = categorical(table[rows]), categorical(table[columns])
    found = np.zeros((len(down.categories), len(across.categories)), dtype=bool)
    found[down.codes, across.codes] = True
    return pd.DataFrame(found, down.categories.rename(rows), across.categories.rename(columns), copy=False)
