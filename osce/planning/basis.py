"""What a plan starts from: one design whose precision is known, a bank of stations, and the raters who are known."""

from dataclasses import dataclass

from pydantic import Field

from osce.exam.grouping import Floats
from osce.results.model import Gap
from osce.results.part import Part
from osce.results.variances import Variances
from osce.standard.cuts.regression import Z_95


class Design(Part):
    stations: int = Field(description="That each candidate takes.")
    circuits: int | None = Field(
        description="Each has its own raters at every station. Null where the marks name no rater."
    )
    candidates: int
    raters: int = Field(description="How many mark each performance.")


@dataclass(frozen=True)
class BankStation:
    """One variant of a station, or its only one. Figures are percentages."""

    label: str
    station: str
    cut: float | None
    error: float | None
    """Of the cut."""
    mean: float | None
    """What a cohort like the basis's would score."""
    domains: dict[str, float]
    """The share of its marks in each."""
    weight: float = 1
    taken_by: int = 1
    """Two variants of one station share its weight in this proportion."""
    is_current: bool = True
    """Whether it was in the exam that the plan starts from and, if days had different stations, on the largest."""


@dataclass(frozen=True)
class KnownRater:
    name: str
    lenience: float | None
    """The points that they give above the average rater. None if the marks cannot show it."""
    error: float | None
    station: str | None
    """Where they marked most lately."""
    cluster: int = 0
    """From 1, or 0 for none. What one cluster's raters share is not known, since it may be their candidates'."""
    is_current: bool = True
    """Whether they marked in the exam that the plan starts from."""
    other_names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cohort:
    """True scores are in percentage points above the standard."""

    true_scores: Floats
    """Equally likely values."""
    pass_line: float
    """The score that as many fell short of as failed. It is above the pass mark if other clauses fail some."""
    other_clauses: float
    """By how much."""
    between_years: float = 0
    """The SD of the cohorts' means, where there are enough of them to tell."""


@dataclass(frozen=True)
class Basis:
    design: Design
    sem: float | None
    reliability: float | None
    rmse: float | None
    se_with_raters: float | None
    accuracy: float | None
    variances: Variances | None
    cohort: Cohort | None
    sem_added: float
    recall_sems: float | None
    critical_domains: list[str]
    severity_is_taken_off: bool
    stations: list[BankStation]
    raters: list[KnownRater]
    cautions: list[str]
    """What limits any forecast from it, in sentences that name nobody."""
    cuts_move: float = 0
    """The SD of a station's true cut from one sitting to the next, which only a series can show."""


def error_of(gap: Gap) -> float:
    return (gap.interval[1] - gap.interval[0]) / 2 / Z_95
