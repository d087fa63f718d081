"""What the exam office decides. The browser's form, the API and the TOML file all fill this."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from osce.problems import Problem, Refusal

Role = Literal[
    "candidate", "station", "rater", "item", "label", "score", "max", "global", "circuit", "total", "marks", "ignore"
]
ModelName = Literal["interaction", "additive", "no-item-steps", "gmfrm", "mfrm", "averaging", "none"]
Weighting = Literal["mean_percent", "sum_of_marks"]
MAX_SEED = 2**31 - 1


class _Section(BaseModel):
    # A misspelt setting must not be passed over: it may be the one that decides who passes.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class SheetSettings(_Section):
    columns: dict[str, Role] = Field(
        default={}, description="The role of a column, by its heading, where the heading leaves it unclear."
    )
    maxima: dict[str, Annotated[float, Field(gt=0)]] = Field(
        default={}, description="By station, what each mark is out of, where the file does not say."
    )


class StandardSettings(_Section):
    borderline_grade: float | str | None = Field(
        default=None, description="The borderline grade as the file writes it: a number (2.5 too) or a name."
    )
    grades: Annotated[list[float | str], Field(min_length=2)] | None = Field(
        default=None, description="Every grade of the scale, worst to best."
    )
    weighting: Weighting = "mean_percent"


class Rule(_Section):
    sem_added: float = Field(default=0, ge=-5, le=5, description="SEMs added to the standard.")
    minimum_stations: int = Field(default=0, ge=0, description="Stations that a candidate must pass.")
    critical_stations: list[str] = Field(default=[], description="Stations that every candidate must pass.")


class ModelSettings(_Section):
    name: ModelName = "interaction"
    seed: int = Field(default=1, ge=0, le=MAX_SEED)
    compare: bool = Field(default=False, description="Whether to fit every model, and compare them.")


class Settings(_Section):
    sheets: SheetSettings = SheetSettings()
    standard: StandardSettings = StandardSettings()
    rule: Rule = Rule()
    model: ModelSettings = ModelSettings()


def parse_settings(text: str) -> Settings:
    """Settings from JSON, or a refusal that names each bad one."""
    try:
        return Settings.model_validate_json(text)
    except ValidationError as error:
        # A value that fits no member of a union is reported once for each; one is enough.
        faults = {".".join(map(str, fault["loc"][:2])) or "JSON": fault for fault in error.errors()}
        raise Refusal(
            Problem(
                code="bad_setting",
                message=f"The setting {name} does not exist."
                if fault["type"] == "extra_forbidden"
                else f"The setting {name} is not valid. {fault['msg']}.",
            )
            for name, fault in faults.items()
        ) from None
