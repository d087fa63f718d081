"""Each candidate's line in the result: their scores, their decision, and how near it came to going the other way."""

import math
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from osce.exam.choices.regulations import Reporting
from osce.exam.grouping import Floats, Truths
from osce.results.part import known
from osce.results.standard import Candidate, Decision, Doubt, Outcome
from osce.standard.rule.judge import FAIL, PASS, UNDECIDED, Judge
from osce.standard.rule.reported import band_of, reported_mark
from osce.standard.rule.rounding import margin
from osce.standard.scoring.scores import Scores
from osce.standard.wording import reasons

DECISIONS: dict[int, Decision] = {PASS: "pass", FAIL: "fail", UNDECIDED: "none"}
Fields = dict[str, Any]


def undecided(scores: Scores, class_list: pd.DataFrame | None) -> list[Candidate]:
    """Everyone's score, where there is no pass mark."""
    rows = _scored(scores, class_list)
    return [
        Candidate(**row, decision="none", **_explained(reasons.without_pass_mark(scores, j)))
        for j, row in enumerate(rows)
    ]


def decide(
    judge: Judge, doubts: dict[Doubt, Truths], reporting: Reporting, class_list: pd.DataFrame | None
) -> list[Candidate]:
    verdicts = judge.verdicts().tolist()

    def line(j: int, row: Fields) -> Candidate:
        if judge.awaiting[j] and j not in judge.scores.rulings.on_result:
            row["outcome"] = "recall"
        if not math.isnan(judge.own_scores[j] + judge.own_marks[j]):
            row |= _against_the_cuts(judge, j) | {"doubts": [doubt for doubt, whose in doubts.items() if whose[j]]}
            if verdicts[j] != UNDECIDED:
                row |= _reported(judge, j, verdicts[j] == PASS, (row["attempt"] or 1) > 1, reporting)
        return Candidate(**row, decision=DECISIONS[verdicts[j]], **_explained(reasons.of_decision(judge, j)))

    return [line(j, row) for j, row in enumerate(_scored(judge.sat, class_list))]


def _explained(found: list[reasons.Reason]) -> Fields:
    return {
        "reasons": [reason.text for reason in found],
        "clauses": {reason.clause: reason.is_met for reason in found if reason.clause},
        "why": " ".join(reason.text for reason in found if not reason.is_met) or None,
    }


def _scored(scores: Scores, class_list: pd.DataFrame | None) -> list[Fields]:
    """What is known of each candidate before any rule is applied."""
    seating, listed = scores.seating, _listed(class_list)
    with_variants = np.flatnonzero(np.bincount(seating.station_of) > 1).tolist()
    added = np.where(scores.counts, scores.marked - scores.as_marked.marked, np.nan)
    rows = zip(
        scores.counted.tolist(), scores.due.tolist(), seating.taken.tolist(), scores.by_domain().tolist(), strict=True
    )
    return [
        listed.get(scores.candidates[j], {"attempt": None})
        | {
            "candidate": scores.candidates[j],
            "score": known(scores.exam[j]),
            "stations": list(map(known, counted)),
            "added_for_raters": _by_name(seating.stations, added[j].tolist()) if scores.before_allowances else {},
            "variants": {}
            if scores.never_came[j] and not scores.zeroed[j].any()
            else {seating.stations[s]: seating.labels[taken[s]] for s in with_variants if due[s]},
            "not_due": [station for station, is_due in zip(seating.stations, due, strict=True) if not is_due],
            "domains": _by_name(scores.domains.names, domains),
            "outcome": _outcome(scores, j),
        }
        for j, (counted, due, taken, domains) in enumerate(rows)
    ]


def _listed(class_list: pd.DataFrame | None) -> dict[str, Fields]:
    if class_list is None:
        return {}
    people = class_list[["candidate", "name", "attempt"]].astype(object)
    rows = people.where(people.notna(), None).itertuples(index=False)
    return {candidate: {"name": name or None, "attempt": attempt} for candidate, name, attempt in rows}


def _outcome(scores: Scores, j: int) -> Outcome | None:
    if ruling := scores.rulings.on_result.get(j):
        return None if ruling.action == "fail" else ruling.action
    return "absent" if scores.never_came[j] and not scores.zeroed[j].any() else None


def _against_the_cuts(judge: Judge, j: int) -> Fields:
    scores, domains = judge.sat, judge.scores.domains.names
    return {
        "standard": judge.own_standards[j],
        "pass_mark": judge.own_marks[j],
        "recall_below": judge.first_stage and known(judge.first_stage.own_marks[j]),
        "on_both_stages": judge.on_both_stages[j],
        "margin": margin(judge.own_scores[j], judge.own_marks[j]),
        "stations_passed": judge.stations_passed[j].sum(),
        "stations_failed": list(compress(scores.stations, ~judge.stations_passed[j] & scores.counts[j])),
        "domain_cuts": _by_name(domains, judge.domains[1][j].tolist()),
        "domains_failed": list(compress(domains, judge.domains_failed[j])),
    }


def _reported(judge: Judge, j: int, passed: bool, is_resit: bool, reporting: Reporting) -> Fields:
    marked = partial(reported_mark, float(judge.own_scores[j]), float(judge.own_marks[j]), passed, reporting=reporting)
    mark = marked(is_resit)
    band = band_of(mark, reporting) if passed and reporting.bands else None
    return {"reported": mark, "capped": is_resit and mark < marked(False), "band": band}


def doubts(judge: Judge, cut_reach: float | None, station_reaches: Floats, sem: float | None) -> dict[Doubt, Truths]:
    """Whose decision would differ with the standard, one station's cut, or their own score off by its error."""
    verdicts, passed, reaches = judge.verdicts(), judge.stations_passed, station_reaches[judge.scores.seating.taken]

    def within(reach: float | None) -> Truths:
        return np.not_equal(judge.moved(-(reach or 0)).verdicts(), judge.moved(reach or 0).verdicts())

    near = (np.abs(judge.scores.marked - judge.own_cuts) <= reaches) & (reaches > 0) & judge.sat.counts
    by_station = np.zeros(len(verdicts), dtype=bool)
    for station in np.eye(near.shape[1], dtype=bool) if judge.required.any() or judge.critical.any() else ():
        by_station |= judge.verdicts(passed ^ (near & station)) != verdicts
    return {"standard": within(cut_reach), "station_cut": by_station, "own_score": within(sem)}


def _by_name(names: list[str], values: list[float]) -> dict[str, float]:
    return {name: value for name, value in zip(names, values, strict=True) if not math.isnan(value)}
