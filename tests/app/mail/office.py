"""Six simulated candidates and their raters."""

import pandas as pd

from tests.support import totals

EXAM, PUBLIC = "/api/v1/exams/1", "https://osce.example.org"
MARKS = totals(candidates=6, stations=2, raters=2)
NUMBERS = [f"{n:04d}" for n in range(6)]
NAMES = ["Ada Quill", "Ben Rook", "Cyd Stone", "Zoë Tarn", "Eli Vane", "Fay Wren"]
ADDRESSES = [f"c{n}@example.org" for n in range(6)]
RATERS = "Simulated examiners\n\nExaminer,Site,E-mail\nR00,North,r00@example.org\nr01 ,North,r01@example.org\n"


def class_list(names=NAMES, addresses=ADDRESSES):
    return pd.DataFrame({"candidate": NUMBERS, "name": names, "email": addresses})


def with_one_mark_raised(candidate):
    marks = MARKS.copy()
    marks.loc[(marks["candidate"] == candidate) & (marks["station"] == "S1"), "score"] += 1
    return marks


def upload_files(marks, people):
    texts = {"marks.csv": marks.to_csv(index=False), "class.csv": people.to_csv(index=False), "raters.csv": RATERS}
    return [("files", each) for each in texts.items()]
