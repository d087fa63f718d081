"""A finding is something that a committee should know. It holds a code and fields, from which its words are made."""

import inspect
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, ParamSpec

from pydantic import BaseModel, Field, create_model

from osce.exam.privacy.mentions import Masks, masked
from osce.exam.problems import Place

Level = Literal["info", "warning", "blocker"]
Topic = Literal[
    "input", "assumption", "board", "standard", "linking", "model",
    "adjustment", "comparison", "station", "rater", "item", "candidate", "gap", "fairness", "series",
]  # fmt: skip
REVIEWED: tuple[Topic, ...] = ("station", "rater", "item", "gap")
"""The topics of the Findings page. The rest are general."""
Fields = ParamSpec("Fields")
_WORST_FIRST: tuple[Level, ...] = ("blocker", "warning", "info")


class Finding(BaseModel, frozen=True):
    """Its words are stored with its fields, so that a signed result goes on saying what it said."""

    code: str = Field(description="A stable name, such as `no_cut`.")
    level: Level
    topic: Topic
    subject: str | None = Field(default=None, description="The station, rater, item or file concerned.")
    message: str = Field(description="What was found, with its evidence.")
    station: str | None = Field(default=None, description="Where the items concerned are.")
    items: tuple[str, ...] = Field(default=(), description="The items concerned, the most affected first.")
    size: float | None = Field(default=None, description="What is at stake, in percentage points of a station score.")
    advice: str | None = Field(default=None, description="What to do next.")
    cell: Place | None = Field(default=None, description="The cell concerned.")
    entry: str | None = Field(default=None, description="The entry in the catalogue that made it from `fields`.")
    fields: dict[str, Any] = Field(default={}, description="Its evidence. Their names may change between versions.")

    def __hash__(self) -> int:
        return hash((self.code, self.message))

    @property
    def title(self) -> str:
        return (self.code in CATALOGUE and CATALOGUE[self.code].title) or self.code.replace("_", " ").capitalize()

    def under(self, masks: Masks) -> "Finding":
        """The finding, worded again from its masked fields. It is withheld if it is about the files, or has none."""
        entry, of_files = CATALOGUE.get(self.entry or ""), self.topic in ("input", "assumption")
        if entry and not of_files and self.fields.keys() == entry.schema.model_fields.keys():
            return self.model_copy(update=entry.worded(masked(entry.schema(**self.fields), masks)))
        if self.code == "grades_assumed":
            return self
        what = f"{'A note on the files' if of_files else 'A finding'} ({self.code.replace('_', ' ')})"
        message = f"{what} is withheld, since it may name someone."
        return Finding(code=self.code, level=self.level, topic=self.topic, message=message)


class Words(NamedTuple):
    """What an entry gives if a message is not enough. Otherwise the subject is the field named after its topic."""

    message: str
    subject: str | None = None
    size: float | None = None
    station: str | None = None
    items: tuple[str, ...] = ()
    advice: str | None = None
    cell: Place | None = None


@dataclass(frozen=True)
class Entry:
    """One kind of finding. Its function's parameters are the finding's fields."""

    wording: Callable[..., str | Words]
    code: str
    topic: Topic
    level: Level
    title: str | None
    advice: str | None

    @cached_property
    def schema(self) -> type[BaseModel]:
        parameters = inspect.signature(self.wording).parameters
        fields: dict[str, Any] = {name: parameter.annotation for name, parameter in parameters.items()}
        return create_model(self.wording.__name__, **fields)

    def worded(self, fields: BaseModel) -> dict[str, Any]:
        said = self.wording(**dict(fields))
        words = said if isinstance(said, Words) else Words(said, subject=dict(fields).get(self.topic))
        return words._asdict() | {"advice": words.advice or self.advice, "fields": fields.model_dump(mode="json")}

    def finding(self, *args: Any, **kwargs: Any) -> Finding:
        fields = self.schema(**inspect.signature(self.wording).bind(*args, **kwargs).arguments)
        kind = {"code": self.code, "level": self.level, "topic": self.topic, "entry": self.wording.__name__}
        return Finding.model_validate(kind | self.worded(fields))


CATALOGUE: dict[str, Entry] = {}


def entry(
    topic: Topic, level: Level, title: str | None = None, advice: str | None = None, code: str | None = None
) -> Callable[[Callable[Fields, str | Words]], Callable[Fields, Finding]]:
    """Enter a wording in the catalogue. Calling it then gives a `Finding`, whose code is by default its name."""

    def register(wording: Callable[Fields, str | Words]) -> Callable[Fields, Finding]:
        assert wording.__name__ not in CATALOGUE, f"Two entries are called {wording.__name__}."
        kind = CATALOGUE[wording.__name__] = Entry(wording, code or wording.__name__, topic, level, title, advice)
        return kind.finding

    return register


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    """By level and then by size. One with no size is about the exam as a whole, and comes first."""

    def rank(finding: Finding) -> tuple[int, float]:
        return _WORST_FIRST.index(finding.level), -math.inf if finding.size is None else -finding.size

    return sorted(dict.fromkeys(findings), key=rank)
