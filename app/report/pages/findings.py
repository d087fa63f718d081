"""What was found about stations, raters and items: grouped by kind, with what matters most first."""

from collections.abc import Callable, Iterable, Iterator

from app.report.blocks.formats import about, number_cell
from app.report.blocks.kinds import Answer, Block, Cell, Column, Concern, Instance, Link, Notes, Section, Table
from app.report.pages.sections import places, verdict
from osce.exam.words import counted
from osce.findings.finding import REVIEWED, Finding
from osce.results import Result

OF_FAIRNESS = (
    *("raters_differ_by_facet", "facet_gap", "exam_drift", "group_gap", "station_group_gap"),
    *("rater_drift", "rater_group_gap", "rater_halo"),
)
_RATER_ANCHORS = {
    "rater_restricted_range": "#scale",
    "rater_severe_on_items": "#items",
    "rater_lenient_on_items": "#items",
}


def reviewed(result: Result) -> list[Finding]:
    return about(result, *REVIEWED)


def findings(result: Result) -> Iterator[Block]:
    found = reviewed(result)
    serious = sum(finding.level != "info" for finding in found)
    if found:
        headline = f"{counted(len(found), 'finding')}, of which {serious or 'none'} could bear on this exam's results."
        if serious == len(found):
            headline = f"{counted(serious, 'finding')} could bear on this exam's results."
        yield Answer(headline, "No finding changes a decision by itself.")
    elif result.severity:
        subject = "Nothing" if verdict.abilities(result) else "No station or rater"
        yield Answer(f"{subject} stands out.", "A rater is named only where the evidence is both strong and large.")
    elif result.standard:
        yield Answer("No station stands out.", "Raters and items have not been judged.")
    yield Notes(about(result, "linking", "model") if result.severity else [])
    yield from concerns(result, found)
    if not verdict.abilities(result):
        yield verdict.no_estimates(result, "Findings about items, and about how raters use them,")
    if found:
        yield Section("As a table", [findings_table(found)], folded=True)


def concerns(
    result: Result,
    found: Iterable[Finding],
    most: int = 5,
    linked: bool = True,
    link: Callable[[Finding], Link] | None = None,
) -> list[Concern]:
    """One for each kind of finding. They come ranked, so a kind takes the place of its worst."""
    kinds: dict[str, list[Finding]] = {}
    for finding in found:
        kinds.setdefault(finding.code, []).append(finding)
    labels = {key: f"Item {key[1]}: {label}" for key, label in places.item_labels(result).items()}
    raters = places.rater_numbers(result)

    def instance(finding: Finding) -> Instance:
        named = (labels.get((finding.station or "", item)) for item in finding.items)
        leads_to = link(finding) if link else picture(result, finding, raters) if linked else None
        return Instance(finding.message, list(filter(None, named)), leads_to)

    return [
        Concern(
            title=kind[0].title,
            count=counted(
                len({(finding.subject, finding.topic == "item" and finding.station) for finding in kind}), kind[0].topic
            ),
            level=kind[0].level,
            shown=[instance(finding) for finding in kind[:most]],
            folded=[instance(finding) for finding in kind[most:]],
            advice=kind[0].advice or "",
        )
        for kind in kinds.values()
    ]


def picture(result: Result, finding: Finding, raters: dict[str, int]) -> Link:
    subject, model = finding.subject or "", result.rater_model
    if finding.code in ("station_circuits_differ", "station_lowers_alpha", "station_marks_hardly_vary"):
        return Link("See the stations' quality", "quality")
    if finding.code in OF_FAIRNESS:
        return Link("See the exam's fairness", "fairness#effects")
    if finding.code == "circuits_raters_differ":
        return Link("See the raters", "raters")
    if finding.code == "station_anchor_contradicted":
        return Link("See the scale", "measurement#scale")
    if finding.topic == "station":
        return Link("See the line", f"standard#{places.station_anchor(result, subject)}")
    if finding.topic == "rater":
        # A finding from the marks as given has no part of the page to point to, unless items were modelled.
        modelled = model is not None and any(row.rater == subject and row.scales for row in model.raters)
        anchor = _RATER_ANCHORS.get(finding.code, "") if modelled else ""
        return Link("See the rater's page", f"raters/{raters[subject]}{anchor}")
    assert model is not None and finding.station is not None
    return Link("See the curves", places.curves_path(model, finding.station, subject))


def findings_table(found: list[Finding]) -> Table:
    columns = [Column("Kind"), Column("About"), Column("Size (points)", True), Column("Evidence"), Column("What to do")]
    rows = [
        [Cell(f.title), Cell(f.subject or ""), number_cell(f.size, 1), Cell(f.message), Cell(f.advice or "")]
        for f in found
    ]
    return Table("findings", columns, rows, note="Size is what is at stake, in percentage points of a station's score.")
