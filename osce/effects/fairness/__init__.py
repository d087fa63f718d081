"""Was the exam fair? The effects of its facets, of order and of groups, and raters' habits. No decision rests on it."""

from osce.effects.fairness.by_group import Groups, groups_of
from osce.effects.fairness.drift import ExamDrift
from osce.effects.fairness.habits import RatersHabits, station_gaps
from osce.effects.fairness.levels import Levels, facets_of, inseparable
from osce.effects.fairness.observed import Margins
from osce.effects.fairness.raters_part import RatersPart
from osce.effects.model import RatingsModel
from osce.exam.choices.settings import Settings
from osce.exam.facets import facets_in
from osce.exam.grouping import Floats
from osce.exam.order import sequences_in
from osce.exam.ratings import Ratings
from osce.findings import about_fairness
from osce.findings.finding import Finding
from osce.results import Fit
from osce.results.fairness import Fairness
from osce.standard.judgement import set_standard
from osce.standard.scoring.scores import Scores


def with_fairness(fit: Fit, model: RatingsModel | None, scores: Scores, counted: Ratings, settings: Settings) -> Fit:
    """The fit as it is, if the exam has no facets, order, groups or domains to compare."""
    has_facets = any(scores.ratings[facet.name].notna().any() for facet in facets_in(scores.ratings))
    if not (has_facets or settings.fairness.groups or len(scores.domains.names) > 1):
        return fit
    margins = Margins(scores, set_standard(scores, counted, settings).judge)
    if not margins.counts.any():
        return fit
    raters = RatersPart(model, margins, settings) if model and _names_raters(model) else None
    facets, groups = facets_of(margins, raters), groups_of(counted, settings, margins, raters)
    drift = [ExamDrift(model)] if model and sequences_in(scores.ratings) else []
    parts: list[Levels | ExamDrift | Groups] = [*facets, *drift, *groups]
    fairness, of_raters = _habits(model, scores, drift[0].places if drift else None, groups)
    if not (parts or fairness.raters):
        return fit
    named = {finding.subject or "" for finding in of_raters if finding.code == "rater_group_gap"}
    findings = [
        *fit.findings,
        *(finding for part in parts for finding in (*part.findings(), *part.unknowns())),
        *(about_fairness.same_division(*pair) for pair in inseparable(facets)),
        *(station_gaps(model, scores, groups, named) if model and groups else ()),
        *of_raters,
    ]
    effects = [effect for part in parts for effect in part.effects]
    return fit.model_copy(update={"effects": effects, "fairness": fairness, "findings": findings})


def _names_raters(model: RatingsModel) -> bool:
    return model.posts.raters != [""]


def _habits(
    model: RatingsModel | None, scores: Scores, places: Floats | None, groups: list[Groups]
) -> tuple[Fairness, list[Finding]]:
    if model is None or not _names_raters(model):
        return Fairness(searches=[], raters=[]), [about_fairness.no_raters_to_judge()]
    habits, count = RatersHabits(model, scores, places, groups), len(model.posts.raters)
    fairness = Fairness(searches=list(habits.searches()), raters=[row for row, _ in habits.rows])
    limits = (
        about_fairness.limits_of_search(each.habit, each.raters, count, each.detectable)
        for each in fairness.searches
        if each.detectable is not None or each.raters < count
    )
    return fairness, [*habits.findings(), *limits]
