"""Why a setting was refused, in words for someone who has never met a validator."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from osce.exam.problems import Problem, Refusal

Model = TypeVar("Model", bound=BaseModel)
Naming = Callable[[Sequence[str]], str | None]
"""What a form calls the setting at a path. Where it gives nothing, the setting has the name that it has in a file."""
_NEEDS = {
    "float": "must be a number",
    "finite": "must be a number",
    "int": "must be a whole number",
    "bool": "must be true or false",
    "list": "must be a list",
    "dict": "must be a table of names and values",
    "model": "must be a table of names and values",
    "string_type": "must be text",
    "string_pattern": "is blank, or is not written as it should be",
    "string_too_long": "must be at most {max_length} characters long",
    "greater_than_equal": "must be {ge:g} or more",
    "greater_than": "must be above {gt:g}",
    "less_than_equal": "must be {le:.10g} or less",
    "less_than": "must be below {lt:g}",
    "too_short": "must have at least {min_length} entries",
    "too_long": "must have at most {max_length} entries",
    "literal": "must be {expected}",
    "union_tag_invalid": "must have one of these actions: {expected_tags}",
    "union_tag_not_found": "must have an action",
    "missing": "must be given",
    "extra_forbidden": "does not exist. Check its spelling",
}
_ALTERNATIVES = ("float", "str", "constrained-", "literal[")


def parsed(kind: type[Model], text: str, naming: Naming = lambda _: None) -> Model:
    """Settings or a proposal from JSON, or a refusal that names each bad setting."""
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise Refusal(Problem(code="bad_setting", message=said) for said in _in_plain_words(error, naming)) from None


def _in_plain_words(error: ValidationError, naming: Naming) -> list[str]:
    """One sentence for each setting at fault."""
    sentences: dict[str, str] = {}
    for fault in error.errors():
        # A value that fits no member of a union is reported once for each, under the member's name.
        path = [str(part) for part in fault["loc"]]
        path = path[:-1] if len(path) > 2 and _names_a_type(path[-1]) else path
        sentences.setdefault(
            ".".join(path), _sentence(path, naming, fault["type"], fault.get("ctx", {}), fault["input"])
        )
    return list(sentences.values())


def _names_a_type(part: str) -> bool:
    return part in _ALTERNATIVES or part.startswith(_ALTERNATIVES[2:])


def _sentence(path: list[str], naming: Naming, kind: str, limits: dict[str, Any], given: object) -> str:
    if not path:
        return "The settings must be a JSON object, such as {}. Check the brackets and quotation marks."
    name = naming(path) or f"The setting {'.'.join(path)}"
    if kind == "value_error":
        # A section's own check puts the settings that clash in backticks.
        clash = re.sub(r"`(\w+)`", lambda found: naming([*path, found[1]]) or found[1], str(limits["error"]))
        return f"{name} {clash}."
    need = next((words for start, words in _NEEDS.items() if kind.startswith(start)), "is not valid").format(**limits)
    is_quotable = (
        isinstance(given, str | int | float) and given != "" and need.startswith("must") and "long" not in kind
    )
    shown = f"{given:g}" if isinstance(given, float) else str(given)[:40]
    return f"{name} {need}{f', not “{shown}”' if is_quotable else ''}."
