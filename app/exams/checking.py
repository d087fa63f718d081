"""Reading an upload's files and settings. It is done before anything is written, so it holds no lock."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from app.exams import carrying
from app.store import exams, records
from app.store.tables import Marks, Revision
from osce.exam.choices.proposal import ONLY_SIGNING_SIZES
from osce.exam.choices.settings import Correction, Settings, parse_settings, valid_part
from osce.exam.problems import Problem, Refusal
from osce.exam.ratings import Ratings
from osce.exam.selection import select
from osce.findings import about_files
from osce.findings.finding import Finding
from osce.sheets import Upload
from osce.sheets.acceptance import check
from osce.sheets.reading import Reading
from osce.standard.rule.additions import sized_moves


class TooLarge(Refusal):
    """Nothing of the upload may be stored."""


@dataclass(frozen=True)
class Checked:
    settings: str
    """As JSON. Settings that were refused are kept as they were given."""
    reading: Reading
    problems: list[Problem]
    ratings: Ratings | None
    stored: Marks | None = None
    """Where the reading and the ratings already are, if the files were not read again."""


def _parsed(text: str, last: Revision | None) -> tuple[Settings, list[Problem]]:
    """Refused settings change nothing. The earlier ones stand in, so that the files' own problems are found too."""
    try:
        settings = parse_settings(text)
        _check_moves(settings, last)
    except Refusal as refusal:
        return exams.settings_of(last) if last else valid_part(text), refusal.problems
    return exams.as_signed(settings.of_a_revision, last), []


def _check_moves(settings: Settings, last: Revision | None) -> None:
    """A move that has a size is printed as one that was signed, so it must have been."""
    signed = map(records.signed, last.exam.sign_offs if last else [])
    if sized_moves(settings).difference(*(sized_moves(each.holding_moves(each.settings)) for each in signed)):
        raise Refusal([Problem(code="bad_setting", message=ONLY_SIGNING_SIZES)])


def check_files(uploads: Sequence[Upload], text: str, last: Revision | None = None) -> Checked:
    """Raises `TooLarge` for files that are past a limit. No answer could put them right, so they make no draft."""
    settings, problems = _parsed(text, last)
    settings, lapsed = carrying.bound_to_files(settings, uploads, last)
    if last and {upload.name for upload in uploads} != {file.name for file in last.files}:
        settings = carrying.for_other_files(settings, last, uploads)
    reading, outcome = check(uploads, settings)
    reading.findings += _not_carried_over(last, lapsed, is_refused=bool(problems)) if last else []
    text = text if problems else carrying.bound_to_candidates(settings, reading).model_dump_json()
    if isinstance(outcome, Ratings):
        return Checked(text, reading, problems, None if problems else replace(outcome, findings=reading.findings))
    if excess := [problem for problem in outcome if problem.code == "too_large"]:
        raise TooLarge(each.model_copy(update={"message": f"{each.message} Nothing was stored."}) for each in excess)
    return Checked(text, reading, problems + outcome, None)


def _not_carried_over(last: Revision, lapsed: list[Correction], is_refused: bool) -> Iterator[Finding]:
    if not last.jobs:
        # It may take several drafts to get to an analysis, and the board must still see this.
        yield from (finding for finding in exams.reading_of(last).findings if finding.code == "corrections_lapsed")
    if lapsed:
        yield about_files.corrections_lapsed([correction.place for correction in lapsed])
    if is_refused:
        yield about_files.settings_refused()


def as_already_read(last: Revision, text: str) -> Checked | None:
    """New settings for the same files need not read them again, unless they change how."""
    (settings, problems), ratings, before = _parsed(text, last), exams.ratings_of(last), exams.settings_of(last)
    if problems or ratings is None or settings.for_reading != before.for_reading:
        return None
    # Videos are left out when the class list is set against the marks.
    if ratings.class_list is not None and settings.linking.candidates != before.linking.candidates:
        return None
    text = settings.model_copy(update={"corrections": before.corrections}).model_dump_json()
    try:
        select(ratings, settings)
    except Refusal as refusal:
        return Checked(text, exams.reading_of(last), refusal.problems, None)
    return Checked(text, exams.reading_of(last), [], ratings, last.marks)
