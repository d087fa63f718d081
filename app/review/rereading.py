"""Whether a stored exam's files would be read differently by this version. The stored reading stays as it is."""

import threading

from cachetools import LRUCache, cached

from app.store import exams
from app.store.tables import Revision
from osce.reading import READER
from osce.sheets import read_upload
from osce.sheets.comparing import changes_in_ratings


@cached(LRUCache(maxsize=512), key=lambda r: (r.exam.secret, r.number, r.created_at), condition=threading.Condition())
def read_differently(revision: Revision) -> list[str]:
    """What would change, or what would be asked. Only files that an earlier version read are read again."""
    if exams.reading_of(revision).reader >= READER or (stored := exams.ratings_of(revision)) is None:
        return []
    _, ratings = read_upload(exams.uploads_of(revision.files), exams.settings_of(revision))
    if isinstance(ratings, list):
        return [": ".join(filter(None, (problem.place, problem.message))) for problem in ratings[:20]]
    return changes_in_ratings(stored, ratings)
