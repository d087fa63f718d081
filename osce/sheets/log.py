"""What reading an upload turned up."""

from dataclasses import dataclass, field

from osce.findings import Finding, Level
from osce.problems import Problem
from osce.reading import Reading

MAX_PROBLEMS_OF_A_KIND = 500


@dataclass
class Log:
    problems: list[Problem] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)

    def note(self, code: str, message: str, subject: str | None = None, level: Level = "info") -> None:
        self.reading.findings.append(Finding(code=code, level=level, topic="input", subject=subject, message=message))

    def assume(self, code: str, message: str) -> None:
        self.reading.findings.append(Finding(code=code, level="info", topic="assumption", message=message))

    def refuse_unlisted(self, code: str, total: int) -> None:
        """Own up to the problems of one kind that were too many to list."""
        if (rest := total - MAX_PROBLEMS_OF_A_KIND) > 0:
            kind = code.replace("_", " ")
            self.problems.append(Problem(code=code, message=f"{rest:,} more problems of one kind: {kind}."))

    def problems_in_file_order(self) -> list[Problem]:
        unique = dict.fromkeys(self.problems)
        return sorted(unique, key=lambda problem: (problem.file or "", problem.sheet or "", problem.row or 0))
