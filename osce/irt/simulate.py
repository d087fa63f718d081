"""Simulated exams, drawn from the model that the product fits."""

import numpy as np
import pandas as pd

from osce.irt.curves import D, category_probabilities
from osce.irt.diagnostics import draw_categories

_STATIONS = ("Chest pain history", "Knee examination", "Explaining a diagnosis", "Wound closure", "Basic life support")
_GRADE_BOUNDS = (-1.5, -0.75, 0.2, 1.1)
_STEPS = np.array([-0.8, 0.0, 0.8])


def simulate_exam(candidates: int = 90, items: int = 8, raters_per_station: int = 3, seed: int = 4) -> pd.DataFrame:
    """Item scores in the plain layout. Candidates are regrouped at each station, which links the raters."""
    rng = np.random.default_rng(seed)
    ability = rng.normal(0, 0.8, candidates)
    frames = []
    for number, station in enumerate(_STATIONS):
        rater = rng.permutation(candidates) % raters_per_station
        severity = rng.normal(0, 0.25, raters_per_station)
        consistency = rng.lognormal(0, 0.15, raters_per_station)
        impression = ability - 0.5 * severity[rater] + rng.normal(0, 0.35, candidates)
        rating = {
            "candidate": [f"SIM{n + 1:03d}" for n in range(candidates)],
            "station": station,
            "rater": [f"Rater {number * raters_per_station + r + 1:02d}" for r in rater],
        }
        for item in range(items):
            location = rng.normal(-0.8, 0.5) + severity + rng.normal(0, 0.15, raters_per_station)
            steps = _STEPS + rng.normal(0, 0.25, len(_STEPS))
            slope = D * rng.lognormal(-0.4, 0.3) * consistency[rater]
            score = draw_categories(category_probabilities(ability, slope, location[rater] + steps[:, None]), rng)
            marks = {"item": f"Q{item + 1}", "score": score.astype(int), "max": len(_STEPS)}
            frames.append(pd.DataFrame(rating | marks | {"global": np.digitize(impression, _GRADE_BOUNDS) + 1}))
    return pd.concat(frames, ignore_index=True)
