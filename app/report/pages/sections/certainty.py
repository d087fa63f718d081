"""How exact the standard is, and what other methods make of it."""

from collections.abc import Iterator

from app.report.blocks.formats import MISSING, number_cell, share
from app.report.blocks.kinds import Block, Cell, Column, Table, Text
from osce.results.standard import Outcomes, Standard

_METHODS = {
    "borderline_group": ("Borderline group", "The mean score of those graded borderline."),
    "contrasting_groups": ("Contrasting groups", "Where those graded above and below borderline overlap equally."),
    "cohen": ("Cohen", "60% of the score at the 95th percentile."),
    "angoff": ("Angoff", "As typed in the settings."),
}
_OUTCOMES = [Column(heading, True) for heading in ("Pass mark (%)", "Pass", "Fail", "Pass rate")]


def _as_set(found: Standard) -> Outcomes | None:
    return None if found.pass_mark is None else Outcomes.model_validate(found, from_attributes=True)


def _cells(outcomes: Outcomes | None) -> list[Cell]:
    if outcomes is None:
        return [Cell(MISSING)] * len(_OUTCOMES)
    counts = [number_cell(count, 0) for count in (outcomes.passed, outcomes.failed)]
    return [number_cell(outcomes.pass_mark), *counts, Cell(share(outcomes.pass_rate), outcomes.pass_rate)]


def precision(found: Standard) -> Iterator[Block]:
    errors = (
        ("Standard", found.cut, "The mean of the cuts, before anything that the pass rule adds."),
        ("SE with raters", found.se_with_raters, "How far the standard might move with other raters and candidates."),
        ("RMSE", found.rmse, "The same, if every rating were independent (Hejri et al.). It is usually too small."),
        ("SEM", found.sem, "How exact one candidate's score is. It is not the error of the standard."),
    )
    rows = [[Cell(name), number_cell(value), Cell(meaning)] for name, value, meaning in errors]
    yield Table("errors", [Column("Figure"), Column("Points", True), Column("What it tells you")], rows, "Errors")
    if found.lower:
        cases = {"1.96 RMSE lower": found.lower, "As set": _as_set(found), "1.96 RMSE higher": found.upper}
        if found.se_with_raters is not None:
            cases = {
                "Low end, allowing for raters": found.at_low,
                **cases,
                "High end, allowing for raters": found.at_high,
            }
        rows = [[Cell(name), *_cells(outcomes)] for name, outcomes in cases.items()]
        yield Table("pass-rates", [Column("Standard"), *_OUTCOMES], rows, "If the standard were off by its error")


def cross_checks(found: Standard) -> Iterator[Block]:
    yield Text("Methods always differ by a few points. These go through the same pass rule, and decide nothing.")
    rows = [[Cell("As set"), number_cell(found.cut), *_cells(_as_set(found)), Cell("This exam's standard.")]]
    for check in found.cross_checks:
        name, meaning = _METHODS[check.method]
        rows.append([Cell(name), number_cell(check.cut), *_cells(check.outcomes), Cell(check.why_not or meaning)])
    yield Table("cross-checks", [Column("Method"), Column("Standard (%)", True), *_OUTCOMES, Column("It is")], rows)
