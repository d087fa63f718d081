"""What the exam office decides. The browser's form, the API and the TOML file all fill this."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from osce.changes import Change
from osce.problems import Place, Problem, Refusal

Role = Literal[
    "candidate",
    "station",
    "rater",
    "item",
    "label",
    "score",
    "max",
    "global",
    "circuit",
    "linking",
    "total",
    "marks",
    "station_score",
    "rater_score",
    "ignore",
]
RowRole = Literal["candidate", "max", "ignore"]
Identifier = Literal["candidate", "station", "rater"]
BlankItems = Literal["no_decision", "zero", "prorate"]
ModelName = Literal[
    "auto", "pooled", "totals", "interaction", "additive", "no-item-steps", "gmfrm", "mfrm", "averaging", "none"
]
Weighting = Literal["mean_percent", "sum_of_marks"]
Name = Annotated[str, Field(coerce_numbers_to_str=True)]
MAX_SEED = 2**31 - 1


class _Section(BaseModel):
    # A misspelt setting must not be passed over: it may be the one that decides who passes.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SheetChoice(_Section):
    skip: bool | None = Field(default=None, description="By default, only hidden sheets and those without marks are.")
    header_row: int | None = Field(default=None, ge=1)
    station: str | None = Field(default=None, description="Where no column gives one.")


class SheetSettings(_Section):
    """How the files are laid out. Nothing here is about one sitting, so it can be used again."""

    columns: dict[str, Role] = Field(default={}, description="The role of a column, by its heading.")
    rows: dict[str, RowRole] = Field(default={}, description="What a row is, by what stands in place of a candidate.")
    maxima: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default={},
        description="By station, what each mark is out of where the file does not say. By `station / item`, "
        "or for a station total, whatever it says.",
    )
    by_sheet: dict[str, SheetChoice] = Field(default={}, description="By a sheet's name, a file's, or `file, sheet`.")


class Correction(Place, frozen=True, extra="forbid"):
    action: Literal["set", "absent", "omit_row"] = "set"
    value: str = Field(default="", coerce_numbers_to_str=True, description="What `set` puts in the cell.")
    reason: str = Field(pattern=r"\S")

    def __str__(self) -> str:
        done = {"set": f"is corrected to “{self.value}”", "absent": "is an absence", "omit_row": "has its row left out"}
        return f"{self.place} {done[self.action]}"


class Rename(_Section):
    of: Identifier
    name: Name
    to: Name = Field(pattern=r"\S")


class StandardSettings(_Section):
    borderline_grade: float | str | None = Field(
        default=None, description="The borderline grade as the file writes it: a number (2.5 too) or a name."
    )
    grades: Annotated[list[float | str], Field(min_length=2)] | None = Field(
        default=None, description="Every grade of the scale, worst to best."
    )
    weighting: Weighting = "mean_percent"
    blank_items: BlankItems = Field(default="no_decision", description="For scores; the rater model leaves a gap.")
    angoff: float | None = Field(default=None, ge=0, le=100, description="A panel's standard, as a cross-check.")


class Rule(_Section):
    sem_added: float = Field(default=0, ge=-5, le=5, description="SEMs added to the standard.")
    minimum_stations: int = Field(default=0, ge=0, description="Stations that a candidate must pass.")
    critical_stations: list[Name] = Field(default=[], description="Stations that every candidate must pass.")
    decimal_places: int | None = Field(default=None, ge=0, le=4, description="By default, nothing is rounded.")
    rounded: Literal["both", "scores", "pass_mark"] = Field(default="both", description="What is rounded.")
    round_stations: bool = Field(default=False, description="Whether station scores and cuts are rounded likewise.")


class LinkingSettings(_Section):
    """A rating that is only for linking enters the rater model, and no score, cut or decision."""

    candidates: list[Name] = Field(default=[], description="Those who are only for linking, such as videos.")
    raters: list[Name] = Field(default=[], description="Those whose marks are only for linking.")
    allocated_at_random: bool = Field(default=False, description="Whether candidates were put in circuits by lot.")


class ModelSettings(_Section):
    name: ModelName = "auto"
    seed: int = Field(default=1, ge=0, le=MAX_SEED)
    compare: bool = Field(default=False, description="Whether to fit every model, and compare them.")


class Settings(_Section):
    sheets: SheetSettings = SheetSettings()
    standard: StandardSettings = StandardSettings()
    rule: Rule = Rule()
    linking: LinkingSettings = LinkingSettings()
    model: ModelSettings = ModelSettings()
    changes: list[Change] = Field(default=[], max_length=1000)
    corrections: list[Correction] = Field(default=[], max_length=1000)
    renames: list[Rename] = Field(default=[], max_length=1000)

    @property
    def for_reading(self) -> tuple[object, ...]:
        """What the same files need, to give the same ratings."""
        return self.sheets, self.corrections, self.renames, self.standard.grades, self.standard.borderline_grade


def parse_settings(text: str) -> Settings:
    """Settings from JSON, or a refusal that names each bad one."""
    try:
        return Settings.model_validate_json(text)
    except ValidationError as error:
        # A value that fits no member of a union is reported once for each; one is enough.
        faults = {
            ".".join(map(str, fault["loc"][: 2 if fault["loc"][:1] == ("standard",) else 4])) or "JSON": fault
            for fault in error.errors()
        }
        raise Refusal(
            Problem(
                code="bad_setting",
                message=f"The setting {name} does not exist."
                if fault["type"] == "extra_forbidden"
                else f"The setting {name} is not valid. {fault['msg']}.",
            )
            for name, fault in faults.items()
        ) from None
