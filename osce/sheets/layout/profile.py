"""What kind of values a column holds. Each different text is looked at once, however many rows have it."""

from collections.abc import Callable
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from osce.exam.grouping import Floats
from osce.exam.names import name_key, tidy
from osce.sheets.cells.values import UNSAVED, Glossary, is_error, is_time, number

Kind = Literal["empty", "numbers", "times", "words", "text"]
"""Words are a few short texts that recur, as grades do. Text is anything else."""
_TEXTS_TO_JUDGE = 300
_MOST_WORDS = 12


class Profile:
    def __init__(self, cells: pd.Series, glossary: Glossary) -> None:
        self.rows, self.glossary = cells.index, glossary
        self.codes, texts = pd.factorize(cells.to_numpy())
        self.texts: list[str] = texts.tolist()

    def each(self, meaning: Callable[[str], object]) -> NDArray[np.generic]:
        """The meaning of every row's cell."""
        return np.array([meaning(text) for text in self.texts])[self.codes]

    @cached_property
    def categorical(self) -> "pd.Categorical[str]":
        return pd.Categorical.from_codes(self.codes, pd.Index(self.texts, dtype=object), validate=False)

    @cached_property
    def marks(self) -> Floats:
        """NaN where a cell holds none."""
        return self.each(lambda text: self.glossary.mark(text).value).astype(float)

    @property
    def counts(self) -> dict[str, int]:
        """How often each text occurs, blanks included."""
        return dict(zip(self.texts, np.bincount(self.codes).tolist(), strict=True))

    @cached_property
    def common(self) -> dict[str, int]:
        """The commonest texts that say anything, with how often each occurs."""
        counts = np.bincount(self.codes, minlength=len(self.texts))
        found: dict[str, int] = {}
        for at in np.argsort(-counts, kind="stable")[:_TEXTS_TO_JUDGE]:
            if not self.glossary.is_no_mark(text := tidy(self.texts[at])):
                found[text] = found.get(text, 0) + int(counts[at])
        return found

    def share(self, test: Callable[[str], object]) -> float:
        """Of the cells that say anything."""
        return sum(n for text, n in self.common.items() if test(text)) / max(1, sum(self.common.values()))

    @cached_property
    def kind(self) -> Kind:
        if not self.common:
            return "empty"
        # A spreadsheet turns marks such as 4/5 into dates, and leaves 0/5 alone.
        if self.share(is_time) > 0.5 and not self.share(lambda text: self.glossary.mark(text).out_of > 1):
            return "times"
        if self.share(lambda text: is_error(text) or self._is_a_number(text) or is_time(text)) >= 0.5:
            return "numbers"
        is_short = max(map(len, self.words)) <= 80 or 3 * len(self.words) <= sum(self.common.values())
        return "words" if len(self.words) <= _MOST_WORDS and is_short else "text"

    def _is_a_number(self, text: str) -> bool:
        return self.glossary.mark(text).value >= 0 or number(text) < 0

    @cached_property
    def words(self) -> set[str]:
        return set(map(name_key, self.common))

    @cached_property
    def _given(self) -> Floats:
        values = np.array([self.glossary.mark(text).value for text in self.common], dtype=float)
        return np.asarray(values[~np.isnan(values)])

    @property
    def lowest(self) -> float:
        return float(self._given.min(initial=np.inf))

    @property
    def highest(self) -> float:
        return float(self._given.max(initial=0))

    @property
    def has_negatives(self) -> bool:
        """Whether so many numbers are below zero that they cannot be a code for a missing mark."""
        return len({text for text in self.common if number(text) < 0}) > 2

    @property
    def is_uncalculated(self) -> bool:
        return UNSAVED in self.common

    @property
    def is_constant(self) -> bool:
        return len(self.words) == 1 and not self.is_uncalculated

    @property
    def is_plain(self) -> bool:
        """Whether its numbers stand bare, and not as ticks, percentages or captions."""
        return self.share(lambda text: not np.isnan(number(text))) > 0.5

    @cached_property
    def is_counter(self) -> bool:
        """Whether it goes up by one from row to row, allowing for gaps and fresh starts."""
        if self.kind != "numbers" or len(self.words) < 6:
            return False
        steps = np.diff([number(self.texts[code]) for code in self.codes[:500]])
        return bool(max((steps == 1).mean(), (steps == -1).mean()) >= 0.7 or ((steps >= 1).all() and len(steps) > 20))

    @property
    def looks_like_marks(self) -> bool:
        """Whether it has a few small numbers, as an item does and a column of people does not."""
        return self.kind == "numbers" and self.highest <= 10 and self.lowest == 0

    @property
    def looks_like_identifiers(self) -> bool:
        """Whether it has many different long numbers, or short codes with digits in them."""
        if self.kind in ("empty", "times") or len(self.words) < min(5, len(self.codes)):
            return False
        return self.share(lambda text: " " not in text and sum(map(str.isdigit, text.split(".")[0])) >= 3) > 0.9

    def goes_with(self, marks: Floats) -> bool:
        """Whether its numbers rise with the marks, by more than chance would have them."""
        given = ~np.isnan(self.marks + marks)
        own, theirs = self.marks[given], marks[given]
        if len(own) < 10 or not (np.ptp(own) and np.ptp(theirs)):
            return False
        return bool(np.corrcoef(own, theirs)[0, 1] > max(0.3, 2.5 / np.sqrt(len(own))))

    def follows(self, *others: "Profile") -> bool:
        """Whether rows that agree in the other columns always agree in this one."""
        groups = np.zeros(len(self.codes), dtype=np.int64)
        for other in others:
            groups = groups * len(other.texts) + other.codes
        keys = pd.factorize(np.array([name_key(text) for text in self.texts], dtype=object))[0][self.codes]
        given = np.array([bool(text.strip()) for text in self.texts])[self.codes]
        groups, keys = groups[given], keys[given]
        return len(pd.unique(groups * len(self.texts) + keys)) == len(pd.unique(groups))
