"""Everything that an analysis found. Pages and exports format this; the API and the CLI return it."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from osce.findings import Finding, worst_first
from osce.ratings import GradeScale
from osce.settings import Settings

Decision = Literal["pass", "fail", "none"]
Interval = tuple[float, float]
"""The ends of a 95% credible interval."""


class _Part(BaseModel):
    # What cannot be computed is null, so a NaN that gets this far is a fault.
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Counts(_Part):
    candidates: int
    stations: int
    raters: int
    items: int
    scores: int


class Outcomes(_Part):
    """How the candidates fare at one pass mark."""

    pass_mark: float
    passed: int
    failed: int
    pass_rate: float | None = Field(description="0 to 1, among candidates who have a decision.")


class StationCut(_Part):
    station: str
    n: int = Field(description="Ratings in the regression.")
    intercept: float | None
    slope: float | None
    r2: float | None
    cut: float | None
    se: float | None
    failures: int | None


class Point(_Part):
    grade: float
    score: float
    count: int = Field(description="How many coincide here.")


class Regression(StationCut):
    points: list[Point]


class Regressions(_Part):
    """What the standard rests on. Present even where a station has no cut, to show why."""

    scale: GradeScale
    stations: list[Regression]
    total: list[Point] = Field(description="Each candidate's mean grade and exam score.")


class Standard(_Part):
    cut: float
    rmse: float | None = Field(description="The standard's error, taking ratings as independent.")
    se_with_raters: float | None = Field(description="The standard's error, by leaving out one rater at a time.")
    pass_mark: float | None
    pass_rate: float | None = Field(description="0 to 1, among candidates who have a decision.")
    passed: int
    failed: int
    undecided: int
    lower: Outcomes | None = Field(description="With the pass mark 1.96 RMSE lower.")
    upper: Outcomes | None = Field(description="With the pass mark 1.96 RMSE higher.")
    alpha: float | None = Field(description="Cronbach's alpha over stations.")
    sem: float | None = Field(description="The standard error of a candidate's score.")
    stations: list[StationCut]


class Candidate(_Part):
    candidate: str
    score: float | None
    margin: float | None = Field(description="The score less the pass mark.")
    stations_passed: int | None
    decision: Decision
    reasons: list[str]


class Rater(_Part):
    """What a rater did, with no model."""

    rater: str
    stations: list[str]
    candidates: int
    scores: int
    mean_score: float = Field(description="The percentage of the available marks that they gave.")
    group: int | None = Field(description="Raters can be compared only within one linked group, from 1.")


class Linking(_Part):
    linked: bool
    groups: int


class Ability(_Part):
    candidate: str
    ability: float
    sd: float
    low: float
    high: float
    group: int = Field(description="Abilities can be compared only within one linked group, from 1.")


class Gap(_Part):
    """Marks given less those of linked colleagues to the same candidates, in percentage points."""

    points: float
    interval: Interval


class ScaleUse(_Part):
    """How a rater used one scale of marks."""

    marks: list[float]
    scores: int
    shares: list[float] = Field(description="The share of their scores on each mark.")
    colleague_shares: list[float] | None = Field(description="The same for the other raters of their items.")
    steps: list[float]
    step_intervals: list[Interval]


class RaterEstimate(_Part):
    rater: str
    severity: float = Field(description="Equation 6 of Uto et al. It includes the difficulty of the rater's items.")
    severity_interval: Interval
    consistency: float
    consistency_interval: Interval
    steps: list[float] = Field(description="For the scale that they used most.")
    scales: list[ScaleUse]
    gap: Gap | None = Field(description="Null where no linked colleague marked the same items.")


class ItemEstimate(_Part):
    station: str
    item: str
    marks: list[float] = Field(description="The mark of each category, lowest first.")
    difficulty: float
    difficulty_interval: Interval
    discrimination: float
    discrimination_interval: Interval
    steps: list[float]


class PairEstimate(_Part):
    station: str
    item: str
    rater: str
    severity: float = Field(description="The rater's severity on this item: beta_ir.")
    severity_interval: Interval
    gap: Gap | None


class RaterModel(_Part):
    """The diagnostics always; the estimates only if the fit converged."""

    model: str
    converged: bool
    rhat_max: float | None
    ess_min: float | None
    divergences: int
    draws: int
    seed: int
    software: dict[str, str]
    waic: float | None = None
    ppp: float | None = None
    ability_range: tuple[float, float] | None = Field(default=None, description="The lowest and highest estimate.")
    candidates: list[Ability] = []
    raters: list[RaterEstimate] = []
    items: list[ItemEstimate] = []
    pairs: list[PairEstimate] = []


class Fit(_Part):
    """What one run of Stan adds to a result. It is stored apart, since it outlives a change of pass rule."""

    rater_model: RaterModel
    findings: list[Finding]


class Result(_Part):
    """Scores and cuts are percentages, unrounded."""

    version: Literal[1] = 1
    settings: Settings
    counts: Counts
    standard: Standard | None
    regressions: Regressions | None
    candidates: list[Candidate]
    raters: list[Rater]
    linking: Linking | None = Field(description="Null where the files name no rater.")
    rater_model: RaterModel | None = None
    findings: list[Finding]

    def with_fit(self, fit: Fit) -> "Result":
        findings = worst_first([*self.findings, *fit.findings])
        return self.model_copy(update={"rater_model": fit.rater_model, "findings": findings})

    def without_fit(self, why: str) -> "Result":
        message = f"The rater model could not be fitted. {why}"
        finding = Finding(code="fit_failed", level="warning", topic="model", message=message)
        return self.model_copy(update={"findings": worst_first([*self.findings, finding])})
