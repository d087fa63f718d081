"""What documents tell of an exam's series. It is as the series now stands, and no part of a signed record."""

from collections.abc import Iterable
from dataclasses import replace

from app.exams.series.reading import PATIENCE_SECONDS, Reader, series_if_ready, series_of
from app.exams.view import View
from app.report.blocks.kinds import Text
from app.report.documents.dossier import Dossier
from app.report.pages.series.raters import past_years
from app.report.pages.series.years import in_brief
from app.store.errors import NotNow


def with_years(dossier: Dossier, reader: Reader, view: View, document: str) -> Dossier:
    if document == "feedback.zip":
        return with_pasts(dossier, reader, view, (rater.rater for rater in dossier.result.raters))
    if view.revision.exam.series is None or document != "board-pack.pdf":
        return dossier
    try:
        series = series_of(reader, view)
    except NotNow as why:
        return replace(dossier, years=[Text(f"This part is missing. {why}")])
    return replace(dossier, years=list(in_brief(series, view.revision.exam_id, view.revision.number, on_paper=True)))


def with_pasts(dossier: Dossier, reader: Reader, view: View, raters: Iterable[str]) -> Dossier:
    if (series := series_if_ready(reader, view, PATIENCE_SECONDS)) is None:
        return dossier
    return replace(dossier, pasts={name: list(past_years(series, view.revision.exam_id, name)) for name in raters})
