"""One candidate's stations and domains against their cuts. Their page and their sheet share these tables."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from app.report.blocks.formats import MISSING, number_cell
from app.report.blocks.kinds import Cell, Column, Headline, Table
from osce.exam.choices.regulations import Reporting
from osce.results import Result
from osce.results.standard import Candidate, Quartiles
from osce.standard.rule.reported import printed_mark
from osce.standard.rule.rounding import reaches_cut
from osce.standard.wording.printed_figures import places_for_station

_PASS, _FAIL = Cell("Pass", tone="pass"), Cell("Fail", tone="fail")


@dataclass(frozen=True)
class OwnStation:
    label: str
    score: float | None
    cut: float | None
    weight: float | None
    failed: bool
    quartiles: Quartiles


def own_stations(result: Result, candidate: Candidate) -> list[OwnStation]:
    """Those that they were due at, each as the variant that they took."""
    standard, group = result.standard, {row.station: row.quartiles for row in result.quality.stations}
    cuts, weights = {}, {}
    if standard and candidate.stations_passed is not None:
        cuts = {station.label: station.cut for station in standard.stations}
        sizes = [s.weight for s in standard.stations] if standard.forms or standard.first_stage else standard.weights
        weights = dict(zip(cuts, sizes, strict=False))
    labels = {result.blueprint.station_of(label): label for label in group} | candidate.variants
    own = [(s, labels[s], score) for s, score in zip(result.stations, candidate.stations, strict=True)]
    own = [each for each in own if each[0] not in candidate.not_due]
    total = sum(weights.get(label, 0) for _, label, score in own if score is not None)
    return [
        OwnStation(
            label,
            score,
            cuts.get(label),
            weights[label] / total if weights and score is not None else None,
            s in candidate.stations_failed,
            group[label],
        )
        for s, label, score in own
    ]


def _against_the_cuts(result: Result, candidate: Candidate, rows: list[OwnStation]) -> Iterator[OwnStation]:
    """The stations of someone with no decision, each with its cut if it is known which variant was theirs."""
    source = result.standard or result.regressions
    cuts = {station.label: station.cut for station in source.stations} if source else {}
    for row in rows:
        station = result.blueprint.station_of(row.label)
        is_theirs = row.label == station or row.label in candidate.variants.values() or row.score is not None
        cut = cuts.get(row.label) if is_theirs else None
        failed = row.score is not None and cut is not None and not reaches_cut(row.score, cut, result.settings.rule)
        yield replace(row, label=row.label if is_theirs else station, cut=cut, failed=failed)


def _standing(station: OwnStation, is_judged: bool) -> Cell:
    if station.score is None:
        return Cell("Not counted" if is_judged else "No score")
    return Cell(MISSING) if station.cut is None else _FAIL if station.failed else _PASS


def station_scores(result: Result, candidate: Candidate, for_the_board: bool = False) -> Table:
    """The board also sees the cuts for someone who has no decision, since it must rule on them."""
    rows, settings, is_judged = own_stations(result, candidate), result.settings, candidate.stations_passed is not None
    if for_the_board and not is_judged:
        rows = list(_against_the_cuts(result, candidate, rows))
    places = [
        2 if s.score is None or s.cut is None else places_for_station(s.score, s.cut, settings.rule) for s in rows
    ]
    table = [
        (Column("Station"), [Cell(s.label) for s in rows]),
        (Column("Score (%)", True), list(map(number_cell, (s.score for s in rows), places))),
    ]
    if added := candidate.added_for_raters:
        cells = [number_cell(added.get(result.blueprint.station_of(s.label)), signed=True) for s in rows]
        table.append((Column("Of which, added for raters", True), cells))
    if any(s.cut is not None for s in rows):
        table.append((Column("Cut (%)", True), list(map(number_cell, (s.cut for s in rows), places))))
        table.append((Column("Result"), [_standing(s, is_judged) for s in rows]))
        is_weighted = settings.standard.weighting == "sum_of_marks" or settings.standard.station_weights
        if is_weighted and any(s.weight for s in rows):
            table.append((Column("Weight (%)", True), [number_cell(s.weight and 100 * s.weight) for s in rows]))
    note = f"Where two raters marked the same items, the station's score is their mean.{rounding_note(result)}"
    return Table.by_columns("station-scores", table, note=note)


def domain_scores(result: Result, candidate: Candidate) -> Table:
    names, scores, cuts = list(candidate.domains), candidate.domains, candidate.domain_cuts
    errors = {domain.domain: domain.sem for domain in result.standard.domains} if result.standard else {}
    places = [places_for_station(scores[n], cuts[n], result.settings.rule) if n in cuts else 2 for n in names]
    table = [
        (Column("Domain"), [Cell(name) for name in names]),
        (Column("Score (%)", True), list(map(number_cell, scores.values(), places))),
        (Column("Give or take", True), [number_cell(errors.get(name), 1) for name in names]),
    ]
    if cuts:
        verdicts = [
            Cell("Below", tone="fail") if n in candidate.domains_failed else Cell("Reached", tone="pass") for n in names
        ]
        table.append((Column("Cut (%)", True), list(map(number_cell, map(cuts.get, names), places))))
        table.append(
            (Column("Result"), [cell if n in cuts else Cell(MISSING) for n, cell in zip(names, verdicts, strict=True)])
        )
    note = (
        "A domain is a skill that several stations test. "
        "On a similar exam, a score would typically differ by its give or take."
    )
    return Table.by_columns("own-domains", table, note=note)


def rounding_note(result: Result) -> str:
    rule = result.settings.rule
    return (
        " Each result is after the rule's rounding." if rule.round_stations and rule.decimal_places is not None else ""
    )


def reported_headline(result: Result, candidate: Candidate) -> list[Headline]:
    """There is none where the mark for the record is simply the score."""
    reporting = result.settings.reporting
    if reporting == Reporting() or candidate.reported is None:
        return []
    notes = [candidate.band or "", "capped, as a later attempt" if candidate.capped else ""]
    scale = "" if reporting.pass_mark_as is None else f"a pass is {reporting.pass_mark_as:g}"
    return [Headline("Reported mark", printed_mark(candidate, reporting), ", ".join(filter(None, notes)) or scale)]
