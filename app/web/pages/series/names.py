"""The page on which an officer says which stations and raters are the same."""

import json
from typing import Any

from fastapi import Request, Response

from app.exams.series import matching
from app.exams.series.matching import Decision
from app.exams.series.reading import series_of
from app.web.dependencies import Commit, Db, SeriesReader, Shown, Submitted, Who
from app.web.forms.settings import typed_in
from app.web.gate.routes import Router
from app.web.pages.frame import to_tab
from app.web.pages.series.reports import series_page
from osce.exam.choices.validation import parsed
from osce.exam.problems import require
from osce.exam.words import day
from osce.results.series import Series

router = Router(prefix="/exams/{exam_id}")


@router.post("/matches", needs="change", saved="Your answer is saved.")
def match(db: Db, commit: Commit, who: Who, reader: SeriesReader, view: Shown, submitted: Submitted) -> Response:
    """The form that takes in changed items has a box for each, whose value is the exam's number and its station."""
    typed, series = typed_in(submitted), series_of(reader, view)
    given: dict[str, Any] = {field: typed.get(field, "") for field in ("of", "action", "name", "to")}
    uses = [str(each).partition(" ") for each in submitted.getlist("use")]
    decisions = [given | {"name": name, "exams": [exam]} for exam, _, name in uses]
    require((uses or given["name"], "Choose a name." if "name" in typed else "Tick each that is still the same task."))
    for each in decisions or [given | {"exams": typed.get("exams", "").split()}]:
        matching.decide(db, who, view.revision.exam.series_key or "", series, parsed(Decision, json.dumps(each)))
    commit()
    return to_tab(view.revision.exam_id, "matches")


def names_page(request: Request, reader: SeriesReader, view: Shown) -> Response:
    def context(series: Series) -> dict[str, Any]:
        names = {"station": [each.station for each in series.stations], "rater": [each.rater for each in series.raters]}
        return {
            "likely": series.likely_matches,
            "changed": series.with_other_items(),
            "names": names,
            "sittings": {str(each.exam): f"{each.name}, {day(each.date)}" for each in series.sittings[::-1]},
            "trail": list(matching.trail(reader, view.revision.exam, series)),
        }

    return series_page(request, reader, view, lambda _: (), "matches.html", context)
