"""What a chair reads first: the sum, who fails and why, the chart's colours, and one error."""

from collections import Counter

import pytest

from app.report.blocks.charts import AMBER, BLUE, RED, Bars
from app.report.blocks.kinds import Figure, Listings, Sum, Text
from app.report.pages.sections.summary import first_page
from tests.finals import Spreadsheet, alpha_and_sem, change, finals
from tests.support import analyse, totals

MARKS = finals()
RULE = {"sem_added": -1, "minimum_stations": 4, "critical_domains": ["Communication"]}


def block(result, kind):
    (found,) = (each for each in first_page(result, None) if isinstance(each, kind))
    return found


def figures(row):
    return [float(figure.removesuffix("%")) for figure in row[1]]


@pytest.fixture(scope="module")
def result():
    return analyse(MARKS, rule=RULE)


def test_the_sum_has_a_row_for_each_set_of_variants(result):
    sheet, found = Spreadsheet(MARKS), block(result, Sum)
    _, sem = alpha_and_sem(sheet.parts)
    assert [(term.sign, term.label) for term in found.terms] == [("", "Standard"), ("−", "1 SEM"), ("=", "Pass mark")]
    assert {row[0]: figures(row) for row in found.rows} == {
        f"30 who took S1 ({variant})": [round(each, 2) for each in (cut, sem, cut - sem)]
        for variant, cut in (("A", sheet.standard["C000"]), ("B", sheet.standard["C001"]))
    }


@pytest.mark.parametrize(
    ("settings", "last", "note"),
    [
        ({"rule": {"sem_added": 1, "decimal_places": 0}}, "Pass mark", "The rule then rounds the total."),
        ({"rule": {"sem_added": 1, "recall_sems": 2}}, "Needed in the first stage", None),
        ({"rule": {"sem_added": 1}, "changes": [change("move_pass_mark", errors=-1)]}, "Pass mark", None),
        ({}, "Pass mark", ""),
    ],
)
def test_the_sum_ends_in_the_answers_figure_and_adds_up_or_says_why_not(settings, last, note):
    result = analyse(totals(), **settings)
    found, answer = block(result, Sum), next(first_page(result, None)).text
    *parts, total = figures(found.rows[0])
    added = sum(-part if term.sign == "−" else part for part, term in zip(parts, found.terms, strict=False))
    assert (found.terms[-1].label, f" {total:.2f}%." in answer) == (last, True)
    assert bool(found.note) == (round(added, 2) != total)
    assert found.note == note if note is not None else added == pytest.approx(total, abs=0.021)


def test_each_fail_is_counted_once_under_its_first_reason_and_drawn_as_a_fail(result):
    sheet = Spreadsheet(MARKS)
    below = sheet.score < sheet.standard - alpha_and_sem(sheet.parts)[1]
    too_few = ~below & (sheet.stations_passed < 4)
    on_domain = ~below & ~too_few & (sheet.domains["Communication"] < sheet.domain_cuts["Communication"])
    counts = [int(each.sum()) for each in (~(below | too_few | on_domain), below, too_few, on_domain)]
    (listing,) = block(result, Listings).lists
    assert [(int(entry.lead), entry.colour) for entry in listing.entries] == list(
        zip(counts, (BLUE, RED, AMBER, AMBER), strict=True)
    )
    assert ["too many stations" in e.text for e in listing.entries] == [False, False, True, False]
    drawn = {bars.colour: sum(bars.lengths) for bars in block(result, Figure).chart.layers if isinstance(bars, Bars)}
    assert drawn == {BLUE: counts[0], RED: counts[1], AMBER: counts[2] + counts[3]}


def test_someone_who_is_ruled_on_is_never_drawn_as_a_pass():
    rulings = [change("fail", candidate="0039"), change("void", candidate="0038")]
    result = analyse(totals(), changes=rulings)
    drawn = {bars.name: sum(bars.lengths) for bars in block(result, Figure).chart.layers if isinstance(bars, Bars)}
    decisions = Counter(row.decision for row in result.candidates)
    assert (drawn["Pass"], drawn["Fail: another reason"], drawn["No decision"]) == (decisions["pass"], 1, 1)
    said = [f"{entry.lead} {entry.text}" for entry in block(result, Listings).lists[0].entries]
    assert (said[1], said[-1]) == ("1 fails by the board's ruling", "1 is void")


def test_before_a_second_stage_the_line_is_what_the_first_needs():
    layers = block(analyse(totals(), rule={"recall_sems": 2}), Figure).chart.layers
    sides = {bars.name: {at > 0 for at in bars.at} for bars in layers if isinstance(bars, Bars)}
    assert sides == {"No decision": {False}, "Pass": {True}}


def test_one_error_is_given_and_in_words(result):
    plain = analyse(MARKS)
    reach = plain.standard.at_high.pass_mark - plain.standard.pass_mark
    close = sum(abs(row.margin) < reach for row in plain.candidates)
    assert f"as much as {reach:.2f} points higher or lower. That could change {close} " in block(plain, Text).text
    assert [word for word in ("RMSE", "cut", "interval") if word in repr(list(first_page(result, None))).split()] == []
