"""A small simulated final exam with variants, domains, flags and a class list, and ways to work on it."""

import html
import json
import re

import numpy as np
import pandas as pd

from tests.app.web.crawling import without_terms
from tests.support import totals

EXAM = "/api/v1/exams/1"
DOMAINS = ["Communication", "Management", "Safety"]
FLAGS = {3: "Did not wash hands", 35: "Quill was <b>rude</b> to the patient", 70: "Left a needle on the couch"}
"""By row. The first and second are the same candidate's."""
NAMES = ["Orla Quill", "Orla Quill", *(f"Ysolde Vex{letter}{other}" for letter in "abcdef" for other in "ghijk")]
CLASS_LIST = pd.DataFrame(
    {"candidate": [f"{n:04d}" for n in range(32)], "name": np.roll(NAMES, 3), "attempt": [1, 1, 1, 2] * 8}
)


def marks(seed=0, stations=4):
    """S1 has two variants. The candidates run from the weakest to the strongest."""
    rng, table = np.random.default_rng(seed), totals(seed, 32, stations)
    for domain in DOMAINS:
        table[f"{domain} /10"] = (2 * table["global"] - 1 + rng.integers(-2, 3, len(table))).clip(0, 10)
    table["variant"] = np.where((table["station"] == "S1") & (table.index % 2 == 1), "B", "A")
    return table.drop(columns=["score", "max"]).assign(flag=pd.Series(FLAGS))


def files(table=None, class_list=True):
    tables = {"marks.csv": marks() if table is None else table} | ({"class.csv": CLASS_LIST} if class_list else {})
    return [("files", (name, each.to_csv(index=False))) for name, each in tables.items()]


def create(client, table=None, **settings):
    data = {"name": "Finals", "settings": json.dumps(settings | {"model": {"name": "none"}})}
    return client.post("/api/v1/exams", data=data, files=files(table))


def settings_of(client, exam=1):
    return client.get(f"/api/v1/exams/{exam}").json()["settings"]


def words(page):
    """What a reader sees of it."""
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", without_terms(page))).split())
