"""Reading an upload's files and settings. It is done before anything is written, so it holds no lock."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from app.store import exams
from app.store.tables import Revision
from osce.analysis import check
from osce.findings import Finding, listed
from osce.problems import Problem, Refusal
from osce.ratings import Ratings
from osce.reading import Reading
from osce.selection import select
from osce.settings import Settings, parse_settings
from osce.sheets import Upload


@dataclass(frozen=True)
class Checked:
    settings: str
    reading: Reading
    problems: list[Problem]
    ratings: Ratings | None


def parsed(text: str) -> tuple[Settings, list[Problem]]:
    """Where they are refused, the defaults stand in, so that the files' own problems are found too."""
    try:
        return parse_settings(text), []
    except Refusal as refusal:
        return Settings(), refusal.problems


def check_files(uploads: Sequence[Upload], text: str, replaced: Collection[str] = ()) -> Checked:
    settings, problems = parsed(text)
    # In another file, the same cell may be someone else's mark.
    if lapsed := [correction for correction in settings.corrections if correction.file in replaced]:
        settings = settings.model_copy(update={"corrections": [c for c in settings.corrections if c not in lapsed]})
        text = settings.model_dump_json()
    reading, outcome = check(uploads, settings)
    if lapsed:
        message = f"The corrections at {listed(c.place for c in lapsed)} no longer apply, as the file was replaced."
        reading.findings.append(Finding(code="corrections_lapsed", level="warning", topic="input", message=message))
    if isinstance(outcome, Ratings):
        return Checked(text, reading, problems, None if problems else replace(outcome, findings=reading.findings))
    return Checked(text, reading, problems + outcome, None)


def as_already_read(last: Revision, text: str) -> Checked | None:
    """New settings for the same files need not read them again, unless they change how."""
    (settings, problems), ratings = parsed(text), exams.ratings_of(last)
    if problems or ratings is None or settings.for_reading != parsed(last.settings)[0].for_reading:
        return None
    try:
        select(ratings, settings)
    except Refusal as refusal:
        return Checked(text, exams.reading_of(last), refusal.problems, None)
    return Checked(text, exams.reading_of(last), [], ratings)
