"""A revision as one reader may see it. Every page, answer and download about an exam is drawn from here."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached

from app.exams.privacy import known_people, typed
from app.store import exams, records
from app.store.errors import NotNow
from app.store.tables import Revision, TextKind
from osce.exam.choices.settings import Settings
from osce.exam.privacy.mentions import WITHHELD
from osce.exam.privacy.pseudonyms import Pseudonyms
from osce.exam.ratings import Ratings
from osce.results import Result
from osce.standard.difference import Decided

Kept = TypeVar("Kept")


@cached(LRUCache(maxsize=24), key=lambda key, _: key, condition=threading.Condition())
def remembered(key: tuple[object, ...], make: Callable[[], Any]) -> Any:
    """A board opens one exam many times over, and what is stored of a revision is only ever added to."""
    return make()


def forget() -> None:
    remembered.cache_clear()


@dataclass(frozen=True)
class View:
    revision: Revision
    pseudonymous: bool

    def _kept(self, what: object, make: Callable[[], Kept]) -> Kept:
        revision = self.revision
        return cast(Kept, remembered((revision.exam.secret, revision.number, revision.created_at, what), make))

    @cached_property
    def pseudonyms(self) -> Pseudonyms | None:
        """None for a draft whose files could not be read."""
        return known_people.pseudonyms_of(self.revision)

    @cached_property
    def _shared(self) -> frozenset[typed.Key]:
        return typed.shared(self.revision.exam)

    def text(self, kind: TextKind, words: str, user_id: int | None = None) -> str:
        """What someone typed about the exam. Under pseudonyms it is withheld whole, unless its author has shared it."""
        is_hidden = self.pseudonymous and words and typed.key(kind, words, user_id) not in self._shared
        return WITHHELD if is_hidden else words

    @property
    def name(self) -> str:
        return self.title(self.revision.exam.name)

    def title(self, name: str) -> str:
        """A name that the exam has or had. A reader needs one, so it is withheld only if it seems to name someone."""
        is_hidden = self.text("name", name) != name and known_people.may_name_someone(self.revision.exam, name)
        return f"Exam {self.revision.exam_id}" if is_hidden else name

    @property
    def files(self) -> dict[str, str]:
        """The SHA-256 of each, by name."""
        sign_off = self.revision.sign_off
        files = records.signed(sign_off).files if sign_off else {f.name: f.sha256 for f in self.revision.files}
        return {f"File {n}": digest for n, digest in enumerate(files.values(), 1)} if self.pseudonymous else files

    @property
    def settings(self) -> Settings | None:
        """Those that the next revision would start from. None in a draft whose settings were refused."""
        return self.masked(settings) if (settings := exams.accepted_settings(self.revision)) else None

    def masked(self, settings: Settings) -> Settings | None:
        if not self.pseudonymous:
            return settings
        return self.pseudonyms.settings(settings, self.text) if self.pseudonyms else None

    @property
    def ratings(self) -> Ratings:
        ratings = self._kept("ratings", lambda: exams.ratings_of(self.revision))
        if ratings is None:
            raise NotNow("There are no scores until the draft's problems are put right.")
        if self.pseudonymous and (masks := self.pseudonyms):
            return self._kept(("masked ratings", tuple(masks.places)), lambda: masks.ratings(ratings))
        return ratings

    @property
    def result(self) -> Result | None:
        """The result so far: the standard is there before the fit is. It has nothing that is the office's alone."""
        return self._kept(("result", self._progress, self._masking, self.released), self._result)

    @property
    def whole_result(self) -> Result | None:
        """Only for an officer. It has names, and each rater's gap between groups whether or not that is released."""
        return self._kept(("whole result", self._progress), lambda: exams.whole_result_of(self.revision))

    @cached_property
    def released(self) -> frozenset[str]:
        """The keys of the findings that an officer has released to every reader."""
        return frozenset(text for kind, _, text in self._shared if kind == "released")

    @property
    def _progress(self) -> object:
        states = tuple((job.id, job.state, job.error) for job in exams.jobs_of(self.revision))
        return states, bool(self.revision.sign_off)

    @property
    def _masking(self) -> object:
        """All that a masked result depends on. A new revision may bring new names, and a reason may be shared."""
        if not self.pseudonymous:
            return None
        return len(self.revision.exam.revisions), frozenset(key for key in self._shared if key[0] in ("reason", "flag"))

    def _result(self) -> Result | None:
        if (whole := self.whole_result) is None:
            return None
        result = whole.beyond_the_office(self.released)
        if not self.pseudonymous:
            return result
        assert self.pseudonyms is not None
        return self.pseudonyms.result(result, self.text)

    def analysed(self) -> Result:
        if (result := self.result) is None:
            raise NotNow(f"There is no result: the exam's status is {exams.status_of(self.revision)}.")
        return result

    def decided(self) -> Decided:
        result = self.analysed()
        return Decided(self.settings or result.settings, result.standard, result.candidates)
