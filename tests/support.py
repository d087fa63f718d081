"""Small exams, and ways to hand them to the product. All data here are simulated."""

import io
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pypdfium2
import pytest
import xlsxwriter

from osce import analysis
from osce.exam.choices.settings import Settings
from osce.exam.problems import Refusal
from osce.irt.design import Design
from osce.sheets import Upload, acceptance

ROOT = Path(__file__).resolve().parents[1]
on_both_databases = pytest.mark.parametrize("config", ["sqlite", "postgresql"], indirect=True)


def upload(table, name="marks.csv"):
    if isinstance(table, Upload):
        return table
    if isinstance(table, pd.DataFrame):
        table = table.to_csv(index=False)
    return Upload(name, table.encode() if isinstance(table, str) else table)


def on_disk(*paths):
    return [Upload(path.name, path.read_bytes()) for path in paths]


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return Upload("marks.xlsx", buffer.getvalue())


def far_corner():
    """A workbook of two cells, which spans a whole sheet."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "candidate")
        sheet.write("XFD1048576", 1)
    return Upload("marks.xlsx", buffer.getvalue())


def read(*tables, **settings):
    return acceptance.accept([upload(table) for table in tables], Settings(**settings))


def analyse(*tables, **settings):
    return analysis.analyse(read(*tables, **settings), Settings(**settings))


def modelled(*tables, **settings):
    """With the model of ratings, which needs no Stan."""
    return analyse(*tables, **settings).with_fit(
        analysis.model_ratings(read(*tables, **settings), Settings(**settings))
    )


def problems(*tables, **settings):
    with pytest.raises(Refusal) as refusal:
        read(*tables, **settings)
    return refusal.value.problems


def design(*tables):
    return Design.of(read(*tables).item_scores)


def codes(result):
    return {finding.code for finding in result.findings}


NO_MODEL = '{"model": {"name": "none"}}'


def totals(seed=0, candidates=40, stations=3, raters=3):
    """Station totals out of 20, 30, 40 and so on, with grades from 1 to 5."""
    rng = np.random.default_rng(seed)
    ability = np.linspace(-2, 2, candidates)
    frames = []
    for station in range(stations):
        maximum = 20 + 10 * station
        share = np.clip(0.55 + 0.15 * ability + rng.normal(0, 0.08, candidates), 0, 1)
        columns = {
            "candidate": [f"{n:04d}" for n in range(candidates)],
            "station": f"S{station + 1}",
            "rater": [f"R{station}{r}" for r in rng.permutation(candidates) % raters],
            "score": (share * maximum).round().astype(int),
            "max": maximum,
            "global": np.clip((3 + 1.2 * ability + rng.normal(0, 0.4, candidates)).round(), 1, 5).astype(int),
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def item_marks(seed=0, candidates=24, items=4, raters=2):
    """One station at which every rater marks everyone, 0 to 2 on each item."""
    rng = np.random.default_rng(seed)
    rows = [
        (f"{j:03d}", "History", f"Dr {'ABCDEFGH'[r]}", f"Q{i + 1}", mark, 2, 1 + round(2 * ability))
        for j, ability in enumerate(np.linspace(0, 2, candidates))
        for r in range(raters)
        for i, mark in enumerate(np.clip((ability + rng.normal(0, 0.6, items)).round(), 0, 2).astype(int))
    ]
    return pd.DataFrame(rows, columns=["candidate", "station", "rater", "item", "score", "max", "global"])


def ragged_marks(seed=0):
    """Two unlinked circuits and a lone rater, with yes/no items, half marks, unequal groups and gaps."""
    rng = np.random.default_rng(seed)
    scales = {"A": {"Q1": [0, 1], "Q2": [0, 1, 2, 3], "Q3": [0, 1, 2, 3]}, "B": {"Q1": [0, 0.5, 1], "Q2": [0, 2, 3, 4]}}
    scales["C"] = {"Q1": [0, 1, 2], "Q2": [0, 1, 2]}
    seen = [("A", "R1", range(7)), ("A", "R2", range(4, 9)), ("B", "R2", range(6)), ("B", "R3", range(3, 9))]
    seen += [("A", "R4", range(9, 20)), ("B", "R5", range(9, 14)), ("C", "R6", range(9, 19))]
    rows = [
        (f"{j:02d}", station, rater, item, rng.choice(marks), marks[-1])
        for station, rater, candidates in seen
        for j in candidates
        for item, marks in scales[station].items()
        if rng.random() > 0.1
    ]
    return pd.DataFrame(rows, columns=["candidate", "station", "rater", "item", "score", "max"])


def pdf_text(content):
    return "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def eventually(condition, seconds=180, pause=0.05):
    """The condition's first true value. The limit only stops a hang: it measures nothing."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "This never came true."
        time.sleep(pause)
    return value
