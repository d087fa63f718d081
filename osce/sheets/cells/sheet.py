"""A sheet: a grid of text, whatever file it came from."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, compress, count, islice
from pathlib import PurePath

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_col_to_name

from osce.exam.names import tidy
from osce.exam.problems import Place, Problem, Question

MAX_CELLS = 16_000_000
MAX_TEXTS = 3_000_000
"""In one sheet. Each different one takes ten times the memory of a repeated one."""
SAVE_AS = "Save the marks as an .xlsx workbook or as CSV UTF-8."
_ROWS_AT_ONCE = 200
TOO_MANY_CELLS = (
    f"The upload spans more than {MAX_CELLS:,} cells, which is the limit. "
    "If it should not, look for a stray entry far below or to the right of the marks."
)


class Unreadable(Exception):
    """Says why a whole file cannot be read."""

    code = "unreadable_file"


class TooLarge(Unreadable):
    """The file takes the upload past one of its limits."""

    code = "too_large"


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def exam_name(uploads: Iterable[Upload]) -> str:
    """For an exam that was given none. The largest file has the marks, where the first may be a class list."""
    return PurePath(max(uploads, key=lambda upload: len(upload.content)).name).stem


def told_apart(uploads: Iterable[Upload]) -> list[Upload]:
    """Each circuit may send a marks.csv. A mark is traced by its file's name, so the second becomes 2/marks.csv."""
    seen: Counter[str] = Counter()
    distinct = []
    for upload in uploads:
        seen[upload.name] += 1
        distinct.append(
            upload if seen[upload.name] == 1 else Upload(f"{seen[upload.name]}/{upload.name}", upload.content)
        )
    return distinct


@dataclass(frozen=True, eq=False)
class Sheet:
    file: str
    name: str | None
    """None for a text file."""
    cells: pd.DataFrame
    """Text, indexed by row number as a spreadsheet shows it. Empty rows are left out."""
    hidden: bool = False
    hidden_rows: frozenset[int] = frozenset()
    hidden_positions: frozenset[int] = frozenset()
    originals: dict[tuple[int, int], str] = field(default_factory=dict)
    """By row and position, what the file has in each cell that was corrected."""

    @property
    def key(self) -> tuple[str, str | None]:
        """The same for a sheet and its corrected copy."""
        return self.file, self.name

    @property
    def title(self) -> str:
        return f"{self.file}, {self.name}" if self.name else self.file

    @property
    def own_name(self) -> str:
        """The sheet's name or, for a text file, the file's without its ending."""
        return self.name or PurePath(self.file).stem

    def filled(self, row: int) -> dict[int, str]:
        """A row's cells that have text, by position."""
        cells = self.cells.to_numpy()[self.cells.index.get_loc(row)]
        return {position: text for position, cell in enumerate(cells) if cell and (text := tidy(cell))}

    def place(self, row: int, position: int = 0) -> Place:
        return Place(file=self.file, sheet=self.name, row=row, column=xl_col_to_name(position))

    def problem(
        self, code: str, message: str, row: int | None = None, column: str | None = None, ask: Question | None = None
    ) -> Problem:
        return Problem(
            code=code, message=message, file=self.file, sheet=self.name, row=row, column=column, question=ask
        )

    def problem_in_cell(self, code: str, message: str, row: int, position: int, heading: str | None = None) -> Problem:
        cell = self.place(row, position)
        found = {"cell": cell, "value": str(self.cells.loc[row, position])[:200]}
        return self.problem(code, message, row, heading or cell.column).model_copy(update=found)


class _Texts(dict[str, str]):
    """Keeps each different text once, since marks and names repeat endlessly."""

    def __missing__(self, text: str) -> str:
        # Exports write ="007" so that a spreadsheet keeps the zeros.
        guarded = text.startswith('="') and re.fullmatch(r'="([^"]*)"', text)
        self[text] = shown = guarded[1] if guarded else text
        return shown


def grid(rows: Iterable[list[str]], room: int) -> pd.DataFrame:
    """The rows that are not blank, by their numbers."""
    # One flat list: keeping a list for each row would have the garbage collector take most of the time.
    cells: list[str] = []
    numbers: list[int] = []
    widths: list[int] = []
    remaining, first, width, texts = iter(rows), 1, 0, _Texts()
    while batch := list(islice(remaining, _ROWS_AT_ONCE)):
        has_text = list(map(str.strip, map("".join, batch)))
        kept = list(compress(batch, has_text))
        numbers += compress(count(first), has_text)
        widths += map(len, kept)
        first, width = first + len(batch), max(width, *map(len, kept), 0)
        if width * len(widths) > room:
            raise TooLarge(TOO_MANY_CELLS)
        cells += map(texts.__getitem__, chain.from_iterable(kept))
        if len(texts) > MAX_TEXTS:
            raise TooLarge(f"A sheet may have at most {MAX_TEXTS:,} different entries. Leave out the unused columns.")
    table = np.full((len(widths), width), "", dtype=object)
    table[np.arange(width) < np.array(widths, dtype=int)[:, None]] = np.fromiter(cells, object, len(cells))
    return pd.DataFrame(table, index=np.array(numbers, dtype=int), dtype=object, copy=False)
