"""Looks for the numbers of a standard that are missing or should be doubted."""

from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from osce.exam.choices.changes import BorrowCuts
from osce.exam.choices.settings import Settings
from osce.findings import about_board, about_standard
from osce.findings.finding import Finding
from osce.results.standard import Regressions, Standard
from osce.standard.checks.idle_changes import idle_changes
from osce.standard.cuts.stations import FEWEST_FOR_A_VARIANT
from osce.standard.judgement import Judgement
from osce.standard.rule.additions import total_added
from osce.standard.scoring.scores import Scores

_MANY = 0.25


def cautions(scores: Scores, judged: Judgement, settings: Settings) -> Iterator[Finding]:
    # A change may come from a settings file, or outlive the gap that it filled, and so do nothing.
    idle = idle_changes(settings, scores)
    yield from (about_board.board_change(change, idle.get(n)) for n, change in enumerate(settings.changes))
    yield from _gaps(judged.judge.sat if judged.judge else scores, settings)
    yield from _stages(scores, judged, settings)
    if settings.reporting.cap_resits and (
        unknown := [row.candidate for row in judged.candidates if row.attempt is None and row.decision == "pass"]
    ):
        yield about_standard.attempt_unknown(unknown)
    if judged.standard:
        yield from _given_cuts(judged.standard, settings, scores.seating.first_labels)
        yield from _missing_figures(judged.standard, settings)
        yield from _without_cuts(judged.standard, scores)
    if judged.regressions:
        if ungraded := int((scores.ratings["percent"].notna() & scores.ratings["grade"].isna()).sum()):
            yield about_standard.missing_grades(ungraded)
        yield from _stations(judged.regressions, has_standard=judged.standard is not None)
    elif judged.standard is None:
        lacking = [station.label for station in judged.stations if station.cut is None]
        has_some = 0 < len(lacking) < len(judged.stations)
        yield about_standard.cuts_lacking(lacking) if has_some else about_standard.no_global_grades()


def why_no_pass_mark(findings: Iterable[Finding]) -> list[str]:
    """Of the findings of an exam that has no pass mark, what those that account for it say."""
    return [
        f.message for f in findings if f.topic == "standard" and (f.level == "blocker" or f.code == "no_global_grades")
    ]


def _gaps(scores: Scores, settings: Settings) -> Iterator[Finding]:
    missing = (scores.absent | scores.withdrawn) & ~scores.zeroed & ~scores.excused
    never_came = scores.never_came[:, None]
    for found, where in (
        (about_standard.missing_stations, missing & ~never_came),
        (about_standard.took_no_station, scores.absent & ~scores.zeroed & never_came),
        (about_standard.blank_items, scores.unfinished & scores.counts),
    ):
        if rows := [j for j in np.flatnonzero(where.any(axis=1)) if j not in scores.rulings.on_result]:
            yield found([scores.candidates[j] for j in rows])
    blank_items = settings.standard.blank_items
    if blank_items != "no_decision" and (names := scores.ratings.query("not complete")["candidate"].unique().tolist()):
        yield about_standard.blank_items_settled(names, as_zero=blank_items == "zero")


def _stages(scores: Scores, judged: Judgement, settings: Settings) -> Iterator[Finding]:
    second = np.isin(scores.stations, scores.seating.blueprint.second_stage)
    if settings.rule.recall_sems is None:
        if second.any() and (scores.absent[:, second].all(axis=1) & ~scores.never_came).any():
            yield about_standard.stages_without_recall()
        return
    if raised := next((station for station in judged.stations if station.raised_by), None):
        yield about_standard.second_stage_raised(raised.raised_by or 0, raised.raised_by_se or 0)
    if second.any() and (names := [row.candidate for row in judged.candidates if row.outcome == "recall"]):
        yield about_standard.missed_second_stage(names)
    came_back = np.asarray(~np.isnan(scores.marked[:, second]).all(axis=1))
    rows = zip(judged.candidates, came_back, strict=True)
    if judged.judge and (names := [row.candidate for row, came in rows if came and not row.on_both_stages]):
        yield about_standard.not_recalled(names)
    lacked = scores.absent[~scores.never_came].sum(axis=0) > _MANY * len(scores.candidates)
    if lacked.any() and not second.any():
        yield about_standard.stage_not_marked(list(compress(scores.stations, lacked)))


def _without_cuts(standard: Standard, scores: Scores) -> Iterator[Finding]:
    for station, is_second in zip(standard.stations, scores.seating.second[scores.seating.station_of], strict=True):
        if station.cut is None and station.label != station.station and station.n < FEWEST_FOR_A_VARIANT:
            yield about_standard.variant_too_small(station.label, station.n, FEWEST_FOR_A_VARIANT)
        elif station.cut is None:
            yield about_standard.no_cut_for_some(station.label, is_second)


def _stations(regressions: Regressions, has_standard: bool) -> Iterator[Finding]:
    scale, with_cut = (
        regressions.scale,
        {station.station for station in regressions.stations if station.cut is not None},
    )
    for station in regressions.stations:
        grades = [point.grade for point in station.points]
        if station.cut is None:
            if not has_standard and station.station not in with_cut:
                yield about_standard.no_cut(station.label, station.n, station.slope)
        elif station.source == "regression" and grades and not min(grades) <= scale.borderline <= max(grades):
            is_below = scale.borderline < min(grades)
            yield about_standard.borderline_outside_grades(station.label, "low" if is_below else "high")
    own = (station for station in regressions.stations if station.source == "regression" and station.cut is not None)
    if few := [station.label for station in own if 0 < station.n < about_standard.FEW_RATINGS]:
        yield about_standard.few_ratings(few)
    if scale.borderline > (scale.grades[0].value + scale.grades[-1].value) / 2:
        yield about_standard.borderline_high(scale.borderline_label, [grade.label for grade in scale.grades])


def _given_cuts(standard: Standard, settings: Settings, first_stage: list[str]) -> Iterator[Finding]:
    """A second stage may borrow its cuts while the first, which is large enough, sets its own."""
    borrowed = [change for change in settings.changes if isinstance(change, BorrowCuts)]
    is_for_all = any(s.source == "earlier_exam" and s.label in first_stage for s in standard.stations)
    own = [
        s.label for s in standard.stations if s.source == "regression" and (is_for_all or s.label not in first_stage)
    ]
    if borrowed and own:
        yield about_standard.cuts_not_borrowed(own)
    if standard.alpha is not None and standard.alpha < 0:
        is_resit = any(change.sem is not None for change in borrowed)
        yield about_standard.alpha_negative_in_a_resit() if is_resit else about_standard.alpha_negative()


def _missing_figures(standard: Standard, settings: Settings) -> Iterator[Finding]:
    given = [station.label for station in standard.stations if station.source != "regression" and not station.se]
    if len(given) == len(standard.stations):
        yield about_standard.every_cut_given()
    elif standard.rmse is None:
        yield about_standard.no_rmse()
    elif given:
        yield about_standard.error_of_some_stations(given)
    if standard.se_with_raters is None and len(given) < len(standard.stations):
        yield about_standard.no_se_with_raters()
    if standard.minimum and standard.minimum.line.candidates < about_standard.FEW_RATINGS:
        yield about_standard.minimum_from_few(standard.minimum.line.candidates)
    if standard.sem is None and (settings.rule.sem_added or settings.rule.recall_sems):
        yield about_standard.no_sem_to_add()
        return
    if standard.sem is None:
        yield about_standard.no_sem()
    if total_added(settings, standard.sem, standard.error) is None:
        yield about_standard.no_error_to_move_by()
    elif standard.pass_mark is None:
        yield about_standard.no_derived_minimum()
