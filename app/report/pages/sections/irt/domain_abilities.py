"""The rater model's ability for each domain: whether the domains differ, and where each candidate stands in them."""

from collections.abc import Iterator

from app.report.blocks.formats import MISSING, coded, decimal, estimate_cell, span
from app.report.blocks.kinds import Block, Cell, Column, Link, Notes, Section, Table, Text
from app.report.pages.sections import places, verdict
from osce.results import Result
from osce.results.model import Ability, DomainAbility, DomainCorrelation, RaterModel
from osce.results.standard import Candidate

_SCALE = (
    "Each is the rater model's estimate, allowing for raters and items, with its 95% interval. The candidates' mean is "
    "{} in each domain. A domain with few marks is drawn towards the candidate's other domains. None of this decides "
    "a result."
)


def has_abilities(result: Result) -> bool:
    return result.rater_model is not None and any(row.domains for row in result.rater_model.candidates)


def abilities_section(result: Result) -> Iterator[Section]:
    """An exam whose rater model is switched off has none."""
    if result.settings.model.name != "none":
        yield Section("Ability in each domain", list(_abilities(result)), "abilities")


def _abilities(result: Result) -> Iterator[Block]:
    why, model = coded(result, "one_ability", "domains_at_one_station"), verdict.estimates(result)
    if model and has_abilities(result):
        yield Text(_whether_they_differ(model))
        yield Notes([*coded(result, "several_abilities"), *why])
        if model.domain_correlations:
            yield _correlations(model.domain_correlations)
        yield Section("Each candidate's ability in each domain", [ability_table(result)], folded=True)
    elif why:
        yield Notes(why)
    elif model is None:
        yield verdict.no_estimates(result, "Abilities in each domain", of_items=True)
    elif model.model != "pooled":
        yield Text(f"Only the pooled model has an ability for each domain, and this exam uses {model.model}.")
    else:
        yield Text("The rater model has no ability for each domain, since none of its items has a domain.")


def summary(result: Result) -> Iterator[Text]:
    """For a page that is about the overall ability."""
    if result.rater_model and has_abilities(result):
        text = f"This page is about overall ability. {_whether_they_differ(result.rater_model)}"
        yield Text(text, Link("Ability in each domain", "domains#abilities"))


def _whether_they_differ(model: RaterModel) -> str:
    if not (pairs := model.domain_correlations):
        return "One domain has an ability of its own, which is set against the items that have no domain."
    apart = [pair for pair in pairs if pair.tells_apart]
    least = min(apart or pairs, key=lambda pair: pair.correlation)
    which = "The largest clear difference is between" if apart else "The least alike are"
    both = "“{}” and “{}”".format(*least.domains)
    subject = f"{which} {both}, which" if len(pairs) > 1 else both
    evidence = f"{subject} correlate at {decimal(least.correlation)} ({span(least.interval)})."
    if apart:
        return f"Candidates' abilities do differ from one domain to another. {evidence}"
    return f"The marks do not show that candidates' abilities differ from one domain to another. {evidence}"


def _correlations(pairs: list[DomainCorrelation]) -> Table:
    pairs = sorted(pairs, key=lambda pair: pair.correlation)
    table = [
        (Column("Domain"), [Cell(pair.domains[0]) for pair in pairs]),
        (Column("With"), [Cell(pair.domains[1]) for pair in pairs]),
        (Column("Correlation", True), [estimate_cell(pair.correlation, pair.interval) for pair in pairs]),
    ]
    note = (
        "With 95% intervals. At 1, two domains are one ability. These are correlations of true abilities, which the "
        "error in domain scores does not lower."
    )
    return Table.by_columns("domain-correlations", table, "How the abilities correlate", note)


def _cell(estimate: Ability | DomainAbility | None) -> Cell:
    return estimate_cell(estimate.ability, (estimate.low, estimate.high)) if estimate else Cell(MISSING)


def _note(result: Result) -> str:
    is_split = result.linking and result.linking.clusters > 1
    anchoring = result.rater_model and result.rater_model.anchoring
    scale = _SCALE.format(f"{decimal(anchoring.mean)}, on the scale of {anchoring.scale}," if anchoring else "zero")
    return scale + " Abilities can be compared only between candidates of one linked group." * bool(is_split)


def ability_table(result: Result) -> Table:
    overall = {row.candidate: row for row in result.rater_model.candidates} if result.rater_model else {}
    found = {(name, own.domain): own for name, row in overall.items() for own in row.domains}
    rows, modelled = result.candidates, {domain for _, domain in found}
    table = places.candidate_columns(result, rows)
    table.append((Column("Overall", True), [_cell(overall.get(row.candidate)) for row in rows]))
    for domain in filter(modelled.__contains__, result.blueprint.domain_names):
        table.append((Column(domain, True), [_cell(found.get((row.candidate, domain))) for row in rows]))
    return Table.by_columns("domain-abilities", table, note=_note(result))


def own_abilities(result: Result, candidate: Candidate) -> Iterator[Table]:
    model = result.rater_model
    overall = next((row for row in model.candidates if row.candidate == candidate.candidate), None) if model else None
    if model and overall and overall.domains:
        found = {own.domain: own for own in overall.domains}
        rows = [[Cell(name), _cell(found[name])] for name in result.blueprint.domain_names if name in found]
        columns, note = [Column("Domain"), Column("Ability", True)], f"{_note(result)} {_whether_they_differ(model)}"
        yield Table(
            "own-abilities", columns, [*rows, [Cell("Overall"), _cell(overall)]], "Ability in each domain", note
        )
