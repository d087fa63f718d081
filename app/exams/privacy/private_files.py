"""Which uploaded files only the exam office may have. A class list can hold ethnicity, disability and the like."""

import threading

from cachetools import LRUCache, cached

from app.store import exams
from app.store.tables import Exam, File, Revision

_AS_EARLIER_VERSIONS_SAID = "is a list of people with no marks, and was set aside."


@cached(LRUCache(maxsize=1024), key=lambda r: (r.exam.secret, r.number, r.created_at), lock=threading.Lock())
def _with_lists(revision: Revision) -> frozenset[str]:
    """The SHA-256 of each of its files that has a class list or personal columns, or could not be read and so may."""
    reading = exams.reading_of(revision)
    aside = {finding.subject for finding in reading.findings if finding.message.endswith(_AS_EARLIER_VERSIONS_SAID)}
    names = {sheet.file for sheet in reading.sheets if sheet.personal or sheet.private or sheet.title in aside}
    read = {sheet.file for sheet in reading.sheets}
    return frozenset(file.sha256 for file in revision.files if file.name in names or file.name not in read)


def is_private(exam: Exam, file: File) -> bool:
    """It is if any revision found either in it, or if none has read it yet."""
    having = [each for each in exam.revisions if any(other.sha256 == file.sha256 for other in each.files)]
    return not having or any(file.sha256 in _with_lists(revision) for revision in having)
