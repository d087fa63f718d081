"""Who is named in an exam's files, and their pseudonyms. It needs no marks, so listing many exams stays quick."""

import threading
from dataclasses import dataclass

from cachetools import LRUCache, cached

from app.store import exams
from app.store.packing import names_in
from app.store.tables import Exam, Marks, Revision
from osce.exam.facets import FACETS
from osce.exam.privacy.known_names import KnownNames
from osce.exam.privacy.pseudonyms import Pseudonyms
from osce.sheets import read_upload
from osce.sheets.reading import Reading


@dataclass(frozen=True)
class _Named:
    by_role: dict[str, list[str]] | None
    """None where the files could not be read."""
    others: list[str]


def _key(exam: Exam, marks: Marks) -> tuple[object, ...]:
    return exam.secret, marks.id, marks.created_at


@cached(LRUCache(maxsize=512), key=_key, lock=threading.Lock())
def _named(exam: Exam, marks: Marks) -> _Named:
    reading = Reading.model_validate_json(marks.reading)
    if "other_names" not in reading.model_fields_set:
        # Version 0.1.0 did not keep the names from a column of names, so they are taken from the files.
        revision = next(each for each in exam.revisions if each.marks is marks)
        reading, _ = read_upload(exams.uploads_of(revision.files), exams.settings_of(revision))
    return _Named(names_in(marks.ratings) if marks.ratings else None, reading.other_names)


@cached(LRUCache(maxsize=256), key=lambda exam: _key(exam, exam.marks[-1]), lock=threading.Lock())
def known_names(exam: Exam) -> KnownNames:
    """From every revision, since a remark may name someone who has left the files."""
    named = [_named(exam, marks) for marks in exam.marks]
    read = [each.by_role for each in named if each.by_role]
    kinds = ["candidate", *(facet.name for facet in FACETS if facet.personal)]
    others = {name for each in read for kind in kinds for name in each.get(kind, [])}
    others.update(*(each.others for each in named))
    return KnownNames({name for each in read for name in each["rater"]}, others)


def may_name_someone(exam: Exam, title: str) -> bool:
    """Until some files have been read, nobody knows whose names to look for."""
    return not any(_named(exam, marks).by_role for marks in exam.marks) or known_names(exam).is_in_title(title)


@cached(
    LRUCache(maxsize=256),
    key=lambda revision: (*_key(revision.exam, revision.marks), len(revision.exam.marks)),
    lock=threading.Lock(),
)
def pseudonyms_of(revision: Revision) -> Pseudonyms | None:
    names = _named(revision.exam, revision.marks).by_role
    return Pseudonyms(revision.exam.secret, names, known_names(revision.exam)) if names else None


def forget() -> None:
    for remembered in (_named, known_names, pseudonyms_of):
        remembered.cache_clear()
