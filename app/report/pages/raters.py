"""The raters side by side."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from app.report.blocks.formats import about, coded, marks
from app.report.blocks.kinds import Answer, Block, Empty, Figure, Menu, Notes, Panels, Picker, Section, Text
from app.report.blocks.row_charts import GAP_AXIS, interval_chart, shares_chart
from app.report.pages.findings import concerns
from app.report.pages.sections import verdict
from app.report.pages.sections.raters.estimates import compared_with, has_slopes, raters_by_name
from app.report.pages.sections.raters.tables import parameters_table, rater_table
from osce.exam.names import in_natural_order
from osce.exam.words import counted
from osce.results import Rater, Result
from osce.results.model import RaterEstimate, RaterSeverity, ScaleUse

_MOST_AT_ONCE, _FEWEST_DRAWN = 30, 16
_UNLINKED = "Raters who are not linked are compared by allowing for how their candidates differ at other stations."


@dataclass(frozen=True)
class _Row:
    rater: Rater
    label: str


def raters(result: Result, station: int | None) -> Iterator[Block]:
    if not result.raters:
        yield Empty("No raters are named", "Add a column headed rater to the files to see how each one marked.")
        return
    severities, estimates = raters_by_name(result)
    yield _answer(result, list(severities.values()))
    notes = coded(result, "model_of_totals", "stations_not_modelled", "raters_with_few_candidates")
    yield Notes([*about(result, "linking"), *notes])
    rows, picker = _at_station(result, station)
    yield from picker
    drawn = _most_notable(result, rows, severities)
    if len(drawn) < len(rows) and (severities or estimates):
        which = f"{len(drawn)} of {len(rows):,} raters"
        which = f"{which} who stand out most" if severities else f"first {which}"
        text = f"The charts show the {which}, and the table has them all."
        yield Text(f"{text} Choose a station to compare its own raters." if picker else text)
    compared = [(row.label, severities[row.rater.rater]) for row in drawn if row.rater.rater in severities]
    modelled = [(row.label, estimates[row.rater.rater]) for row in drawn if row.rater.rater in estimates]
    model = verdict.estimates(result)
    figures = [*_severity(compared, _headlined(result)), *_grading(compared)] or list(_with_difficulty(modelled))
    yield Panels(figures)
    if not severities:
        yield verdict.no_severities(result, "Estimates of severity")
    shown = {row.rater.rater for row in rows}
    if found := [finding for finding in about(result, "rater") if finding.subject in shown]:
        yield Section("Raters to talk to", concerns(result, found))
    yield Panels([*(_consistency(modelled) if has_slopes(result) else []), *_scale_use(modelled)])
    table = rater_table(result, [row.rater for row in rows])
    yield Section("Each rater", [replace(table, searchable=len(rows) > _MOST_AT_ONCE)])
    if severities and not estimates:
        yield verdict.no_estimates(result, "Consistency and use of the scale")
    if model and (fitted := [estimates[row.rater.rater] for row in rows if row.rater.rater in estimates]):
        yield Section("The model's parameters", [parameters_table(model, fitted)], folded=True)


def _headlined(result: Result) -> set[str | None]:
    return {finding.subject for finding in coded(result, "rater_severe", "rater_lenient")}


def _most_notable(result: Result, rows: list[_Row], severities: dict[str, RaterSeverity]) -> list[_Row]:
    """Of many raters, those whom the headline counts, then any with another finding, then the widest gaps.

    They are in order from the most severe to the most lenient.
    """
    if len(rows) <= _MOST_AT_ONCE or not severities:
        return rows[:_MOST_AT_ONCE]
    gaps = {name: rater.gap.points for name, rater in severities.items() if rater.gap}
    headlined = _headlined(result)
    named = {finding.subject for finding in about(result, "rater") if finding.level != "info"}

    def rank(row: _Row) -> tuple[bool, bool, float]:
        name = row.rater.rater
        return name not in headlined, name not in named, -abs(gaps.get(name, 0))

    count = min(max(len(headlined), _FEWEST_DRAWN), _MOST_AT_ONCE)
    return sorted(sorted(rows, key=rank)[:count], key=lambda row: gaps.get(row.rater.rater, 0))


def _answer(result: Result, estimates: list[RaterSeverity]) -> Answer:
    linked = result.linking is not None and result.linking.linked and result.counts.raters > 1
    details = ["The raters are linked through shared candidates."] if linked and not about(result, "linking") else []
    if not estimates:
        return Answer(f"{counted(result.counts.raters, 'rater')} marked this exam.", " ".join(details))
    if not (gaps := [abs(rater.gap.points) for rater in estimates if rater.gap]):
        vary = " whose marks vary" if any(rater.colleagues_left_out for rater in estimates) else ""
        reason = f"No rater has a linked colleague on the same items{vary}."
        return Answer("These marks cannot show who is severe or lenient.", reason)
    details.append(f"The widest gap from colleagues is about {counted(round(max(gaps)), 'percentage point')}.")
    if unjudged := result.counts.raters - len(gaps):
        details.append(f"{counted(unjudged, 'other rater')} could not be compared with anyone.")
    severe, lenient = ({f.subject for f in coded(result, code)} for code in ("rater_severe", "rater_lenient"))
    unvarying = {rater.rater for rater in result.raters if rater.unvarying_at}
    flags = [flag for flag in coded(result, "rater_severe", "rater_lenient") if flag.subject not in unvarying]
    if any(compared_with(result, flag).colleagues == 1 for flag in flags):
        details.append("Where only two raters can be compared, the marks cannot show which of them is out of line.")
    if any(rater.by_own_cluster for rater in estimates):
        details.append(f"{_UNLINKED} Gaps leave out whatever a rater's whole group shares.")
    if any(rater.colleagues_left_out for rater in estimates):
        details.append("No one is measured against a rater whose marks hardly vary.")
    count = counted(len(gaps), "rater")
    if not severe and not lenient:
        return Answer(
            f"None of the {count} compared is clearly severe or lenient by enough to matter.", " ".join(details)
        )
    lower = f"{len(severe) or 'none'} {'mark' if len(severe) > 1 else 'marks'} clearly lower than colleagues"
    return Answer(f"Of {count} compared, {lower} and {len(lenient) or 'none'} higher.", " ".join(details))


def _at_station(result: Result, station: int | None) -> tuple[list[_Row], list[Picker]]:
    unlinked = result.linking is not None and not result.linking.linked
    rows = [
        _Row(rater, f"Group {rater.group} · {rater.rater}" if unlinked and rater.group else rater.rater)
        for rater in result.raters
    ]
    rows.sort(key=lambda row: row.rater.group or 0)
    stations = dict(enumerate(in_natural_order({name for rater in result.raters for name in rater.stations}), start=1))
    if len(stations) == 1:
        return rows, []
    options = {0: "All stations"} | stations
    if station is None or station not in options:
        station = 0
    chosen = [row for row in rows if not station or options[station] in row.rater.stations]
    return chosen, [Picker([Menu("station", "Station", options, station)])]


def _severity(modelled: list[tuple[str, RaterSeverity]], headlined: set[str | None]) -> Iterator[Figure]:
    if gaps := [(label, rater.gap.points, rater.gap.interval) for label, rater in modelled if rater.gap]:
        caption = (
            "Marks given, less what colleagues would give the same candidates, in percentage points. "
            "Lines are 95% intervals."
        )
        if any(rater.by_own_cluster for _, rater in modelled):
            caption += f" {_UNLINKED}"
        if alone := len(modelled) - len(gaps):
            caption += f" Not shown: {counted(alone, 'rater')} with no colleague to be compared with."
        marked = {label for label, rater in modelled if rater.rater in headlined}
        caption += " Those who clearly stand out have a larger, amber dot." * bool(marked)
        yield Figure("Severity", interval_chart(gaps, GAP_AXIS, 0, 1, marked), caption)


def _grading(compared: list[tuple[str, RaterSeverity]]) -> Iterator[Figure]:
    if gaps := [(label, r.grade_gap.points, r.grade_gap.interval) for label, r in compared if r.grade_gap]:
        caption = "Global grades given, less what colleagues would give the same candidates. Lines are 95% intervals."
        yield Figure("Severity in grades", interval_chart(gaps, "Lower ← grades → higher", 0, 2), caption)


def _with_difficulty(modelled: list[tuple[str, RaterEstimate]]) -> Iterator[Figure]:
    rows = [(label, r.severity or 0, r.severity_interval) for label, r in modelled if r.severity_interval]
    caption = (
        "Not a ranking of raters: each figure includes the difficulty of the rater's items, and the strength "
        "of their candidates. Lines are 95% intervals."
    )
    if rows:
        yield Figure(
            "Severity, with item difficulty", interval_chart(rows, "Higher marks ← → lower marks", 0, 2), caption
        )


def _consistency(modelled: list[tuple[str, RaterEstimate]]) -> Iterator[Figure]:
    rows = [(label, r.consistency or 1, r.consistency_interval) for label, r in modelled if r.consistency_interval]
    caption = "How closely the marks follow the candidates' ability. The typical rater is 1. Lines are 95% intervals."
    if unvarying := len(modelled) - len(rows):
        caption += f" Not shown: {counted(unvarying, 'rater')} whose marks hardly vary."
    if rows:
        yield Figure("Consistency", interval_chart(rows, "Less ← consistent → more", 1, 2), caption)


def _scale_use(modelled: list[tuple[str, RaterEstimate]]) -> Iterator[Figure]:
    scales: dict[tuple[float, ...], list[tuple[str, ScaleUse]]] = {}
    for label, rater in modelled:
        for use in rater.scales:
            scales.setdefault(tuple(use.marks), []).append((label, use))
    for scale, uses in scales.items():
        chart = shares_chart(scale, [(label, use.shares) for label, use in uses])
        title = "Use of the scale" if len(scales) == 1 else f"Use of the scale {marks(scale)}"
        yield Figure(title, chart, "How often each rater gave each mark. This also reflects whom they saw.")
