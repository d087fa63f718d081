"""Where the variance of a rating comes from, which is what a plan for another design rests on."""

from pydantic import Field

from osce.results.part import Part


class Variances(Part):
    """Of one rating's marks, in squared percentage points. What the design cannot show is null."""

    residual: float = Field(description="What is left after the station, the candidate's ability and the rater.")
    rater_noise: float | None = Field(
        default=None, description="The part of that on which two raters of one performance differ."
    )
    severity: float | None = Field(default=None, description="Between the raters of a station.")
    borderline: float | None = Field(
        default=None, description="Between them, in the marks that they give with one grade. It moves the cut."
    )
    grading: float | None = Field(
        default=None, description="Between them in their grades, as marks. It moves the cut against the scores."
    )
