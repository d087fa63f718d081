"""A result with invented estimates of its items, which stands for an earlier sitting without the cost of Stan."""

from osce.results import Fit
from osce.results.model import RaterModel

SPREADS = {"ability": 0.3, "performance": 0.4, "severity": 0.3, "interaction": 0.2, "consistency": 0.1, "step": 0.1}


def invented_fit(marks, difficulty=0.0, **fields):
    """Each difficulty has a standard error of 0.2, and the items' are `difficulty`, then 0.1 more each."""
    items, fit = [], {"infit": 1, "outfit": 1}
    for n, ((station, item), rows) in enumerate(marks.groupby(["station", "item"])):
        scale, at = list(range(rows["max"].iloc[0] + 1)), difficulty + n / 10
        shares = [1 / len(scale)] * len(scale)
        items.append(
            {"station": station, "item": item, "marks": scale, "scores": len(rows), "fit": fit}
            | {"difficulty": at, "difficulty_interval": (at - 0.392, at + 0.392)}
            | {"discrimination": 1, "discrimination_interval": (0.6, 1.6), "shares": shares, "expected_shares": shares}
            | {"steps": [0] * (len(scale) - 1) if len(scale) > 2 else []}
        )
    pair = {"severity": 0, "severity_interval": (-1, 1), "gap": None, "bands": [], "counts": []}
    ability = {"ability": 0, "sd": 1, "low": -2, "high": 2, "group": 1}
    found = {"model": "pooled", "converged": True, "rhat_max": 1, "ess_min": 900, "divergences": 0, "draws": 4000}
    found |= {"seed": 1, "software": {}, "spreads": SPREADS, "items": items}
    found["pairs"] = [row | pair for row in marks[["station", "item", "rater"]].drop_duplicates().to_dict("records")]
    found["candidates"] = [{"candidate": name} | ability for name in marks["candidate"].unique()]
    return Fit(rater_model=RaterModel.model_validate(found | fields))
