"""What the history says of a new revision: which files, corrections, settings and marks changed."""

from collections.abc import Iterator

from app.exams.checking import Checked
from app.store import exams
from app.store.audit import Action
from app.store.tables import Revision
from osce.exam.choices.settings import Settings
from osce.sheets.comparing import changes_in_ratings
from osce.standard.difference import in_words


def events(last: Revision | None, revision: Revision, checked: Checked) -> Iterator[tuple[Action, str]]:
    old_files, after = last.files if last else [], exams.settings_of(revision)
    before = exams.settings_of(last) if last else Settings()
    for file in (file for file in revision.files if file not in old_files):
        yield "uploaded", f"{file.name}, SHA-256 {file.sha256}"
    names = {file.name for file in revision.files}
    for file in (file for file in old_files if file not in revision.files):
        fate = "is replaced by the new file of that name" if file.name in names else "is no longer part of the exam"
        yield "removed file", f"{file.name}, SHA-256 {file.sha256}, {fate}."
    yield from (("corrected", line) for line in _corrections(before, after, checked))
    corrected = before.model_copy(update={"corrections": after.corrections})
    yield from (("changed settings", line) for line in in_words(corrected, after))
    is_read_anew = last and exams.reading_of(last).reader != checked.reading.reader
    if last and (
        old_files != revision.files
        or corrected.for_reading != after.for_reading
        or is_read_anew
        or not last.marks.ratings
    ):
        yield from (("changed marks", line) for line in _marks(last, checked))


def _corrections(before: Settings, after: Settings, checked: Checked) -> Iterator[str]:
    old, new = ({correction.unbound for correction in each.corrections} for each in (before, after))
    said = {f.cell.place: f.message for f in checked.reading.findings if f.cell and f.code == "corrected"}
    yield from (f"No longer applies: {c}." for c in before.corrections if c.unbound not in new)
    yield from (said.get(c.place, f"{c}. Reason: {c.reason}") for c in after.corrections if c.unbound not in old)


def _marks(last: Revision, checked: Checked) -> list[str]:
    """Against the last revision whose files could be read."""
    readable = (each for each in reversed(last.exam.revisions) if each.number <= last.number and not each.discarded)
    earlier = next(filter(None, map(exams.ratings_of, readable)), None) if checked.ratings else None
    return changes_in_ratings(earlier, checked.ratings) if earlier and checked.ratings else []
