"""A proposal as a stack of changes, any one of which can be taken out."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from app.exams.view import View
from app.store.errors import Missing
from osce.exam.choices.changes import Change
from osce.exam.choices.proposal import NO_REASON_YET, Proposal, needs_new_minimum, stations_differ
from osce.standard.difference import in_words

_SETTINGS = ("rule", "weighting", "blank_items", "station_weights", "domain_weights", "angoff_cuts", "reporting")


@dataclass(frozen=True)
class Layer:
    key: str
    words: list[str]
    rest: Proposal
    """The proposal without it."""
    needs_minimum: bool
    """Whether the rest has a number of stations for which nobody has chosen the minimum to pass."""
    change: Change | None = None


def layers(view: View, proposal: Proposal) -> Iterator[Layer]:
    settings = view.decided().settings
    for n, change in enumerate(proposal.add):
        words = str(change) if change.reason == NO_REASON_YET else f"{change} Reason: {change.reason}"
        rest = {"add": [*proposal.add[:n], *proposal.add[n + 1 :]]}
        yield Layer(f"add-{n}", [words], *_without(view, proposal, rest), change)
    for n in dict.fromkeys(proposal.undo):
        kept = {"undo": [other for other in proposal.undo if other != n]}
        yield Layer(f"undo-{n}", [f"Undone: {settings.changes[n]}"], *_without(view, proposal, kept))
    for name in _SETTINGS:
        alone = Proposal().model_copy(update={name: getattr(proposal, name)})
        if alone.rule:
            alone.minimum_stations = proposal.minimum_stations
        if said := list(in_words(settings, alone.applied_to(settings))):
            yield Layer(name, said, *_without(view, proposal, {name: None}))


def layer(view: View, proposal: Proposal, key: str) -> Layer:
    if found := next((each for each in layers(view, proposal) if each.key == key), None):
        return found
    raise Missing("That change is not among those being tried.")


def _without(view: View, proposal: Proposal, update: Mapping[str, object]) -> tuple[Proposal, bool]:
    """A minimum that was chosen for one number of stations is never carried to another."""
    now, rest = view.decided().settings, proposal.model_copy(update=update)
    after = rest.applied_to(now)
    if not stations_differ(proposal.applied_to(now), after, view.ratings):
        return rest, rest.leaves_minimum_open(now, view.ratings)
    rest = rest.model_copy(update={"minimum_stations": None})
    return rest, needs_new_minimum(rest.applied_to(now), now, view.ratings)
