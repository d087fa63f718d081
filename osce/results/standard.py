"""The standard, and who passes under it."""

from typing import Literal

from pydantic import Field

from osce.ratings import GradeScale
from osce.results.part import Part

Decision = Literal["pass", "fail", "none"]


class Outcomes(Part):
    """How the candidates fare at one pass mark."""

    pass_mark: float
    passed: int
    failed: int
    pass_rate: float | None = Field(description="0 to 1, among candidates who have a decision.")


class StationCut(Part):
    station: str
    n: int = Field(description="Ratings in the regression.")
    intercept: float | None
    slope: float | None
    mean: float | None = Field(description="Of the ratings' checklist scores.")
    sd: float | None
    r2: float | None
    r2_adjusted: float | None
    r2_quadratic: float | None = Field(description="With a squared term too. It needs three different grades.")
    r2_cubic: float | None = Field(description="With squared and cubed terms. It needs four different grades.")
    cut: float | None
    se: float | None
    failures: int | None


class Point(Part):
    grade: float
    score: float
    count: int = Field(description="How many coincide here.")


class Regression(StationCut):
    points: list[Point]


class Regressions(Part):
    """What the standard rests on. Present even where a station has no cut, to show why."""

    scale: GradeScale
    stations: list[Regression]
    total: list[Point] = Field(description="Each candidate's mean grade and exam score.")


class Standard(Part):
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


class Candidate(Part):
    candidate: str
    score: float | None
    margin: float | None = Field(description="The score less the pass mark.")
    stations_passed: int | None
    decision: Decision
    reasons: list[str]
