"""Looking up what the two models estimate of a rater."""

from app.report.pages.sections import verdict
from osce.findings.finding import Finding
from osce.irt.models import MODELS
from osce.results import Result
from osce.results.model import PostEstimate, RaterEstimate, RaterSeverity


def has_slopes(result: Result) -> bool:
    return (model := verdict.estimates(result)) is not None and MODELS[model.model].slopes and len(model.raters) > 1


def raters_by_name(result: Result) -> tuple[dict[str, RaterSeverity], dict[str, RaterEstimate]]:
    """Each rater's estimates from the model of ratings, and those from the rater model."""
    severities = {rater.rater: rater for rater in result.severity.raters} if result.severity else {}
    return severities, {rater.rater: rater for rater in result.rater_model.raters} if result.rater_model else {}


def severity_of(result: Result, rater: str | None) -> RaterSeverity | None:
    return raters_by_name(result)[0].get(rater or "")


def estimate_of(result: Result, rater: str | None) -> RaterEstimate | None:
    return raters_by_name(result)[1].get(rater or "")


def compared_with(result: Result, finding: Finding) -> RaterSeverity | PostEstimate:
    """The estimate that tells whom a finding's rater was compared with. It is that at its station, if it has one."""
    overall = severity_of(result, finding.subject) or estimate_of(result, finding.subject)
    assert overall is not None
    # Posts that an earlier version stored do not say.
    posts = (post for post in (result.severity.posts if result.severity else ()) if post.colleagues is not None)
    return next((post for post in posts if (post.rater, post.station) == (finding.subject, finding.station)), overall)
