"""Each domain's score, cut and reliability, and the blueprint of which stations test it."""

from collections.abc import Iterator

from app.report.blocks.formats import MISSING, number_cell, share
from app.report.blocks.kinds import Answer, Block, Cell, Column, Empty, Section, Table
from app.report.pages.sections import places, verdict
from app.report.pages.sections.irt import domain_abilities
from osce.exam.names import name_key
from osce.exam.words import counted, listed
from osce.results import Result
from osce.results.standard import Domain

_WHOLE = 0.995


def has_domains(result: Result) -> bool:
    return bool(result.blueprint.domains)


def domains(result: Result) -> Iterator[Block]:
    if not has_domains(result):
        how = "Domains come from a column headed domain, from headings that recur across stations, or from a blueprint."
        yield Empty("This exam has no domains", f"A domain is a skill that several stations test. {how}")
        return
    if result.standard is None:
        yield verdict.answer(result)
    else:
        yield _answer(result, result.standard.domains)
        yield domain_table(result, result.standard.domains)
        yield Section("Which stations test each domain", [blueprint_table(result), cuts_table(result)])
    yield Section("Each candidate's domain scores", [domain_scores(result)], folded=True)
    yield from domain_abilities.abilities_section(result)


def _answer(result: Result, found: list[Domain]) -> Answer:
    critical = [domain for domain in found if _is_critical(result, domain)]
    below = sum(bool({d.domain for d in critical} & set(row.domains_failed)) for row in result.candidates)
    text = f"The exam tests {counted(len(found), 'domain')}. None of them decides a result by itself."
    if critical:
        who = "Nobody is" if not below else "1 candidate is" if below == 1 else f"{below:,} candidates are"
        names = listed((domain.domain for domain in critical), joint="or")
        text = f"{who} below the cut in {names}, which must be passed."
    return Answer(text, f"A domain is a skill that items at several stations test. {worth_reporting(found)}")


def worth_reporting(found: list[Domain]) -> str:
    if not (idle := [domain.domain for domain in found if domain.tells_more is False]):
        return ""
    which = "No domain's score tells" if len(idle) == len(found) else f"A score in {listed(idle, joint='or')} tells no"
    return f"{which} more about a candidate than their exam score does."


def _is_critical(result: Result, domain: Domain) -> bool:
    return name_key(domain.domain) in map(name_key, result.settings.rule.critical_domains)


def domain_table(result: Result, found: list[Domain]) -> Table:
    stations = [len(set(map(result.blueprint.station_of, domain.shares))) for domain in found]
    tells = {True: "Yes", False: "No", None: MISSING}
    table = [
        (Column("Domain"), [Cell(d.domain, aside="must be passed" * _is_critical(result, d)) for d in found]),
        (Column("Stations", True), [number_cell(count, 0) for count in stations]),
        (Column("Mean (%)", True), [number_cell(d.mean, 1) for d in found]),
        (Column("Cut (%)", True), [number_cell(d.cut) for d in found]),
        (Column("Below the cut", True), [number_cell(d.below, 0) for d in found]),
        (Column("Alpha", True), [number_cell(d.alpha) for d in found]),
        (Column("SEM", True), [number_cell(d.sem, 1) for d in found]),
        (Column("Tells more than the total"), [Cell(tells[d.tells_more]) for d in found]),
    ]
    note = (
        "A candidate's cut is the mean of the domain's cuts at their own stations. The table has the mean of those. "
        "Alpha is how consistently the stations rank the candidates in the domain, and the SEM is the error of one "
        "candidate's score in it."
    )
    return Table.by_columns("domains", table, "Domains", note)


def blueprint_table(result: Result) -> Table:
    found, labels = result.standard.domains if result.standard else [], places.station_labels(result)
    rows = [
        [Cell(label), *(Cell(share(part, 0) if (part := d.shares.get(label)) else "", part) for d in found)]
        for label in labels
    ]
    columns = [Column("Station"), *(Column(domain.domain, True) for domain in found)]
    note = "Each domain's share of a station's marks, after any weights."
    if any(sum(domain.shares.get(label, 0) for domain in found) < _WHOLE for label in labels):
        note += " Where a row adds up to less than 100%, the other marks are in no domain."
    return Table("blueprint", columns, rows, "The blueprint", note)


def cuts_table(result: Result) -> Table:
    found, labels = result.standard.domains if result.standard else [], places.station_labels(result)
    rows = [
        [Cell(label), *(number_cell(d.cuts[label]) if label in d.cuts else Cell("") for d in found)] for label in labels
    ]
    note = (
        "In percent. At each station, the domain's marks are regressed on the global grade, as the whole checklist is."
    )
    return Table(
        "domain-cuts", [Column("Station"), *(Column(d.domain, True) for d in found)], rows, "Cuts by station", note
    )


def domain_scores(result: Result) -> Table:
    rows = result.candidates
    table = places.candidate_columns(result, rows)
    for name in result.blueprint.domain_names:
        scores = [(row.domains.get(name), "below" * (name in row.domains_failed)) for row in rows]
        table.append((Column(name, True), [number_cell(score, aside=aside) for score, aside in scores]))
    return Table.by_columns("domain-scores", table, note="In percent. Those below their own cut are marked.")
