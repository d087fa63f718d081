"""A check that fails says where, and a fit's key follows its model."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter

from osce.findings.about_sampling import Parameter
from osce.irt import choice
from osce.irt.design import Design
from osce.irt.programs.pooled import Pooled
from osce.irt.programs.terms import TERMS, Term
from osce.irt.sampling.diagnostics import convergence
from tests import support
from tests.support import item_marks, ragged_marks, read

DESIGN = support.design(ragged_marks())
POOLED = Pooled(DESIGN)


def well_mixed():
    return np.random.default_rng(0).normal(size=(120, 4000))


@pytest.mark.parametrize(
    ("name", "row", "parameter", "words"),
    [
        ("ability", 3, Parameter(kind="ability", candidate="03"), "the ability of candidate 03"),
        ("severity", 1, Parameter(kind="severity", rater="R2"), "the severity of R2"),
        ("log_consistency", 5, Parameter(kind="consistency", rater="R6"), "the consistency of R6"),
        (
            "difficulty",
            2,
            Parameter(kind="difficulty", station="A", item="Q3"),
            "the difficulty of item Q3 at A",
        ),
        (
            "location",
            3,
            Parameter(kind="severity", rater="R2", station="A", item="Q1"),
            "the severity of R2 on item Q1 at A",
        ),
        # At A, the items have 1, 3 and 3 steps. R1 uses two scales, of 1 and 3 steps.
        ("item_step", 7, Parameter(kind="item_step", station="B", item="Q1"), "a step of item Q1 at B"),
        ("rater_step", 3, Parameter(kind="rater_step", rater="R1"), "a step of R1"),
        ("rater_step", 4, Parameter(kind="rater_step", rater="R2"), "a step of R2"),
        ("spreads", 2, Parameter(kind="severity_spread"), "the spread of severity"),
    ],
)
def test_a_fault_names_its_parameter(name, row, parameter, words):
    draws = well_mixed()[:8]
    draws[0] = 0  # A parameter that is fixed is not checked, but still has its row.
    draws[row, :1000] += 1
    checks = convergence({"other": well_mixed()[:2], name: draws}, 4, 0, POOLED.parameter)
    assert checks.worst == parameter
    assert f" for {words} (it must be under" in checks.faults[0]


def numbered(name, row):
    return Parameter(kind=name, item=str(row))


def test_a_chain_that_is_slow_or_stuck_is_named_too():
    draws = well_mixed()
    assert convergence({"difficulty": draws}, 4, 0, numbered).worst is None
    # Every half of a chain is the same, so R-hat sees nothing.
    draws[110] = np.tile(lfilter([1], [1, -0.97], draws[110, :500]), 8)
    (fault,) = convergence({"difficulty": draws}, 4, 0, numbered).faults
    assert "effective sample size" in fault
    assert "for the difficulty of item 110" in fault
    draws[105, :1000] = 0
    stuck = convergence({"difficulty": draws}, 4, 0, numbered)
    assert stuck.faults == ["a chain never moved for the difficulty of item 105"]


def test_the_key_of_a_fit_follows_its_model_and_its_terms(monkeypatch):
    ratings = read(item_marks())
    keys = [choice.choose(ratings, name).digest() for name in ("interaction", "additive", "pooled")]
    for terms in (
        TERMS[:-1],
        (*TERMS, replace(TERMS[1], name="site")),
        (*TERMS[:-1], replace(TERMS[-1], adds_to="pair")),
    ):
        monkeypatch.setattr(choice, "TERMS", terms)
        keys.append(choice.choose(ratings, "pooled").digest())
    assert len(set(keys)) == 6
    monkeypatch.undo()
    assert choice.choose(ratings, "pooled").digest() == keys[2]


def test_a_term_for_a_facet_reads_its_levels_and_puts_them_in_the_key(monkeypatch):
    marks, term = item_marks(candidates=6, raters=1), Term.of_facet("site")
    sites = (["North"] * 3 + ["South"] * 2 + [""], ["North"] * 2 + ["South"] * 4)
    chosen = [choice.choose(read(marks.assign(site=np.repeat(each, 4))), "pooled") for each in sites]
    assert chosen[0].digest() == chosen[1].digest()
    monkeypatch.setattr(choice, "TERMS", (*TERMS, term))
    assert chosen[0].digest() != chosen[1].digest()
    assert term.matrix(Design.of(chosen[0].scores, chosen[0].context)).sum(axis=0).tolist() == [1, 3, 2]
    monkeypatch.setattr("osce.irt.programs.terms.TERMS", (*TERMS, term))
    assert [term in Pooled(Design.of(chosen[0].scores, context)).terms for context in (chosen[0].context, None)] == [
        True,
        False,
    ]
