"""The way through an exam: its five steps, which are done, and what one reader should do next."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy.orm import Session

from app.exams import agenda
from app.exams.matters import open_matters
from app.exams.sending.standing import count_told
from app.exams.view import View
from app.store import exams
from osce.exam.choices.regulations import Rule
from osce.exam.words import agreeing, counted


@dataclass(frozen=True)
class Step:
    title: str
    path: str
    """The path, within the exam, of the page where this reader takes the step or sees it."""
    is_done: bool
    words: str
    """What this reader is told while it is the next step."""


@dataclass(frozen=True)
class Way:
    steps: list[Step]

    @property
    def next(self) -> Step | None:
        return next((step for step in self.steps if not step.is_done), None)


def way_through(db: Session, view: View, rights: Collection[str]) -> Way:
    """The steps as they stand in the revision in force, or in a draft. A signature settles every step before it."""
    is_office = "change" in rights
    return Way(
        [
            _marks(db, view, is_office),
            _rule(view, is_office),
            _review(db, view, is_office),
            _sign(view, "decide" in rights),
            _send(db, view, is_office),
        ]
    )


def _marks(db: Session, view: View, is_office: bool) -> Step:
    revision = view.revision
    is_latest = revision.number == exams.latest_number(db, revision.exam_id)
    if not is_office:
        words = "The exam office checks the marks."
    elif revision.problems:
        words = "Put right the problems in the marks."
    else:
        words = "Check what was read from the files, then analyse it."
    is_done = bool(revision.sign_off or (revision.jobs and is_latest))
    return Step("Marks", "check" if is_office else "candidates", is_done, words)


def _has_pass_mark(view: View) -> bool:
    return view.result is not None and view.result.has_pass_mark


def _rule(view: View, is_office: bool) -> Step:
    is_done = _has_pass_mark(view)
    job = exams.standard_job(view.revision)
    is_coming = job is not None and job.state in ("queued", "running")
    words = "Wait for the pass mark." if is_coming else "See why there is no pass mark."
    return Step("Rule", "settings" if is_office and is_done else "", is_done, words)


def _review(db: Session, view: View, is_office: bool) -> Step:
    """An agenda with nothing open has still to be read, so this is done only once the board has decided something."""
    if view.revision.sign_off or not _has_pass_mark(view):
        return Step("Review", "agenda", bool(view.revision.sign_off), "")
    matters, has_met = open_matters(db, view), agenda.count_outcomes(db, view.revision) > 0
    # A draft that is waiting belongs to the first step, on a page that only the office can open.
    holding_up = [matter for matter in matters if matter.holds_up and matter.path != "check"]
    if has_met and holding_up:
        return Step("Review", holding_up[0].path, False, holding_up[0].text)
    words = "Go through the agenda with the board."
    if is_office and view.analysed().settings.rule == Rule():
        words = "Check that the default pass rule is yours, then go through the agenda."
    return Step("Review", "agenda", has_met, words)


def _sign(view: View, may_sign: bool) -> Step:
    words = "Sign the results." if may_sign else "A member of the committee signs the results."
    return Step("Sign", "sign-off", bool(view.revision.sign_off), words)


def _send(db: Session, view: View, is_office: bool) -> Step:
    told, untold = count_told(db, view.revision) if view.revision.sign_off else (0, 0)
    if not is_office:
        words = "The exam office sends candidates their results."
    elif told:
        words = f"{counted(untold, 'candidate')} {agreeing(untold, 'has', 'have')} still to be sent this result."
    else:
        words = "Send candidates their results and feedback."
    return Step("Send", "sending" if is_office else "documents", bool(told and not untold), words)
