"""The form for what sheets and letters show and say."""

import json
from collections.abc import Sequence

from sqlalchemy.orm import Session

from app.accounts.credentials import Actor
from app.exams.feedback import choices
from app.web.dependencies import readable
from app.web.forms.settings import Typed
from osce.exam.choices.feedback import Feedback
from osce.exam.choices.validation import parsed

PARTS = {
    "sheets": {
        "scores": "Percentages: their scores, the cuts and the pass mark",
        "reported_mark": "Their reported mark and band, if your regulations have them",
        "stations": "Each station",
        "domains": "Each domain",
        "group": "How the group did, beside their percentages",
        "advice": "Up to three things to work on",
        "comments": "The raters' comments that you have approved",
        "rule": "The pass rule in full",
    },
    "letters": {
        "comparison": "Their marks beside colleagues', with advice for next time and any past years",
        "videos": "Their marks for the linking videos",
        "grades": "Their marks for each global grade",
        "scales": "How often they gave each mark",
    },
}
WORDS = {
    "pass": "For a pass",
    "fail": "For a fail",
    "none": "For no decision",
    "recall": "For a recall",
    "absent": "For an absence",
    "deferred": "For a deferral",
    "void": "For a void attempt",
    "withheld": "For a withheld result",
    "everyone": "For every candidate",
    "raters": "For every rater",
}


def other_exams(db: Session, who: Actor, exam_id: int) -> dict[int, str]:
    """The names of those whose choices they could copy, the newest first."""
    others = {view.revision.exam_id: view.name for view in readable(db, who) if not view.pseudonymous}
    having = choices.having_choices(db, others) - {exam_id}
    return {other: name for other, name in others.items() if other in having}


def fields_of(chosen: Feedback) -> Typed:
    values = chosen.model_dump()
    ticks = {f"{papers}-{part}": str(values[papers][part]) for papers, parts in PARTS.items() for part in parts}
    return ticks | {f"{whom}-text": values["words"][whom] for whom in WORDS} | {"sender": chosen.sender}


def answered(typed: Typed) -> Feedback:
    """Raises a `Refusal` that names each box at fault."""
    shown = {papers: {part: bool(typed.get(f"{papers}-{part}")) for part in parts} for papers, parts in PARTS.items()}
    words = {whom: typed.get(f"{whom}-text", "") for whom in WORDS}
    return parsed(Feedback, json.dumps(shown | {"words": words, "sender": typed.get("sender", "")}), _label)


def _label(path: Sequence[str]) -> str:
    return f"The words {WORDS[path[-1]].lower()}" if path[0] == "words" else "Who the letters are from"
