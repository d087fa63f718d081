"""Was the exam fair? A sentence, a picture of each effect, what could not be known, and then the details."""

from collections.abc import Iterator
from itertools import groupby

from app.report.blocks.formats import about, coded
from app.report.blocks.kinds import Answer, Block, Bullets, Empty, Figure, Link, Panels, Section, Text
from app.report.pages.findings import OF_FAIRNESS, concerns
from app.report.pages.sections import places, verdict
from app.report.pages.sections.gaps import MOST_AT_A_GLANCE, OF_RATERS, effects_chart, effects_table, part_tables, slug
from app.report.pages.sections.raters.habits import habit_details, who_stands_out
from osce.exam.words import counted, listed
from osce.findings.about_fairness import Ends, facet_in_words
from osce.findings.finding import Finding
from osce.results import Result
from osce.results.fairness import Effect

_MOST_DRAWN = 24
_NEXT_TO_NOTHING = 0.05


def has_fairness(result: Result) -> bool:
    return result.fairness is not None


def fairness(result: Result, on_paper: bool = False) -> Iterator[Block]:
    """On paper, the findings are with the others, and the longest tables are left to the workbook."""
    if result.fairness is None:
        yield _nothing(result)
        return
    yield answer(result)
    if pictures := [*map(_at_a_glance, _by_facet(result)), *who_stands_out(result)]:
        yield Section("Each effect", [Text(_how_to_read(result)), Panels(pictures)], "effects")
    if unknown := about(result, "fairness"):
        rows = [f"{finding.message} {finding.advice}" for finding in unknown]
        yield Section("What could not be known, and what would make it known", [Bullets(rows)], "unknown")
    if details := list(_details(result, on_paper)):
        yield Section("The details", details, "details")


def _details(result: Result, on_paper: bool) -> Iterator[Block]:
    if not on_paper and (found := coded(result, *OF_FAIRNESS)):
        blocks = concerns(result, found, link=lambda each: what_if(result, each))
        yield Section(f"{counted(len(found), 'finding')}, with what to do", blocks, folded=True)
    for rows in _by_facet(result):
        if rows[0].kind == "group":
            tables = [effects_table(rows, f"groups-{slug(rows[0].facet)}"), *part_tables(rows)]
            title = f"Pass rates, stations and domains by {rows[0].facet}"
            yield from tables if on_paper else [Section(title, tables, folded=True)]
        elif rows[0].kind == "facet":
            yield from _facet(rows, on_paper)
    yield from habit_details(result, on_paper)


def _nothing(result: Result) -> Empty:
    if result.raters and result.severity is None:
        return verdict.no_severities(result, "The figures on fairness")
    text = "That needs a site, day, session, circuit, simulated patient, order or domains in the marks, or groups."
    return Empty("There is nothing to compare", text)


def answer(result: Result) -> Answer:
    compared = list(dict.fromkeys(facet_in_words(row.facet) for row in result.effects))
    detail = f"Candidates were compared by {listed(compared, 12)}." if compared else "Only raters were compared."
    if mixed := dict.fromkeys(
        facet_in_words(r.facet) for r in result.effects if r.kind == "facet" and not r.whole_exam
    ):
        detail += f" They met more than one {listed(mixed)}, so gaps there tend to even out, and are not counted."
    if about(result, "fairness"):
        detail += " Some things could not be known, and they are listed below."
    said = " ".join(f"{each}." for each in _in_brief(result))
    return Answer(said or "No gap is both clear and large.", f"{detail} None of this changes a decision.")


def _in_brief(result: Result) -> Iterator[str]:
    def subjects(*codes: str) -> list[str]:
        return list(dict.fromkeys(finding.subject or "" for finding in coded(result, *codes)))

    if facets := subjects("raters_differ_by_facet"):
        yield f"Raters' severity differs by {listed(facets)}"
    if facets := subjects("facet_gap", "group_gap"):
        yield f"Scores differ by {listed(facets)}"
    if stations := {finding.station for finding in coded(result, "station_group_gap")}:
        yield f"Groups fare differently at {counted(len(stations), 'station')}"
    for finding in coded(result, "exam_drift"):
        yield f"Marks {'fall' if finding.fields['points'] < 0 else 'rise'} through the day"
    if raters := subjects("rater_drift", "rater_group_gap", "rater_halo"):
        yield f"The marks of {counted(len(raters), 'rater')} are worth a closer look"


def what_if(result: Result, finding: Finding) -> Link:
    """The change that would answer a finding or, where none can, show whom it could have touched."""
    if finding.topic == "rater":
        number = places.rater_numbers(result)[finding.subject or ""]
        return Link("Try the exam without their marks", f"what-if?action=drop_rater&rater={number}#drop_rater")
    if finding.station in result.stations and len(result.stations) > 1:
        number = result.stations.index(finding.station) + 1
        path = f"what-if?action=drop_station&station={number}#drop_station"
        return Link(
            f"Try the exam without {finding.station}{', where it is widest' * (finding.code == 'group_gap')}", path
        )
    if finding.code == "raters_differ_by_facet" and result.rater_effect and result.rater_effect.allowances:
        return Link("Try it with raters' severity taken off", "what-if?action=remove_severity#remove_severity")
    return Link("See who would pass with a lower pass mark", "what-if?action=move_pass_mark#move_pass_mark")


def _by_facet(result: Result) -> Iterator[list[Effect]]:
    return (list(levels) for _, levels in groupby(result.effects, key=lambda row: (row.kind, row.facet)))


def _how_to_read(result: Result) -> str:
    text = "Lines are 95% intervals."
    if any(row.kind != "order" for row in result.effects):
        text = f"Each gap is from the whole exam, with each candidate set against their own cuts. {text}"
    if any(row.from_raters is not None for row in result.effects):
        text += f" “{OF_RATERS}” is the part that comes from meeting more severe or more lenient raters."
    return text


def _at_a_glance(rows: list[Effect]) -> Figure:
    first, facet = rows[0], facet_in_words(rows[0].facet)
    if first.kind == "order":
        caption = "From raters' first candidates to their last."
        if first.from_raters is not None:
            caption += " The raters' part is for the same candidates, early at one station and late at another."
        return Figure("Through the day", effects_chart(["All raters"], rows), caption)
    said, drawn = [], rows
    if len(rows) > MOST_AT_A_GLANCE:
        ranked, each_end = sorted(rows, key=lambda row: row.observed), MOST_AT_A_GLANCE // 2
        drawn = ranked[:each_end] + ranked[-each_end:]
        said.append(f"The lowest and the highest of {len(rows):,}, so some will stand out by chance.")
    if first.kind == "group":
        said.append("Among those with every mark. A bias that all raters share cannot be told from ability.")
    elif not first.whole_exam:
        said.append(f"Candidates met more than one {facet}, so these are single stations' scores.")
    if all(row.from_raters is None for row in rows):
        said.append("The raters' part cannot be known.")
    elif first.kind == "facet" and all(_is_next_to_nothing(row.from_raters_interval) for row in rows):
        said.append(f"Each {facet} had the same raters.")
    title = f"By {first.facet if first.kind == 'group' else facet}"
    return Figure(title, effects_chart(list(map(_named, drawn)), drawn), " ".join(said))


def _is_next_to_nothing(interval: Ends | None) -> bool:
    return interval is not None and max(map(abs, interval)) < _NEXT_TO_NOTHING


def _facet(rows: list[Effect], on_paper: bool) -> Iterator[Block]:
    facet, table = facet_in_words(rows[0].facet), effects_table(rows, f"by-{rows[0].facet}")
    if not on_paper:
        needs_a_picture = MOST_AT_A_GLANCE < len(rows) <= _MOST_DRAWN
        every = [Figure(f"Every {facet}", effects_chart(list(map(_named, rows)), rows))] if needs_a_picture else []
        yield Section(f"Means and pass rates by {facet}", [*every, table], folded=True)
    elif len(rows) <= _MOST_DRAWN:
        yield table


def _named(row: Effect) -> str:
    return f"{row.facet.capitalize()} {row.level}" if row.level.isdigit() and row.kind == "facet" else row.level
