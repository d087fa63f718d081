"""The checks that travel with a fit: whether it converged, and whether the model suits the marks."""

from collections.abc import Iterator, Sequence

from app.report.blocks.formats import judged_cell, number_cell, share
from app.report.blocks.kinds import Block, Cell, Column, Section, Table, Text
from app.report.pages.sections import places
from osce.exam.figures import fixed
from osce.exam.words import called, counted, listed
from osce.findings.about_sampling import MAX_DIVERGENT_SHARE, MAX_RHAT, MIN_ESS
from osce.irt.estimates.fit_statistics import ERRATIC
from osce.results import Result
from osce.results.model import ItemEstimate, MeanSquares, RaterModel, ScaleUse


def model_checks(model: RaterModel) -> Section:
    checks = (
        ("Largest R-hat", judged_cell(model.rhat_max, MAX_RHAT, least=3), f"Under {MAX_RHAT}"),
        ("Smallest effective sample size", judged_cell(model.ess_min, MIN_ESS, least=0), f"{MIN_ESS} or more"),
        ("Smallest tail effective sample size", number_cell(model.ess_tail_min, 0), "Higher gives steadier intervals"),
        ("Divergent draws", number_cell(model.divergences, 0), f"Under {MAX_DIVERGENT_SHARE:.1%} of {model.draws:,}"),
        ("WAIC", number_cell(model.waic, 1), "Lower is better, between models of the same marks"),
        ("Posterior predictive p-value", judged_cell(model.ppp, 0.05, 0.95), "Between 0.05 and 0.95; a weak check"),
        ("Design effect", number_cell(model.design_effect), "Near 1 or below, if marks are independent given ability"),
    )
    note = f"The {model.model} model, seed {model.seed}, CmdStan {model.software['cmdstan']}."
    if model.widened_by:
        note += f" For the design effect, errors of ability are {fixed(model.widened_by, 2)} times the model's own."
    columns = [Column("Check"), Column("Value", True), Column("Should be")]
    table = Table(
        "checks",
        columns,
        [[Cell(name), value, Cell(aim)] for name, value, aim in checks if value.value is not None],
        note=note,
    )
    title = "Checks on the fit: it converged" if model.converged else "Checks on the fit: it did not converge"
    return Section(title, [table], folded=model.converged)


def fit_tables(result: Result, model: RaterModel, items: list[ItemEstimate], raters: set[str]) -> Iterator[Block]:
    """For one station's items and raters."""
    names, here = places.item_names(result), [rater for rater in model.raters if rater.rater in raters]
    erratic = [called("rater", rater.rater) for rater in here if rater.fit and _is_erratic(rater.fit)]
    erratic += [f"item {item.item}" for item in items if _is_erratic(item.fit)]
    yield Text(
        (f"The marks are erratic for {listed(erratic)}. " if erratic else "No rater or item here is erratic. ")
        + f"Infit and outfit are near 1, or somewhat below, where marks scatter as the model expects. {ERRATIC} or "
        "more is erratic. A few odd scores can raise outfit; infit needs many."
    )
    yield _fit_table("Rater", [(rater.rater, rater.fit, rater.scales) for rater in here if rater.fit])
    item_table = _fit_table("Item", [(names[item.station, item.item], item.fit, [item]) for item in items])
    yield Section(f"The fit of {counted(len(items), 'item')}", [item_table], folded=True)
    if model.unexpected:
        yield _unexpected(model, names)


def _is_erratic(fit: MeanSquares) -> bool:
    return max(fit.infit, fit.outfit) >= ERRATIC


def _fit_table(noun: str, rows: list[tuple[str, MeanSquares, Sequence[ScaleUse | ItemEstimate]]]) -> Table:
    columns = [Column(noun), Column("Infit", True), Column("Outfit", True), Column("The mark furthest from expected")]
    cells = [
        [Cell(name), judged_cell(fit.infit, ERRATIC), judged_cell(fit.outfit, ERRATIC), _furthest(uses)]
        for name, fit, uses in rows
    ]
    return Table(f"{noun.lower()}-fit", columns, cells)


def _furthest(uses: Sequence[ScaleUse | ItemEstimate]) -> Cell:
    marks = [mark for use in uses for mark in zip(use.marks, use.shares, use.expected_shares, strict=True)]
    mark, given, expected = max(marks, key=lambda mark: abs(mark[1] - mark[2]))
    return Cell(f"Mark {mark:g}: {share(given, 0)} given, {share(expected, 0)} expected")


def _unexpected(model: RaterModel, names: dict[tuple[str, str], str]) -> Table:
    rows = model.unexpected
    table = [(Column("Candidate"), [Cell(row.candidate) for row in rows])]
    if len(places.stations(model)) > 1:
        table.append((Column("Station"), [Cell(row.station) for row in rows]))
    items = [Cell(names[r.station, r.item], path=places.curves_path(model, r.station, r.item, r.rater)) for r in rows]
    table += [
        (Column("Item"), items),
        (Column("Rater"), [Cell(row.rater) for row in rows]),
        (Column("Given", True), [Cell(f"{row.score:g}", row.score) for row in rows]),
        (Column("Expected", True), [number_cell(row.expected, 1) for row in rows]),
        (Column("Residual", True), [number_cell(row.residual, 1, signed=True) for row in rows]),
    ]
    note = "Over the whole exam. Residuals are in SDs. Some are chance, and some may be slips on the mark sheets."
    return Table.by_columns("unexpected-scores", table, "The most unexpected scores", note)
