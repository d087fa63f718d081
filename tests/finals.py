"""A simulated final exam with variants and domains, and the same exam as an office would work it in a spreadsheet."""

import math

import numpy as np
import pandas as pd
import statsmodels.api as sm

DOMAINS = {"Q1": "Communication", "Q2": "Communication", "Q3": "Management", "Q4": "Examination"}


def finals(seed=0, candidates=60, stations=5):
    """On day 2, S1 is a harder variant out of more marks. Only the odd stations test Examination."""
    rng = np.random.default_rng(seed)
    ability, talk = rng.normal(size=(2, candidates))
    day, frames = 1 + np.arange(candidates) % 2, []
    for s in range(1, stations + 1):
        seen, is_b = ability + rng.normal(0, 0.6, candidates), (day == 2) & (s == 1)
        rating = {
            "candidate": [f"C{n:03d}" for n in range(candidates)],
            "day": day,
            "station": f"S{s}",
            "variant": np.where(is_b, "B", "A"),
            "rater": [f"R{s}{n % 4}" for n in range(candidates)],
            "global": np.clip((3 + seen + rng.normal(0, 0.5, candidates)).round(), 1, 5).astype(int),
        }
        for item, domain in list(DOMAINS.items())[: 4 if s % 2 else 3]:
            out_of = np.where(is_b, 10, 6 if item == "Q3" else 4)
            chance = 1 / (1 + np.exp(-(0.4 + 0.7 * seen - 0.8 * is_b + 0.8 * talk * (domain == "Communication"))))
            marks = {"item": item, "domain": domain, "score": rng.binomial(out_of, chance), "max": out_of}
            frames.append(pd.DataFrame(rating | marks))
    return pd.concat(frames, ignore_index=True)


def class_list(candidates=60, resits=()):
    rows = [(f"C{n:03d}", f"Firstname{n} Surname{n}", 2 if n in resits else 1) for n in range(candidates)]
    return pd.DataFrame(rows, columns=["candidate", "name", "attempt"])


def change(action, **fields):
    return {"action": action, "reason": "The board agreed"} | fields


def line_at(x, y, at):
    return sm.OLS(np.asarray(y, float), sm.add_constant(np.asarray(x, float))).fit().params @ [1, at]


def scored(marks, by=()):
    """A row for each rating, or each of its domains, with its percent and the cut of its variant."""
    keys = ["station", "variant", *by]
    rows = marks.groupby(["candidate", *keys], as_index=False).agg({"score": "sum", "max": "sum", "global": "first"})
    rows["percent"] = 100 * rows["score"] / rows["max"]
    cuts = rows.groupby(keys).apply(lambda own: line_at(own["global"], own["percent"], 2)).rename("cut")
    return rows.join(cuts, on=keys)


def alpha_and_sem(parts):
    stations, total = parts.shape[1], parts.sum(axis=1)
    alpha = stations / (stations - 1) * (1 - parts.var().sum() / total.var())
    return alpha, total.std() * math.sqrt(1 - alpha)


class Spreadsheet:
    """It shares no code with the product. Everyone has every station, and one rater at each."""

    def __init__(self, marks, station_weights=None, domain_weights=None, by_marks=False):
        factor = marks["domain"].map(domain_weights or {}).astype(float).fillna(1)
        marks = marks.assign(score=marks["score"] * factor, max=marks["max"] * factor)
        rows = self.rows = scored(marks)
        size = rows["station"].map(station_weights or {}).astype(float).fillna(1) * (rows["max"] if by_marks else 1)
        rows["weight"] = size / size.groupby(rows["candidate"]).transform("sum")
        self.cuts = rows.groupby(["station", "variant"])["cut"].first()
        self.score, self.standard = (
            (rows[c] * rows["weight"]).groupby(rows["candidate"]).sum() for c in ("percent", "cut")
        )
        self.stations_passed = (rows["percent"] >= rows["cut"]).groupby(rows["candidate"]).sum()
        self.parts = rows.assign(part=(rows["percent"] - rows["cut"]) * rows["weight"]).pivot(
            index="candidate", columns="station", values="part"
        )
        self.by_domain = scored(marks, ["domain"])
        self.domains, self.domain_cuts = (
            self.by_domain.pivot_table(column, "candidate", "domain") for column in ("percent", "cut")
        )
