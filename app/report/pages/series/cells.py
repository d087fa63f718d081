"""What the pages of a series share."""

from collections.abc import Callable, Iterable, Sequence

from app.report.blocks.formats import MISSING, decimal, estimate_cell, span
from app.report.blocks.kinds import Cell, Column, Concern, Instance, Link
from osce.exam.words import counted, day
from osce.findings.finding import Finding
from osce.results.model import Gap
from osce.results.series import Sitting

MOST_DRAWN = 16
_MOST_OF_A_KIND = 5


def gap_cell(gap: Gap | None, signed: bool = True, places: int = 1) -> Cell:
    return estimate_cell(gap.points, gap.interval, places, signed) if gap else Cell(MISSING)


def in_points(gap: Gap) -> str:
    return f"{decimal(gap.points, 1, True)} points, 95% interval {span(gap.interval, 1)}"


def is_clear(gap: Gap | None) -> bool:
    return gap is not None and gap.interval[0] * gap.interval[1] > 0 and abs(gap.points) >= 1


def sitting_cell(sitting: Sitting, page: str = "") -> Cell:
    path = f"/exams/{sitting.exam}/{page}".rstrip("/")
    return Cell(
        sitting.name, aside="provisional" if sitting.provisional else "", path=f"{path}?revision={sitting.revision}"
    )


def date_column(sittings: Iterable[Sitting], heading: str = "Date") -> tuple[Column, list[Cell]]:
    """In this form a date sorts, and a spreadsheet reads it."""
    return Column(heading, unbroken=True), [Cell(sitting.date.isoformat()) for sitting in sittings]


def came_back(again: int, of: int) -> str:
    return f"{'all' if again == of > 1 else f'{again:,}' if again else 'none'} of them came back"


def dated(sittings: Sequence[Sitting]) -> list[str]:
    """A label for each in a chart."""
    days = [day(sitting.date) for sitting in sittings]
    return [
        label if days.count(label) == 1 else f"{label}, {each.name}" for label, each in zip(days, sittings, strict=True)
    ]


def concerns(findings: Iterable[Finding], noun: str, link: Callable[[Finding], Link | None]) -> list[Concern]:
    kinds: dict[str, list[Finding]] = {}
    for finding in findings:
        kinds.setdefault(finding.code, []).append(finding)
    found = []
    for kind in kinds.values():
        instances = [Instance(finding.message, [], link(finding)) for finding in kind]
        count = counted(len({finding.subject for finding in kind}), noun)
        shown, folded = instances[:_MOST_OF_A_KIND], instances[_MOST_OF_A_KIND:]
        found.append(Concern(kind[0].title, count, "info", shown, folded, kind[0].advice or ""))
    return found
