"""The sheet that tells one candidate their result. It has only their own marks, against the group."""

from collections.abc import Iterator
from dataclasses import replace

from app.report.blocks.charts import BLUE, PALE, RED, Axis, Chart, Layer, Line, Points
from app.report.blocks.formats import MISSING, percent, span
from app.report.blocks.kinds import Answer, Block, Cell, Column, Figure, Headline, Headlines, Section, Text
from app.report.pages import verdict
from app.report.pages.trace import rounding_note, station_scores
from osce.exam.words import listed
from osce.results import Result
from osce.results.standard import Candidate
from osce.standard.additions import additions
from osce.standard.printed_figures import against_pass_mark, places_for_exam

_VERDICTS = {
    "pass": "You have passed.",
    "fail": "You have not passed this time.",
    "none": "There is no decision on your result yet.",
}
_FEWEST_FOR_STRENGTHS = 4


def candidate_sheet(result: Result, candidate: Candidate) -> Iterator[Block]:
    score, mark, reasons = candidate.score, candidate.pass_mark, candidate.reasons
    if score is not None and mark is not None and None in candidate.stations:
        reasons = [against_pass_mark(score, mark, result.settings.rule, "your"), *reasons[1:]]
    yield Answer(_VERDICTS[candidate.decision], " ".join(reasons))
    places = 2 if score is None or mark is None else places_for_exam(score, mark, result.settings.rule)
    figures = [Headline("Your score", percent(score, places)), Headline("Pass mark", percent(mark, places))]
    if quartiles := result.quality.quartiles:
        figures.append(
            Headline("The group's middle score", percent(quartiles[1], 0), f"half scored {span(quartiles[::2], 0)}%")
        )
    yield Headlines(figures)
    yield from _strengths(result, candidate)
    yield _against_the_group(result, candidate)
    table = station_scores(result, candidate)
    middles = [Cell(span(s.quartiles[::2], 0) if s.quartiles else MISSING) for s in result.quality.stations]
    rows = [[*row, middle] for row, middle in zip(table.rows, middles, strict=True)]
    columns = [*table.columns, Column("Middle half (%)", True)]
    note = f"A station's cut is its own pass score. The middle half is that of the group.{rounding_note(result)}"
    yield replace(table, columns=columns, rows=rows, note=note)
    yield Section("How your result was decided", [Text(" ".join(_how_decided(result, candidate)))])


def _how_decided(result: Result, candidate: Candidate) -> Iterator[str]:
    yield verdict.worked_rule(result)
    if candidate.pass_mark is not None and None in candidate.stations:
        yield "For you, only the stations with a score count, so your pass mark is worked out from their cuts alone."
    terms = [addition.name for addition in additions(result.settings)]
    if any("SEM" in term for term in terms):
        yield "The SEM (standard error of measurement) is how far a score would typically differ on a similar exam."
    if any("error" in term for term in terms):
        yield "The standard error of the standard is how far the mean of the cuts would typically differ next time."


def _strengths(result: Result, candidate: Candidate) -> Iterator[Block]:
    rows = zip(result.quality.stations, candidate.stations, strict=True)
    ranked = sorted((score - s.quartiles[1], s.station) for s, score in rows if score is not None and s.quartiles)
    if len(ranked) >= _FEWEST_FOR_STRENGTHS:
        best, worst = (listed(station for _, station in some) for some in (ranked[:-3:-1], ranked[:2]))
        yield Text(f"Against the group, you did best at {best}, and have most to gain at {worst}.")


def _against_the_group(result: Result, candidate: Candidate) -> Figure:
    group = [(n, s.quartiles) for n, s in enumerate(result.quality.stations) if s.quartiles]
    own = [(n, score) for n, score in enumerate(candidate.stations) if score is not None]
    layers: list[Layer] = []
    if group:
        middle = Points(
            [q[1] for _, q in group],
            [n for n, _ in group],
            [],
            PALE,
            [4] * len(group),
            name="The middle half of the group",
        )
        layers.append(replace(middle, x_intervals=[q[::2] for _, q in group]))
    if result.standard:
        layers.append(
            Line([s.cut for s in result.standard.stations], range(len(result.stations)), "Cut", RED, dash=None)
        )
    layers.append(Points([score for _, score in own], [n for n, _ in own], [], BLUE, name="You"))
    chart = Chart(
        Axis("Score (%)", (0, 100)), Axis.of_rows(result.stations), layers, 80 + 14 * len(result.stations), legend=True
    )
    return Figure("Station by station", chart)
