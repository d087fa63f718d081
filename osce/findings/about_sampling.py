"""The limits that a fit must meet, and the finding that says where it did not."""

from pydantic import BaseModel

from osce.exam.figures import beside
from osce.exam.privacy.mentions import CandidateName, PlaceName, RaterName
from osce.exam.words import called, listed
from osce.findings.finding import entry

MAX_RHAT = 1.02
MIN_ESS = 400
MAX_DIVERGENT_SHARE = 0.005


class Parameter(BaseModel, frozen=True):
    kind: str
    """Such as ability, severity, item_step or severity_spread."""
    candidate: CandidateName | None = None
    rater: RaterName | None = None
    station: PlaceName | None = None
    item: PlaceName | None = None
    domains: list[PlaceName] = []

    def in_words(self) -> str:
        if self.kind.endswith("_spread"):
            return f"the spread of {self.kind.removesuffix('_spread')}"
        what = "a step" if self.kind.endswith("_step") else f"the {self.kind.replace('_', ' ')}"
        person = f"candidate {self.candidate}" if self.candidate else self.rater and called("rater", self.rater)
        whose = " on ".join(filter(None, (person, self.item and f"item {self.item}")))
        where = f" at {self.station}" if self.station else f" in {listed(self.domains)}" if self.domains else ""
        return what + (f" of {whose}" if whose else "") + where


class Convergence(BaseModel, frozen=True):
    rhat_max: float | None = None
    ess_min: float | None = None
    ess_tail_min: float | None = None
    """It is reported, but has no limit."""
    divergences: int
    draws: int
    worst: Parameter | None = None
    """The parameter that did worst on the first check that failed. None if the fit failed only on divergences."""

    @property
    def faults(self) -> list[str]:
        where = f" for {self.worst.in_words()}" if self.worst else ""
        if self.rhat_max is None or self.ess_min is None:
            return [f"a chain never moved{where}"]
        faults = []
        if self.rhat_max >= MAX_RHAT:
            faults.append(
                f"R-hat reached {beside(self.rhat_max, MAX_RHAT, least=3)}{where} (it must be under {MAX_RHAT})"
            )
        if self.ess_min < MIN_ESS:
            where = "" if faults else where
            size = beside(self.ess_min, MIN_ESS, least=0)
            faults.append(f"the effective sample size fell to {size}{where} (it must be {MIN_ESS})")
        if self.divergences >= MAX_DIVERGENT_SHARE * self.draws:
            faults.append(
                f"{self.divergences:,} of {self.draws:,} draws diverged (under {MAX_DIVERGENT_SHARE:.1%} may)"
            )
        return faults


@entry("model", "warning")
def not_converged(checks: Convergence) -> str:
    return (
        f"The rater model did not converge, even on a longer run: {listed(checks.faults)}. "
        "Its estimates are withheld. The pass mark and the decisions do not depend on it."
    )
