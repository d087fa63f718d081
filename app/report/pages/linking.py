"""Who marked whom, drawn, and what that lets a board know."""

from collections.abc import Iterator

from app.report.blocks.formats import about, number_cell
from app.report.blocks.kinds import Answer, Block, Cell, Column, Empty, Link, Notes, Section, Table, Text
from app.report.pages.sections import places
from app.report.pages.sections.raters.who_marked_whom import who_marked_whom
from osce.exam.words import listed
from osce.results import Result
from osce.results.linking import Linking


def linking(result: Result) -> Iterator[Block]:
    if (found := result.linking) is None:
        yield Empty("No raters are named", "Add a column headed rater to the files to see who marked whom.")
        return
    if len(result.raters) == 1:
        yield Answer("There is only one rater, so there is no one to compare.")
    elif found.clusters == 1:
        yield Answer(
            "The raters are linked.", "Candidates in common join every rater to the rest, so they can be compared."
        )
    else:
        how = "are linked too thinly to compare" if found.linked else "are not linked"
        yield Answer(
            f"The raters {how}: they fall into {found.clusters} groups.", "The pass mark does not depend on this."
        )
    if unchecked := [s for s in places.station_labels(result) if s not in {post.station for post in found.posts}]:
        yield Text(f"This leaves out {listed(unchecked)}, as the rater model does.")
    yield who_marked_whom(found, result.blueprint)
    if found.clusters > 1:
        yield Section("What cannot be known", list(_limits(result)))
        yield Section("How to link them", list(_remedy(result, found)))
    yield Section("Each rater's place in the design", [_posts(result, found)], folded=True)


def _limits(result: Result) -> Iterator[Block]:
    yield Text(
        "If one group's marks are lower, its raters may be stricter or its candidates weaker. The marks cannot say "
        "which, so no rater is blamed for what their whole group shares, and abilities compare only within a group."
    )
    yield Text("With three stations or more, a rater is still set against how the same candidates did at the others.")
    if result.settings.linking.allocated_at_random:
        yield Text(
            "Candidates were allocated by lot, so the check on close decisions puts groups' differences down to raters."
        )
    else:
        text = "Scores with severity taken off are offered only if candidates were put in circuits by lot."
        yield Text(text, Link("Say so in the settings", "settings#linking"))


def _remedy(result: Result, found: Linking) -> Iterator[Block]:
    yield Notes(about(result, "linking"), advice=True)
    if rows := found.double_markings:
        columns = [Column("Station"), Column("Candidate"), Column("Marked by"), Column("To be marked also by")]
        cells = [[Cell(m.station), Cell(m.candidate), Cell(m.marked_by), Cell(m.second_rater)] for m in rows]
        note = (
            "From recordings, or like these at the next sitting. Put yes in a column headed linking, "
            "and they count for no one's score."
        )
        yield Table("double-markings", columns, cells, "The fewest double markings that join the groups", note)


def _posts(result: Result, found: Linking) -> Table:
    numbers = places.rater_numbers(result)
    rows = [
        [
            Cell(p.rater, path=f"raters/{numbers[p.rater]}"),
            Cell(p.station),
            number_cell(p.candidates, 0),
            number_cell(p.cluster, 0),
        ]
        for p in found.posts
    ]
    return Table("posts", [Column("Rater"), Column("Station"), Column("Candidates", True), Column("Group", True)], rows)
