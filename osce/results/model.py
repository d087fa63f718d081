"""What a rater model found."""

from pydantic import Field

from osce.exam.choices.anchors import OtherExam, StationAnchors
from osce.exam.privacy.mentions import CandidateName, PlaceName, RaterName
from osce.results.part import Part

Interval = tuple[float, float]
"""The ends of a 95% credible interval."""
ALIKE = 0.95
"""Two abilities that correlate so closely are one, for any use that a board has."""


class DomainAbility(Part):
    """On the scale of the overall ability. The candidates' mean is the same in each domain."""

    domain: PlaceName
    ability: float
    sd: float
    low: float
    high: float


class DomainCorrelation(Part):
    """Between the true abilities in two domains, so it is not lowered by the error of their estimates."""

    domains: tuple[PlaceName, PlaceName]
    correlation: float
    interval: Interval

    @property
    def tells_apart(self) -> bool:
        """Whether the marks show that the two are different abilities."""
        return self.interval[1] < ALIKE


class Ability(Part):
    candidate: CandidateName
    ability: float
    sd: float
    low: float
    high: float
    group: int = Field(description="Abilities can be compared only within one cluster, from 1.")
    domains: list[DomainAbility] = Field(default=[], description="Under `pooled`, those in which they have marks.")


class Gap(Part):
    """Marks given less what colleagues would give the same candidates, in percentage points."""

    points: float
    interval: Interval


class MeanSquares(Part):
    """Squared residuals over their expected size. Near 1 fits; above 1.5 is erratic, below 0.5 too predictable."""

    infit: float
    outfit: float


class Surprise(Part):
    candidate: CandidateName
    station: PlaceName
    item: PlaceName
    rater: RaterName
    score: float
    expected: float
    probability: float = Field(description="Of that score, under the model.")
    residual: float = Field(description="Standardised.")


class Separation(Part):
    """The share of the spread between estimates that is real, 0 to 1. Null where there is nothing to compare."""

    candidates: float | None
    raters: float | None
    items: float | None


class Curve(Part):
    ability: list[float]
    value: list[float]


class ScaleUse(Part):
    """How a rater used one scale of marks."""

    marks: list[float]
    scores: int
    shares: list[float] = Field(description="The share of their scores on each mark.")
    expected_shares: list[float] = Field(description="The same, as the model expects it.")
    colleague_shares: list[float] | None = Field(description="The same for the other raters of their items.")
    steps: list[float]
    step_intervals: list[Interval]


class RaterSeverity(Part):
    """How one rater stands against colleagues, by the model of ratings. A gap is null where it cannot be known."""

    rater: RaterName
    gap: Gap | None = None
    grade_gap: Gap | None = Field(default=None, description="The same for their global grades, in grades.")
    borderline_gap: Gap | None = Field(
        default=None,
        description="Their own idea of borderline: the marks that they give a candidate whom they grade borderline, "
        "less the marks that colleagues give one whom they grade so.",
    )
    colleagues: int = Field(description="How many other raters of the same items the gap is against.")
    linked_colleagues: int | None = Field(
        default=None,
        description="How many of those are firmly linked to them. Consistency, range and items are against these only.",
    )
    colleagues_left_out: int = Field(default=0, description="Other raters of the same items, whose marks hardly vary.")
    by_own_cluster: bool = Field(
        description="Whether the gap is also against colleagues who are not firmly linked, and so rests on how "
        "their candidates differ at their other stations."
    )
    own_share: float | None = Field(default=None, description="How far the gap rests on their own marks, 0 to 1.")


class RaterEstimate(RaterSeverity):
    """With the rater model's own parameters. The model of totals has no consistency, steps, scales or fit."""

    severity: float | None = Field(
        description="Under `pooled` and `totals`, against the station's raters; null where the design cannot show it. "
        "Under the paper's models it includes the difficulty of the rater's items."
    )
    severity_interval: Interval | None
    consistency: float | None = Field(default=None, description="Null for a rater whose marks hardly vary.")
    consistency_interval: Interval | None = None
    steps: list[float] = Field(default=[], description="For the scale that they used most.")
    scales: list[ScaleUse] = []
    fit: MeanSquares | None = None


class PostEstimate(Part):
    """One rater at one station. The fields are as for the rater."""

    station: PlaceName
    rater: RaterName
    gap: Gap | None
    colleagues: int | None = None
    linked_colleagues: int | None = None
    colleagues_left_out: int = 0
    by_own_cluster: bool | None = None


class Severities(Part):
    """What the model of ratings says of the raters."""

    raters: list[RaterSeverity]
    posts: list[PostEstimate]
    spreads: dict[str, float] = Field(default={}, description="The SD of each term in marks, in percentage points.")
    grade_spreads: dict[str, float] = Field(default={}, description="The same in grades.")


class ItemEstimate(Part):
    station: PlaceName
    item: PlaceName
    marks: list[float] = Field(description="The mark of each category, lowest first.")
    difficulty: float
    difficulty_interval: Interval
    discrimination: float
    discrimination_interval: Interval
    steps: list[float]
    scores: int
    shares: list[float] = Field(description="The share of its scores on each mark.")
    expected_shares: list[float] = Field(description="The same, as the model expects it.")
    fit: MeanSquares


class PairEstimate(Part):
    station: PlaceName
    item: PlaceName
    rater: RaterName
    severity: float = Field(description="The rater's severity on this item: beta_ir.")
    severity_interval: Interval
    gap: Gap | None
    bands: list[float] = Field(description="The mean ability of each band of like candidates.")
    counts: list[list[int]] = Field(description="How often each band was given each mark.")
    slope: float | None = Field(
        default=None, description="Discrimination times consistency, where the rater's consistency is null."
    )


class Anchoring(Part):
    """Every estimate of an anchored fit is on an earlier sitting's scale, where that cohort's mean ability is 0."""

    scale: OtherExam = Field(description="The sitting whose scale it is.")
    scale_key: int = Field(description="The same for all estimates on that scale, or 0 if that is not known.")
    sources: list[OtherExam] = Field(description="The sittings that the anchors come from.")
    items: int = Field(description="How many are anchored.")
    stations: list[PlaceName] = Field(description="Those with an anchored item.")
    mean: float = Field(description="Of this cohort's true abilities, as is `sd`.")
    mean_interval: Interval
    sd: float
    sd_interval: Interval
    estimates: list[StationAnchors] = Field(description="Of all this exam's items, as anchors for a later sitting.")


class RaterModel(Part):
    """The diagnostics always; the estimates only if the fit converged. Score averaging has only `candidates`."""

    model: str
    converged: bool
    rhat_max: float | None
    ess_min: float | None
    ess_tail_min: float | None = Field(default=None, description="The smallest ESS of a 5% or 95% quantile.")
    divergences: int
    draws: int
    seed: int
    software: dict[str, str]
    waic: float | None = None
    ppp: float | None = None
    ability_range: tuple[float, float] | None = Field(default=None, description="The lowest and highest estimate.")
    design_effect: float | None = Field(
        default=None, description="How far the marks of one rating move together, beyond ability. 1 is not at all."
    )
    widened_by: float | None = Field(
        default=None,
        description="What the errors of ability were multiplied by, to allow for the design effect. "
        "Null where they are the model's own.",
    )
    spreads: dict[str, float] = Field(default={}, description="The SDs that `pooled` and `totals` estimate.")
    domain_correlations: list[DomainCorrelation] = Field(default=[], description="Under `pooled`, for each pair.")
    anchoring: Anchoring | None = Field(default=None, description="Null where the exam has a scale of its own.")
    separation: Separation | None = None
    ability_density: Curve | None = None
    test_error: Curve | None = Field(default=None, description="The standard error of ability, from a whole exam.")
    unexpected: list[Surprise] = Field(default=[], description="The scores with the largest residuals.")
    candidates: list[Ability] = []
    raters: list[RaterEstimate] = []
    posts: list[PostEstimate] = []
    items: list[ItemEstimate] = []
    pairs: list[PairEstimate] = []

    def with_gaps(self, severity: Severities) -> "RaterModel":
        """With the gaps of the model of ratings, so that a rater has the same one everywhere."""
        found = {rater.rater: dict(rater) for rater in severity.raters}
        raters = [rater.model_copy(update=found.get(rater.rater)) for rater in self.raters]
        return self.model_copy(update={"raters": raters, "posts": severity.posts}) if raters else self
