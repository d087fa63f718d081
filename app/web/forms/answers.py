"""The part of the check form that asks questions, and lists the answers given so far so that each can be taken back."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.web.forms.settings import Typed, Values, number_or_text
from osce.exam.choices.settings import Settings
from osce.exam.problems import Answer, Problem, Refusal
from osce.sheets.choices import layout_choices


@dataclass(frozen=True)
class Blank:
    """One number in an answer that can be edited."""

    field: str
    label: str
    suggested: str


def blanks(answer: Answer, prefix: str) -> list[Blank]:
    entries = next(iter(answer.settings["sheets"].values())) if answer.editable else {}
    return [
        Blank(f"{prefix}-{n}", name, f"{value:g}" if isinstance(value, int | float) else value or "")
        for n, (name, value) in enumerate(entries.items())
    ]


def with_answers(values: Values, problems: list[Problem], typed: Typed) -> Values:
    for n, problem in enumerate(problems):
        for answer in _chosen(problem, f"answer-{n}", typed):
            values = answer.merged_into(values)
    return values


def _chosen(problem: Problem, field: str, typed: Typed) -> Iterator[Answer]:
    """Editing an answer's numbers chooses it, unless another was chosen."""
    for n, answer in enumerate(problem.question.answers if problem.question else ()):
        given = {blank: typed.get(blank.field, blank.suggested) for blank in blanks(answer, f"{field}-{n}")}
        is_edited = any(text != blank.suggested for blank, text in given.items())
        if typed.get(field) == str(n) or (is_edited and not typed.get(field)):
            yield _filled_in(answer, given) if answer.editable else answer


def _filled_in(answer: Answer, given: dict[Blank, str]) -> Answer:
    if missing := [blank.label for blank, text in given.items() if not text]:
        raise Refusal([Problem(code="bad_setting", message=f"Give a number for “{missing[0]}”.")])
    entries = {blank.label: number_or_text(text) for blank, text in given.items()}
    return answer.model_copy(update={"settings": {"sheets": dict.fromkeys(answer.settings["sheets"], entries)}})


def answers_given(settings: Settings) -> list[str]:
    return list(layout_choices(settings).values())


def without_answers(values: Values, settings: Settings, typed: Typed) -> None:
    """Takes back those that were ticked, so that the files decide again."""
    for n, path in enumerate(layout_choices(settings)):
        if f"undo-answer-{n}" in typed:
            *parents, last = path
            holder = values
            for name in parents:
                holder = holder[name]
            holder.remove(last) if isinstance(holder, list) else holder.pop(last)
