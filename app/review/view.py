"""A revision as one reader may see it. Every page, answer and download about an exam is drawn from here."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached
from pydantic import RootModel

from app.store import exams
from app.store.errors import NotNow
from app.store.packing import people_in
from app.store.tables import Revision
from osce import analysis
from osce.difference import Decided
from osce.problems import Refusal
from osce.pseudonyms import WITHHELD, Pseudonyms
from osce.ratings import Ratings
from osce.results import Result
from osce.results.standard import Candidate, Standard
from osce.settings import Settings, parse_settings

Kept = TypeVar("Kept")
_Decisions = RootModel[tuple[Standard | None, list[Candidate]]]


@cached(LRUCache(maxsize=16), key=lambda key, _: key, condition=threading.Condition())
def _remembered(key: tuple[object, ...], make: Callable[[], Any]) -> Any:
    """A board opens one exam many times over, and what is stored of a revision is only ever added to."""
    return make()


def forget() -> None:
    _remembered.cache_clear()


@dataclass(frozen=True)
class View:
    revision: Revision
    pseudonymous: bool

    def _kept(self, what: object, make: Callable[[], Kept]) -> Kept:
        revision = self.revision
        return cast(Kept, _remembered((revision.exam.secret, revision.number, revision.created_at, what), make))

    @property
    def pseudonyms(self) -> Pseudonyms | None:
        """None for a draft whose files could not be read."""

        def make() -> Pseudonyms | None:
            ratings = self._real_ratings
            return Pseudonyms(self.revision.exam.secret, ratings, self._everyone()) if ratings else None

        return self._kept(("pseudonyms", self._revisions), make)

    @property
    def _revisions(self) -> int:
        """A new one may bring new names to withhold."""
        return len(self.revision.exam.revisions) if self.pseudonymous else 0

    def _everyone(self) -> Iterator[str]:
        """Remarks and reasons span the revisions, and so may name someone who is not in this one."""
        read = []
        for other in self.revision.exam.revisions if self.pseudonymous else ():
            settings = View(other, pseudonymous=False).settings or Settings()
            yield from (rename.name for rename in settings.renames)
            if (how := (other.files, settings.for_reading)) not in read and other.ratings:
                read.append(how)
                yield from people_in(other.ratings)

    @property
    def _real_ratings(self) -> Ratings | None:
        return self._kept("ratings", lambda: exams.ratings_of(self.revision))

    @property
    def _real_settings(self) -> Settings | None:
        try:
            return parse_settings(self.revision.settings)
        except Refusal:
            return None

    def text(self, typed: str) -> str:
        """What someone typed about the exam, which may name anyone."""
        if not (self.pseudonymous and typed):
            return typed
        return self.pseudonyms.redacted(typed) if self.pseudonyms else WITHHELD

    def reason_for(self, revision: Revision) -> str:
        """If its files could not be read, nobody knows whose names to withhold."""
        is_unknown = self.pseudonymous and revision.reason and not revision.ratings
        return WITHHELD if is_unknown else self.text(revision.reason)

    @property
    def files(self) -> list[tuple[int, str, str]]:
        """The id, name and SHA-256 of each."""
        files = enumerate(self.revision.files, start=1)
        return [(file.id, f"File {n}" if self.pseudonymous else file.name, file.sha256) for n, file in files]

    @property
    def settings(self) -> Settings | None:
        settings = self._real_settings
        if self.pseudonymous:
            return self.pseudonyms.settings(settings) if settings and self.pseudonyms else None
        return settings

    @property
    def ratings(self) -> Ratings:
        ratings, masks = self._real_ratings, self.pseudonyms if self.pseudonymous else None
        if ratings is None:
            raise NotNow("There are no scores until the draft's problems are put right.")
        return self._kept("masked ratings", lambda: masks.ratings(ratings)) if masks else ratings

    @property
    def result(self) -> Result | None:
        """The result so far: the standard is there before the fit is."""
        states = tuple((job.id, job.state, job.error) for job in exams.jobs_of(self.revision))
        return self._kept(("result", self._revisions, states), self._result)

    def _result(self) -> Result | None:
        if (result := exams.result_of(self.revision)) is None:
            return None
        fits = exams.fits_of(self.revision)
        if self.pseudonymous and (masks := self.pseudonyms):
            # The decisions are the stored ones, even if this version of the program would reach others.
            standard, candidates = masks.renamed(_Decisions((result.standard, result.candidates))).root
            stored = {"standard": standard, "candidates": sorted(candidates, key=lambda row: row.candidate)}
            result = analysis.analyse(self.ratings, masks.settings(result.settings)).model_copy(update=stored)
            fits = [masks.fit(fit) for fit in fits]
        for fit in fits:
            result = result.with_fit(fit)
        return result

    def analysed(self) -> Result:
        if (result := self.result) is None:
            raise NotNow(f"There is no result: the exam's status is {exams.status_of(self.revision)}.")
        return result

    def decided(self) -> Decided:
        result = self.analysed()
        return Decided(result.settings, result.standard, result.candidates)
