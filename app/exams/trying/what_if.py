"""Trying a change, and setting one revision against another. Neither changes the exam."""

import threading
from dataclasses import dataclass
from itertools import compress

from cachetools import LRUCache, cached

from app.exams.view import View
from app.store.errors import NotNow
from osce.exam.blueprint import Blueprint, variant_label
from osce.exam.choices.changes import Allowance, BorrowCuts, lacks_allowances, with_allowances
from osce.exam.choices.proposal import NO_REASON_YET, Proposal
from osce.exam.choices.settings import Settings
from osce.exam.ratings import ITEM, Ratings
from osce.exam.selection import select
from osce.results.standard import Standard
from osce.standard import deciding
from osce.standard.difference import Difference, difference
from osce.standard.scoring.scores import Scores


def preview(view: View, proposal: Proposal) -> Difference:
    """Raises a `Refusal` if the proposal cannot apply."""
    return _preview(view, completed(view, proposal))


def _key(view: View, proposal: Proposal) -> tuple[object, ...]:
    """A new revision may bring new names, and so change what is masked."""
    revision, asked = view.revision, (view.decided().settings.model_dump_json(), proposal.model_dump_json())
    masking = view.pseudonymous and len(revision.exam.revisions)
    return revision.exam.secret, revision.number, revision.created_at, masking, *asked


@cached(LRUCache(maxsize=8), key=_key, lock=threading.Lock())
def _preview(view: View, proposal: Proposal) -> Difference:
    """A proposal is checked when its form arrives, and shown a moment later at its own address."""
    now = view.decided()
    return difference(now, deciding.try_out(view.ratings, now.settings, proposal))


def forget() -> None:
    _preview.cache_clear()


def completed(view: View, proposal: Proposal) -> Proposal:
    """Where it takes severity off, with the figures that the view's result shows. No model is fitted here."""
    if not any(map(lacks_allowances, proposal.add)):
        return proposal
    return proposal.model_copy(update={"add": with_allowances(proposal.add, view.analysed().removal())})


@dataclass(frozen=True)
class Remaining:
    """What a further change could be about, once some have been made."""

    stations: list[str]
    """With each variant apart."""
    blueprint: Blueprint
    items: list[tuple[str, str]]
    raters: dict[str, list[str]]
    """With each one's stations."""
    absentees: list[str]
    """Those whom a ruling on absence would touch. A blank item is not an absence."""
    has_blank_items: bool
    allowances: list[Allowance]
    """Those for raters' severity that are already made."""

    @classmethod
    def under(cls, settings: Settings, ratings: Ratings) -> "Remaining":
        selected = select(ratings, settings)
        scores, marks = Scores.of(counted := selected.counted(), settings, ratings), counted.scores
        posts = selected.context.loc[selected.context["rater"] != "", ["rater", "station"]].drop_duplicates()
        return cls(
            stations=counted.stations,
            blueprint=counted.blueprint,
            items=[(station, item) for station, item in marks.groupby(ITEM).size().index if item],
            raters={str(rater): list(own["station"]) for rater, own in posts.groupby("rater")},
            absentees=list(compress(scores.candidates, (scores.absent | scores.withdrawn).sum(axis=1))),
            allowances=settings.allowances,
            has_blank_items=not scores.ratings["complete"].all(),
        )


def between(before: View, after: View) -> Difference:
    found = difference(before.decided(), after.decided())
    if before.files != after.files:
        found.changes.insert(0, "The files differ.")
    return found


def cuts_of(view: View) -> BorrowCuts:
    """As a change that another exam can adopt."""
    if (standard := view.analysed().standard) is None:
        raise NotNow("That exam has no standard to take cuts from.")
    cuts = _by_variant(
        standard, {station.label: station.cut for station in standard.stations if station.cut is not None}
    )
    if not all(0 <= cut <= 100 for cut in cuts.values()):
        raise NotNow("That exam has a cut outside 0 to 100%.")
    result = view.analysed()
    return BorrowCuts(
        action="borrow_cuts",
        source=f"{view.name}, revision {view.revision.number}",
        cuts=cuts,
        errors=_by_variant(
            standard, {s.label: min(e, 100) for s in standard.stations if (e := s.se_with_raters or s.se)}
        ),
        sem=(standard.first_stage or standard).sem,
        length=result.blueprint.lengths(result.stations)[-1],
        domain_cuts={
            domain.domain: _by_variant(standard, {label: min(100, max(0, cut)) for label, cut in domain.cuts.items()})
            for domain in standard.domains
        },
        reason=NO_REASON_YET,
    )


def _by_variant(standard: Standard, cuts: dict[str, float]) -> dict[str, float]:
    """A station's only variant is named too, so that no other variant of it takes its cut."""
    named = [station for station in standard.stations if station.variant and station.label in cuts]
    return cuts | {variant_label(station.station, station.variant or ""): cuts[station.label] for station in named}
