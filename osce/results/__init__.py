"""Everything that an analysis found. Pages and exports format this; the API and the CLI return it."""

from collections.abc import Collection
from typing import Literal

from pydantic import Field, computed_field

from osce.exam.blueprint import Blueprint
from osce.exam.choices.changes import RemoveSeverity
from osce.exam.choices.proposal import NO_REASON_YET
from osce.exam.choices.settings import Settings
from osce.exam.privacy.mentions import CandidateName, PlaceName, RaterName
from osce.exam.problems import require
from osce.exam.ratings import ItemLabel
from osce.findings import about_models
from osce.findings.about_fairness import release_key
from osce.findings.finding import Finding, worst_first
from osce.results.comparison import Compared
from osce.results.fairness import Effect, Fairness
from osce.results.linking import Linking
from osce.results.model import RaterModel, Severities
from osce.results.part import Part
from osce.results.standard import Candidate, Quality, RaterEffect, Regressions, Repeatability, Standard
from osce.results.variances import Variances
from osce.standard.wording.rule_words import rule_clauses


class Counts(Part):
    candidates: int
    stations: int
    raters: int
    items: int
    scores: int


class GradeMarks(Part):
    """The mean percentage that a rater gave along with one global grade."""

    station: PlaceName
    grade: float
    ratings: int
    mean: float
    colleagues: float | None = Field(description="The same, for the station's other raters whose marks vary.")


class VideoMarks(Part):
    """The percentage and grade that a rater gave a linking video, beside those of its other raters."""

    station: PlaceName
    video: CandidateName
    percent: float
    grade: float | None
    colleagues: int
    mean: float | None = Field(description="Of colleagues' percentages, as are `lowest` and `highest`.")
    lowest: float | None
    highest: float | None
    mean_grade: float | None


class Rater(Part):
    """What a rater did, with no model."""

    rater: RaterName
    stations: list[PlaceName]
    candidates: int
    videos: int = Field(default=0, description="Those marked only for linking. No other figure here counts them.")
    scores: int
    mean_score: float | None = Field(
        description="The percentage of the available marks that they gave. Null if they marked only videos."
    )
    group: int | None = Field(description="Raters can be compared only within one linked group, from 1.")
    grades: list[GradeMarks]
    video_marks: list[VideoMarks] = []
    above_colleagues: float | None = Field(description="Their marks less colleagues' for the same grade, on average.")
    unvarying_at: list[PlaceName] = Field(
        default=[], description="The stations where their marks hardly vary, so that no one is compared with them."
    )


class SetAside(Part):
    """Marks of one rater at one station that the board dropped."""

    rater: RaterName
    station: PlaceName
    candidates: int = Field(description="How many candidates' marks were dropped.")
    videos: int
    partly: bool = Field(description="Whether some of their marks there still count.")
    whole_station: bool = Field(description="Whether every rater's marks there were dropped.")


class Fit(Part):
    """What a model adds to a result: that of ratings, that of items, or a comparison. Each is stored apart."""

    severity: Severities | None = None
    rater_effect: RaterEffect | None = None
    repeatability: Repeatability | None = None
    variances: Variances | None = None
    effects: list[Effect] = []
    fairness: Fairness | None = None
    rater_model: RaterModel | None = None
    comparison: list[Compared] = []
    findings: list[Finding] = []

    @classmethod
    def failed(cls, why: str, comparison: bool = False) -> "Fit":
        return cls(findings=[about_models.comparison_failed(why) if comparison else about_models.fit_failed(why)])


class Result(Part):
    """Scores and cuts are percentages, unrounded."""

    version: Literal[1] = 1
    software: dict[str, str]
    settings: Settings
    counts: Counts
    stations: list[PlaceName]
    blueprint: Blueprint = Blueprint()
    standard: Standard | None
    regressions: Regressions | None
    quality: Quality
    candidates: list[Candidate]
    raters: list[Rater]
    set_aside: list[SetAside] = Field(default=[], description="A rater with no marks left is only here.")
    linking: Linking | None = Field(description="Null where the files name no rater.")
    labels: list[ItemLabel]
    severity: Severities | None = Field(default=None, description="From the model of ratings, which needs no Stan.")
    variances: Variances | None = Field(default=None, description="From the same model. A plan rests on them.")
    rater_model: RaterModel | None = None
    rater_effect: RaterEffect | None = None
    effects: list[Effect] = Field(default=[], description="Of sites, days and other facets, of groups, and of order.")
    fairness: Fairness | None = Field(default=None, description="Null with no facets, order, groups or domains.")
    comparison: list[Compared] = []
    findings: list[Finding]

    @computed_field(description="The pass rule in words, with all that the board has changed of it.")  # type: ignore[prop-decorator]
    @property
    def rule(self) -> str:
        return " ".join(self.clauses)

    @property
    def clauses(self) -> list[str]:
        return rule_clauses(self.settings, self.stations, self.blueprint, self.derived_minimum)

    @property
    def has_pass_mark(self) -> bool:
        return self.standard is not None and self.standard.pass_mark is not None

    @property
    def derived_minimum(self) -> int | None:
        return self.standard.minimum.stations if self.standard and self.standard.minimum else None

    def removal(self) -> RemoveSeverity:
        """The change that would take raters' severity off. Raises a `Refusal` that says why, if there is none."""
        why = "".join(f" {finding.message}" for finding in self.findings if finding.topic == "adjustment")
        effect = self.rater_effect
        require((effect and effect.allowances, f"There are no estimates of severity to take off.{why}"))
        assert effect is not None
        figures = {"allowances": effect.allowances, "error": effect.error_of_allowances}
        return RemoveSeverity.model_validate({"action": "remove_severity", "reason": NO_REASON_YET} | figures)

    def beyond_the_office(self, released: Collection[str] = ()) -> "Result":
        """Without any rater's own gap between groups, except the findings whose `release_key` is among these."""
        if self.fairness is None:
            return self
        findings = [f for f in self.findings if (key := release_key(f)) is None or key in released]
        raters = [row for row in self.fairness.raters if row.habit != "group_gap"]
        fairness = self.fairness.model_copy(update={"raters": raters})
        return self.model_copy(update={"findings": findings, "fairness": fairness})

    def with_fit(self, fit: Fit) -> "Result":
        severity, model, standard = self.severity or fit.severity, fit.rater_model or self.rater_model, self.standard
        # A signed standard keeps the figures that it was signed with.
        if standard and standard.consistency is None and fit.repeatability:
            standard = standard.model_copy(update=dict(fit.repeatability))
        added = {
            "standard": standard,
            "severity": severity,
            "variances": fit.variances or self.variances,
            "rater_model": model.with_gaps(severity) if model and severity else model,
            "rater_effect": fit.rater_effect or self.rater_effect,
            "effects": fit.effects or self.effects,
            "fairness": fit.fairness or self.fairness,
            "comparison": fit.comparison or self.comparison,
            "findings": worst_first([*self.findings, *fit.findings]),
        }
        return self.model_copy(update=added)
