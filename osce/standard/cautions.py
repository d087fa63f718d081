"""Findings about the standard: why a number is missing, and where one should be doubted."""

from collections.abc import Iterator
from itertools import compress

from osce.exam.changes import BorrowCuts
from osce.exam.settings import Settings
from osce.exam.words import counted, listed
from osce.findings.finding import Finding, Level
from osce.results.standard import Regression, Regressions, Standard
from osce.standard.idle_changes import idle_changes
from osce.standard.pass_mark import Judgement
from osce.standard.scores import Scores

FEW_RATINGS = 50


def cautions(scores: Scores, judged: Judgement, settings: Settings) -> Iterator[Finding]:
    yield from _by_the_board(settings, scores)
    yield from _gaps(scores)
    blank_items = settings.standard.blank_items
    if blank_items != "no_decision" and (names := scores.ratings.query("not complete")["candidate"].unique().tolist()):
        how = "counted as zero" if blank_items == "zero" else "left out, and the station was scored on the rest"
        whom = f"{counted(len(names), 'candidate')}: {listed(names)}"
        yield _finding("blank_items_settled", "warning", f"As the settings say, blank items were {how}, for {whom}.")
    if judged.standard:
        yield from _missing_figures(judged.standard, settings)
    if judged.regressions is None:
        if judged.standard is None:
            message = "The files have no global grades, so no pass mark can be set. Add a column headed global"
            yield _finding("no_global_grades", "info", f"{message}, or give each station a cut.")
        return
    if ungraded := int((scores.ratings["percent"].notna() & scores.ratings["grade"].isna()).sum()):
        message = f"No global grade came with {counted(ungraded, 'rating')}."
        yield _finding("missing_grades", "warning", f"{message} The marks count for the candidate, not for the cut.")
    yield from _stations(judged.regressions)


def _by_the_board(settings: Settings, scores: Scores) -> Iterator[Finding]:
    """A change may come from a settings file, or outlive the gap that it filled, and so do nothing."""
    idle = idle_changes(settings, scores)
    for n, change in enumerate(settings.changes):
        message = f"{change} {f'This changes nothing. {idle[n]} ' if n in idle else ''}Reason: {change.reason}"
        yield Finding(code="board_change", level="info", topic="board", message=message)


def _finding(code: str, level: Level, message: str, subject: str | None = None) -> Finding:
    return Finding(code=code, level=level, topic="standard", subject=subject, message=message)


def _gaps(scores: Scores) -> Iterator[Finding]:
    unsettled = ~scores.zeroed & ~scores.excused
    for code, lacking, what in (
        ("missing_stations", (scores.absent | scores.withdrawn) & unsettled, "A station is missing"),
        ("blank_items", scores.unfinished, "An item was left blank"),
    ):
        if names := list(compress(scores.candidates, lacking.sum(axis=1))):
            message = f"{what} for {counted(len(names), 'candidate')}: {listed(names)}."
            yield _finding(code, "warning", f"{message} That is not counted as zero, so they have no exam score.")


def _stations(regressions: Regressions) -> Iterator[Finding]:
    scale = regressions.scale
    for station in regressions.stations:
        grades = [point.grade for point in station.points]
        if station.cut is None:
            message = f"{station.station} has no cut, so the exam has no standard: {_why_no_cut(station)}."
            advice = "Check its marks and grades, drop it, or give it a cut."
            yield _finding("no_cut", "blocker", f"{message} {advice}", station.station)
        elif station.source == "regression" and not min(grades) <= scale.borderline <= max(grades):
            side = "low" if scale.borderline < min(grades) else "high"
            message = f"No one at {station.station} was graded as {side} as borderline, so its cut is extrapolated."
            yield _finding("borderline_outside_grades", "warning", message, station.station)
    if few := [s.station for s in regressions.stations if s.source == "regression" and 0 < s.n < FEW_RATINGS]:
        message = f"Fewer than {FEW_RATINGS} ratings set the cut at {listed(few)}, so a few candidates can move it."
        yield _finding("few_ratings", "warning", message)
    if scale.borderline > (scale.grades[0].value + scale.grades[-1].value) / 2:
        order = ", ".join(grade.label for grade in scale.grades)
        message = f"The borderline grade, {scale.borderline_label}, is in the better half of the scale ({order}"
        yield _finding("borderline_high", "warning", f"{message}, worst to best). Check that this is meant.")


def _why_no_cut(station: Regression) -> str:
    if station.n == 0:
        return "no rating there has both a global grade and a mark for every item"
    if station.slope is None:
        return "everyone there was given the same global grade"
    return "its marks do not rise with the global grade"


def _negative_alpha(settings: Settings) -> Finding:
    found = "Alpha is below zero: the stations rank the candidates in opposite ways."
    if any(isinstance(change, BorrowCuts) and change.sem is not None for change in settings.changes):
        why = "That is common in a small resit. The SEM is the earlier exam's, and does not depend on it."
        return _finding("alpha_negative", "info", f"{found} {why}")
    return _finding("alpha_negative", "warning", f"{found} The SEM cannot be trusted.")


def _missing_figures(standard: Standard, settings: Settings) -> Iterator[Finding]:
    given = [station.station for station in standard.stations if station.source != "regression"]
    own = [station.station for station in standard.stations if station.source == "regression"]
    if own and any(isinstance(change, BorrowCuts) for change in settings.changes):
        message = (
            f"The earlier exam has no station named {listed(own)}, so that cut comes from this sitting's own marks."
        )
        yield _finding("cuts_not_borrowed", "warning", message)
    if standard.alpha is not None and standard.alpha < 0:
        yield _negative_alpha(settings)
    if len(given) == len(standard.stations):
        yield _finding("no_rmse", "info", "The standard has no error of its own, since the board gave every cut.")
    elif standard.rmse is None:
        yield _finding("no_rmse", "warning", "The standard has no RMSE: that needs three ratings at every station.")
    elif given:
        message = f"The standard's error leaves out {listed(given)}, where the board gave the cut."
        yield _finding("error_of_some_stations", "info", message)
    if standard.se_with_raters is None and len(given) < len(standard.stations):
        message = (
            "The standard's error cannot allow for raters: that needs a line at each station without any one rater."
        )
        yield _finding("no_se_with_raters", "info", message)
    if standard.sem is None:
        message = "Alpha and the SEM need two stations, and candidates with different scores who took them all."
        if settings.rule.sem_added:
            yield _finding("no_sem", "blocker", f"There is no pass mark, since the rule adds the SEM. {message}")
            return
        yield _finding("no_sem", "info", message)
    if standard.pass_mark is None:
        message = "There is no pass mark, since it is to be moved by the standard's error, which is not known."
        yield _finding("no_error_to_move_by", "blocker", message)
