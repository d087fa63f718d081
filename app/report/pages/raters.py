"""The raters side by side."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from app.report.blocks.charts import AMBER, Axis, Bars, Chart, Layer, Points, Rule, ordered_colour, rows_height
from app.report.blocks.formats import MISSING, about, coded, decimal, estimate_cell, marks, number_cell, share, span
from app.report.blocks.kinds import (
    Answer,
    Block,
    Cell,
    Column,
    Empty,
    Figure,
    Menu,
    Notes,
    Panels,
    Picker,
    Section,
    Table,
    Text,
)
from app.report.pages.findings import concerns
from app.report.pages.sections import places, verdict
from osce.exam.names import in_natural_order
from osce.exam.words import counted, listed
from osce.findings.finding import Finding
from osce.irt.models import MODELS
from osce.results import Rater, Result
from osce.results.model import Interval, PostEstimate, RaterEstimate, RaterModel, RaterSeverity, ScaleUse

_MOST_AT_ONCE, _FEWEST_DRAWN = 30, 16
_UNLINKED = "Raters who are not linked are compared by allowing for how their candidates differ at other stations."
GAP_AXIS = "Lower ← points → higher"


@dataclass(frozen=True)
class _Row:
    rater: Rater
    label: str


def raters(result: Result, station: int | None) -> Iterator[Block]:
    if not result.raters:
        yield Empty("No raters are named", "Add a column headed rater to the files to see how each one marked.")
        return
    severities, estimates = _by_name(result)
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
        yield Section("The model's parameters", [_parameters(model, fitted)], folded=True)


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


def has_slopes(result: Result) -> bool:
    return (model := verdict.estimates(result)) is not None and MODELS[model.model].slopes and len(model.raters) > 1


def _by_name(result: Result) -> tuple[dict[str, RaterSeverity], dict[str, RaterEstimate]]:
    """From the model of ratings, and from the rater model."""
    severities = {rater.rater: rater for rater in result.severity.raters} if result.severity else {}
    return severities, {rater.rater: rater for rater in result.rater_model.raters} if result.rater_model else {}


def severity_of(result: Result, rater: str | None) -> RaterSeverity | None:
    return _by_name(result)[0].get(rater or "")


def estimate_of(result: Result, rater: str | None) -> RaterEstimate | None:
    return _by_name(result)[1].get(rater or "")


def compared_with(result: Result, finding: Finding) -> RaterSeverity | PostEstimate:
    """What says whom a model's finding set its rater against: at its station, if it has one."""
    overall = severity_of(result, finding.subject) or estimate_of(result, finding.subject)
    assert overall is not None
    # Posts that an earlier version stored do not say.
    posts = (post for post in (result.severity.posts if result.severity else ()) if post.colleagues is not None)
    return next((post for post in posts if (post.rater, post.station) == (finding.subject, finding.station)), overall)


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


def interval_chart(
    rows: Sequence[tuple[str, float, Interval]], axis: str, centre: float, places: int, marked: Collection[str] = ()
) -> Chart:
    """The rows whose names are `marked` stand out from the rest."""
    ends = [centre, *(end for *_, interval in rows for end in interval)]
    room, layers = 0.06 * (max(ends) - min(ends)) or 1, list[Layer]()
    for is_marked in (False, True):
        if own := [(n, *row) for n, row in enumerate(rows) if (row[0] in marked) == is_marked]:
            at, _, values, intervals = zip(*own, strict=True)
            hover = [f"{name}: {decimal(value, places)} ({span(ends, places)})" for _, name, value, ends in own]
            points = Points(values, at, hover, x_intervals=intervals)
            layers.append(replace(points, colour=AMBER, sizes=[13] * len(own)) if is_marked else points)
    across, names = Axis(axis, (min(ends) - room, max(ends) + room)), Axis.of_rows([name for name, *_ in rows])
    return Chart(across, names, [*layers, Rule("x", centre)], rows_height(len(rows)))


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


def shares_chart(scale: Sequence[float], rows: Sequence[tuple[str, list[float]]]) -> Chart:
    bars = [
        Bars(
            at=range(len(rows)),
            lengths=[100 * shares[k] for _, shares in rows],
            name=f"Mark {mark:g}",
            hover=[f"{label} gave {mark:g} in {share(shares[k], 0)} of scores" for label, shares in rows],
            colour=ordered_colour(k, len(scale)),
            horizontal=True,
            labels=[share(shares[k], 0) if shares[k] >= 0.05 else "" for _, shares in rows],
        )
        for k, mark in enumerate(scale)
    ]
    names = Axis.of_rows([label for label, _ in rows])
    return Chart(
        Axis("Share of scores (%)", (0, 100)), names, bars, rows_height(len(rows)) + 40, stacked=True, legend=True
    )


def rater_table(result: Result, people: list[Rater], brief: bool = False) -> Table:
    """The `brief` one fits on paper."""
    numbers = places.rater_numbers(result)
    severities, estimates = _by_name(result)
    table = [(Column("Rater"), [Cell(rater.rater, path=f"raters/{numbers[rater.rater]}") for rater in people])]
    if result.counts.stations > 1:
        table.append((Column("Station"), [Cell(_where(result, rater)) for rater in people]))
    if result.linking and not result.linking.linked:
        table.append((Column("Group", True), [number_cell(rater.group, 0) for rater in people]))
    table.append((Column("Candidates", True), [number_cell(rater.candidates, 0) for rater in people]))
    if (videos := any(rater.videos for rater in people)) and not brief:
        table.append((Column("Linking videos", True), [number_cell(rater.videos, 0) for rater in people]))
    table.append((Column("Mean mark (%)", True), [number_cell(rater.mean_score, 1) for rater in people]))
    note = f"A mean mark {'leaves out the videos, and ' if videos else ''}also reflects whom the rater saw."
    if severities:
        table += _gap_columns([severities.get(rater.rater) for rater in people], brief)
        if not brief and any(rater.borderline_gap for rater in severities.values()):
            note += " Their borderline is the mark that goes with their grade of borderline, against colleagues'."
        note += " Ranges are 95% intervals."
    if has_slopes(result):
        found = [estimates.get(rater.rater) for rater in people]
        consistency = [estimate_cell(e.consistency, e.consistency_interval) if e else Cell(MISSING) for e in found]
        table.append((Column("Consistency", True), consistency))
    return Table.by_columns("raters", table, note=note)


def _where(result: Result, rater: Rater) -> str:
    """Someone who marked several variants of a station is said to be at that station."""
    stations = [result.blueprint.station_of(label) for label in rater.stations]
    names = (s if stations.count(s) > 1 else label for s, label in zip(stations, rater.stations, strict=True))
    return listed(dict.fromkeys(names), 3)


def _gap_columns(found: list[RaterSeverity | None], brief: bool) -> Iterator[tuple[Column, list[Cell]]]:
    kinds = (
        ("Against colleagues (points)", "gap", 1),
        ("In grades", "grade_gap", 2),
        ("Their borderline (points)", "borderline_gap", 1),
    )
    for heading, field, digits in kinds[:1] if brief else kinds:
        gaps = [getattr(each, field, None) for each in found]
        if any(gaps) or field == "gap":
            cells = [estimate_cell(gap.points, gap.interval, digits, True) if gap else Cell(MISSING) for gap in gaps]
            yield Column(heading, True), cells


def _parameters(model: RaterModel, estimates: list[RaterEstimate]) -> Table:
    effects, rows = MODELS[model.model], [(rater, use) for rater in estimates for use in rater.scales]
    table = [(Column("Rater"), [Cell(rater.rater) for rater, _ in rows])]
    table.append((Column("Severity β", True), [estimate_cell(r.severity, r.severity_interval) for r, _ in rows]))
    if effects.slopes:
        table.append(
            (Column("Consistency α", True), [estimate_cell(r.consistency, r.consistency_interval) for r, _ in rows])
        )
    table.append((Column("Scale"), [Cell(marks(use.marks)) for _, use in rows]))
    for k in range(max(len(use.steps) for _, use in rows) if effects.rater_steps else 0):
        cells = [estimate_cell(u.steps[k], u.step_intervals[k]) if k < len(u.steps) else Cell(MISSING) for _, u in rows]
        table.append((Column(f"Step {k + 2}", True), cells))
    note = "As Table 4 of Uto et al., with 95% intervals."
    if model.spreads:
        note += " Severity is against the other raters of the station."
    elif effects.interaction:
        note += " Severity includes the mean difficulty of the rater's items."
    if any(rater.colleagues_left_out for rater in estimates):
        note += " Unlike the points against colleagues, it takes in raters whose marks hardly vary."
    if effects.rater_steps:
        note += " Step 2 leads to the scale's second mark. Steps far apart mean the mark between them is used often."
    return Table.by_columns("rater-parameters", table, note=note)
