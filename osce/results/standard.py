"""The standard, and who passes under it."""

from typing import Literal

from pydantic import Field

from osce.exam.choices.changes import Allowance
from osce.exam.choices.regulations import PassingLine
from osce.exam.privacy.mentions import CandidateName, PlaceName, Private, RaterName, Sentence
from osce.exam.ratings import GradeScale
from osce.results.part import Part

Decision = Literal["pass", "fail", "none"]
Outcome = Literal["recall", "absent", "deferred", "void", "withheld"]
Clause = Literal["score", "first_stage", "minimum_stations", "critical_stations", "critical_domains", "ruling"]
Doubt = Literal["standard", "station_cut", "own_score"]
Quartiles = tuple[float, float, float] | None
"""Of the scores. Null for a group so small that they would give its members' away."""
Method = Literal["borderline_group", "contrasting_groups", "cohen", "angoff"]


class Outcomes(Part):
    """How the candidates fare at one pass mark."""

    pass_mark: float
    passed: int
    failed: int
    pass_rate: float | None = Field(description="0 to 1, among candidates who have a decision.")


class StationCut(Part):
    station: PlaceName
    variant: PlaceName | None = None
    label: PlaceName = Field(
        default_factory=lambda fields: fields.get("station"),
        description="What raters' and items' results call it: the station, with its variant if it has several.",
    )
    weight: float = Field(default=1, description="How much it counts, against the other stations' weights.")
    n: int = Field(description="Ratings in the regression.")
    raters: int
    intercept: float | None
    slope: float | None
    mean: float | None = Field(description="Of the ratings' checklist scores.")
    sd: float | None
    r2: float | None
    r2_adjusted: float | None
    r2_quadratic: float | None = Field(description="With a squared term too. It needs three different grades.")
    r2_cubic: float | None = Field(description="With squared and cubed terms. It needs four different grades.")
    cut: float | None
    source: Literal["regression", "hand", "earlier_exam", "angoff", "other_variant"] = "regression"
    raised_by: float | None = Field(default=None, description="In a second stage, to correct for who was recalled.")
    raised_by_se: float | None = None
    se: float | None
    se_with_raters: float | None
    failures: int | None = Field(description="Of those who took the station, after any rounding that the rule does.")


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


class CrossCheck(Part):
    method: Method
    cut: float | None
    outcomes: Outcomes | None = Field(description="Under the same pass rule.")
    why_not: Sentence | None = None


class Domain(Part):
    domain: PlaceName
    cut: float | None = Field(description="The mean of the candidates' own cuts for it.")
    mean: float | None
    alpha: float | None = Field(description="Over the stations that have it.")
    sem: float | None
    predicted_by_total: float | None = Field(
        description="How well the exam score tells the true domain score, 0 to 1. If that is no less than `alpha`, "
        "the domain's own score tells no more than the total does (Haberman 2008)."
    )
    below: int = Field(description="How many candidates are below their cut.")
    shares: dict[PlaceName, float] = Field(description="By station's label, the share of its marks in this domain.")
    cuts: dict[PlaceName, float] = Field(description="By station's label.")

    @property
    def tells_more(self) -> bool | None:
        return None if self.alpha is None or self.predicted_by_total is None else self.alpha > self.predicted_by_total


class FormStandard(Part):
    """What one combination of stations and variants is held to. In a sequential exam it is of the first stage."""

    labels: list[PlaceName] = Field(description="Those that are not on every form.")
    candidates: int
    cut: float
    pass_mark: float


class FirstStage(Part):
    cut: float
    alpha: float | None
    sem: float | None
    pass_mark: float = Field(description="For those who are not recalled. Their reported mark is scaled about it.")
    recall_below: float
    has_second: bool = Field(description="Whether the files have a second stage yet.")
    recalled: int
    awaiting: int = Field(description="Of those, how many have no marks from the second stage.")


class DerivedMinimum(Part):
    stations: int = Field(description="Where forms differ in length, this is for the longest.")
    expected: float = Field(description="Before it was rounded.")
    line: PassingLine


class Standard(Part):
    """Where candidates took different variants, its cut and pass mark are the means of theirs."""

    cut: float
    rmse: float | None = Field(description="The standard's error, taking ratings as independent.")
    se_with_raters: float | None = Field(description="The standard's error, allowing for raters. Never below `rmse`.")
    interval: tuple[float, float] | None = Field(description="95%, from `se_with_raters` or else from `rmse`.")
    pass_mark: float | None = Field(default=None, description="Rounded, if the rule rounds it.")
    pass_rate: float | None = Field(default=None, description="0 to 1, among candidates who have a decision.")
    passed: int = 0
    failed: int = 0
    undecided: int
    lower: Outcomes | None = Field(default=None, description="With the pass mark 1.96 RMSE lower.")
    upper: Outcomes | None = Field(default=None, description="With the pass mark 1.96 RMSE higher.")
    at_low: Outcomes | None = Field(default=None, description="With the standard at the low end of `interval`.")
    at_high: Outcomes | None = Field(default=None, description="With the standard at its high end.")
    alpha: float | None = Field(description="Cronbach's alpha over stations.")
    sem: float | None = Field(description="The standard error of a candidate's score.")
    consistency: float | None = Field(
        default=None, description="The share of decisions that a parallel exam would repeat. It comes with `severity`."
    )
    accuracy: float | None = Field(default=None, description="The share that the true scores would repeat. Likewise.")
    stations: list[StationCut]
    weights: list[float] = Field(default=[], description="Each of those stations' share of the standard.")
    forms: list[FormStandard] = Field(default=[], description="Empty if there is only one.")
    domains: list[Domain] = []
    minimum: DerivedMinimum | None = None
    first_stage: FirstStage | None = Field(default=None, description="The other figures are for all the stages so far.")
    cross_checks: list[CrossCheck] = []

    @property
    def error(self) -> float | None:
        """The one that allows for raters or, where there is none, the RMSE."""
        return self.rmse if self.se_with_raters is None else self.se_with_raters

    @property
    def as_set(self) -> "Standard":
        """Without what the model of ratings adds later."""
        return self.model_copy(update=dict.fromkeys(Repeatability.model_fields))


class Candidate(Part):
    candidate: CandidateName
    name: Private[str] = None
    attempt: int | None = None
    score: float | None
    stations: list[float | None] = Field(description="The score that counts at each of the result's `stations`.")
    added_for_raters: dict[PlaceName, float] = Field(
        default={}, description="By station, the points in that score which the board added by taking severity off."
    )
    variants: dict[PlaceName, PlaceName] = Field(default={}, description="By station, the label of their variant.")
    not_due: list[PlaceName] = Field(
        default=[], description="Stations of another day, or of a stage they did not need."
    )
    domains: dict[PlaceName, float] = {}
    domain_cuts: dict[PlaceName, float] = {}
    standard: float | None = Field(default=None, description="The weighted mean of the cuts that they are judged on.")
    pass_mark: float | None = Field(default=None, description="Their own standard, with what the rule adds.")
    recall_below: float | None = Field(default=None, description="Their own, in the first stage of a sequential exam.")
    on_both_stages: bool = False
    margin: float | None = Field(default=None, description="The score less the pass mark, after any rounding.")
    stations_passed: int | None = None
    stations_failed: list[PlaceName] = []
    domains_failed: list[PlaceName] = []
    decision: Decision
    outcome: Outcome | None = Field(default=None, description="Why there is no decision, if that has been settled.")
    reported: float | None = Field(default=None, description="The mark for their record.")
    capped: bool = Field(default=False, description="Whether that was held down because it is a later attempt.")
    band: Sentence | None = None
    reasons: list[Sentence]
    clauses: dict[Clause, bool] = Field(default={}, description="Whether each clause that applies to them is met.")
    why: Sentence | None = Field(
        default=None, description="The reasons without the clauses that are met, if any are left."
    )
    doubts: list[Doubt] = Field(
        default=[],
        description="The decision would differ with the standard, or one station's cut, elsewhere in its 95% "
        "interval; or with their own score one SEM away.",
    )


class StationQuality(Part):
    station: PlaceName
    quartiles: Quartiles
    alpha_without: float | None
    circuits: int
    between_circuits: float | None = Field(description="The share of the variance in scores, 0 to 1.")


class ItemQuality(Part):
    station: PlaceName
    item: PlaceName
    scores: int
    facility: float = Field(description="The mean mark over the maximum.")
    item_rest: float | None = Field(description="Its correlation with the rest of the station.")


class Generalisability(Part):
    """Variances are in squared percentage points. The lists are for an exam of 1, 2, 3 ... stations."""

    candidates: int
    stations: int | None = Field(default=None, description="How many those candidates took.")
    candidate_variance: float
    station_variance: float
    residual_variance: float = Field(description="Candidate by station, with raters and everything else.")
    relative: list[float] = Field(description="G, for ranking candidates.")
    absolute: list[float] = Field(description="Phi, which also counts how stations differ in difficulty.")
    stations_needed: int | None = Field(description="For a G of 0.8.")


class Quality(Part):
    quartiles: Quartiles
    alpha: float | None
    stations: list[StationQuality]
    items: list[ItemQuality]
    generalisability: Generalisability | None


class Repeatability(Part):
    consistency: float
    accuracy: float


class Cause(Part):
    rater: RaterName
    station: PlaceName
    points: float = Field(description="How far the exam score moves when this rater's severity is taken off.")


class Adjusted(Part):
    candidate: CandidateName
    decision: Decision
    score: float | None
    adjusted_score: float | None
    adjusted_decision: Decision
    probability: float = Field(description="That the decision would differ.")
    raters: list[Cause] = Field(
        default=[], description="Those who did most to keep them from the other decision. Empty if only the cuts did."
    )


class RaterEffect(Part):
    """The exam with raters' severity taken off marks and grades, and the cuts derived again. It changes no decision."""

    cut: float
    interval: tuple[float, float] | None = Field(
        default=None, description="95%, for the standard that each station's average rater sets on these performances."
    )
    se_with_raters: float | None = Field(
        default=None, description="The standard's error with other raters too, from the variances of all stations."
    )
    outcomes: Outcomes
    candidates: list[Adjusted] = Field(description="Those whose decision may differ, the likeliest first.")
    allowances: list[Allowance] = Field(default=[], description="What the change `remove_severity` would adopt.")
    error_of_allowances: float = Field(default=0, description="What doubt about those adds to the standard's error.")
    adopted: bool = Field(
        default=False, description="Whether the decisions that it is set against already allow for it."
    )
