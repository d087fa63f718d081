"""Each candidate's decision, with its reasons in words and how near it came to going the other way."""

import math
from collections.abc import Iterator
from itertools import compress

import numpy as np

from osce.exam.grouping import Floats
from osce.exam.words import counted, listed
from osce.results.standard import Candidate, Decision, Doubt
from osce.standard.judge import FAIL, PASS, UNDECIDED, Judge
from osce.standard.printed_figures import against_pass_mark
from osce.standard.rounding import margin
from osce.standard.scores import Scores, Truths

DECISIONS: dict[int, Decision] = {PASS: "pass", FAIL: "fail", UNDECIDED: "none"}


def undecided(scores: Scores) -> list[Candidate]:
    """Everyone's score, where there is no pass mark."""
    return [_undecided(scores, j) for j in range(len(scores.candidates))]


def _undecided(scores: Scores, j: int) -> Candidate:
    return Candidate(
        candidate=scores.candidates[j],
        score=_number(scores.exam[j]),
        stations=[_number(score) for score in scores.counted[j].tolist()],
        decision="none",
        reasons=list(_gaps(scores, j)) if math.isnan(scores.exam[j]) else ["There is no pass mark."],
    )


def decide(judge: Judge, doubts: dict[Doubt, Truths]) -> list[Candidate]:
    scores, verdicts = judge.scores, judge.verdicts().tolist()
    return [
        _undecided(scores, j)
        if math.isnan(scores.exam[j])
        else Candidate(
            candidate=name,
            score=scores.exam[j],
            stations=[_number(score) for score in scores.counted[j].tolist()],
            pass_mark=judge.own_marks[j],
            margin=margin(judge.own_scores[j], judge.own_marks[j]),
            stations_passed=judge.stations_passed[j].sum(),
            stations_failed=list(compress(scores.stations, ~judge.stations_passed[j] & ~scores.excused[j])),
            decision=DECISIONS[verdicts[j]],
            reasons=[_against_own_mark(judge, j), *_station_clauses(judge, j), *_gaps(scores, j)],
            doubts=[doubt for doubt, whose in doubts.items() if whose[j]],
        )
        for j, name in enumerate(scores.candidates)
    ]


def doubts(judge: Judge, cut_reach: float | None, station_reaches: Floats, sem: float | None) -> dict[Doubt, Truths]:
    """Whose decision would differ with the standard, one station's cut, or their own score off by its error."""
    verdicts, passed = judge.verdicts(), judge.stations_passed

    def within(reach: float | None) -> Truths:
        return np.not_equal(judge.moved(-(reach or 0)).verdicts(), judge.moved(reach or 0).verdicts())

    near = (np.abs(judge.scores.marked - judge.cuts) <= station_reaches) & (station_reaches > 0)
    by_station = np.zeros(len(verdicts), dtype=bool)
    for station in np.eye(len(judge.cuts), dtype=bool) if judge.rule.minimum_stations or judge.critical.any() else ():
        by_station |= judge.verdicts(passed ^ (near & station)) != verdicts
    return {"standard": within(cut_reach), "station_cut": by_station, "own_score": within(sem)}


def _number(value: float) -> float | None:
    return None if math.isnan(value) else value


def _gaps(scores: Scores, j: int) -> Iterator[str]:
    if not np.isnan(scores.marked[j]).any():
        return
    ruled = scores.zeroed[j] | scores.excused[j]
    for words, where in (
        ("No marks at {}.", scores.absent[j] & ~ruled),
        ("The marks at {} were set aside.", scores.withdrawn[j] & ~ruled),
        ("An item was left blank at {}.", scores.unfinished[j]),
        ("Given zero for absence at {}.", scores.zeroed[j]),
        ("Judged without {}, against the cuts of the rest.", scores.excused[j] & ~scores.excused[j].all()),
        ("No station was taken.", scores.excused[j] & scores.excused[j].all()),
    ):
        if where.any():
            yield words.format(listed(compress(scores.stations, where)))


def _station_clauses(judge: Judge, j: int) -> Iterator[str]:
    passed, required, excused = int(judge.stations_passed[j].sum()), judge.required[j], judge.scores.excused[j]
    if required:
        verdict = "meeting" if passed >= required else "fewer than"
        yield f"Passed {counted(passed, 'station')}, {verdict} the {required} required."
    if not judge.rule.critical_stations:
        return
    failed, missed = judge.critical & ~judge.stations_passed[j] & ~excused, judge.critical & excused
    for words, where in (("Failed", failed), ("Has no result at", missed)):
        if where.any():
            yield f"{words} {listed(compress(judge.scores.stations, where))}, which must be passed."
    if not (failed | missed).any():
        yield "Passed every critical station."


def _against_own_mark(judge: Judge, j: int) -> str:
    whose = "their" if judge.scores.excused[j].any() else "the"
    return against_pass_mark(judge.scores.exam[j], judge.own_marks[j], judge.rule, whose)
