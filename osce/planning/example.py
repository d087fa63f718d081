"""The simulated final exam that a newcomer can try with one click. It has one of everything that a rule can use."""

import numpy as np
import pandas as pd

from osce.exam.choices.regulations import Reporting, Rule, StandardSettings
from osce.exam.choices.settings import ModelSettings, Settings
from osce.planning.simulate import Plan, simulate_exam

SETTINGS = Settings(
    standard=StandardSettings(station_weights={"Basic life support": 2}),
    rule=Rule(minimum_stations="derived", critical_domains=["Communication"]),
    reporting=Reporting(pass_mark_as=50, bands={"Merit": 65, "Distinction": 80}, cap_resits=True),
)
EARLIER_SETTINGS = SETTINGS.model_copy(update={"model": ModelSettings(name="none"), "reporting": Reporting()})
_PLAN = Plan(luck=0.5)
_EARLIER = {3: (0.2, "Wound closure"), 2: (0.5, "Explaining a diagnosis"), 1: (0.35, "Knee examination")}
_WITH_VARIANTS = "Chest pain history"
_DOMAINS = {"Communication": (1, 2, 3), "Clinical skills": (4, 5, 6), "Management": (7, 8)}
_COMMENTS = (
    "Unsafe in places. Revise the steps, and practise them with a colleague.",
    "Hesitant, and ran out of time before the plan.",
    "Sound, but check that the patient has understood.",
    "Well structured, and put the patient at ease.",
    "Fluent and safe throughout.",
)
_FLAGS = ("Did not clean their hands.", "Spoke over the patient, who became upset.")
_FIRST_NAMES = ("Amara", "Ben", "Chloe", "Dev", "Eleni", "Farid", "Grace", "Hugo", "Imani", "Jun")
_SURNAMES = ("Example", "Sample", "Specimen", "Model", "Pattern", "Template", "Instance", "Mock", "Trial", "Draft")


def example_files() -> dict[str, str]:
    """By name, the marks and the class list, as CSV. Every name in them is invented."""
    marks = _with_notes(_with_a_harder_variant(simulate_exam(_PLAN).scores))
    return {
        "simulated-marks.csv": _with_domains(marks).to_csv(index=False),
        "simulated-class-list.csv": _class_list().to_csv(index=False),
    }


def earlier_years() -> dict[int, str]:
    """By how many years ago, the marks of abler cohorts. Each year left out a station, and one misspelt a rater."""
    years = {}
    for ago, (cohort, left_out) in _EARLIER.items():
        marks = simulate_exam(_PLAN, ago, cohort).scores.assign(variant="A")
        marks = marks[marks["station"] != left_out].replace({"Rater 07": "Rater 7"} if ago == 1 else {})
        years[ago] = _with_domains(marks).to_csv(index=False)
    return years


def _with_domains(marks: pd.DataFrame) -> pd.DataFrame:
    return marks.assign(domain=marks["item"].map({f"Q{n}": name for name, items in _DOMAINS.items() for n in items}))


def _with_a_harder_variant(marks: pd.DataFrame) -> pd.DataFrame:
    """On the second day, two of one station's items give a mark less for the same performance."""
    day = 1 + (marks["candidate"].str.removeprefix("SIM").astype(int) > _PLAN.candidates // 2)
    is_varied = marks["station"] == _WITH_VARIANTS
    harder = is_varied & (day == 2) & marks["item"].isin(["Q4", "Q7"])
    variant = np.where(is_varied & (day == 2), "B", "A")
    return marks.assign(day=day, variant=variant, score=(marks["score"] - harder).clip(lower=0))


def _with_notes(marks: pd.DataFrame) -> pd.DataFrame:
    """Each rating has a comment that suits its grade. A weak candidate and a strong one are flagged."""
    is_first_row = marks["item"] == "Q1"
    comments = marks["global"].map(dict(enumerate(_COMMENTS, start=1))).where(is_first_row)
    by_ability = (
        marks[is_first_row].assign(total=marks.groupby("candidate")["score"].transform("sum")).sort_values("total")
    )
    flagged = by_ability.index[[10, -100]]
    return marks.assign(comment=comments, flag=pd.Series(_FLAGS, flagged))


def _class_list() -> pd.DataFrame:
    """The last person on it never came, and every fifteenth is resitting."""
    numbers = range(1, _PLAN.candidates + 2)
    return pd.DataFrame(
        {
            "candidate": [f"SIM{n:03d}" for n in numbers],
            "name": [f"{_FIRST_NAMES[n % 10]} {_SURNAMES[(n + n // 10) % 10]}" for n in numbers],
            "attempt": [1 if n % 15 else 2 for n in numbers],
        }
    )
