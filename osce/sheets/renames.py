"""Names that the exam office has said to be others. Each renaming acts on what the earlier ones left."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from osce.exam.choices.settings import Rename
from osce.exam.names import name_key, tidy
from osce.findings import about_files
from osce.sheets.checks.entries import Entries, one_spelling


def rename(entries: Entries) -> None:
    """The renamings are worked out on the names alone, so the entries are written once however many there are."""
    changes = entries.log.settings.renames
    names = {field: _Names(entries.frame[field]) for field in {change.of for change in changes}}
    for change in changes:
        if spellings := names[change.of].apply(change):
            entries.log.note(about_files.renamed(change.of, change.name, change.to))
            if change.of == "station":
                _remember(entries.former_names, *spellings)
    for field, renamed in names.items():
        entries.frame[field] = renamed.column()


def _remember(former_names: dict[str, list[str]], was: str, now: str) -> None:
    # Without repeats, or renaming a station back and forth would double the list each time.
    former_names[now] = list(dict.fromkeys([*former_names.get(now, []), was, *former_names.get(was, [])]))


@dataclass
class _Name:
    spelling: str
    entries: int
    codes: list[int]
    """The column's categories that now go by it."""


class _Names:
    """The different names in one column of the entries."""

    def __init__(self, column: pd.Series) -> None:
        self.codes, texts = column.cat.codes.to_numpy(), column.cat.categories.tolist()
        self.size, counts = len(texts), np.bincount(self.codes, minlength=len(texts)).tolist()
        self.by_key = {name_key(text): _Name(text, counts[code], [code]) for code, text in enumerate(texts)}

    def apply(self, change: Rename) -> tuple[str, str] | None:
        """How the name was spelt and is now, or None if nobody has it. Where two join, the commoner spelling stays."""
        if (moved := self.by_key.pop(name_key(change.name), None)) is None:
            return None
        joined = self.by_key.setdefault(name_key(change.to), _Name(change.to, 0, []))
        joined.spelling = tidy(min((-joined.entries, joined.spelling), (-moved.entries, change.to))[1])
        joined.entries += moved.entries
        joined.codes += moved.codes
        return moved.spelling, joined.spelling

    def column(self) -> "pd.Categorical[str]":
        recoded = np.zeros(self.size, dtype=np.int32)
        for code, name in enumerate(self.by_key.values()):
            recoded[name.codes] = code
        spellings = pd.Index([name.spelling for name in self.by_key.values()])
        return one_spelling(pd.Series(pd.Categorical.from_codes(recoded[self.codes], spellings)))
