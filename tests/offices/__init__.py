"""Simulated exams with known marks, written down as exam offices and their systems write them.

A `plan` chooses one value for each of OPTIONS. The first value is always the plainest, so that Hypothesis shrinks a
failure to the few choices that cause it.
"""

import random

from hypothesis import strategies as st

from tests.offices.exam import Exam
from tests.offices.layouts import LAYOUTS
from tests.offices.saving import FORMATS, save
from tests.offices.traps import TRAPS

OPTIONS = {
    "layout": list(LAYOUTS),
    "format": list(FORMATS),
    "candidates": [24, 12, 18, 40],
    "stations": [2, 3, 1, 4],
    "items": [5, 3, 8, 12],
    "scale": ["two", "mixed", "halves", "ticks"],
    "wording": ["numbers", "numbered checklist", "checklist"],
    "maximum": ["{} /{}", "{} (out of {})", "{} [max {}]", "{} (0-{})", "{} ({} marks)", "row"],
    "mark": ["{n}", "{n} - {word}", "{word} ({n})", "{n} = {word}", "{n} / {top}"],
    "grades": ["numbers", "words", "captions", "split borderline", "three words"],
    "identifiers": ["410001", "004217", "S0001", "1"],
    "absence": [None, "", "ABS", "DNA", "-"],
    "distractions": [0, 1, 3, 6],
    "summaries": [(), ("total",), ("total", "percent"), ("subtotals", "total"), ("mean",)],
    "weights": [False, False, False, True],
    "patient": [False, False, False, True],
    "decoration": [False, True],
}


def plans(**fixed):
    choices = {name: st.sampled_from(values) for name, values in OPTIONS.items()}
    return st.fixed_dictionaries(choices | {"seed": st.integers(0, 10**6)} | fixed)


def random_plan(seed, **fixed):
    rng = random.Random(seed)
    return {name: rng.choice(values) for name, values in OPTIONS.items()} | {"seed": seed} | fixed


def written(plan):
    """The exam, and its files. A `trap` in the plan spoils the files, and leaves the exam as it really was."""
    exam = Exam(plan)
    write = LAYOUTS[plan["layout"]]
    exam.fit_to(write)
    if trap := plan.get("trap"):
        TRAPS[trap](exam)
    return exam, save(write(exam), exam)
