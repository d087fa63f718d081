"""What each rater did, with no model."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from osce.effects.unvarying import PostName
from osce.exam.ratings import RATING, Ratings
from osce.exam.tables import Groups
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
    names: dict[str, list[str]] = {}
    for rater, station in Groups(scores, ["rater", "station"]).names():
        names.setdefault(rater, []).append(station)
    is_video = scores["candidate"].isin(ratings.videos)
    by_video = _by_video(ratings, scores[is_video]) if is_video.any() else {}
    live, videos = _sums(scores[~is_video]), _sums(scores[is_video])
    return [
        Rater(
            rater=name,
            stations=stations,
            candidates=live[name].candidates,
            videos=videos[name].candidates,
            scores=live[name].scores,
            mean_score=live[name].percent,
            group=groups.get(name),
            grades=by_grade.get(name, []),
            video_marks=by_video.get(name, []),
            above_colleagues=_above_colleagues(by_grade.get(name, [])),
            unvarying_at=[station for station in stations if (station, name) in unvarying],
        )
        for name, stations in names.items()
    ]


class _Sums(NamedTuple):
    candidates: int = 0
    scores: int = 0
    percent: float | None = None


def _sums(scores: pd.DataFrame) -> defaultdict[str, _Sums]:
    """For each rater, how many candidates and scores they have among these, and their mean percentage."""
    found = defaultdict[str, _Sums](_Sums)
    if len(rater := Groups(scores, ["rater"])):
        percents = 100 * rater.of("score", "sum") / rater.of("max", "sum")
        for (name,), *sums in zip(rater.names(), rater.distinct("candidate"), rater.sizes, percents, strict=True):
            found[name] = _Sums(*sums)
    return found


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
    graded = percentages[percentages["percent"].notna() & percentages["grade"].notna()]
    own = Groups(graded.assign(grade=pd.Categorical(graded["grade"])), ["station", "grade", "rater"])
    names, totals, alike = own.names(), own.of("own_percent", "sum"), Groups(own.table(), ["station", "grade"])
    tells = np.array([(station, rater) not in unvarying for station, _, rater in names], dtype=bool)
    others = (alike.of(telling, "sum")[alike.of_row] - telling for telling in (own.sizes * tells, totals * tells))
    found: dict[str, list[GradeMarks]] = {}
    for (station, grade, rater), n, total, m, theirs in zip(names, own.sizes, totals, *others, strict=True):
        marks = GradeMarks(
            station=station, grade=grade, ratings=n, mean=total / n, colleagues=theirs / m if m else None
        )
        found.setdefault(rater, []).append(marks)
    return found
