"""The layout of the file for student records. It decides nothing, so it is kept apart from the revisions."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from osce.exam.choices.regulations import Name, Section
from osce.exam.names import name_key

Holding = Literal[
    "candidate", "name", "email", "attempt", "score", "pass_mark", "reported", "band", "result", "stations_passed",
    "station", "domain", "class_list", "text",
]  # fmt: skip
Label = Annotated[Name, Field(max_length=200)]
MOST_COLUMNS = 300
_NEEDS_A_NAME = ("station", "domain", "class_list")


class ExportColumn(Section):
    heading: Label = Field(pattern=r"\S")
    holds: Holding
    of: Label = Field(default="", description="Which station, domain, or heading of the class list.")
    text: Label = Field(default="", description="For `text`, what every row has.")

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.holds in _NEEDS_A_NAME) != bool(self.of.strip()):
            said = f"has `of`, which a column of {self.holds} does not take"
            raise ValueError(said if self.of.strip() else f"needs `of`, to say which {self.holds.replace('_', ' ')}")
        if self.text and self.holds != "text":
            raise ValueError(f"has `text`, which a column of {self.holds} does not take")
        return self


class Codes(Section, populate_by_name=True, serialize_by_alias=True):
    """What the column of results says of each candidate."""

    passed: Label = Field(default="Pass", alias="pass")
    fail: Label = "Fail"
    none: Label = Field(default="No decision", description="For no decision, where the board has not ruled why.")
    recall: Label = "Recall"
    absent: Label = "Absent"
    deferred: Label = "Deferred"
    void: Label = "Void"
    withheld: Label = "Withheld"


class Export(Section):
    columns: list[ExportColumn] = Field(
        default=[
            ExportColumn(heading="Candidate", holds="candidate"),
            ExportColumn(heading="Mark", holds="reported"),
            ExportColumn(heading="Result", holds="result"),
        ],
        min_length=1,
        max_length=MOST_COLUMNS,
    )
    codes: Codes = Codes()
    band_codes: dict[Label, Annotated[Label, Field(pattern=r"\S")]] = Field(
        default={}, max_length=30, description="By band, the code that stands in place of the one for a pass."
    )
    decimal_places: int | None = Field(
        default=None, ge=0, le=4, description="Of every mark. By default, those of the reported mark, or else 2."
    )

    @model_validator(mode="after")
    def _tells_passes_apart(self) -> Self:
        codes = self.codes.model_dump()
        passes = set(map(name_key, [codes.pop("pass"), *self.band_codes.values()]))
        if shared := [outcome for outcome, code in codes.items() if name_key(code) in passes]:
            raise ValueError(f"has the same code for a pass as for {shared[0].replace('none', 'no decision')}")
        return self
