"""The diagnostics that travel with a fit."""

from app.report.blocks import Cell, Column, Section, Table
from app.report.formats import decimal, number_cell
from osce.irt.diagnostics import MAX_DIVERGENT_SHARE, MAX_RHAT, MIN_ESS
from osce.results.model import RaterModel


def model_checks(model: RaterModel) -> Section:
    checks = (
        ("Largest R-hat", number_cell(model.rhat_max, 3), f"Under {MAX_RHAT}"),
        ("Smallest effective sample size", number_cell(model.ess_min, 0), f"{MIN_ESS} or more"),
        ("Divergent draws", number_cell(model.divergences, 0), f"Under {MAX_DIVERGENT_SHARE:.1%} of {model.draws:,}"),
        ("WAIC", Cell(decimal(model.waic, 1)), "Lower is better, between models of the same marks"),
        ("Posterior predictive p-value", number_cell(model.ppp), "Between 0.05 and 0.95; a weak check"),
    )
    note = f"The {model.model} model of Uto et al. (2024), seed {model.seed}, CmdStan {model.software['cmdstan']}."
    columns = [Column("Check"), Column("Value", True), Column("Should be")]
    table = Table("", columns, [[Cell(name), value, Cell(target)] for name, value, target in checks], note)
    title = "Checks on the fit: it converged" if model.converged else "Checks on the fit: it did not converge"
    return Section(title, [table], folded=model.converged)
