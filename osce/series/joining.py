"""From the digests of some sittings to their series."""

import math
from collections.abc import Sequence

from osce.exam.names import in_natural_order
from osce.findings.finding import worst_first
from osce.results.series import Series
from osce.series.bank import Bank
from osce.series.cohorts import described_sittings
from osce.series.digest import Sat
from osce.series.fitted import Fitted
from osce.series.identities import Identities, raters_of, stations_of
from osce.series.likely import likely_matches
from osce.series.matches import Match
from osce.series.raters import described_raters, rater_findings


def join(sittings: Sequence[Sat], matches: Sequence[Match] = ()) -> Series:
    """It rests on these sittings alone, so it tells nothing of any other. Raises a `Refusal` if they are too many."""
    if not sittings:
        return Series(sittings=[], stations=[], raters=[], likely_matches=[], spreads={}, findings=[])
    sittings, exams = sorted(sittings, key=lambda sat: (sat.date, sat.exam)), {sat.exam for sat in sittings}
    matches = [match for match in matches if match.exam in exams]
    stations, raters = (_in_order(find(sittings, matches)) for find in (stations_of, raters_of))
    fitted = Fitted(sittings, stations, raters)
    bank, people = Bank(fitted, stations), list(described_raters(fitted, raters))
    of_candidates, *of_noise = fitted.scatter.variances(fitted.scatter)
    variances = {"candidate": of_candidates, "noise": sum(of_noise), "cut": bank.spread.of_a_move}
    return Series(
        sittings=list(described_sittings(fitted)),
        stations=bank.stations,
        raters=people,
        likely_matches=[
            *likely_matches("station", stations, sittings, matches),
            *likely_matches("rater", raters, sittings, matches),
        ],
        spreads={name: math.sqrt(variance) for name, variance in (variances | fitted.solution.variances).items()},
        findings=worst_first([*bank.findings(), *rater_findings(people)]),
    )


def _in_order(identities: Identities) -> Identities:
    return {name: identities[name] for name in in_natural_order(identities)}
