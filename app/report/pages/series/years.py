"""One sitting beside the others: was the cohort weaker, the exam harder, or the raters stricter?"""

from collections.abc import Iterator

from app.report.blocks.formats import decimal, number_cell, percent, share
from app.report.blocks.kinds import Answer, Block, Cell, Column, Figure, Link, Section, Table, Text
from app.report.blocks.row_charts import GAP_AXIS, interval_chart
from app.report.pages.series.cells import MOST_DRAWN, date_column, dated, gap_cell, is_clear, sitting_cell
from osce.exam.words import counted, day, listed
from osce.results.series import Comparison, Series, Sitting
from osce.series.lending import loans

_PARTS = {
    "cohort": ("the cohort was", "weaker", "abler"),
    "stations": ("the exam was", "harder", "easier"),
    "raters": ("the raters were", "stricter", "more lenient"),
}


def years(series: Series, exam: int) -> Iterator[Block]:
    own = series.sitting(exam)
    yield Answer(*_answer(own))
    yield from _unsettled(series, own)
    yield from _picture(own)
    yield from _since_the_last(series, own)
    if len(series.sittings) > 1:
        yield Section("Every sitting", [*_cohorts(series, own), _sittings_table(series.sittings)])
    yield from _earlier_cuts(series, own)


def in_brief(series: Series, exam: int, revision: int, on_paper: bool = False) -> Iterator[Block]:
    """For the overview and the pack of this revision. A series of one has nothing to say."""
    if (own := series.sitting(exam)).beside_others is None:
        return
    yield Text(" ".join(_answer(own)), None if on_paper else Link("See every sitting", "years"))
    yield from _picture(own)
    if own.revision != revision:
        which = "its latest" if own.provisional else "the last to be signed"
        yield Text(f"The series uses revision {own.revision} of this exam, {which}.")
    if on_paper:
        yield from _since_the_last(series, own)
        yield _sittings_table(_nearest(series.sittings, own), brief=True)
        yield Text("This part is from the series as it stood when the pack was made. It is no part of a signed record.")


def _answer(own: Sitting) -> tuple[str, str]:
    if (others := own.beside_others) is None:
        return (
            "There is no other sitting to compare with yet.",
            "Another exam appears here once it has the same series and a result, if you can open it.",
        )
    whom = "the other sitting" if others.exams == 1 else f"the {others.exams:,} other sittings"
    return _verdict(others, whom), " ".join(_evidence(others))


def _verdict(others: Comparison, whom: str) -> str:
    if others.cohort is None:
        return f"Whether the cohort was weaker or the exam harder cannot be known: no station is the same as in {whom}."
    gaps = {name: getattr(others, name) for name in _PARTS}
    if clear := [
        f"{was} {(lower, higher)[gaps[name].points > 0]}"
        for name, (was, lower, higher) in _PARTS.items()
        if is_clear(gaps[name])
    ]:
        return f"Beside {whom}, {listed(clear)}."
    return (
        f"Beside {whom}, there is no clear difference in {listed((f'the {n}' for n in _PARTS if gaps[n]), joint='or')}."
    )


def _evidence(others: Comparison) -> Iterator[str]:
    direction = "lower" if others.observed < 0 else "higher"
    yield f"Station scores were {decimal(abs(others.observed), 1)} points {direction} on average."
    if others.cohort is None:
        yield "Some stations must come back, with the same items, before that can be explained."
        return
    rest = [
        f"the {name} for {decimal(gap.points, 1, True)}"
        for name in ("stations", "raters")
        if (gap := getattr(others, name))
    ]
    yield f"{listed([f'The cohort accounts for {decimal(others.cohort.points, 1, True)}', *rest])}."
    if others.raters is None:
        yield "No named rater came back, so whether they were stricter cannot be known."
        yield "They are taken to be like the others."


def _unsettled(series: Series, own: Sitting) -> Iterator[Text]:
    """What an officer may yet say is the same, which would link the sittings better."""
    changed = sum(use.exam == own.exam for use in series.with_other_items())
    said = [f"{counted(changed, 'station')} came back with other items"] * bool(changed)
    if pairs := len(series.likely_matches):
        said.append(f"{counted(pairs, 'pair')} of names may be one station or one rater")
    if said:
        text = f"{listed(said)}. They count as different unless the exam office says otherwise."
        yield Text(text, Link("Say which are the same", "matches"))


def _picture(own: Sitting) -> Iterator[Figure]:
    if (others := own.beside_others) and others.cohort:
        rows = [(name.capitalize(), gap.points, gap.interval) for name in _PARTS if (gap := getattr(others, name))]
        caption = (
            "Each dot is an effect on the mean station score. Left of zero is a weaker cohort, harder stations or "
            "stricter raters than in the other sittings. A line that crosses zero shows no clear difference."
        )
        yield Figure("Why the scores differ", interval_chart(rows, GAP_AXIS, 0, 1), caption)


def _since_the_last(series: Series, own: Sitting) -> Iterator[Block]:
    """With two sittings, that has been said already."""
    if own.last and own.beside_last and len(series.sittings) > 2:
        whom = f"the sitting of {day(series.sitting(own.last).date)} alone"
        yield Text(" ".join([_verdict(own.beside_last, whom), *_evidence(own.beside_last)]))


def _nearest(sittings: list[Sitting], own: Sitting) -> list[Sitting]:
    start = max(min(sittings.index(own) - MOST_DRAWN // 2, len(sittings) - MOST_DRAWN), 0)
    return sittings[start : start + MOST_DRAWN]


def _cohorts(series: Series, own: Sitting) -> Iterator[Figure]:
    linked = [sitting for sitting in series.sittings if sitting.group == own.group]
    drawn = _nearest(linked, own)
    labels = [f"{label} (this one)" if each is own else label for label, each in zip(dated(drawn), drawn, strict=True)]
    if rows := [
        (label, s.cohort.points, s.cohort.interval) for label, s in zip(labels, drawn, strict=True) if s.cohort
    ]:
        caption = "Each is against the average of the sittings, allowing for its stations and its raters."
        caption += f" These are the {len(drawn)} nearest of {len(linked):,}." if len(drawn) < len(linked) else ""
        yield Figure("How able each cohort was", interval_chart(rows, GAP_AXIS, 0, 1), caption)


def _sittings_table(sittings: list[Sitting], brief: bool = False) -> Table:
    latest_first = sittings[::-1]
    columns = [
        (Column("Sitting"), [sitting_cell(s) for s in latest_first]),
        date_column(latest_first),
        (Column("Candidates", True), [number_cell(s.candidates, 0) for s in latest_first]),
        (Column("Mean (%)", True), [number_cell(s.mean, 1) for s in latest_first]),
        (Column("Pass mark", True), [Cell(percent(s.pass_mark), s.pass_mark) for s in latest_first]),
        (Column("Pass rate", True), [Cell(share(s.pass_rate), s.pass_rate) for s in latest_first]),
        *(
            (Column(n.capitalize(), True), [gap_cell(getattr(s, n)) for s in latest_first])
            for n in list(_PARTS)[: 1 if brief else 3]
        ),
    ]
    note = (
        "Effects are in percentage points against the average sitting, with 95% intervals. A dash is not known. "
        "A provisional sitting has not been signed."
    )
    if len({sitting.group for sitting in sittings if sitting.cohort}) > 1:
        columns.append((Column("Group", True), [number_cell(s.group, 0) for s in latest_first]))
        note += " Sittings in different groups share no station, so their effects cannot be compared."
    return Table.by_columns("sittings", columns, note=note)


def _earlier_cuts(series: Series, own: Sitting) -> Iterator[Block]:
    found = list(loans(series, own.exam))
    if not (lent := sum(bool(loan.uses) for loan in found)):
        return
    here = {use.label: use for station in series.stations for use in station.uses if use.exam == own.exam}
    columns = [
        (Column("Station"), [Cell(loan.label) for loan in found]),
        (Column("Cut here (%)", True), [number_cell(here[loan.label].cut) for loan in found]),
        (Column("From earlier uses (%)", True), [number_cell(loan.cut) for loan in found]),
        (Column("Its standard error", True), [number_cell(loan.error) for loan in found]),
        (Column("Earlier uses", True), [number_cell(len(loan.uses), 0) for loan in found]),
    ]
    text = (
        f"Earlier sittings set a cut for {lent} of this exam's {counted(len(found), 'station')}. A resit or a second "
        "stage has too few candidates to set its own, and can take these. They are then fixed in its revision."
    )
    link = Link("See who would flip", "what-if?action=borrow_cuts")
    yield Section("Cuts from earlier sittings", [Text(text, link), Table.by_columns("earlier-cuts", columns)], "cuts")
