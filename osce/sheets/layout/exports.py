"""What form tools and gradebooks add to a mark sheet: decorated headings, extra rows of them, and trial responses."""

import re

import pandas as pd

from osce.exam.problems import Question
from osce.exam.words import counted, listed
from osce.sheets.cells.sheet import Sheet
from osce.sheets.layout.columns import Columns
from osce.sheets.layout.headings import advice_of, heading_words, role_of
from osce.sheets.log import confirmation, omission

Cells = dict[int, str]
_MOODLE = re.compile(r"(?:(?:Assignment|Quiz|Workshop|Lesson|Manual item): )?(.+) \((Real|Percentage|Letter)\)")
_QUIZ_POINTS = re.compile(r"Points - (.+)|(.+) \[Score\]|(.+) - Points")
_TRIALS = {"survey preview", "survey test", "preview", "test", "spam", "student test", "test student"}
_QUALTRICS_TRIAL_CODES = {"1", "2", "8", "9"}


def undecorated(heading: str) -> str:
    """Moodle writes "History score" as "Assignment: History score (Real)"."""
    if match := _MOODLE.fullmatch(heading):
        return match[1] + {"Real": "", "Percentage": " %", "Letter": " letter"}[match[2]]
    return heading


def qualtrics_headings(filled: dict[int, Cells]) -> tuple[int, Cells] | None:
    """Qualtrics writes three rows: tags such as Q4_1, the wording, and JSON. Gives the last row, and the headings."""
    for row, cells in filled.items():
        if next(iter(cells.values()), "").startswith('{"ImportId"') and row - 1 in filled:
            tags, wording = filled.get(row - 2, {}), filled[row - 1]
            wording = {at: text.removesuffix(" - Selected Choice") for at, text in wording.items()}
            return row, wording | {
                at: tag for at, tag in tags.items() if role_of(tag) and not role_of(wording.get(at, ""))
            }
    return None


def pair_quiz_points(columns: Columns) -> None:
    """A quiz exports each answer and, beside it, its points. Only one of the two can be the mark."""
    for points in columns.having(None):
        match = _QUIZ_POINTS.fullmatch(points.heading)
        if not (match and (answer := columns.named(match[1] or match[2] or f"{match[3]} - Rating"))):
            continue
        if not points.values.highest:
            points.set_aside("The form gives no points for this question.")
        elif answer.role is None and points.values.follows(answer.values):
            answer.set_aside(f"Its points are in {points.heading}.")
            points.use("marks")


def trial_rows(columns: Columns, body: pd.DataFrame) -> pd.Series:
    """Previews of a form, and the test student that Canvas adds to every course."""
    trials = pd.Series(False, index=body.index)
    is_qualtrics = any(heading_words(column.heading) == "distribution channel" for column in columns.all)
    for column in columns.all:
        words = heading_words(column.heading)
        if words in ("status", "response type", "distribution channel", "student") or advice_of(words) == "name":
            signs = _TRIALS | (_QUALTRICS_TRIAL_CODES if is_qualtrics and advice_of(words) == "status" else set())
            texts = body[column.position].unique()
            trials |= body[column.position].isin([t for t in texts if len(t) < 20 and heading_words(t) in signs])
    return trials


def ask_about_trials(columns: Columns, rows: list[int]) -> None:
    sheet: Sheet = columns.sheet
    if rows and not columns.log.is_confirmed(oddity := f"trial_rows: {sheet.own_name}, {listed(rows, 4)}"):
        answers = (
            *omission("Leave them out", [(sheet, row) for row in rows], "A trial of the form, not a candidate."),
            confirmation("They are real marks", oddity),
        )
        message = (
            f"The export calls {counted(len(rows), 'row')} a preview or a test (row {listed(rows)}). Do they count?"
        )
        question = Question(setting="row", answers=answers)
        columns.log.problems.append(sheet.problem("trial_rows", message, rows[0], ask=question))
        columns.log.account_for(sheet, rows, "asked", "A preview or a test")
