"""Findings hold fields, and whatever may name someone is typed so that pseudonyms find it."""

import json
from typing import Annotated, get_args, get_origin

import pytest
from pydantic import BaseModel, PlainSerializer, WrapSerializer

from osce import analysis
from osce.exam.choices.changes import Change
from osce.exam.choices.settings import Settings
from osce.exam.privacy.known_names import KnownNames
from osce.exam.privacy.mentions import WITHHELD
from osce.exam.privacy.pseudonyms import Pseudonyms
from osce.findings import about_standard
from osce.findings.about_raters import TO_THE_RATER
from osce.findings.finding import CATALOGUE, Finding
from osce.results import Result, stored
from osce.results.series import Series
from tests.support import ROOT, read, totals


def plain_text(kind, path, marks=()):
    """The path of every string in a type that is not marked as a mention."""
    if get_origin(kind) is Annotated:
        kind, *marks = get_args(kind)
    if any(isinstance(mark, PlainSerializer | WrapSerializer) for mark in marks) or kind in (Finding, Settings):
        return
    if kind is str:
        yield path
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield from plain_text(field.annotation, f"{kind.__name__}.{name}", field.metadata)
    else:
        for part in get_args(kind):
            yield from plain_text(part, path)


def test_every_finding_is_in_the_manual():
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("reference/findings.md", "methods.md"))
    assert {entry.code for entry in CATALOGUE.values() if f"`{entry.code}`" not in manual} == {"as_first_worded"}


def test_every_finding_about_a_rater_has_words_for_their_letter():
    assert {entry.code for entry in CATALOGUE.values() if entry.topic == "rater"} <= set(TO_THE_RATER)


def test_no_text_in_a_result_or_a_finding_escapes_the_pseudonyms_unless_it_is_listed_here():
    masked = (entry.schema for entry in CATALOGUE.values() if entry.topic not in ("input", "assumption"))
    assert {path for kind in (Result, Series, Change, *masked) for path in plain_text(kind, "")} == {
        *("Result.software", "RaterModel.software", "RaterModel.model", "RaterModel.spreads", "Compared.model"),
        *("preferred_model.best", "preferred_model.second", "models_not_converged.models", "no_wbic.models"),
        *("no_accuracy.models", "Grade.label", "GradeScale.borderline_label", "Borderline.grade", "Parameter.kind"),
        *("Severities.spreads", "Severities.grade_spreads", "Series.spreads"),
        # A label that names someone is left out.
        "ItemLabel.label",
    }


@pytest.fixture(scope="module")
def exam():
    """Two unlinked circuits with absentees, a rater who gives full marks, and a station named after its rater."""
    marks = totals(candidates=40, stations=4, raters=1)
    marks["rater"] += (marks["candidate"].astype(int) % 2).astype(str)
    marks.loc[marks["rater"] == "R000", "score"] = 20
    marks = marks.replace({"S2": "Long", "S3": "Long case", "R100": "Dr Long"}).drop([45, 46, 90, 135])
    marks["candidate"] = "Z" + marks["candidate"]
    changes = [
        {"action": "zero", "candidate": "z0001", "reason": "Z0001 was ill"},
        {"action": "prorate", "candidate": "Z0015", "reason": "Z0015 was ill"},
        {"action": "set_cut", "station": "long", "cut": 50, "reason": "Dr Long was late"},
    ]
    ratings, settings = (
        read(marks),
        Settings.model_validate({"changes": changes, "rule": {"critical_stations": ["Long"]}}),
    )
    names = {kind: list(ratings.scores[kind].cat.categories) for kind in ("candidate", "rater", "station", "item")}
    masks = Pseudonyms("secret", names, KnownNames(names["rater"], names["candidate"]))
    return ratings, settings, masks


def hidden(*_):
    return WITHHELD


def said(result):
    return sorted((f.code, f.subject or "", f.message) for f in result.findings)


def test_a_masked_result_says_what_an_analysis_of_the_masked_marks_would(exam):
    ratings, settings, masks = exam
    masked = masks.result(analysis.analyse(ratings, settings), hidden)
    again = analysis.analyse(masks.ratings(ratings), masks.settings(settings, hidden))
    assert {"board_change", "missing_stations", "raters_not_linked", "rater_restricted_range"} <= {
        finding.code for finding in masked.findings
    }
    assert said(masked) == said(again)
    assert [(row.candidate, row.reasons) for row in masked.candidates] == [
        (row.candidate, row.reasons) for row in again.candidates
    ]
    assert (masked.stations, masked.linking.posts) == (["Station #1", "Long case", "S1", "S4"], again.linking.posts)
    assert masked.linking.ties == again.linking.ties
    assert not any(name in masked.model_dump_json().casefold() for name in ("z00", "r00", "dr long"))


def test_findings_that_were_stored_without_fields_keep_their_words_and_are_masked_too(exam):
    ratings, settings, masks = exam
    result = analysis.analyse(ratings, settings.model_copy(update={"changes": settings.changes[1:]}))
    old = result.model_dump(mode="json")
    for finding in old["findings"]:
        del finding["entry"], finding["fields"]
        if finding["topic"] == "rater":
            finding["raters_named"] = [(0, len(finding["subject"]), finding["subject"])]
    upgraded = stored.from_text(Result, json.dumps(old))
    assert said(upgraded) == said(result)
    masked = masks.result(upgraded, hidden)
    assert said(masked) == said(masks.result(result, hidden))
    assert not any(name in masked.model_dump_json().casefold() for name in ("z00", "r00", "dr long"))
    assert said(masks.result(stored.from_text(Result, stored.as_text(upgraded)), hidden)) == said(masked)


def test_the_words_of_the_first_release_name_nobody_under_pseudonyms(exam):
    ratings, settings, masks = exam
    old = analysis.analyse(ratings, settings).model_dump(mode="json")
    kind = {"level": "info", "subject": None, "station": None, "items": [], "size": None, "advice": None}
    settled = "As the settings say, blank items were counted as zero, for Z0003 and Z0004."
    few = "1 of 7 raters marked fewer than 10 candidates: R001. Their severity is rough."
    old["findings"] = [
        kind | {"code": "blank_items_settled", "topic": "standard", "message": settled},
        kind
        | {"code": "raters_with_few_candidates", "topic": "model", "message": few, "raters_named": [(47, 51, "R001")]},
    ]
    assert [
        finding.message for finding in masks.result(stored.from_text(Result, json.dumps(old)), hidden).findings
    ] == [
        "A finding (blank items settled) is withheld, since it may name someone.",
        few.replace("R001", masks.of["rater"]["R001"]),
    ]


def test_a_finding_whose_fields_have_since_been_renamed_is_withheld_and_a_newer_format_is_refused(exam):
    ratings, settings, masks = exam
    result = analysis.analyse(ratings, settings)
    renamed = about_standard.few_ratings(["Long"]).model_copy(update={"fields": {"places": ["Long"]}})
    (masked,) = masks.result(result.model_copy(update={"findings": [renamed]}), hidden).findings
    assert (masked.fields, "Long" in masked.message) == ({}, False)
    with pytest.raises(ValueError, match="newer"):
        stored.from_text(Result, json.dumps(result.model_dump(mode="json") | {"format": 99}))
