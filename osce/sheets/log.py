"""What reading an upload turns up: problems, questions, assumptions and notes."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from osce.exam.choices.settings import Settings
from osce.exam.problems import Answer, Problem
from osce.findings.finding import Finding
from osce.sheets.cells.sheet import Sheet
from osce.sheets.reading import READER, Reading, State

MAX_PROBLEMS_OF_A_KIND = 500
MOST_ROWS_TO_OMIT = 200
FEW = 5
"""Up to this many faults of a kind are slips, each to be put right by itself. More have one cause."""
Fate = tuple[State, str, Iterable[int]]
"""What became of some rows, why, and their numbers."""


@dataclass
class Log:
    settings: Settings
    problems: list[Problem] = field(default_factory=list)
    reading: Reading = field(default_factory=lambda: Reading(reader=READER))
    row_fates: dict[Sheet, list[Fate]] = field(default_factory=lambda: defaultdict(list))

    def note(self, finding: Finding) -> None:
        self.reading.findings.append(finding)

    def account_for(self, sheet: Sheet, rows: Iterable[int], state: State, why: str) -> None:
        """Say what became of some rows. A later word on a row replaces an earlier one."""
        self.row_fates[sheet].append((state, why, rows))

    def is_confirmed(self, oddity: str) -> bool:
        return oddity in self.settings.confirmed

    def has(self, *codes: str) -> bool:
        return any(problem.code in codes for problem in self.problems)

    def refuse_unlisted(self, code: str, total: int) -> None:
        """Own up to the problems of one kind that were too many to list."""
        if (rest := total - MAX_PROBLEMS_OF_A_KIND) > 0:
            kind = code.replace("_", " ")
            self.problems.append(Problem(code=code, message=f"{rest:,} more problems of one kind: {kind}."))

    def problems_in_file_order(self) -> list[Problem]:
        unique = {problem.model_dump_json(): problem for problem in self.problems}.values()
        return sorted(unique, key=lambda problem: (problem.file or "", problem.sheet or "", problem.row or 0))


def setting(label: str, editable: bool = False, **sheets: Any) -> Answer:
    """An answer that changes the `sheets` section of the settings."""
    return Answer(label=label, settings={"sheets": sheets}, editable=editable)


def confirmation(label: str, *oddities: str) -> Answer:
    """The answer that something odd is right as it stands. Its name says who is affected, so a new case is asked."""
    return Answer(label=label, settings={"confirmed": list(oddities)})


def omission(label: str, rows: Iterable[tuple[Sheet, int]], reason: str) -> tuple[Answer, ...]:
    """The answer that some rows are left out. With very many rows there is none, and the file must be mended."""
    places = [sheet.place(row).model_dump(exclude_defaults=True) for sheet, row in rows]
    corrections = [place | {"action": "omit_row", "reason": reason} for place in places]
    return (Answer(label=label, settings={"corrections": corrections}),) if len(places) <= MOST_ROWS_TO_OMIT else ()
