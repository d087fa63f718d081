"""Types for text that names, or may name, a person. A field that has one of them is masked under pseudonyms."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, PlainSerializer, SerializationInfo, WrapSerializer

WITHHELD = "[withheld under pseudonyms]"
Kind = Literal[
    "candidate", "rater", "candidates", "raters", "place", "sentence", "reason", "flag", "other_exam",
    "other_cuts", "level",
]  # fmt: skip
Masks = Mapping[Kind, Callable[[Any], Any]]
"""For each kind of mention, what a reader is shown in its place."""
Model = TypeVar("Model", bound=BaseModel)
Value = TypeVar("Value")


def mentions(kind: Kind, written_as: Any = str) -> PlainSerializer:
    """Marks a type as a mention. It is written out as it is, unless `masked` is doing the writing."""

    def write(value: Any, info: SerializationInfo) -> Any:
        return info.context[kind](value) if info.context else value

    return PlainSerializer(write, return_type=written_as)


CandidateName = Annotated[str, mentions("candidate")]
RaterName = Annotated[str, mentions("rater")]
CandidateNames = Annotated[list[str], mentions("candidates", list[str])]
RaterNames = Annotated[list[str], mentions("raters", list[str])]
PlaceName = Annotated[str, mentions("place")]
"""A station or an item, which may be named after someone, as a sheet is after its rater."""
LevelName = Annotated[str, mentions("level")]
"""A site, a circuit, a group or the like, which may be named after someone."""
Sentence = Annotated[str, mentions("sentence")]
"""The program's own words, which name no person but may name a station or an item."""
FlagText = Annotated[str, mentions("flag")]
Private = Annotated[Value | None, WrapSerializer(lambda value, write, info: None if info.context else write(value))]
"""What a reader under pseudonyms gets none of, such as a person's name or a file's."""


def masked(model: Model, masks: Masks) -> Model:
    """A copy in which every mention, however deep, is replaced by its mask."""
    return model.model_validate(model.model_dump(context=masks, exclude_computed_fields=True))
