"""Pages of an exam with many raters, whose circuits share only videos."""

import numpy as np
import pandas as pd
import pytest

from app.report.blocks.charts import AMBER, Line
from app.report.blocks.kinds import Figure, Picker, Table, Text, flattened
from app.report.pages.linking import linking
from app.report.pages.raters import raters
from tests.support import modelled

CIRCUITS, STATIONS, SEVERE = 9, 4, "R8 at 4"


@pytest.fixture(scope="module")
def result():
    """The raters' names are in no circuit's order, and the last of all is severe."""
    rng, rows = np.random.default_rng(0), []
    ability = rng.normal(60, 8, (CIRCUITS, 12))
    for station in range(1, STATIONS + 1):
        for circuit, number in enumerate(rng.permutation(CIRCUITS)):
            rater = f"R{number} at {station}"
            seen = {f"{circuit}{n:02d}": each for n, each in enumerate(ability[circuit])} | {"V1": 50, "V2": 70}
            for name, level in seen.items():
                score = round(level + rng.normal(0, 3) - 25 * (rater == SEVERE))
                rows.append((name, f"S{station}", rater, score, 100, int(np.clip(level // 8 - 4, 1, 5))))
    marks = pd.DataFrame(rows, columns=["candidate", "station", "rater", "score", "max", "global"])
    return modelled(marks, linking={"candidates": ["V1", "V2"]})


def of_kind(blocks, kind):
    return [each for each in flattened(blocks) if isinstance(each, kind)]


def test_the_raters_page_opens_on_them_all_and_draws_whom_its_headline_counts(result):
    blocks = list(raters(result, None))
    assert blocks[0].text.startswith("Of 36 raters compared, 1 marks clearly lower")
    assert of_kind(blocks, Picker)[0].choices[0].shown == "All stations"
    names = list(of_kind(blocks, Figure)[0].chart.y.ticks.values())
    assert (names[0], len(names), len(of_kind(blocks, Table)[0].rows)) == (SEVERE, 16, 36)
    assert len(of_kind(raters(result, 1), Figure)[0].chart.y.ticks) == CIRCUITS


def test_raters_are_not_said_to_stand_out_before_their_severity_is_known(result):
    def said(result):
        return " ".join(each.text for each in of_kind(raters(result, None), Text))

    assert "The charts show the 16 of 36 raters who stand out most" in said(result)
    assert "The charts show" not in said(result.model_copy(update={"severity": None}))


def test_the_rater_whom_the_headline_counts_is_marked_in_the_chart(result):
    _, marked, _ = of_kind(raters(result, None), Figure)[0].chart.layers
    assert ([words.partition(":")[0] for words in marked.hover], marked.colour) == ([SEVERE], AMBER)


def test_circuits_are_drawn_as_level_lines_that_videos_join_upright(result):
    (figure,) = of_kind(linking(result), Figure)
    routes, videos = (layer for layer in figure.chart.layers if isinstance(layer, Line))
    assert (routes.y[::3], len(routes.y[::3])) == (routes.y[1::3], CIRCUITS * (STATIONS - 1))
    assert (videos.x[::3], len(videos.x[::3]), videos.colour) == (videos.x[1::3], (CIRCUITS - 1) * STATIONS, AMBER)
