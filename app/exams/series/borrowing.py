"""The cuts that an exam can take from the earlier sittings of its series."""

from app.exams.series.reading import Reader, series_of
from app.exams.view import View
from osce.exam.choices.changes import BorrowCuts
from osce.exam.problems import require
from osce.series.lending import borrowed_cuts


def cuts_for(reader: Reader, view: View, second_stage: bool = False) -> BorrowCuts:
    blueprint = view.analysed().blueprint
    require((blueprint.second_stage or not second_stage, "This exam has no second stage."))
    labels = [label for label in view.ratings.stations if blueprint.station_of(label) in blueprint.second_stage]
    return borrowed_cuts(series_of(reader, view), view.revision.exam_id, labels if second_stage else None)
