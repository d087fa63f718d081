"""The sheet that tells one candidate their result. It has only their own marks, against the group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.report.blocks.charts import BLUE, PALE, RED, Axis, Chart, Layer, Line, Points
from app.report.blocks.formats import MISSING, percent, span
from app.report.blocks.kinds import (
    Answer,
    Block,
    Bullets,
    Cell,
    Column,
    Figure,
    Headline,
    Headlines,
    Section,
    Table,
    Text,
)
from app.report.pages.domains import worth_reporting
from app.report.pages.sections.own_marks import (
    OwnStation,
    domain_scores,
    own_stations,
    reported_headline,
    rounding_note,
    station_scores,
)
from osce.exam.notes import Note
from osce.exam.words import listed
from osce.results import Result
from osce.results.standard import Candidate
from osce.standard.rule.additions import additions
from osce.standard.wording.printed_figures import against_pass_mark, own_pass_mark_sum, places_for_exam

_VERDICTS = {
    "pass": "You have passed.",
    "fail": "You have not passed this time.",
    "none": "There is no decision on your result yet.",
    "recall": "You are recalled for the second stage.",
    "absent": "You are recorded as absent.",
    "deferred": "Your attempt is deferred.",
    "void": "Your attempt is void.",
    "withheld": "Your result is withheld.",
}
_FEWEST_FOR_STRENGTHS = 4
_MOST_IN_A_PARAGRAPH = 4


def candidate_sheet(result: Result, candidate: Candidate, comments: Sequence[Note] = ()) -> Iterator[Block]:
    yield Answer(_VERDICTS[candidate.outcome or candidate.decision], " ".join(_reasons(result, candidate)))
    if candidate.outcome not in (None, "recall"):
        yield Text("No marks are reported. The exam office can tell you what happens next.")
        return
    stations = own_stations(result, candidate)
    yield Headlines(list(_figures(result, candidate)))
    yield from _strengths(stations)
    yield _against_the_group(stations)
    table = station_scores(result, candidate)
    middles = [Cell(span(s.quartiles[::2], 0) if s.quartiles else MISSING) for s in stations]
    rows = [[*row, middle] for row, middle in zip(table.rows, middles, strict=True)]
    columns = [*table.columns, Column("Middle half (%)", True)]
    note = f"A station's cut is its own pass score. The middle half is that of the group.{rounding_note(result)}"
    yield replace(table, columns=columns, rows=rows, note=note)
    if candidate.domains:
        table, caution = (
            domain_scores(result, candidate),
            worth_reporting(result.standard.domains if result.standard else []),
        )
        yield Section("Your domains", [replace(table, note=f"{table.note} {caution}".strip())])
    if comments:
        rows = [[Cell(comment.station), Cell(comment.text)] for comment in comments]
        yield Section("What your raters wrote", [Table("comments", [Column("Station"), Column("Comment")], rows)])
    clauses, yours = result.clauses, list(_how_decided(result, candidate))
    is_long = len(clauses) > _MOST_IN_A_PARAGRAPH
    how: list[Block] = [Bullets(clauses), Text(" ".join(yours))] if is_long else [Text(" ".join([*clauses, *yours]))]
    yield Section("How your result was decided", how)


def _reasons(result: Result, candidate: Candidate) -> list[str]:
    score, mark, rule = candidate.score, candidate.pass_mark, result.settings.rule
    if score is None or mark is None:
        return candidate.reasons
    theirs, yours = (against_pass_mark(score, mark, rule, whose) for whose in ("their", "your"))
    return [yours if reason == theirs else reason for reason in candidate.reasons]


def _figures(result: Result, candidate: Candidate) -> Iterator[Headline]:
    is_recalled = candidate.outcome == "recall"
    score, mark = candidate.score, candidate.recall_below if is_recalled else candidate.pass_mark
    places = 2 if score is None or mark is None else places_for_exam(score, mark, result.settings.rule)
    yield Headline("Your score", percent(score, places), "in the first stage" * is_recalled)
    yield Headline("Needed to pass at once" if is_recalled else "Pass mark", percent(mark, places))
    yield from reported_headline(result, candidate)
    if quartiles := result.quality.quartiles:
        yield Headline("The group's middle score", percent(quartiles[1], 0), f"half scored {span(quartiles[::2], 0)}%")


def _how_decided(result: Result, candidate: Candidate) -> Iterator[str]:
    if candidate.pass_mark is not None and any(s.score is None for s in own_stations(result, candidate)):
        yield "For you, only the stations with a score count, so your pass mark is worked out from their cuts alone."
    if result.standard and (worked := own_pass_mark_sum(result.settings, result.standard, candidate)):
        yield worked
    terms = [addition.name for addition in additions(result.settings)]
    if result.settings.rule.recall_sems or any("SEM" in term for term in terms):
        yield "The SEM (standard error of measurement) is how far a score would typically differ on a similar exam."
    if any("error" in term for term in terms):
        yield "The standard error of the standard is how far the mean of the cuts would typically differ next time."


def _strengths(stations: list[OwnStation]) -> Iterator[Block]:
    ranked = sorted((s.score - s.quartiles[1], s.label) for s in stations if s.score is not None and s.quartiles)
    if len(ranked) >= _FEWEST_FOR_STRENGTHS:
        best, worst = (listed(station for _, station in some) for some in (ranked[:-3:-1], ranked[:2]))
        yield Text(f"Against the group, you did best at {best}, and have most to gain at {worst}.")


def _against_the_group(stations: list[OwnStation]) -> Figure:
    group = [(n, s.quartiles) for n, s in enumerate(stations) if s.quartiles]
    own = [(n, s.score) for n, s in enumerate(stations) if s.score is not None]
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
    if any(s.cut is not None for s in stations):
        layers.append(Line([s.cut for s in stations], range(len(stations)), "Cut", RED, dash=None))
    layers.append(Points([score for _, score in own], [n for n, _ in own], [], BLUE, name="You"))
    rows = Axis.of_rows([s.label for s in stations])
    return Figure(
        "Station by station", Chart(Axis("Score (%)", (0, 100)), rows, layers, 80 + 14 * len(stations), legend=True)
    )
