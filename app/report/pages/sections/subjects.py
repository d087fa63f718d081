"""Links to whoever and whatever a change by the board is about."""

from app.report.blocks.kinds import Link
from app.report.pages.sections import places
from osce.exam.choices.changes import Change
from osce.exam.words import called
from osce.results import Result


def subjects_of(change: Change, result: Result) -> list[Link]:
    about, links = change.model_dump(include={"candidate", "rater", "station"}), []
    for number, row in enumerate(result.candidates, 1):
        if row.candidate == about.get("candidate"):
            links.append(Link(f"See {row.name or called('candidate', row.candidate)}", f"candidates/{number}"))
    if number := places.rater_numbers(result).get(about.get("rater", ""), 0):
        links.append(Link(f"See {about['rater']}", f"raters/{number}"))
    for label in places.station_labels(result) if result.regressions else ():
        if about.get("station") in (label, result.blueprint.station_of(label)):
            links.append(Link(f"See {label}", f"standard#{places.station_anchor(result, label)}"))
    return links
