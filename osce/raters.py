"""What each rater did, with no model."""

import pandas as pd

from osce.ratings import Ratings
from osce.results import GradeMarks, Rater


def describe_raters(ratings: Ratings, percentages: pd.DataFrame, groups: dict[str, int]) -> list[Rater]:
    scores, by_grade = ratings.rated_scores, _by_grade(percentages)
    stations = scores[["rater", "station"]].drop_duplicates().sort_values("station").astype({"station": object})
    names = stations.groupby("rater")["station"].agg(list)
    sums = scores.groupby("rater").agg(
        candidates=("candidate", "nunique"), scores=("score", "size"), given=("score", "sum"), available=("max", "sum")
    )
    return [
        Rater(
            rater=name,
            stations=names[name],
            candidates=candidates,
            scores=count,
            mean_score=100 * given / available,
            group=groups.get(name),
            grades=by_grade.get(name, []),
            above_colleagues=_above_colleagues(by_grade.get(name, [])),
        )
        for name, candidates, count, given, available in sums.itertuples()
    ]


def _above_colleagues(grades: list[GradeMarks]) -> float | None:
    gaps = [(row.ratings, row.mean - row.colleagues) for row in grades if row.colleagues is not None]
    return sum(n * gap for n, gap in gaps) / sum(n for n, _ in gaps) if gaps else None


def _by_grade(percentages: pd.DataFrame) -> dict[str, list[GradeMarks]]:
    """It needs no link between raters, since it compares candidates whom each gave the same grade."""
    own = (
        percentages.dropna(subset=["percent", "grade"])
        .groupby(["station", "grade", "rater"])["own_percent"]
        .agg(["size", "sum"])
    )
    others = own.groupby(["station", "grade"]).transform("sum") - own
    found: dict[str, list[GradeMarks]] = {}
    for ((station, grade, rater), n, total), (_, m, theirs) in zip(own.itertuples(), others.itertuples(), strict=True):
        marks = GradeMarks(
            station=station, grade=grade, ratings=n, mean=total / n, colleagues=theirs / m if m else None
        )
        found.setdefault(rater, []).append(marks)
    return found
