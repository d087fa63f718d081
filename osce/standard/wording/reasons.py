"""Why a candidate has their decision, clause by clause. They may read it, so it never gives the board's own reason."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from osce.exam.grouping import Truths
from osce.exam.words import counted, listed
from osce.results.standard import Clause
from osce.standard.rule.judge import Judge
from osce.standard.rule.rounding import reaches
from osce.standard.scoring.scores import Scores
from osce.standard.wording.printed_figures import against_pass_mark, against_recall_mark

_RULED = {
    "absent": "The board recorded an absence from the exam.",
    "deferred": "The board deferred this attempt to a later sitting.",
    "void": "The board declared this attempt void.",
    "withheld": "The board has withheld this result.",
    "fail": "The board ruled that this is a fail, whatever the marks.",
}
_RECALLED = "Recalled for the second stage."
_TO_THEM = {
    "Passed ": "You passed ",
    "Failed ": "You did not pass ",
    "Fell below ": "You were below ",
    "Reached ": "You reached ",
    "Has no ": "You have no ",
    "No marks at ": "You have no marks at ",
    "No station was taken": "You have no marks at any station",
    "Given zero ": "You were given zero ",
    "Judged without ": "You were judged without ",
    "Recalled, and ": "You were recalled, and ",
    _RECALLED: "",
}
"""How each reason starts in the board's tables, and on the candidate's own sheet, whose verdict tells of a recall."""


@dataclass(frozen=True)
class Reason:
    text: str
    clause: Clause | None = None
    """The clause of the rule that it is about, if any."""
    is_met: bool = False


def to_the_candidate(reason: str) -> str:
    """A signed result keeps its reasons as they were written, so they are turned to their reader here."""
    start = next((start for start in _TO_THEM if reason.startswith(start)), "")
    return _TO_THEM.get(start, "") + reason.removeprefix(start)


def without_pass_mark(scores: Scores, j: int) -> list[Reason]:
    if (ruling := scores.rulings.on_result.get(j)) and ruling.action != "fail":
        return [Reason(_RULED[ruling.action])]
    return list(_gaps(scores, j)) if math.isnan(scores.exam[j]) else [Reason("There is no pass mark.")]


def of_decision(judge: Judge, j: int) -> list[Reason]:
    """A result that is set aside says nothing of how it would have gone."""
    if (ruling := judge.scores.rulings.on_result.get(j)) is None:
        return list(_on_marks(judge, j))
    if ruling.action != "fail":
        return [Reason(_RULED[ruling.action])]
    return [Reason(_RULED["fail"], "ruling"), *(() if judge.awaiting[j] else _on_marks(judge, j))]


def _on_marks(judge: Judge, j: int) -> Iterator[Reason]:
    scores = judge.sat
    if math.isnan(scores.exam[j]):
        yield from _gaps(scores, j)
    elif math.isnan(judge.own_marks[j]):
        lacking = scores.seating.taken[j][np.isnan(judge.own_cuts[j]) & scores.counts[j]]
        yield Reason(f"There is no cut yet at {listed(scores.seating.labels[label] for label in lacking)}.")
    else:
        yield from _against_the_marks(judge, j)
        yield from _station_clauses(judge, j)
        yield from _domain_clauses(judge, j)
        yield from _gaps(scores, j)
        if judge.awaiting[j]:
            yield Reason(_RECALLED)


def _against_the_marks(judge: Judge, j: int) -> Iterator[Reason]:
    whose = "the" if judge.own_marks[j] == judge.pass_mark and not judge.sat.excused[j].any() else "their"
    if not judge.awaiting[j]:
        said = against_pass_mark(judge.sat.exam[j], judge.own_marks[j], judge.rule, whose)
        yield Reason(said, "score", bool(reaches(judge.own_scores[j], judge.own_marks[j])))
    if judge.on_both_stages[j]:
        yield Reason("Recalled, and judged on both stages together.")
    elif first := judge.first_stage:
        said = against_recall_mark(first.scores.exam[j], first.own_marks[j], judge.rule)
        yield Reason(said, "first_stage", bool(reaches(first.own_scores[j], first.own_marks[j])))


def _naming(
    names: Sequence[str], sentences: Iterable[tuple[str, Truths]], clause: Clause | None = None
) -> list[Reason]:
    """Each sentence that is true of some of the names, with those names in it."""
    return [Reason(words.format(listed(compress(names, where))), clause) for words, where in sentences if where.any()]


def _gaps(scores: Scores, j: int) -> list[Reason]:
    if not (scores.due[j] & (np.isnan(scores.marked[j]) | scores.excused[j])).any():
        return []
    if scores.never_came[j] and not scores.zeroed[j].any():
        return [Reason("No station was taken.")]
    ruled = scores.zeroed[j] | scores.excused[j]
    sentences = (
        ("No marks at {}.", scores.absent[j] & ~ruled),
        ("The marks at {} were set aside.", scores.withdrawn[j] & ~ruled),
        ("An item was left blank at {}.", scores.unfinished[j] & scores.counts[j]),
        ("Given zero for absence at {}.", scores.zeroed[j]),
        ("The board discounted {}.", scores.rulings.discounted[j] & scores.due[j]),
        ("Judged without {}, against the cuts of the rest.", scores.excused[j] & scores.counts[j].any()),
        ("No station is left to judge.", scores.excused[j] & ~scores.counts[j].any()),
    )
    return _naming(scores.stations, sentences)


def _station_clauses(judge: Judge, j: int) -> Iterator[Reason]:
    passed, required, excused = int(judge.stations_passed[j].sum()), int(judge.required[j]), judge.sat.excused[j]
    if required:
        verdict = "meeting" if passed >= required else "fewer than"
        said = f"Passed {counted(passed, 'station')}, {verdict} the {required} required."
        yield Reason(said, "minimum_stations", passed >= required)
    if judge.rule.critical_stations and (critical := judge.own_critical[j]).any():
        sentences = (
            ("Failed {}, which must be passed.", critical & ~judge.stations_passed[j] & ~excused),
            ("Has no result at {}, which must be passed.", critical & excused),
        )
        missed = _naming(judge.scores.stations, sentences, "critical_stations")
        yield from missed or [Reason("Passed every critical station.", "critical_stations", True)]


def _domain_clauses(judge: Judge, j: int) -> Iterator[Reason]:
    if judge.rule.critical_domains:
        sentences = (
            ("Fell below the cut in {}, which must be passed.", judge.critical_domains & judge.domains_failed[j]),
            ("Has no score in {}, which must be passed.", judge.domains_lacking[j]),
        )
        missed = _naming(judge.scores.domains.names, sentences, "critical_domains")
        yield from missed or [Reason("Reached the cut in every critical domain.", "critical_domains", True)]
