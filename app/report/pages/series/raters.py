"""Raters over time: everyone's lasting severity, one rater's sittings, and what their page and letter say of that."""

from collections.abc import Iterator
from dataclasses import replace

from app.report.blocks.formats import number_cell
from app.report.blocks.kinds import Answer, Block, Cell, Column, Empty, Figure, Link, Section, Table, Text
from app.report.blocks.row_charts import GAP_AXIS, interval_chart
from app.report.pages.series.cells import (
    MOST_DRAWN,
    came_back,
    concerns,
    date_column,
    gap_cell,
    in_points,
    is_clear,
    sitting_cell,
)
from osce.exam.words import agreeing, called, counted, day
from osce.findings.about_raters import FEW_CANDIDATES
from osce.results.model import Gap
from osce.results.series import Rater, Series, Visit

_MOST_IN_A_LETTER = 5


def raters_over_time(series: Series) -> Iterator[Block]:
    if not (raters := series.raters):
        why = "The files name no rater, or you see names in only some sittings, and a history would give the rest away."
        yield Empty("There are no raters to show", why)
        return
    paths = {rater.rater: f"raters-over-time/{n}" for n, rater in enumerate(raters, 1)}
    found, again = [f for f in series.findings if "rater" in f.fields], sum(len(r.sittings) > 1 for r in raters)
    answer = (
        f"{counted(len(found), 'rater')} {agreeing(len(found), 'has', 'have')} stayed"
        if found
        else "No rater has stayed"
    )
    detail = f"The series has had {counted(len(raters), 'rater')}, and {came_back(again, len(raters))}."
    yield Answer(f"{answer} clearly severe or lenient." if again else "No rater has come back yet.", detail)
    yield from concerns(found, "rater", lambda finding: Link("See their sittings", paths[finding.subject or ""]))
    sittings = {sitting.exam: sitting for sitting in series.sittings}
    columns = [
        (Column("Rater"), [Cell(r.rater, path=paths[r.rater]) for r in raters]),
        (Column("Sittings", True), [number_cell(len(r.sittings), 0) for r in raters]),
        (Column("Candidates", True), [number_cell(sum(v.candidates for v in r.sittings), 0) for r in raters]),
        date_column((sittings[r.sittings[-1].exam] for r in raters), "Last examined"),
        (Column("Against the average rater", True), [gap_cell(r.gap) for r in raters]),
        (Column("Change since their letter", True), [gap_cell(r.sittings[-1].since_letter) for r in raters]),
    ]
    note = (
        "In percentage points, with 95% intervals. Below zero is severe. The letter is the first that called them "
        "severe or lenient. A dash is not known. An interval stays wide while someone keeps to one station with "
        "the same colleagues."
    )
    yield replace(Table.by_columns("raters-over-time", columns, note=note), searchable=len(raters) > MOST_DRAWN)


def rater_page(series: Series, rater: Rater) -> Iterator[Block]:
    name, visits = called("Rater", rater.rater), rater.sittings
    detail = f"The gap is {in_points(rater.gap)}." if rater.gap else ""
    yield Answer(_lasting(f"{name} has", visits), f"{detail} {_after_the_letter(series, visits, 'their')}".strip())
    yield from _narrowing(series, visits, "their")
    by_exam, latest_first = {sitting.exam: sitting for sitting in series.sittings}, visits[::-1]
    columns = [
        (Column("Sitting"), [sitting_cell(by_exam[visit.exam], "raters") for visit in latest_first]),
        date_column(by_exam[visit.exam] for visit in latest_first),
        (Column("Candidates", True), [number_cell(visit.candidates, 0) for visit in latest_first]),
        (Column("In that sitting", True), [gap_cell(visit.gap) for visit in latest_first]),
        (Column("In all so far", True), [gap_cell(visit.so_far) for visit in latest_first]),
        (Column("Their letter said"), [Cell((visit.told or "neither").capitalize()) for visit in latest_first]),
    ]
    if any(visit.names != [rater.rater] for visit in visits):
        columns.insert(2, (Column("Called"), [Cell(", ".join(visit.names)) for visit in latest_first]))
    note = "Against the average rater, in percentage points. Each sitting is judged with those before it."
    yield Table.by_columns("sittings", columns, "Each sitting", note)


def _up_to(series: Series, exam: int, name: str) -> tuple[int, list[Visit]]:
    """The number of the rater whom this exam calls that, and their sittings as far as this one."""
    for number, rater in enumerate(series.raters, 1):
        for n, visit in enumerate(rater.sittings, 1):
            if visit.exam == exam and name in visit.names:
                return number, rater.sittings[:n]
    return 0, []


def with_their_past(series: Series, exam: int, name: str) -> Iterator[Block]:
    """For a rater's page in one exam."""
    number, visits = _up_to(series, exam, name)
    if len(visits) > 1:
        said = [_lasting("they have", visits), _after_the_letter(series, visits, "their")]
        if (today := visits[-1]).gap:
            few = "They saw too few candidates to be judged on this exam alone. " * (today.candidates < FEW_CANDIDATES)
            said.append(f"{few}Judged with their past, their gap in this exam is {in_points(today.gap)}.")
        link = Link("See their sittings", f"raters-over-time/{number}")
        yield Section("With their past", [Text(" ".join(filter(None, said)), link)], "past")


def past_years(series: Series, exam: int, name: str) -> Iterator[Block]:
    """For a rater's letter. It tells of no later sitting, and of nobody else."""
    if len(visits := _up_to(series, exam, name)[1]) > 1:
        said = [_lasting("you have", visits), _after_the_letter(series, visits, "your")]
        if visits[-1].candidates < FEW_CANDIDATES and visits[-1].so_far:
            said.append("You saw few candidates this time, so this is a better guide than today's marks alone.")
        yield Text(" ".join(filter(None, said)))
        yield from _narrowing(series, visits, "your", _MOST_IN_A_LETTER)


def _lasting(who_has: str, visits: list[Visit]) -> str:
    over, gap = f"Over {counted(len(visits), 'sitting')}", visits[-1].so_far
    if gap is None:
        return f"{over}, the marks cannot yet show whether {who_has} marked higher or lower than the average rater."
    if not is_clear(gap):
        return f"{over}, {who_has} marked neither clearly higher nor clearly lower than the average rater."
    return f"{over}, {who_has} on average marked about {_in_100(gap, 'lower', 'higher')} than the average rater."


def _in_100(gap: Gap, lower: str, higher: str) -> str:
    return f"{counted(abs(round(gap.points)), 'point')} in 100 {lower if gap.points < 0 else higher}"


def _after_the_letter(series: Series, visits: list[Visit], whose: str) -> str:
    """It does not speak of the letter, since an exam that was uploaded years later sent none."""
    letter, change = next((visit for visit in visits if visit.told), None), visits[-1].since_letter
    if letter is None or change is None:
        return ""
    when, ran = day(series.sitting(letter.exam).date), "low" if letter.told == "severe" else "high"
    then = f"{whose.capitalize()} marks ran {ran} in the exam of {when}."
    if not is_clear(change):
        return f"{then} They have not clearly changed since."
    return f"{then} Since then, they have been about {_in_100(change, 'lower', 'higher')} than they were."


def _narrowing(series: Series, visits: list[Visit], whose: str, most: int = MOST_DRAWN) -> Iterator[Figure]:
    """Of two sittings on one day, the second's figure has both."""
    dates = {sitting.exam: sitting.date for sitting in series.sittings}
    known = {dates[visit.exam]: visit.so_far for visit in visits if visit.so_far}
    if len(known) > 1:
        rows = [(f"By {day(date)}", gap.points, gap.interval) for date, gap in known.items()][-most:]
        caption = (
            f"Each dot is the gap between all {whose} marks up to then and the average rater's, in points out of 100. "
            "Its line is the likely range, which narrows as the marks add up."
        )
        yield Figure(
            f"What was known of {whose} marking after each sitting", interval_chart(rows, GAP_AXIS, 0, 1), caption
        )
