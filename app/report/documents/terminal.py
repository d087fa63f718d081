"""The result in brief, for a terminal."""

import textwrap
from collections.abc import Iterator

from app.report.blocks.formats import decimal, span
from app.report.pages import verdict
from osce.results import Result
from osce.results.comparison import Compared
from osce.results.model import RaterModel
from osce.standard.rule_words import further_clauses


def summary(result: Result) -> str:
    answer = verdict.answer(result)
    parts = [_wrapped(f"{answer.text} {answer.detail}"), _wrapped(" ".join(further_clauses(result.settings)))]
    if result.standard:
        parts.append(_wrapped(verdict.sensitivity(result.standard)))
        stations = [
            [s.label, *map(decimal, (s.cut, s.se, s.slope, s.r2)), str(s.failures)] for s in result.standard.stations
        ]
        parts.append(_columns([["Station", "Cut", "SE", "Slope", "R²", "Failures"], *stations]))
        if found := result.standard.domains:
            rows = [[d.domain, *map(decimal, (d.cut, d.alpha, d.sem)), str(d.below)] for d in found]
            parts.append(_columns([["Domain", "Cut", "Alpha", "SEM", "Below the cut"], *rows]))
        not_passed = [row for row in result.candidates if row.decision != "pass"]
        parts.append(
            "\n".join(f"{row.candidate}: {row.outcome or row.decision}. {' '.join(row.reasons)}" for row in not_passed)
        )
    if model := verdict.severities(result):
        parts.append(_raters(model))
    if result.comparison:
        parts.append(_comparison(result.comparison))
    parts.append("\n".join(_findings(result)))
    # A terminal would obey the control characters in a name.
    return "".join(c if c.isprintable() or c == "\n" else "?" for c in "\n\n".join(filter(None, parts)))


def _findings(result: Result) -> Iterator[str]:
    """The advice for a kind of finding is given once."""
    advised = set()
    for finding in result.findings:
        advice = "" if finding.advice in advised else finding.advice or ""
        advised.add(finding.advice)
        yield _wrapped(f"[{finding.level}] {finding.message} {advice}", "  ")


def _raters(model: RaterModel) -> str:
    rows = [
        [
            rater.rater,
            f"{decimal(rater.gap.points, 1, True)} ({span(rater.gap.interval, 1)})" if rater.gap else decimal(None),
            decimal(rater.severity),
            decimal(rater.consistency),
        ]
        for rater in model.raters
    ]
    checks = f"The rater model converged: R-hat {decimal(model.rhat_max, 3)}, ESS {decimal(model.ess_min, 0)}."
    return f"{checks}\n{_columns([['Rater', 'Points against colleagues', 'Severity', 'Consistency'], *rows])}"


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
