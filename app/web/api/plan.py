"""Plans for the next exam. They store nothing."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from app.web.dependencies import Db, Guest, Id, Shown, shown
from app.web.gate.routes import Router
from osce.planning import allocation, designs, stations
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
