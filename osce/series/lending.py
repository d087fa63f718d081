"""The cuts that a resit or a second stage can take from every earlier use of its stations."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from osce.exam.choices.changes import BorrowCuts
from osce.exam.choices.proposal import NO_REASON_YET
from osce.exam.problems import require
from osce.exam.words import counted
from osce.results.series import Series, Sitting, Use


@dataclass(frozen=True)
class Loan:
    """What earlier sittings can lend to one of an exam's stations."""

    label: str
    uses: list[Use]
    """Those with the same items that set their own cut."""
    cut: float | None
    error: float | None


def loans(series: Series, exam: int) -> Iterator[Loan]:
    earlier = {sitting.exam for sitting in _before(series, exam)}
    for station in series.stations:
        for own in (use for use in station.uses if use.exam == exam):
            uses = [use for use in station.uses if use.exam in earlier and use.version == own.version and use.error]
            yield Loan(own.label, uses, *((own.before.cut, own.before.error) if own.before else (None, None)))


def borrowed_cuts(series: Series, exam: int, second_stage: Collection[str] | None = None) -> BorrowCuts:
    """The change holds its own figures, so no later sitting moves them. Given a second stage, it is for that alone."""
    lent = [loan for loan in loans(series, exam) if loan.uses and (second_stage is None or loan.label in second_stage)]
    require(
        (lent, "None of these stations has set its own cut in an earlier sitting of the series, with the same items.")
    )
    require(*((0 <= (each.cut or 0) <= 100, f"The earlier cut at {each.label} is outside 0 to 100%.") for each in lent))
    lenders = {use.exam for loan in lent for use in loan.uses}
    sittings, own = [sitting for sitting in series.sittings if sitting.exam in lenders], series.sitting(exam)
    unsigned = sum(sitting.provisional for sitting in sittings)
    source = f"{counted(len(sittings), 'earlier sitting')} of the series" + (
        f" ({unsigned} not signed)" if unsigned else ""
    )
    figures = {
        "cuts": {loan.label: loan.cut for loan in lent},
        "errors": {loan.label: loan.error for loan in lent},
        "domain_cuts": _domain_cuts(lent),
        "sem": _sem(sittings, own.length) if second_stage is None else None,
        "length": own.length,
    }
    return BorrowCuts.model_validate({"action": "borrow_cuts", "source": source, "reason": NO_REASON_YET} | figures)


def _before(series: Series, exam: int) -> list[Sitting]:
    return list(takewhile(lambda sitting: sitting.exam != exam, series.sittings))


def _sem(sittings: list[Sitting], length: int) -> float | None:
    """An SEM goes as one over the root of the number of stations."""
    if not (known := [(each.sem**2 * each.length, each.candidates) for each in sittings if each.sem is not None]):
        return None
    variances, candidates = np.array(known).T
    return math.sqrt(np.average(variances, weights=candidates) / length)


def _domain_cuts(lent: list[Loan]) -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = {}
    for loan in lent:
        for domain in dict.fromkeys(domain for use in loan.uses for domain in use.domain_cuts):
            known = [
                (use.domain_cuts[domain], use.error**-2) for use in loan.uses if use.error and domain in use.domain_cuts
            ]
            cuts, weights = np.array(known).T
            found.setdefault(domain, {})[loan.label] = float(np.clip(np.average(cuts, weights=weights), 0, 100))
    return found
