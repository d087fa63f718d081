"""Whether a stored exam's files would be read differently by this version. The stored reading stays as it is."""

import threading

from cachetools import LRUCache, cached

from app.store import exams
from app.store.tables import Revision
from osce.exam.words import listed
from osce.sheets import read_upload
from osce.sheets.comparing import changes_in_ratings
from osce.sheets.reading import READER


@cached(LRUCache(maxsize=512), key=lambda r: (r.exam.secret, r.number, r.created_at), condition=threading.Condition())
def read_differently(revision: Revision) -> list[str]:
    """What would change, or what would be asked. Only files that an earlier version read are read again."""
    if exams.reading_of(revision).reader >= READER or (stored := exams.ratings_of(revision)) is None:
        return []
    _, ratings = read_upload(exams.uploads_of(revision.files), exams.settings_of(revision))
    if isinstance(ratings, list):
        return [": ".join(filter(None, (problem.place, problem.message))) for problem in ratings[:20]]
    return changes_in_ratings(stored, ratings) + _errors_too_small(revision)


def _errors_too_small(revision: Revision) -> list[str]:
    """Version 0.1.0 could put a cut's error with raters below its plain error, and so miss a close decision."""
    result = exams.result_of(revision)
    stations = result.standard.stations if result and result.standard and not revision.sign_off else []
    low = [s.station for s in stations if s.se and s.se_with_raters is not None and s.se_with_raters < s.se]
    return [f"The error of the cut at {listed(low)} would be larger, so more decisions may be close."] if low else []
