"""Tidy CSV, as R reads it: a row for each mark, a column for each variable, and nothing else."""

import pandas as pd

from app.report.blocks.csv_file import inert
from app.report.documents.other_programs.marks import Marks

_ALWAYS = ("candidate", "station", "rater", "item", "score", "max")


def tidy_csv(marks: Marks) -> bytes:
    """It has no byte order mark, which R would take for part of the first heading."""
    table, scale = marks.table(), marks.ratings.scale
    labels = {grade.value: grade.label for grade in scale.grades} if scale else {}
    are_numbers = all(label == f"{value:g}" for value, label in labels.items())
    columns = {
        **{name: table[name] for name in ("candidate", "station", "variant", "stage", "rater", "item", "label")},
        "domain": table["domain"],
        **{name: _numbers(table[name]) for name in ("score", "max")},
        "weight": "" if (table["weight"] == 1).all() else _numbers(table["weight"]),
        "global": table["grade"].map(labels).astype(object).fillna(""),
        "global_value": "" if are_numbers else _numbers(table["grade"]),
        **{name: table[name] for name in marks.facets},
        "linking": table["linking_only"].map({True: "TRUE", False: "FALSE"}) if table["linking_only"].any() else "",
    }
    tidy = pd.DataFrame(columns)
    tidy = tidy[[name for name in tidy if name in _ALWAYS or (tidy[name] != "").any()]]
    for name in tidy.columns.difference(["global_value", *(["global"] if are_numbers else [])]):
        tidy[name] = tidy[name].map({text: inert(text) for text in tidy[name].unique()})
    return tidy.to_csv(index=False, lineterminator="\n").encode(errors="replace")


def _numbers(values: "pd.Series[float]") -> "pd.Series[str]":
    texts = {value: repr(float(value)).removesuffix(".0") for value in values.dropna().unique()}
    return values.map(texts).astype(object).fillna("")
