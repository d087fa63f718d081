"""Where candidates were held to different marks: by the variants that they took, or by the stage that they reached."""

from collections.abc import Iterator
from dataclasses import replace

from app.report.blocks.formats import number_cell, percent
from app.report.blocks.kinds import Block, Cell, Column, Link, Section, Table, Text
from app.report.pages.candidates import candidate_table
from osce.exam.figures import beside
from osce.exam.words import counted, listed
from osce.results import Result
from osce.results.standard import Standard

_MOST_FORMS = 12


def own_pass_marks(standard: Standard) -> Iterator[Block]:
    if standard.forms:
        stage = " in the first stage" if standard.first_stage else ""
        text = (
            "Candidates took different stations or variants, and each is held to the cuts of their own. "
            f"The mean of their pass marks{stage} is {percent((standard.first_stage or standard).pass_mark)}."
        )
        yield Section(
            "The pass mark for each form", [Text(text), replace(forms_table(standard), most_shown=_MOST_FORMS)]
        )
    if standard.first_stage:
        yield Section("The two stages", [stages_table(standard)])
    if minimum := standard.minimum:
        expected = beside(minimum.expected, minimum.stations + 0.5)
        text = (
            f"A candidate at the pass mark is expected to pass {expected} stations, so the minimum is "
            f"{minimum.stations}. That comes from regressing stations passed on the exam score, over the "
            f"{counted(minimum.line.candidates, 'candidate')} who took them all."
        )
        yield Section("The minimum of stations", [Text(text)])


def forms_table(standard: Standard) -> Table:
    forms = standard.forms
    table = [
        (Column("Those who took"), [Cell(listed(form.labels, 40) or "Only the common stations") for form in forms]),
        (Column("Pass mark (%)", True), [number_cell(form.pass_mark) for form in forms]),
        (Column("Candidates", True), [number_cell(form.candidates, 0) for form in forms]),
        (Column("Standard (%)", True), [number_cell(form.cut) for form in forms]),
    ]
    note = f"These are the {_MOST_FORMS} commonest of {len(forms):,} forms." if len(forms) > _MOST_FORMS else ""
    return Table.by_columns("forms", table, note=note)


def stages_table(standard: Standard) -> Table:
    first = standard.first_stage
    assert first is not None
    stages = {"The first stage": (first.cut, first.alpha, first.sem, first.pass_mark, first.recall_below)}
    if first.has_second:
        stages["Both stages"] = (standard.cut, standard.alpha, standard.sem, standard.pass_mark, None)  # type: ignore[assignment]
    headings = ("Standard (%)", "Alpha", "SEM", "Pass mark (%)", "Recalled below (%)")
    note = (
        f"{counted(first.recalled, 'candidate')} did not clear the first stage. They are judged on both stages, whose "
        "alpha and SEM are projected from the first. The rest are held to the first stage's pass mark."
    )
    rows = [[Cell(name), *map(number_cell, figures)] for name, figures in stages.items()]
    return Table("stages", [Column("Judged on"), *(Column(heading, True) for heading in headings)], rows, note=note)


def recall_list(result: Result) -> Iterator[Section]:
    if rows := [row for row in result.candidates if row.outcome == "recall"]:
        text = Text("When they have taken the second stage, add its marks to this exam.", Link("Add files", "check"))
        yield Section("Who is recalled", [text, candidate_table(rows, result, name="recalled")], "recalled")
