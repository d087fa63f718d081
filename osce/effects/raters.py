"""What each rater did, with no model."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from osce.effects.unvarying import PostName
from osce.exam.ratings import RATING, Ratings
from osce.results import GradeMarks, Rater, SetAside, VideoMarks


class Given(NamedTuple):
    """What a rater gave one candidate, on their own items."""

    candidate: str
    station: str
    percent: float
    grade: float | None


def describe_raters(
    ratings: Ratings, percentages: pd.DataFrame, groups: dict[str, int], unvarying: set[PostName]
) -> list[Rater]:
    scores, by_grade = ratings.rated_scores, _by_grade(percentages, unvarying)
    stations = scores[["rater", "station"]].drop_duplicates().sort_values("station").astype({"station": object})
    names, is_video = stations.groupby("rater")["station"].agg(list), scores["candidate"].isin(ratings.videos)
    by_video = _by_video(ratings, scores[is_video])
    videos = scores[is_video].groupby("rater")["candidate"].nunique().to_dict()
    sums = (
        scores[~is_video]
        .groupby("rater")
        .agg(
            candidates=("candidate", "nunique"),
            scores=("score", "size"),
            given=("score", "sum"),
            available=("max", "sum"),
        )
    )
    return [
        Rater(
            rater=name,
            stations=names[name],
            candidates=candidates,
            videos=videos.get(name, 0),
            scores=count,
            mean_score=100 * given / available if count else None,
            group=groups.get(name),
            grades=by_grade.get(name, []),
            video_marks=by_video.get(name, []),
            above_colleagues=_above_colleagues(by_grade.get(name, [])),
            unvarying_at=[station for station in names[name] if (station, name) in unvarying],
        )
        for name, candidates, count, given, available in sums.reindex(names.index, fill_value=0).itertuples()
    ]


def set_aside(ratings: Ratings, selected: Ratings) -> list[SetAside]:
    """The ratings that the board's changes took out, whether with their rater, their station or their items."""
    if len(selected.context) == len(ratings.context):
        return []
    rated, kept = ratings.context[ratings.context["rater"] != ""], selected.context
    gone = rated[~pd.MultiIndex.from_frame(rated[RATING]).isin(pd.MultiIndex.from_frame(kept[RATING]))]
    posts, stations = set(zip(kept["rater"], kept["station"], strict=True)), set(kept["station"])
    counts = gone["candidate"].isin(selected.videos).groupby([gone["rater"], gone["station"]]).agg(["size", "sum"])
    return [
        SetAside(
            rater=rater,
            station=station,
            candidates=count - videos,
            videos=videos,
            partly=(rater, station) in posts,
            whole_station=station not in stations,
        )
        for (rater, station), count, videos in counts.itertuples()
    ]


def marked_by(counted: Ratings, rater: str) -> list[Given]:
    rows = _own_marks(counted, counted.scores[counted.scores["rater"] == rater])[list(Given._fields)]
    return [Given(*row) for row in rows.astype(object).where(rows.notna(), None).itertuples(index=False)]


def _own_marks(ratings: Ratings, scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each rating among these scores, with the `percent` of the rater's own items, and the `grade`."""
    totals = scores.groupby(RATING, as_index=False)[["score", "max"]].sum()
    return totals.assign(percent=100 * totals["score"] / totals["max"]).merge(ratings.grades, on=RATING, how="left")


def _by_video(ratings: Ratings, scores: pd.DataFrame) -> dict[str, list[VideoMarks]]:
    """The weakest performance first. A simulated patient is set beside other patients, and a rater beside raters."""
    found: dict[str, list[VideoMarks]] = {}
    rated = _own_marks(ratings, scores).merge(ratings.context[[*RATING, "part"]], on=RATING)
    videos = [rows for _, rows in rated.groupby(["station", "part", "candidate"])]
    for rows in sorted(videos, key=lambda rows: (rows["station"].cat.codes.iloc[0], rows["percent"].mean())):
        percents, grades = rows["percent"].to_numpy(), rows["grade"].to_numpy(float)
        for n, (video, station, rater) in enumerate(rows[RATING].itertuples(index=False)):
            theirs, graded = np.delete(percents, n), np.delete(grades, n)
            graded = graded[~np.isnan(graded)]
            marks = VideoMarks(
                station=station,
                video=video,
                percent=percents[n],
                grade=None if np.isnan(grades[n]) else grades[n],
                colleagues=len(theirs),
                mean=theirs.mean() if len(theirs) else None,
                lowest=min(theirs, default=None),
                highest=max(theirs, default=None),
                mean_grade=graded.mean() if len(graded) else None,
            )
            found.setdefault(rater, []).append(marks)
    return found


def _above_colleagues(grades: list[GradeMarks]) -> float | None:
    gaps = [(row.ratings, row.mean - row.colleagues) for row in grades if row.colleagues is not None]
    return sum(n * gap for n, gap in gaps) / sum(n for n, _ in gaps) if gaps else None


def _by_grade(percentages: pd.DataFrame, unvarying: set[PostName]) -> dict[str, list[GradeMarks]]:
    """It needs no link between raters, since it compares candidates whom each gave the same grade."""
    own = (
        percentages.dropna(subset=["percent", "grade"])
        .groupby(["station", "grade", "rater"])["own_percent"]
        .agg(["size", "sum"])
    )
    telling = own.mul([(station, rater) not in unvarying for station, _, rater in own.index], axis=0)
    others = telling.groupby(["station", "grade"]).transform("sum") - telling
    found: dict[str, list[GradeMarks]] = {}
    for ((station, grade, rater), n, total), (_, m, theirs) in zip(own.itertuples(), others.itertuples(), strict=True):
        marks = GradeMarks(
            station=station, grade=grade, ratings=n, mean=total / n, colleagues=theirs / m if m else None
        )
        found.setdefault(rater, []).append(marks)
    return found
