"""Looks for the numbers of a standard that are missing or should be doubted."""

from collections.abc import Iterator
from itertools import compress

from osce.exam.changes import BorrowCuts
from osce.exam.settings import Settings
from osce.findings import about_board, about_standard
from osce.findings.finding import Finding
from osce.results.standard import Regressions, Standard
from osce.standard.idle_changes import idle_changes
from osce.standard.pass_mark import Judgement
from osce.standard.scores import Scores


def cautions(scores: Scores, judged: Judgement, settings: Settings) -> Iterator[Finding]:
    # A change may come from a settings file, or outlive the gap that it filled, and so do nothing.
    idle = idle_changes(settings, scores)
    yield from (about_board.board_change(change, idle.get(n)) for n, change in enumerate(settings.changes))
    yield from _gaps(scores, settings)
    if judged.standard:
        yield from _given_cuts(judged.standard, settings)
        yield from _missing_figures(judged.standard, settings)
    if judged.regressions:
        if ungraded := int((scores.ratings["percent"].notna() & scores.ratings["grade"].isna()).sum()):
            yield about_standard.missing_grades(ungraded)
        yield from _stations(judged.regressions)
    elif judged.standard is None:
        yield about_standard.no_global_grades()


def _gaps(scores: Scores, settings: Settings) -> Iterator[Finding]:
    missing = (scores.absent | scores.withdrawn) & ~scores.zeroed & ~scores.excused
    if names := list(compress(scores.candidates, missing.sum(axis=1))):
        yield about_standard.missing_stations(names)
    if names := list(compress(scores.candidates, scores.unfinished.sum(axis=1))):
        yield about_standard.blank_items(names)
    blank_items = settings.standard.blank_items
    if blank_items != "no_decision" and (names := scores.ratings.query("not complete")["candidate"].unique().tolist()):
        yield about_standard.blank_items_settled(names, as_zero=blank_items == "zero")


def _stations(regressions: Regressions) -> Iterator[Finding]:
    scale = regressions.scale
    for station in regressions.stations:
        grades = [point.grade for point in station.points]
        if station.cut is None:
            yield about_standard.no_cut(station.station, station.n, station.slope)
        elif station.source == "regression" and not min(grades) <= scale.borderline <= max(grades):
            is_below = scale.borderline < min(grades)
            yield about_standard.borderline_outside_grades(station.station, "low" if is_below else "high")
    own = (station for station in regressions.stations if station.source == "regression")
    if few := [station.station for station in own if 0 < station.n < about_standard.FEW_RATINGS]:
        yield about_standard.few_ratings(few)
    if scale.borderline > (scale.grades[0].value + scale.grades[-1].value) / 2:
        yield about_standard.borderline_high(scale.borderline_label, [grade.label for grade in scale.grades])


def _given_cuts(standard: Standard, settings: Settings) -> Iterator[Finding]:
    borrowed = [change for change in settings.changes if isinstance(change, BorrowCuts)]
    if borrowed and (own := [station.station for station in standard.stations if station.source == "regression"]):
        yield about_standard.cuts_not_borrowed(own)
    if standard.alpha is not None and standard.alpha < 0:
        is_resit = any(change.sem is not None for change in borrowed)
        yield about_standard.alpha_negative_in_a_resit() if is_resit else about_standard.alpha_negative()


def _missing_figures(standard: Standard, settings: Settings) -> Iterator[Finding]:
    given = [station.station for station in standard.stations if station.source != "regression"]
    if len(given) == len(standard.stations):
        yield about_standard.every_cut_given()
    elif standard.rmse is None:
        yield about_standard.no_rmse()
    elif given:
        yield about_standard.error_of_some_stations(given)
    if standard.se_with_raters is None and len(given) < len(standard.stations):
        yield about_standard.no_se_with_raters()
    if standard.sem is None and settings.rule.sem_added:
        yield about_standard.no_sem_to_add()
        return
    if standard.sem is None:
        yield about_standard.no_sem()
    if standard.pass_mark is None:
        yield about_standard.no_error_to_move_by()
