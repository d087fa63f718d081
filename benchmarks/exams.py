"""Simulated whole exams with known truth. It shares no code with the product, so that it can test the product's model.

The spreads are in logits. As in published OSCEs, a candidate varies more from station to station than candidates differ
overall, and raters differ about as much as candidates do.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

ABILITY_SD, LUCK_SD, CONSISTENCY_SD, INTERACTION_SD = 0.3, 0.4, 0.15, 0.2
GRADE_STARTS = (-1.05, -0.55, 0.15, 0.75)


@dataclass(frozen=True)
class Exam:
    candidates: int = 300
    stations: int = 16
    items: int = 20
    circuits: int = 6
    """Each has its own rater at every station."""
    categories: int = 3
    severity_sd: float = 0.3
    circuit_sd: float = 0
    """How far the circuits differ in ability."""
    design: str = "mixed"
    """`mixed` regroups the candidates after every four stations, which links the raters. `circuits` never does."""
    seed: int = 1


def make_exam(**options):
    """A row for each mark, and the truth. Its `unit` is the typical slope, which `pooled` takes as 1."""
    exam = Exam(**options)
    rng = np.random.default_rng(exam.seed)
    names = np.array([f"C{n:05d}" for n in range(1, exam.candidates + 1)])
    circuit = np.arange(exam.candidates) % exam.circuits
    ability = rng.normal(rng.normal(0, exam.circuit_sd, exam.circuits)[circuit], ABILITY_SD)
    raters = np.array([f"R{n:03d}" for n in range(1, exam.stations * exam.circuits + 1)]).reshape(exam.stations, -1)
    severity = rng.normal(0, exam.severity_sd, raters.shape)
    slopes = rng.lognormal(-0.1, 0.3, (exam.stations, 1, exam.items)) * rng.lognormal(
        0, CONSISTENCY_SD, (*raters.shape, 1)
    )
    tables = []
    for s in range(exam.stations):
        if exam.design == "mixed" and s and s % 4 == 0:
            circuit = rng.permutation(circuit)
        marks, grades = _station(exam, rng, rng.normal(ability, LUCK_SD), circuit, severity[s], slopes[s])
        ratings = {"candidate": names, "circuit": circuit + 1, "rater": raters[s, circuit], "global": grades}
        table = pd.DataFrame(ratings).assign(station=f"S{s + 1:02d}", max=exam.categories - 1)
        table = table.join(pd.DataFrame(marks, columns=[f"Q{i + 1}" for i in range(exam.items)]))
        tables.append(table.melt([*ratings, "station", "max"], var_name="item", value_name="score"))
    truth = {"ability": dict(zip(names, ability, strict=True)), "unit": np.exp(np.log(slopes).mean())}
    return pd.concat(tables, ignore_index=True), truth | {
        "severity": dict(zip(raters.flat, severity.flat, strict=True))
    }


def _station(exam, rng, performance, circuit, severity, slopes):
    """Marks by equation 4 of Uto et al., as candidates by items, and each candidate's global grade."""
    difficulty = rng.normal(rng.normal(-0.4, 0.25), 0.6, exam.items)
    location = rng.normal(difficulty + severity[:, None], INTERACTION_SD)
    steps = rng.normal(0, 0.5, (exam.items, exam.categories - 1))
    steps = steps + rng.normal(0, 0.2, (exam.circuits, 1, exam.categories - 1))
    above = (performance[:, None] - location[circuit])[..., None] - (steps - steps.mean(axis=2, keepdims=True))[circuit]
    logits = np.pad(np.cumsum(1.7 * slopes[circuit, :, None] * above, axis=2), ((0, 0), (0, 0), (1, 0)))
    # A rater's severity in grades follows that in marks only in part.
    in_grades = rng.normal(severity / 2, 0.6 * exam.severity_sd)
    grades = 1 + np.searchsorted(GRADE_STARTS, rng.normal(performance - in_grades[circuit], 0.25))
    return np.argmax(logits + rng.gumbel(size=logits.shape), axis=2), grades
