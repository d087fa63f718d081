"""Who passes, and why."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from osce.findings import counted, listed
from osce.names import name_key
from osce.problems import Problem
from osce.results.standard import Candidate, Outcomes
from osce.settings import Rule
from osce.standard.regression import Floats
from osce.standard.scores import Scores

# Far above floating-point error, and far below any difference that marks can make.
_TIE = 1e-9


def reaches(scores: Floats, mark: float | Floats) -> NDArray[np.bool_]:
    """A score equal to the mark reaches it, whatever floating point makes of the two."""
    return scores >= mark - _TIE


def rule_problems(rule: Rule, stations: list[str]) -> list[Problem]:
    known = set(map(name_key, stations))
    messages = [
        f"The critical station “{station}” is not in the files, which have {listed(stations)}."
        for station in rule.critical_stations
        if name_key(station) not in known
    ]
    if rule.minimum_stations > len(stations):
        messages.append(f"The rule asks for {rule.minimum_stations} stations passed, but there are {len(stations)}.")
    return [Problem(code="bad_setting", message=message) for message in messages]


@dataclass(frozen=True)
class Judge:
    """Applies the pass rule to everyone, at a given pass mark."""

    scores: Scores
    cuts: Floats
    rule: Rule

    def outcomes(self, pass_mark: float) -> Outcomes:
        decided = int((~np.isnan(self.scores.exam)).sum())
        passed = int(self._passes(pass_mark).sum())
        rate = passed / decided if decided else None
        return Outcomes(pass_mark=pass_mark, passed=passed, failed=decided - passed, pass_rate=rate)

    def decide(self, pass_mark: float) -> list[Candidate]:
        stations = self.scores.stations.columns.to_numpy()
        failed_critical = self._critical() & ~self._stations_passed()
        rows = zip(
            undecided(self.scores), self._passes(pass_mark), self._stations_passed(), failed_critical, strict=True
        )
        return [
            candidate
            if candidate.score is None
            else Candidate(
                candidate=candidate.candidate,
                score=candidate.score,
                margin=_margin(candidate.score, pass_mark),
                stations_passed=passed.sum(),
                decision="pass" if passes else "fail",
                reasons=self._reasons(candidate.score, pass_mark, int(passed.sum()), list(stations[critical])),
            )
            for candidate, passes, passed, critical in rows
        ]

    def _stations_passed(self) -> NDArray[np.bool_]:
        return reaches(self.scores.stations.to_numpy(), self.cuts)

    def _critical(self) -> NDArray[np.bool_]:
        critical = set(map(name_key, self.rule.critical_stations))
        return np.array([name_key(station) in critical for station in self.scores.stations.columns])

    def _passes(self, pass_mark: float) -> NDArray[np.bool_]:
        passed = self._stations_passed()
        enough = passed.sum(axis=1) >= self.rule.minimum_stations
        return np.asarray(reaches(self.scores.exam, pass_mark) & enough & passed[:, self._critical()].all(axis=1))

    def _reasons(self, score: float, pass_mark: float, passed: int, failed_critical: list[str]) -> list[str]:
        reasons = [_against_pass_mark(score, pass_mark)]
        if minimum := self.rule.minimum_stations:
            verdict = "meeting" if passed >= minimum else "fewer than"
            reasons.append(f"Passed {counted(passed, 'station')}, {verdict} the {minimum} required.")
        if failed_critical:
            reasons.append(f"Failed {listed(failed_critical)}, which must be passed.")
        elif self.rule.critical_stations:
            reasons.append("Passed every critical station.")
        return reasons


def undecided(scores: Scores) -> list[Candidate]:
    """Everyone's score, with no decision yet."""
    stations = scores.stations.columns.to_numpy()
    unfinished = scores.unfinished.to_numpy()
    missing = scores.stations.isna().to_numpy() & ~unfinished
    return [
        Candidate(
            candidate=name,
            score=None if math.isnan(score) else score,
            margin=None,
            stations_passed=None,
            decision="none",
            reasons=_gaps(list(stations[absent]), list(stations[blank])) or ["There is no pass mark."],
        )
        for name, score, absent, blank in zip(scores.stations.index, scores.exam, missing, unfinished, strict=True)
    ]


def _gaps(missing: list[str], unfinished: list[str]) -> list[str]:
    gaps = (("No marks at", missing), ("An item was left blank at", unfinished))
    return [f"{what} {listed(stations)}." for what, stations in gaps if stations]


def _margin(score: float, pass_mark: float) -> float:
    return 0.0 if abs(score - pass_mark) <= _TIE else score - pass_mark


def _against_pass_mark(score: float, pass_mark: float) -> str:
    margin = _margin(score, pass_mark)
    if margin == 0:
        return f"Scored {score:.2f}%, exactly the pass mark."
    # Never "37.53%, below the pass mark of 37.53%".
    places = next((places for places in range(2, 10) if f"{score:.{places}f}" != f"{pass_mark:.{places}f}"), 10)
    return f"Scored {score:.{places}f}%, {'above' if margin > 0 else 'below'} the pass mark of {pass_mark:.{places}f}%."
