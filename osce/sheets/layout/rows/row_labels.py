"""What stands in each row where the candidate or the item does."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from osce.exam.names import name_key, tidy
from osce.sheets.layout.columns import Column, Columns
from osce.sheets.layout.headings import gives_maxima, is_statistic, is_summary

_IDENTIFIER = re.compile(r"\d+|\S*\d\d\S*")


class RowLabels:
    """What stands in each row where the candidate or the item does or, if nothing, in the first columns."""

    def __init__(self, columns: Columns, key: Column, body: pd.DataFrame) -> None:
        texts = body[key.position]
        for column in columns.all[:3]:
            if column.role not in ("score", "total", "global", "max") and (blank := texts.to_numpy() == "").any():
                texts = texts.mask(blank, body[column.position])
        self.rows, (self.codes, self.texts) = body.index, pd.factorize(texts.to_numpy())

    def that(self, test: Callable[[str], object]) -> pd.Series:
        """The test is put only to words, since something like a candidate's number is never a label."""
        found = np.zeros(len(self.texts), dtype=bool)
        found[self._worded] = [bool(test(text)) for text in self.texts[self._worded]]
        return pd.Series(found[self.codes], index=self.rows)

    @cached_property
    def _worded(self) -> list[int]:
        return [at for at, text in enumerate(self.texts) if not _IDENTIFIER.fullmatch(text)]

    @cached_property
    def numbered(self) -> pd.Series:
        """The rows whose label is like a candidate's number. "Group 1 mean" is not, unless most labels are like it."""
        forms = Counter(re.sub(r"\d+", "", text) for text in self.texts[self._worded] if re.search(r"\d", text))
        usual = {form for form, count in forms.items() if 4 * count > len(self.texts) or " " not in form}
        return ~self.that(lambda text: not re.search(r"\d", text) or re.sub(r"\d+", "", text) not in usual)

    @cached_property
    def are_numbered(self) -> bool:
        is_footer = self.that(lambda text: not text or is_summary(text) or is_statistic(text) or gives_maxima(text))
        return bool(self.numbered[~is_footer].mean() >= 0.5)

    def among(self, keys: set[str]) -> pd.Series:
        if not keys:
            return pd.Series(False, index=self.rows)
        found = np.array([name_key(text) in keys for text in self.texts], dtype=bool)
        return pd.Series(found[self.codes], index=self.rows)

    def of(self, rows: pd.Series) -> Iterator[tuple[int, str]]:
        return ((row, tidy(self.texts[code])) for row, code in zip(self.rows[rows], self.codes[rows], strict=True))
