"""Plans for the next exam. They store nothing."""

from typing import Annotated

from fastapi import Depends, Query
from pydantic import Field

from app.exams.series.planning import basis_for
from app.exams.series.reading import PATIENCE_SECONDS
from app.web.api.series import exams_in
from app.web.dependencies import Db, Guest, Id, SeriesReader, Shown, shown
from app.web.gate.routes import Router
from osce.planning import allocation, designs, stations
from osce.planning.basis import Basis
from osce.planning.from_exam import basis_of
from osce.planning.questions import DesignQuestion, RatersQuestion, StationsQuestion

router = Router(tags=["plans"])


class DesignQuery(DesignQuestion):
    """FastAPI reads a model from the query only if the model has all of it."""

    revision: int | None = Field(default=None, ge=1, lt=2**31, description="By default, the one in force.")


@router.get("/exams/{exam_id}/plan", needs="read")
def plan_design(exam_id: Id, db: Db, visitor: Guest, question: Annotated[DesignQuery, Query()]) -> designs.DesignPlan:
    """The precision of another design, the cheapest that meets a target, and what two stages would save."""
    view = shown(exam_id, db, visitor, question.revision)
    return designs.plan_design(basis_of(view.analysed()), question)


@router.post("/exams/{exam_id}/plan/stations", needs="read")
def plan_stations(view: Shown, question: StationsQuestion) -> stations.StationsPlan:
    """The pass mark and pass rate to expect of some stations, and the domains that they cover."""
    return stations.plan_stations(basis_of(view.analysed()), question)


@router.post("/exams/{exam_id}/plan/raters", needs="read")
def plan_raters(view: Shown, question: RatersQuestion) -> allocation.RatersPlan:
    """Who goes to which circuit so that severity is balanced, and the fewest videos or moves that link them."""
    return allocation.plan_raters(basis_of(view.analysed()), question)


def _of_series(reader: SeriesReader, name: str) -> Basis:
    return basis_for(reader, reader.read(exams_in(reader, name)[1][-1].series_key or "", PATIENCE_SECONDS))


OfSeries = Annotated[Basis, Depends(_of_series)]


@router.get("/series/{name:path}/plan", needs="sign_in")
def plan_design_from_series(basis: OfSeries, question: Annotated[DesignQuestion, Query()]) -> designs.DesignPlan:
    """As for an exam, from the last main sittings that you may read."""
    return designs.plan_design(basis, question)


@router.post("/series/{name:path}/plan/stations", needs="sign_in")
def plan_stations_from_series(basis: OfSeries, question: StationsQuestion) -> stations.StationsPlan:
    """As for an exam, from the series' bank of stations."""
    return stations.plan_stations(basis, question)


@router.post("/series/{name:path}/plan/raters", needs="sign_in")
def plan_raters_from_series(basis: OfSeries, question: RatersQuestion) -> allocation.RatersPlan:
    """As for an exam, with each rater's severity over the years."""
    return allocation.plan_raters(basis, question)
