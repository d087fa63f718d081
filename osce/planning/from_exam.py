"""The basis of a plan, from one exam's result. Under pseudonyms it holds only what that result shows."""

from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from osce.exam.grouping import Floats
from osce.exam.words import counted
from osce.planning.basis import BankStation, Basis, Cohort, Design, KnownRater, error_of
from osce.results import Result
from osce.results.standard import Standard
from osce.results.variances import Variances
from osce.standard.cuts.regression import Z_95

FEW_CANDIDATES = 30
_FEWEST_FOR_A_COHORT = 5
_FEW_RATERS_TO_COMPARE = 20
_NEAR_THE_CEILING = 85
_QUANTILES = (np.arange(400) + 0.5) / 400
_LEAST_RESIDUAL_SHARE = 0.2


def basis_of(result: Result) -> Basis:
    standard, rule, design = result.standard, result.settings.rule, _design(result)
    sem, reliability = _precision(result, design)
    # Until its second stage is in, a sequential exam's accuracy is that of who is recalled.
    is_halfway = standard and standard.first_stage and not standard.first_stage.has_second
    return Basis(
        design=design,
        sem=sem,
        reliability=reliability,
        rmse=standard.rmse if standard else None,
        se_with_raters=_se_with_raters(standard) if standard else None,
        accuracy=standard.accuracy if standard and not is_halfway else None,
        variances=result.variances or _rough_variances(result, design, sem),
        cohort=_cohort(result, reliability),
        sem_added=rule.sem_added,
        recall_sems=rule.recall_sems,
        critical_domains=rule.critical_domains,
        severity_is_taken_off=bool(result.settings.allowances),
        stations=list(_stations(result)),
        raters=list(_raters(result)),
        cautions=list(_cautions(result, design)),
    )


def _design(result: Result) -> Design:
    """A rater who stood in for a few candidates makes only a small part of a circuit."""
    sat = [row for row in result.candidates if any(score is not None for score in row.stations)]
    later = result.blueprint.second_stage
    first = [n for n, station in enumerate(result.stations) if station not in later]
    performances = sum(row.stations[n] is not None for row in sat for n in first)
    length = max(result.blueprint.lengths(result.stations)[-1], 1)
    seen = [np.array(list(each.values())) for station, each in _ratings(result).items() if station not in later]
    raters = max(round(sum(each.sum() for each in seen) / max(performances, 1)), 1)
    posts = sum(each.sum() ** 2 / (each**2).sum() for each in seen)
    return Design(
        stations=length + len(result.stations) - len(first),
        circuits=max(round(posts / length / raters), 1) if seen else None,
        candidates=max(len(sat), 1),
        raters=raters,
    )


def _ratings(result: Result) -> dict[str, Counter[str]]:
    """By station, how many each rater gave. Those with a grade leave out videos and simulated patients."""
    graded = [(row.station, rater.rater, row.ratings) for rater in result.raters for row in rater.grades]
    posts = [(post.station, post.rater, post.candidates) for post in result.linking.posts] if result.linking else []
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for label, rater, count in graded or posts:
        found[result.blueprint.station_of(label)][rater] += count
    return found


def _precision(result: Result, design: Design) -> tuple[float | None, float | None]:
    """The SEM and alpha. Neither needs a standard."""
    study, standard = result.quality.generalisability, result.standard
    sem = standard.sem if standard else study and float(np.sqrt(study.residual_variance / design.stations))
    alpha = standard.alpha if standard else result.quality.alpha
    return sem or None, alpha if alpha is not None and 0 < alpha < 1 else None


def _se_with_raters(standard: Standard) -> float | None:
    """The result has none if one station had one rater. Raters are then taken to matter there as they do elsewhere."""
    both = np.array([(each.se_with_raters, each.se) for each in standard.stations if each.se_with_raters and each.se])
    if standard.se_with_raters is not None or standard.rmse is None or len(both) == 0:
        return standard.se_with_raters
    with_raters, without = np.linalg.norm(both, axis=0)
    return float(standard.rmse * with_raters / without)


def _rough_variances(result: Result, design: Design, sem: float | None) -> Variances | None:
    """For a result without the model of ratings' variances: by analysis of variance of raters' mean marks."""
    if sem is None:
        return None
    whole, circuits, severity = sem**2 * design.stations, design.circuits or 1, _between_means(result)
    of_raters = (severity or 0) * (1 - 1 / circuits) / design.raters
    return Variances(residual=max(whole - of_raters, _LEAST_RESIDUAL_SHARE * whole), severity=severity)


def _between_means(result: Result) -> float | None:
    """The variance of raters' mean marks at a station, less what the luck of their candidates explains."""
    sums: dict[str, dict[str, Floats]] = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))
    for rater in result.raters:
        for row in rater.grades:
            sums[row.station][rater.rater] += row.ratings, row.ratings * row.mean
    excess = weight = 0.0
    for station in result.regressions.stations if result.regressions else ():
        counts, totals = np.array(list(sums[station.label].values())).reshape(-1, 2).T
        if station.sd is not None and 1 < len(counts) < counts.sum():
            between = counts @ (totals / counts - totals.sum() / counts.sum()) ** 2
            within = max(station.sd**2 * (counts.sum() - 1) - between, 0) / (counts.sum() - len(counts))
            excess += between - (len(counts) - 1) * within
            weight += counts.sum() - counts @ counts / counts.sum()
    return max(excess / weight, 0) if weight else None


def _cohort(result: Result, reliability: float | None) -> Cohort | None:
    rows = [
        (row.score - row.standard, row.pass_mark - row.standard, row.decision == "fail" and "ruling" not in row.clauses)
        for row in result.candidates
        if row.score is not None and row.standard is not None and row.pass_mark is not None
    ]
    if len(rows) < _FEWEST_FOR_A_COHORT or reliability is None or result.standard is None:
        return None
    above, added, failed = np.array(rows).T
    if np.ptp(above) == 0:
        return None
    margins, failures = np.sort(above - added), int(failed.sum())
    beyond = margins[failures - 1 : failures + 1].mean() if failures > (margins < 0).sum() else 0
    line = (result.standard.pass_mark or result.standard.cut) - result.standard.cut
    return Cohort(_true_scores(above, reliability), float(line + beyond), float(beyond))


def _true_scores(scores: Floats, reliability: float) -> Floats:
    """Each score is drawn towards the mean (Kelley), with the doubt that is left, so a skew or a ceiling is kept."""
    likeliest = scores.mean() + reliability * (scores - scores.mean())
    doubt = scores.std() * np.sqrt(reliability * (1 - reliability))
    grid = np.linspace(likeliest.min() - 4 * doubt, likeliest.max() + 4 * doubt, 200)
    return np.interp(_QUANTILES, ndtr((grid[:, None] - likeliest) / doubt).mean(axis=1), grid)


def _stations(result: Result) -> Iterator[BankStation]:
    """Only those who were recalled took a second stage, so its means are not a whole cohort's."""
    standard, blueprint = result.standard, result.blueprint
    commonest = max(blueprint.forms, key=lambda form: len(form.candidates), default=None)
    current = {*(commonest.stations if commonest else result.stations), *blueprint.second_stage}
    for each in standard.stations if standard else result.regressions.stations if result.regressions else ():
        domains = standard.domains if standard else []
        yield BankStation(
            label=each.label,
            station=each.station,
            cut=each.cut,
            error=each.se_with_raters or each.se,
            mean=None if each.station in blueprint.second_stage else _mean(result, each.station, each.label),
            domains={row.domain: share for row in domains if (share := row.shares.get(each.label))},
            weight=each.weight,
            taken_by=max(each.n, 1),
            is_current=each.station in current,
        )


def _mean(result: Result, station: str, label: str) -> float | None:
    at = result.stations.index(station)
    scores = [row.stations[at] for row in result.candidates if row.variants.get(station, label) == label]
    known = [score for score in scores if score is not None]
    return sum(known) / len(known) if known else None


def _raters(result: Result) -> Iterator[KnownRater]:
    """A gap is against the others, so it is wider than the distance from the average of them all."""
    estimates = {row.rater: row for row in result.severity.raters} if result.severity else {}
    clusters = {post.rater: post.cluster for post in result.linking.posts} if result.linking else {}
    for rater in result.raters:
        lenience = error = None
        if (own := estimates.get(rater.rater)) and own.gap:
            share = own.colleagues / (own.colleagues + 1)
            lenience, error = share * own.gap.points, share**0.5 * error_of(own.gap)
        station = result.blueprint.station_of(rater.stations[0]) if rater.stations else None
        yield KnownRater(rater.rater, lenience, error, station, clusters.get(rater.rater, 0))


def _cautions(result: Result, design: Design) -> Iterator[str]:
    if design.candidates < FEW_CANDIDATES:
        yield (
            f"These figures rest on {counted(design.candidates, 'candidate')}, so they are rough. Those who resit are "
            "more alike than a whole year, so plan a main exam from a main exam."
        )
    comparisons = design.stations * ((design.circuits or 1) * design.raters - 1)
    if 0 < comparisons < _FEW_RATERS_TO_COMPARE:
        yield (
            "There were few raters to compare, so the standard's error may be out by "
            f"{min(Z_95 / np.sqrt(2 * comparisons), 1):.0%} either way."
        )
    if result.linking and result.linking.clusters > 1 and not result.settings.linking.allocated_at_random:
        yield "The circuits were not firmly linked, so any severity that all of a circuit's raters shared is left out."
    if result.quality.quartiles and result.quality.quartiles[1] > _NEAR_THE_CEILING:
        yield "Most scores are near full marks, where they vary little. At the pass mark the SEM may well be larger."
    if result.settings.allowances:
        yield "The board took raters' severity off, and these figures assume that it does so again."
    if result.blueprint.second_stage:
        yield "The exam had two stages. Its design is counted as one stage with all their stations."
    if result.variances is None:
        yield "These results lack the model of ratings' variances, so the plan rests on raters' mean marks instead."
