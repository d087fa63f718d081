"""Why a setting was refused, in words for someone who has never met a validator."""

from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from osce.exam.problems import Problem, Refusal

Model = TypeVar("Model", bound=BaseModel)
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
    "too_short": "must have at least {min_length} entries",
    "too_long": "must have at most {max_length} entries",
    "literal": "must be {expected}",
    "union_tag_invalid": "must have one of these actions: {expected_tags}",
    "union_tag_not_found": "must have an action",
    "missing": "must be given",
    "extra_forbidden": "does not exist. Check its spelling",
}
_ALTERNATIVES = ("float", "str", "constrained-", "literal[")


def parsed(kind: type[Model], text: str) -> Model:
    """Settings or a proposal from JSON, or a refusal that names each bad setting."""
    try:
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise Refusal(Problem(code="bad_setting", message=message) for message in _in_plain_words(error)) from None


def _in_plain_words(error: ValidationError) -> list[str]:
    """One sentence for each setting at fault."""
    sentences: dict[str, str] = {}
    for fault in error.errors():
        # A value that fits no member of a union is reported once for each, under the member's name.
        path = [str(part) for part in fault["loc"]]
        name = ".".join(path[:-1] if len(path) > 2 and _names_a_type(path[-1]) else path)
        sentences.setdefault(name, _sentence(name, fault["type"], fault.get("ctx", {}), fault["input"]))
    return list(sentences.values())


def _names_a_type(part: str) -> bool:
    return part in _ALTERNATIVES or part.startswith(_ALTERNATIVES[2:])


def _sentence(name: str, kind: str, limits: dict[str, Any], given: object) -> str:
    if not name:
        return "The settings must be a JSON object, such as {}. Check the brackets and quotation marks."
    if kind == "value_error":
        return f"The setting {name} {limits['error']}."
    need = next((words for start, words in _NEEDS.items() if kind.startswith(start)), "is not valid").format(**limits)
    is_quotable = (
        isinstance(given, str | int | float) and given != "" and need.startswith("must") and "long" not in kind
    )
    shown = f"{given:g}" if isinstance(given, float) else str(given)[:40]
    return f"The setting {name} {need}{f', not “{shown}”' if is_quotable else ''}."
