"""Did raters decide anyone's result? The exam is judged again with their severity taken off, draw by draw."""

import numpy as np
import pandas as pd

from osce.exam.grouping import Floats, Indices, averaging
from osce.results import Result
from osce.results.standard import Adjusted, RaterEffect, StationCut
from osce.standard.decisions import DECISIONS
from osce.standard.judge import Judge
from osce.standard.pass_mark import judge_of
from osce.standard.scores import Scores

WORTH_LISTING = 0.05


def rater_effect(scores: Scores, result: Result, shifts: Floats) -> RaterEffect:
    """`shifts` has draws of how far each of the linking's posts marks above its panel."""
    assert result.linking and result.standard
    rows, standard, settings = scores.ratings.dropna(subset="percent"), result.standard, result.settings
    posts = pd.MultiIndex.from_tuples([(post.station, post.rater) for post in result.linking.posts])
    post = posts.get_indexer(pd.MultiIndex.from_frame(rows[["station", "rater"]]))
    if result.linking.clusters > 1:
        cluster = np.array([each.cluster - 1 for each in result.linking.posts])
        shifts = (
            shifts + _shared(rows[post >= 0], cluster[post[post >= 0]], cluster.max() + 1, shifts.shape[1])[cluster]
        )
    # A rating that the model did not see is left as it is.
    shifts = np.vstack([shifts, np.zeros(shifts.shape[1])]).T
    station = rows["station"].cat.codes.to_numpy(np.intp)
    percent, share = rows["own_percent"].to_numpy(), rows["share"].to_numpy()
    pull = _pull_on_cuts(rows, standard.stations, result.regressions.scale.borderline if result.regressions else 0)
    cuts, given = np.array([s.cut for s in standard.stations], dtype=float), scores.ratings["percent"].to_numpy()
    of_domains = np.array([[d.cuts.get(s.label, np.nan) for d in standard.domains] for s in standard.stations])

    def judged(shift: Floats) -> Judge:
        # A rater's severity touches only their own items, and not those that a simulated patient marked.
        change, percents = (np.clip(percent - shift[post], 0, 100) - percent) * share, given.copy()
        percents[~np.isnan(given)] += change
        moved = cuts + np.bincount(station, pull * change, len(cuts))
        judge = judge_of(scores.with_percents(percents), moved, of_domains, settings, standard.error)
        assert judge is not None
        return judge

    as_marked, likeliest = judged(0 * shifts[0]), judged(shifts.mean(axis=0))
    actual = as_marked.verdicts()
    chance, verdicts = np.mean([judged(shift).verdicts() != actual for shift in shifts], axis=0), likeliest.verdicts()
    flips = [
        Adjusted(
            candidate=scores.candidates[j],
            decision=DECISIONS[actual[j]],
            score=as_marked.sat.exam[j],
            adjusted_score=likeliest.sat.exam[j],
            adjusted_decision=DECISIONS[verdicts[j]],
            probability=chance[j],
        )
        for j in np.argsort(-chance, kind="stable")
        if chance[j] >= WORTH_LISTING or verdicts[j] != actual[j]
    ]
    return RaterEffect(cut=likeliest.standard, outcomes=likeliest.outcomes(), candidates=flips)


def _pull_on_cuts(rows: pd.DataFrame, stations: list[StationCut], borderline: float) -> Floats:
    """A cut is a weighted sum of its ratings' percentages, and the weights depend only on the grades."""
    grades = rows.groupby("station")["grade"]
    mean, n = grades.transform("mean"), grades.transform("count")
    pull = 1 / n + (borderline - mean) * (rows["grade"] - mean) / (n * grades.transform("var", ddof=0))
    regressed = rows["station"].isin([station.label for station in stations if station.source == "regression"])
    return pull.where(regressed).fillna(0).to_numpy()


def _shared(rows: pd.DataFrame, cluster: Indices, clusters: int, draws: int) -> Floats:
    """Where candidates were allocated by lot, clusters differ only by their raters and by the luck of the draw."""
    above = (rows["percent"] - rows.groupby("station")["percent"].transform("mean")).to_numpy()
    by_candidate = pd.Series(above).groupby([cluster, rows["candidate"].cat.codes.to_numpy()]).mean()
    group, values = by_candidate.index.get_level_values(0).to_numpy(), by_candidate.to_numpy()
    means, sizes = averaging(group, clusters) @ values, np.bincount(group, minlength=clusters)
    within = ((values - means[group]) ** 2).sum() / max(len(values) - clusters, 1)
    luck = np.random.default_rng(0).normal(size=(clusters, draws)) * np.sqrt(within / np.maximum(sizes, 1))[:, None]
    # The mean draw is then the estimate itself, and the exam's overall level is left alone.
    luck -= luck.mean(axis=1, keepdims=True)
    return np.asarray(means[:, None] + luck - luck.mean(axis=0))
