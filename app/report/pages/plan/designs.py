"""What another design would give, and the cheapest that meets a target."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from app.report.blocks.charts import (
    AMBER,
    GREEN,
    Axis,
    Chart,
    Layer,
    Line,
    Points,
    Rule,
    distinct_colour,
    distinct_dash,
)
from app.report.blocks.formats import decimal, number_cell, share
from app.report.blocks.kinds import (
    Answer,
    Block,
    Bullets,
    Cell,
    Column,
    Figure,
    Headline,
    Headlines,
    Panels,
    Section,
    Table,
    Text,
)
from osce.exam.figures import places_beside
from osce.exam.words import counted, listed
from osce.planning.basis import Design
from osce.planning.designs import DesignPlan
from osce.planning.forecast import Forecast
from osce.planning.from_exam import FEW_CANDIDATES
from osce.planning.questions import MOST_STATIONS


@dataclass(frozen=True)
class Measure:
    title: str
    meaning: str
    said: str
    """In a sentence, with a gap for its value."""
    scale: float = 1
    bound: str = "at most"

    def written(self, value: float | None, limit: float | None = None) -> str:
        """With a `limit`, it has the places that show on which side of that it lies."""
        least = 2 if self.scale == 1 else 1
        if value is not None and limit is not None:
            least = places_beside(self.scale * value, self.scale * limit, least=least)
        return decimal(value, least) if self.scale == 1 else share(value, least)


MEASURES = {
    "sem": Measure("SEM", "How exact a candidate's score is, in percentage points.", "an SEM of {}"),
    "reliability": Measure("Reliability", "Cronbach's alpha.", "a reliability of {}", bound="at least"),
    "se_with_raters": Measure(
        "Standard's error",
        "How far the standard might move with other raters and candidates, in percentage points.",
        "an error in the standard of {}",
    ),
    "accuracy": Measure(
        "Right decisions", "The percentage that true scores would repeat.", "{} right decisions", 100, "at least"
    ),
}


def designs(plan: DesignPlan) -> Iterator[Block]:
    yield Answer(verdict(plan), cheapest(plan))
    yield Headlines(list(_headlines(plan)))
    figures = [_figure(plan, name) for name in MEASURES if getattr(plan, name) is not None]
    yield from (Panels(pair) for pair in (figures[:2], figures[2:]) if pair)
    if plan.accuracy is not None:
        yield Section("Two stages", [Text(two_stages(plan))])
    yield Section("The designs in figures", [table(plan)])
    yield from limits(plan.cautions)


def limits(cautions: list[str]) -> Iterator[Block]:
    if cautions:
        yield Section("Bear in mind", [Bullets(cautions)])


def in_words(design: Design) -> str:
    circuits = f" in {counted(design.circuits, 'circuit')}" if design.circuits else ""
    raters = f", with {design.raters} raters at each" if design.raters > 1 else ""
    return f"{counted(design.stations, 'station')}{circuits}{raters}"


def _is_as_sat(plan: DesignPlan) -> bool:
    return all(getattr(plan, name) == getattr(plan.as_sat, name) for name in Design.model_fields)


def _written(plan: DesignPlan, name: str, row: Forecast | None = None) -> str:
    """One measure of this design, or of another `row`, as it is printed beside the target."""
    return MEASURES[name].written(getattr(row or plan, name), plan.target.limits.get(name))


def verdict(plan: DesignPlan) -> str:
    known = [(each, _written(plan, name)) for name, each in MEASURES.items() if getattr(plan, name) is not None]
    if not known:
        return "These marks cannot show what another design would give."
    figures = listed(each.said.format(written) for each, written in known[:2])
    design = f"{in_words(plan)}, for {counted(plan.candidates, 'candidate')}"
    rough = f" That is rough, since it rests on only {plan.as_sat.candidates}." * (
        plan.as_sat.candidates < FEW_CANDIDATES
    )
    return f"{design}, would {'at best ' * plan.at_best}give {figures}.{rough}"


def cheapest(plan: DesignPlan) -> str:
    wanted = {name: (MEASURES[name], limit) for name, limit in plan.target.limits.items()}
    target = listed(each.said.format(f"{each.bound} {each.written(limit, limit)}") for each, limit in wanted.values())
    if any(getattr(plan, name) is None for name in wanted):
        return f"These marks cannot show which design would meet the target, which is {target}."
    if (best := plan.cheapest) is None:
        return f"No design of up to {MOST_STATIONS} stations would meet the target, which is {target}."
    is_near = any(each.written(getattr(plan, name)) == each.written(limit) for name, (each, limit) in wanted.items())
    misses = "just misses" if is_near and len(wanted) == 1 else "misses"
    said = f"That {'meets' if plan.meets_target else misses} the target, which is {target}."
    if abs(more := best.rater_hours - plan.rater_hours) < 1e-9 and plan.meets_target:
        return f"{said} No cheaper design does."
    cost = f"{decimal(best.rater_hours, 0)} rater-hours, or {decimal(abs(more), 0)} {'more' if more > 0 else 'fewer'}"
    return f"{said} The cheapest design that meets it has {in_words(best)}, and takes {cost}."


def two_stages(plan: DesignPlan) -> str:
    if (split := plan.two_stages) is None:
        return "No split of these stations into two stages would save time and keep the decisions as good."
    return (
        f"Two stages would save about {decimal(split.hours_saved, 0)} rater-hours, or "
        f"{share(split.hours_saved / plan.rater_hours, 0)}. Everyone would take {split.first} stations. The "
        f"{share(split.recalled, 0)} who did not clear their standard by {split.recall_sems:g} "
        f"{'SEM' if split.recall_sems == 1 else 'SEMs'} would be recalled for the other {split.second}. "
        f"Then {share(split.accuracy)} of decisions would be right, against {share(plan.accuracy)} in one stage."
    )


def _headlines(plan: DesignPlan) -> Iterator[Headline]:
    def note(as_sat: str) -> str:
        return "in the present design" if _is_as_sat(plan) else f"{as_sat} in the present design"

    for name, each in MEASURES.items():
        before = "not known" if getattr(plan, name) is None else note(_written(plan, name, plan.as_sat))
        yield Headline(each.title, _written(plan, name), before)
    yield Headline("Rater-hours", decimal(plan.rater_hours, 0), note(decimal(plan.as_sat.rater_hours, 0)))


def _figure(plan: DesignPlan, name: str) -> Figure:
    measure = MEASURES[name]

    def point(row: Forecast, label: str, colour: str, size: float) -> Points:
        value = getattr(row, name)
        words = f"{in_words(row)}: {_written(plan, name, row)}"
        return Points([row.rater_hours], [measure.scale * value], [words], colour, [size], name=label)

    layers: list[Layer] = []
    for n, (raters, group) in enumerate(groupby(plan.others, key=lambda row: row.raters)):
        hours, values = zip(*((row.rater_hours, measure.scale * getattr(row, name)) for row in group), strict=True)
        layers.append(Line(hours, values, f"{counted(raters, 'rater')} a station", _COLOURS[n], distinct_dash(n)))
    if (limit := plan.target.limits.get(name)) is not None:
        layers.append(Rule("y", measure.scale * limit, "Target"))
    layers.append(point(plan, "This design", AMBER, 15))
    if plan.cheapest:
        layers.append(point(plan.cheapest, "Cheapest", GREEN, 10))
    chart = Chart(Axis("Rater-hours"), Axis(measure.title), layers, height=300, legend=True)
    return Figure(measure.title, chart, f"{measure.meaning} Along a line, only the number of stations changes.")


_COLOURS = tuple(map(distinct_colour, (0, 5, 3)))


def table(plan: DesignPlan, with_others: bool = True) -> Table:
    named = [("This design", plan), ("Cheapest for the target", plan.cheapest), ("The present design", plan.as_sat)]
    rows = [(name, row) for name, row in named if row] + [("Another", row) for row in plan.others if with_others]
    sizes = {"stations": "Stations", "circuits": "Circuits", "raters": "Raters at each", "candidates": "Candidates"}
    columns = [(Column("Design"), [Cell(name) for name, _ in rows])]
    for name, heading in (sizes | {"rater_hours": "Rater-hours"}).items():
        columns.append((Column(heading, True), [number_cell(getattr(row, name), 0) for _, row in rows]))
    for name, each in MEASURES.items():
        values = [(_written(plan, name, row), getattr(row, name)) for _, row in rows]
        columns.append((Column(each.title, True), [Cell(text, v and each.scale * v) for text, v in values]))
    note = (
        f"Rater-hours count {plan.costs.minutes:g} minutes for each rating, and {plan.costs.briefing:g} to brief each "
        "rater. The stations, raters and candidates are taken to be like those of the exam."
    )
    return Table.by_columns("designs", columns, note=note)
