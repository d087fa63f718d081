"""The page that shows an exam beside its other years, on which an officer can anchor it to them."""

from typing import Any

from fastapi import Request, Response

from app.exams.series import anchoring
from app.exams.series.reading import series_of
from app.exams.view import View
from app.report.pages.sections.irt.scale import anchors_in_words
from app.report.pages.series.years import years
from app.store import exams
from app.web.dependencies import Commit, Db, InForce, SeriesReader, Shown, Submitted, Who
from app.web.forms.settings import seen_in, typed_in
from app.web.gate.routes import Router
from app.web.pages.frame import to_tab
from app.web.pages.series.reports import series_page
from osce.results.series import Series

router = Router(prefix="/exams/{exam_id}")


@router.post("/years", needs="change", saved="The change to the anchors is saved as a new revision.")
def change_anchors(
    db: Db, commit: Commit, who: Who, reader: SeriesReader, last: InForce, submitted: Submitted
) -> Response:
    typed, view = typed_in(submitted), View(last, pseudonymous=False)
    exams.check_seen(last, seen_in(typed))
    if typed.get("action") == "take_off":
        anchoring.take_off(db, who, last, typed.get("reason", ""))
    else:
        offers = anchoring.offers(reader, series_of(reader, view), view)
        keys = {str(each.scale_key): each.scale_key for each in offers.scales}
        anchoring.anchor(db, who, last, offers, keys.get(typed.get("scale_key", ""), -1), typed.get("reason", ""))
    commit()
    return to_tab(last.exam_id, "measurement")


def years_page(request: Request, reader: SeriesReader, view: Shown) -> Response:
    def offered(series: Series) -> dict[str, Any]:
        is_wanted = "change" in request.state.visitor.rights and len(series.sittings) > 1
        return {"offers": anchoring.offers(reader, series, view) if is_wanted else None}

    result = view.result
    held: dict[str, Any] = {
        "anchors": result and result.settings.anchors,
        "anchored": result and anchors_in_words(result),
    }
    exam = view.revision.exam_id
    return series_page(request, reader, view, lambda series: years(series, exam), context=offered, **held)
