"""What a sign-off freezes. The database lets nobody change it, and a signed revision is shown from it."""

import threading
from datetime import date, datetime
from typing import Literal

from cachetools import LRUCache, cached
from pydantic import BaseModel, Field

from app.store.tables import Revision, SignOff
from osce.exam.choices.settings import Settings
from osce.results import Result, stored
from osce.results.standard import Candidate, Standard
from osce.standard.rule.additions import with_moves_as_signed

State = Literal["draft", "signed", "replaced"]


class Signed(BaseModel):
    exam: str = Field(default="", description="Its name at the time.")
    revision: int
    signed_by: str
    signed_at: datetime
    statement: str
    keep_until: date = Field(description="Until then, it cannot be erased.")
    files: dict[str, str] = Field(description="The SHA-256 of each, by name.")
    settings: Settings = Field(description="With the seed.")
    software: dict[str, str]
    standard: Standard

    def holding_moves(self, settings: Settings) -> Settings:
        return with_moves_as_signed(settings, self.settings, self.standard.error)


class Record(Signed):
    candidates: list[Candidate]


@cached(
    LRUCache(maxsize=256), key=lambda row: (row.revision.exam.secret, row.id, row.created_at), lock=threading.Lock()
)
def signed(sign_off: SignOff) -> Signed:
    """The record without its decisions, which is all that most pages need of it."""
    return Signed.model_validate_json(sign_off.record).model_copy(update={"exam": sign_off.exam_name})


def record(sign_off: SignOff) -> Record:
    return Record.model_validate_json(sign_off.record)


def signed_result(sign_off: SignOff) -> Result:
    """The whole result as it was signed, without its fits."""
    frozen = record(sign_off)
    decided = {"settings": frozen.settings, "standard": frozen.standard, "candidates": frozen.candidates}
    return stored.from_text(Result, sign_off.result or "").model_copy(update=decided)


def last_signed(revision: Revision, itself: bool = True) -> SignOff | None:
    """The latest sign-off up to this revision or, without `itself`, before it."""
    earlier = [each for each in revision.exam.sign_offs if each.revision.number < revision.number]
    return (itself and revision.sign_off) or (earlier[-1] if earlier else None)


def replaced_by(revision: Revision) -> int | None:
    """The last revision to be signed after this signed one."""
    later = [each.revision.number for each in revision.exam.sign_offs if each.revision.number > revision.number]
    return max(later) if later and revision.sign_off else None


def state_of(revision: Revision) -> State:
    return "draft" if revision.sign_off is None else "replaced" if replaced_by(revision) else "signed"
