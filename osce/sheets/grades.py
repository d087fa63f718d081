"""Check the global grades, and give each its value on the scale."""

from collections import Counter

import pandas as pd

from osce.problems import Problem, Question
from osce.ratings import RATING, GradeScale
from osce.settings import StandardSettings
from osce.sheets.entries import Entries, each
from osce.sheets.grade_scale import Order, UnclearScale, grade_key, infer_order, likely_order
from osce.sheets.vocabulary import is_absence, is_no_mark

_MOST_CHOICES = 30


def read_grades(
    entries: Entries, scores: pd.DataFrame, settings: StandardSettings
) -> tuple[pd.DataFrame, GradeScale | None]:
    """The `grades` and `scale` of a `Ratings`. They can be trusted only if no problem was logged."""
    _check_absences(entries)
    frame = entries.frame
    rows = frame[~each(frame["grade"], is_no_mark)].drop_duplicates([*RATING, "grade"])
    none = scores[RATING].head(0).assign(grade=0.0)
    if rows.empty:
        return none, None
    keys = {grade: grade_key(grade) for grade in rows["grade"].unique()}
    rows = rows.assign(key=rows["grade"].astype(object).map(keys))
    rows["value"] = pd.factorize(rows["key"])[0]
    entries.refuse_disagreements(
        rows, RATING, "grade", "graded_twice", lambda e: f"The global grade of candidate {e.candidate} at {e.station}"
    )
    used = list(rows["grade"].cat.remove_unused_categories().cat.categories)
    question = Question(setting="grades", choices=tuple(used[:_MOST_CHOICES]))
    try:
        order = _order(rows, used, settings)
        values = _values(entries, rows, order, question)
        grades = _of_marked_ratings(rows.assign(grade=values), scores)
        if settings.grades is None and _fall_as_marks_rise(grades, scores):
            raise UnclearScale(
                f"At most stations the marks fall as the global grade goes up ({order}), so the first may be "
                "the best. List the grades from worst to best, and give the borderline grade."
            )
        scale = order.scale(settings.borderline_grade)
    except UnclearScale as unclear:
        entries.log.problems.append(Problem(code="grades_in_doubt", message=str(unclear), question=question))
        return none, None
    if settings.grades is None or settings.borderline_grade is None:
        message = f"The global grades were taken to run {order}, worst to best."
        entries.log.assume("grades_assumed", f"{message} The borderline grade is {scale.borderline_label}.")
    return grades, scale


def _check_absences(entries: Entries) -> None:
    frame = entries.frame
    entries.refuse(
        frame[each(frame["grade"], is_absence) & ~each(frame["score"], is_no_mark)],
        "grade",
        "absent_but_marked",
        lambda entry: f"The grade says {entry.grade} but there are marks. If the candidate was absent, clear them.",
    )


def _order(rows: pd.DataFrame, used: list[str], settings: StandardSettings) -> Order:
    if settings.grades is not None:
        return Order.of(settings.grades)
    return likely_order(Counter(rows["key"])) or infer_order(used)


def _values(entries: Entries, rows: pd.DataFrame, order: Order, question: Question) -> pd.Series:
    known = {key: grade.value for key, grade in order.grades.items()}
    values = each(rows["grade"], lambda grade: known.get(grade_key(grade), float("nan")))
    entries.refuse(
        rows[values.isna()],
        "grade",
        "grade_off_scale",
        lambda entry: f"“{entry.grade}” is not one of the grades {order}. Correct it, or list the grades.",
        question,
    )
    return values


def _of_marked_ratings(rows: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    marked = scores[RATING].drop_duplicates()
    grades = marked.merge(rows.drop_duplicates(RATING)[[*RATING, "grade"]], on=RATING)
    return grades.astype(dict(marked.dtypes))


def _fall_as_marks_rise(grades: pd.DataFrame, scores: pd.DataFrame) -> bool:
    points = grades.merge(scores.groupby(RATING, as_index=False).agg(score=("score", "mean")), on=RATING).dropna()
    centred = points[["grade", "score"]] - points.groupby("station")[["grade", "score"]].transform("mean")
    covariance = (centred["grade"] * centred["score"]).groupby(points["station"]).sum()
    return bool((covariance < -1e-9).sum() > (covariance > 1e-9).sum())
