"""Why a candidate has their decision, clause by clause. They may read it, so it never gives the board's own reason."""

import math
from collections.abc import Iterator
from itertools import compress

import numpy as np

from osce.exam.words import counted, listed
from osce.standard.judge import Judge
from osce.standard.printed_figures import against_pass_mark, against_recall_mark
from osce.standard.scores import Scores

_RULED = {
    "absent": "The board recorded an absence from the exam.",
    "deferred": "The board deferred this attempt to a later sitting.",
    "void": "The board declared this attempt void.",
    "withheld": "The board has withheld this result.",
    "fail": "The board ruled that this is a fail, whatever the marks.",
}


def without_pass_mark(scores: Scores, j: int) -> list[str]:
    if (ruling := scores.rulings.on_result.get(j)) and ruling.action != "fail":
        return [_RULED[ruling.action]]
    return list(_gaps(scores, j)) if math.isnan(scores.exam[j]) else ["There is no pass mark."]


def of_decision(judge: Judge, j: int) -> list[str]:
    """A result that is set aside says nothing of how it would have gone."""
    if (ruling := judge.scores.rulings.on_result.get(j)) is None:
        return list(_on_marks(judge, j))
    return [_RULED[ruling.action], *(_on_marks(judge, j) if ruling.action == "fail" and not judge.awaiting[j] else ())]


def _on_marks(judge: Judge, j: int) -> Iterator[str]:
    scores = judge.sat
    if math.isnan(scores.exam[j]):
        yield from _gaps(scores, j)
    elif math.isnan(judge.own_marks[j]):
        lacking = scores.seating.taken[j][np.isnan(judge.own_cuts[j]) & scores.counts[j]]
        yield f"There is no cut yet at {listed(scores.seating.labels[label] for label in lacking)}."
    else:
        yield from _against_the_marks(judge, j)
        yield from _station_clauses(judge, j)
        yield from _domain_clauses(judge, j)
        yield from _gaps(scores, j)


def _against_the_marks(judge: Judge, j: int) -> Iterator[str]:
    whose = "the" if judge.own_marks[j] == judge.pass_mark and not judge.sat.excused[j].any() else "their"
    if not judge.awaiting[j]:
        yield against_pass_mark(judge.sat.exam[j], judge.own_marks[j], judge.rule, whose)
    if judge.on_both_stages[j]:
        yield "Recalled, and judged on both stages together."
    elif first := judge.first_stage:
        yield against_recall_mark(first.scores.exam[j], first.own_marks[j], judge.rule)
        yield "Recalled for the second stage." if judge.awaiting[j] else "The second stage was not needed."


def _gaps(scores: Scores, j: int) -> Iterator[str]:
    if not (scores.due[j] & (np.isnan(scores.marked[j]) | scores.excused[j])).any():
        return
    ruled, discounted = scores.zeroed[j] | scores.excused[j], scores.rulings.discounted[j] & scores.due[j]
    if scores.never_came[j] and not scores.zeroed[j].any():
        yield "No station was taken."
        return
    for words, where in (
        ("No marks at {}.", scores.absent[j] & ~ruled),
        ("The marks at {} were set aside.", scores.withdrawn[j] & ~ruled),
        ("An item was left blank at {}.", scores.unfinished[j] & scores.counts[j]),
        ("Given zero for absence at {}.", scores.zeroed[j]),
        ("The board discounted {}.", discounted),
        ("Judged without {}, against the cuts of the rest.", scores.excused[j] & scores.counts[j].any()),
        ("No station is left to judge.", scores.excused[j] & ~scores.counts[j].any()),
    ):
        if where.any():
            yield words.format(listed(compress(scores.stations, where)))


def _station_clauses(judge: Judge, j: int) -> Iterator[str]:
    passed, required, excused = int(judge.stations_passed[j].sum()), judge.required[j], judge.sat.excused[j]
    if required:
        verdict = "meeting" if passed >= required else "fewer than"
        yield f"Passed {counted(passed, 'station')}, {verdict} the {required} required."
    if judge.rule.critical_stations and (critical := judge.own_critical[j]).any():
        failed, missed = critical & ~judge.stations_passed[j] & ~excused, critical & excused
        for words, where in (("Failed", failed), ("Has no result at", missed)):
            if where.any():
                yield f"{words} {listed(compress(judge.scores.stations, where))}, which must be passed."
        if not (failed | missed).any():
            yield "Passed every critical station."


def _domain_clauses(judge: Judge, j: int) -> Iterator[str]:
    if not judge.rule.critical_domains:
        return
    failed, missed = judge.critical_domains & judge.domains_failed[j], judge.domains_lacking[j]
    for words, where in (("Fell below the cut in", failed), ("Has no score in", missed)):
        if where.any():
            yield f"{words} {listed(compress(judge.scores.domains.names, where))}, which must be passed."
    if not (failed | missed).any():
        yield "Reached the cut in every critical domain."
