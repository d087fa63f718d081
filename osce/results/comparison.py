"""The rater models side by side."""

from pydantic import Field

from osce.results.part import Part


class Accuracy(Part):
    """The correlation of abilities from a few of each candidate's scores with those from all, over repeats."""

    scores: int = Field(description="How many were drawn for each candidate.")
    mean: float
    sd: float
    p_value: float | None = Field(description="Dunnett's test against `interaction`, two-sided.")


class Compared(Part):
    """WAIC and LOO are deviances. Like WBIC, lower is better. A fit that did not converge leaves nulls."""

    model: str
    converged: bool
    waic: float | None = None
    wbic: float | None = None
    loo: float | None = None
    loo_difference: float | None = Field(default=None, description="From the lowest of the models that can be chosen.")
    loo_difference_se: float | None = None
    pareto_k_max: float | None = None
    pareto_k_high: int | None = Field(default=None, description="Scores whose part in LOO cannot be trusted.")
    accuracy_20: float | None = Field(default=None, description="From 20 scores or, if that is fewer, a quarter.")
    accuracy_40: float | None = Field(default=None, description="From 40 scores or, if that is fewer, a half.")
    accuracies: list[Accuracy] = Field(default=[], description="The same two, in full.")
