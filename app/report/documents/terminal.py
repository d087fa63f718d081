"""A result or a plan in brief, for a terminal."""

import textwrap
from collections.abc import Iterator

from app.report.blocks.formats import decimal, judged_cell, span
from app.report.pages.plan import designs
from app.report.pages.sections import verdict
from app.report.pages.sections.irt.scale import cohort_on_scale
from app.report.pages.sections.raters.without_raters import raters_verdict
from osce.findings.about_stations import LOW_R2
from osce.planning.designs import DesignPlan
from osce.results import Result
from osce.results.comparison import Compared
from osce.results.model import Severities
from osce.standard.wording.rule_words import further_clauses


def summary(result: Result) -> str:
    answer = verdict.answer(result)
    parts = [_wrapped(f"{answer.text} {answer.detail}"), _wrapped(" ".join(further_clauses(result.settings)))]
    if result.standard:
        parts.append(
            _wrapped(f"{verdict.sensitivity(result.standard)} {verdict.repeatability(result.standard)}".strip())
        )
        stations = [
            [s.label, *map(decimal, (s.cut, s.se, s.slope)), judged_cell(s.r2, LOW_R2).text, str(s.failures)]
            for s in result.standard.stations
        ]
        parts.append(_columns([["Station", "Cut", "SE", "Slope", "R²", "Failures"], *stations]))
        if found := result.standard.domains:
            rows = [[d.domain, decimal(d.cut), decimal(d.alpha), decimal(d.sem, 1), str(d.below)] for d in found]
            parts.append(_columns([["Domain", "Cut", "Alpha", "SEM", "Below the cut"], *rows]))
        not_passed = [row for row in result.candidates if row.decision != "pass"]
        parts.append(
            "\n".join(f"{row.candidate}: {row.outcome or row.decision}. {' '.join(row.reasons)}" for row in not_passed)
        )
    if result.severity:
        parts.append(_raters(result, result.severity))
    if result.rater_effect:
        parts.append(_wrapped(raters_verdict(result)))
    if result.rater_model and result.rater_model.anchoring:
        parts.append(_wrapped(cohort_on_scale(result.rater_model.anchoring)))
    if result.comparison:
        parts.append(_comparison(result.comparison))
    parts.append("\n".join(_findings(result)))
    # A terminal would obey the control characters in a name.
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in "\n\n".join(filter(None, parts)))


def plan_summary(plan: DesignPlan) -> str:
    table = designs.table(plan, with_others=False)
    columns = [[column.heading, *(row[n].text for row in table.rows)] for n, column in enumerate(table.columns)]
    said = [table.note, designs.two_stages(plan) if plan.accuracy else "", *plan.cautions]
    parts = [_wrapped(f"{designs.verdict(plan)} {designs.cheapest(plan)}"), _columns(columns), *map(_wrapped, said)]
    return "\n\n".join(filter(None, parts))


def _findings(result: Result) -> Iterator[str]:
    """The advice for a kind of finding is given once."""
    advised = set()
    for finding in result.findings:
        advice = "" if finding.advice in advised else finding.advice or ""
        advised.add(finding.advice)
        yield _wrapped(f"[{finding.level}] {finding.message} {advice}", "  ")


def _raters(result: Result, severity: Severities) -> str:
    rows = [["Rater", "Points against colleagues", "Grades against colleagues"]]
    for rater in severity.raters:
        gaps = ((rater.gap, 1), (rater.grade_gap, 2))
        said = (
            f"{decimal(gap.points, n, True)} ({span(gap.interval, n)})" if gap else decimal(None) for gap, n in gaps
        )
        rows.append([rater.rater, *said])
    if (model := verdict.estimates(result)) is None:
        return _columns(rows)
    consistency = {rater.rater: rater.consistency for rater in model.raters}
    rows = [[*rows[0], "Consistency"], *([*row, decimal(consistency.get(row[0]))] for row in rows[1:])]
    checks = f"The rater model converged: R-hat {decimal(model.rhat_max, 3)}, ESS {decimal(model.ess_min, 0)}."
    return f"{checks}\n{_columns(rows)}"


def _comparison(models: list[Compared]) -> str:
    rows = [
        [
            row.model,
            *(decimal(v, 1) for v in (row.waic, row.wbic, row.loo)),
            decimal(row.accuracy_20, 3),
            decimal(row.accuracy_40, 3),
        ]
        for row in models
    ]
    return _columns([["Model", "WAIC", "WBIC", "LOO", "Accuracy: fewer scores", "more scores"], *rows])


def _columns(rows: list[list[str]]) -> str:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, subsequent_indent=indent)
