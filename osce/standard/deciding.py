"""The standard and the decisions alone, which is all that a what-if or a verification needs."""

from osce.exam.choices.changes import Borderline
from osce.exam.choices.proposal import Proposal
from osce.exam.choices.settings import Settings
from osce.exam.problems import require
from osce.exam.ratings import Ratings
from osce.exam.selection import select
from osce.standard.checks.cautions import cautions, why_no_pass_mark
from osce.standard.checks.idle_changes import idle_changes
from osce.standard.difference import Decided
from osce.standard.judgement import set_standard
from osce.standard.scoring.scores import Scores

_SIGNED_SINCE = "The standard that was derived again has since been signed, so that cannot be undone."


def decide(ratings: Ratings, settings: Settings) -> Decided:
    return _decided(ratings, settings)[0]


def try_out(ratings: Ratings, settings: Settings, proposal: Proposal) -> Decided:
    """The decisions under a proposal. Raises a `Refusal` if any part of it cannot apply, or would do nothing."""
    require(*((0 <= n < len(settings.changes), f"There is no change number {n} to undo.") for n in proposal.undo))
    require((all(settings.can_undo(settings.changes[n]) for n in proposal.undo), _SIGNED_SINCE))
    decided, scores = _decided(ratings, proposal.applied_to(settings))
    first_added = len(decided.settings.changes) - len(proposal.add)
    idle, changes = idle_changes(decided.settings, scores), decided.settings.changes
    require(*((n < first_added, why.in_words(changes[n])) for n, why in idle.items()))
    if any(isinstance(change, Borderline) for change in proposal.add) and not proposal.undo:
        before, after = (select(ratings, each).scale for each in (settings, decided.settings))
        require((before and after and before.borderline != after.borderline, "That is already the borderline grade."))
    return decided


def _decided(ratings: Ratings, settings: Settings) -> tuple[Decided, Scores]:
    counted = select(ratings, settings).counted()
    judged = set_standard(scores := Scores.of(counted, settings, ratings), counted, settings)
    has_pass_mark = judged.standard and judged.standard.pass_mark is not None
    why = [] if has_pass_mark else why_no_pass_mark(cautions(scores, judged, settings))
    return Decided(settings, judged.standard, judged.candidates, judged.stations, why), scores
