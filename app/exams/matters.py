"""What still needs the board in a revision that is not signed, and where each matter is settled."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.exams import agenda
from app.exams.record import signing
from app.exams.view import View
from osce.exam.words import agreeing, counted, listed
from osce.findings.finding import REVIEWED
from osce.results import Result


@dataclass(frozen=True)
class Matter:
    text: str
    action: str
    path: str
    """The path, within the exam, of the page where it is settled."""
    page: str
    """That page's title."""
    holds_up: bool = False
    """Whether the results cannot be signed until then."""


def open_matters(db: Session, view: View) -> list[Matter]:
    """What the board has still to settle. The matters that hold up the sign-off come first."""
    return [*_obstacles(db, view), *_unsettled(view.analysed()), *_warnings(db, view)]


def _obstacles(db: Session, view: View) -> Iterator[Matter]:
    for blocker in signing.blockers(view.analysed()):
        yield Matter(blocker, "Try a change", "what-if", "What if", True)
    if flags := len(agenda.open_flags(db, view)):
        text = f"{counted(flags, 'flag')} that raters raised about candidates {agreeing(flags, 'needs', 'need')}"
        yield Matter(f"{text} an outcome.", "Go to the flags", "agenda#flags", "Agenda", True)
    if assumed := signing.count_unconfirmed(db, view.revision):
        yield Matter(signing.assumptions_obstacle(assumed), "See what was assumed", "sign-off", "Sign-off", True)
    if signing.has_draft_waiting(db, view.revision):
        yield Matter(signing.DRAFT_OBSTACLE, "Go to the draft", "check", "Marks", True)


def _unsettled(result: Result) -> Iterator[Matter]:
    """Without a pass mark nobody has a decision, and the reason is among the obstacles."""
    if not result.has_pass_mark:
        return
    numbers = [n for n, row in enumerate(result.candidates, 1) if row.decision == "none" and row.outcome is None]
    text = f"{counted(len(numbers), 'candidate')} {agreeing(len(numbers), 'has', 'have')} no decision and no ruling."
    if len(numbers) == 1:
        yield Matter(text, "Rule on this candidate", f"what-if?candidate={numbers[0]}", "What if")
    elif numbers:
        yield Matter(text, "See who, and why", "agenda#decisions", "Agenda")


def _warnings(db: Session, view: View) -> Iterator[Matter]:
    """Findings are counted as the page of that name counts them."""
    if found := agenda.open_warnings(db, view):
        reviewed = sum(finding.topic in REVIEWED for finding in found)
        counts = {"finding": reviewed, "general warning": len(found) - reviewed}
        what = listed(counted(count, noun) for noun, count in counts.items() if count)
        text = f"{what} could bear on the results, and {agreeing(len(found), 'has', 'have')} no recorded outcome."
        yield Matter(text, "Go to the findings", "agenda#findings", "Agenda")
