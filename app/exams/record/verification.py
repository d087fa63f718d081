"""Checking a signed record, perhaps years later, against all else that is stored."""

import zlib
from collections.abc import Iterator

from pydantic import BaseModel

from app.store import exams, records
from app.store.errors import NotNow
from app.store.records import Record
from app.store.tables import Revision
from osce.exam.choices.settings import Settings
from osce.exam.problems import Refusal
from osce.results import Result, stored
from osce.standard import deciding
from osce.standard.difference import Decided, disagreements


class Verification(BaseModel):
    revision: int
    agrees: bool
    differences: list[str]


def verify(revision: Revision) -> Verification:
    """Check the files' hashes, and work the decisions out again from the stored ratings and the signed settings.

    The files are not read again, since a later version may rightly read them otherwise.
    """
    if revision.sign_off is None:
        raise NotNow(f"Revision {revision.number} is not signed.")
    record, found = records.record(revision.sign_off), []
    if {upload.name: upload.sha256 for upload in exams.uploads_of(revision.files)} != record.files:
        found.append("The stored files are not those that were signed.")
    found += _decided_again(revision, record)
    if not _is_as_signed(revision, record):
        found.append("The working copy of the result was altered. Pages and documents still show what was signed.")
    return Verification(revision=revision.number, agrees=not found, differences=found)


def _decided_again(revision: Revision, record: Record) -> Iterator[str]:
    if (ratings := exams.ratings_of(revision)) is None:
        yield "No marks are stored."
        return
    try:
        again = deciding.decide(ratings, record.holding_moves(record.settings))
    except Refusal as refusal:
        yield f"The signed settings do not fit the stored marks. {refusal}"
    else:
        yield from disagreements(Decided(record.settings, record.standard, record.candidates), again)


def _is_as_signed(revision: Revision, record: Record) -> bool:
    assert revision.sign_off is not None
    try:
        # Compared first, so that an altered copy is never parsed.
        if revision.result != revision.sign_off.result:
            return False
        result = stored.from_text(Result, revision.result or "")
        copies = (Settings.model_validate_json(revision.settings), result.standard, result.candidates)
    except (ValueError, zlib.error, TypeError):
        return False
    return copies == (record.settings, record.standard.as_set, record.candidates)
