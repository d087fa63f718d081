"""One rater's page, for a reader with no statistics."""

from collections.abc import Iterable, Iterator, Sequence

from app.report.blocks.formats import about, coded, decimal, marks, percent, share, span, tally
from app.report.blocks.kinds import Answer, Block, Figure, Headline, Headlines, Link, Notes, Section, Text
from app.report.blocks.row_charts import GAP_AXIS, interval_chart, shares_chart
from app.report.pages.findings import concerns
from app.report.pages.sections import places, verdict
from app.report.pages.sections.raters.estimates import estimate_of, has_slopes, severity_of
from app.report.pages.sections.raters.grading import grading_in_words, marks_by_grade
from app.report.pages.sections.raters.rater_marks import their_candidates, videos
from osce.effects.raters import Given
from osce.exam.words import agreeing, called, counted, listed
from osce.findings.about_raters import NOTABLE_POINTS, ONLY_TWO
from osce.findings.finding import Finding
from osce.irt.models import MODELS
from osce.results import Rater, Result
from osce.results.model import RaterEstimate, RaterModel, RaterSeverity, ScaleUse

_NOTABLE_SHARE = 0.1
_MOSTLY_THEIR_OWN = 0.8


def rater_page(
    result: Result, rater: Rater, given: Sequence[Given] = (), past: Iterable[Block] = ()
) -> Iterator[Block]:
    model, estimate, name = result.rater_model, estimate_of(result, rater.rater), called("Rater", rater.rater)
    found = [finding for finding in about(result, "rater") if finding.subject == rater.rater]
    slopes, workload, severity = has_slopes(result), _workload(result, rater), severity_of(result, rater.rater)
    if severity is None:
        mean = "" if rater.mean_score is None else f"Their mean mark was {percent(rater.mean_score, 1)}."
        yield Answer(f"{name} gave {workload}.", mean)
        left_out = Text("Nearly everyone got the same marks there, so they cannot show whether a rater is severe.")
        yield left_out if result.severity else verdict.no_severities(result, "Estimates of severity")
    else:
        yield Answer(
            _severity(name, severity, found), f"This rests on {workload}. {' '.join(_how_sure(rater, severity))}"
        )
        yield Headlines(list(_headlines(rater, severity, estimate if slopes else None)))
        yield from map(Text, grading_in_words(severity, "They"))
    if dropped := [row.station for row in result.set_aside if row.rater == rater.rater]:
        yield Text(f"The board set aside marks that they gave at {listed(dropped)}. Those are not counted here.")
    yield Notes([*about(result, "linking"), *coded(result, "model_of_totals")])
    if found:
        yield Section("Worth a look", concerns(result, found, linked=False))
    yield from past
    yield from videos(result, rater)
    yield from their_candidates(result, rater, given)
    yield from _grades(result, rater)
    if model is None or estimate is None or not model.items:
        return
    if slopes:
        yield Section("Consistency", [Text(_consistency(estimate, found))])
    yield Section("Use of the scale", [block for use in estimate.scales for block in scale_use(name, use)], "scale")
    yield Section("Item by item", list(_by_item(result, model, rater)), "items")


def whom_they_marked(candidates: int, videos: int) -> str:
    return tally({"candidate": candidates, "linking video": videos})


def _workload(result: Result, rater: Rater) -> str:
    where = f" at {listed(rater.stations)}" if result.counts.stations > 1 else ""
    if not rater.videos:
        return f"{counted(rater.scores, 'score')} for {counted(rater.candidates, 'candidate')}{where}"
    return f"marks for {whom_they_marked(rater.candidates, rater.videos)}{where}"


def _grades(result: Result, rater: Rater) -> Iterator[Block]:
    if blocks := list(marks_by_grade(result, rater, called("Rater", rater.rater), "this rater's")):
        yield Section("Marks for each global grade", blocks, "grades")


def _severity(name: str, estimate: RaterSeverity, found: list[Finding]) -> str:
    flags = [finding for finding in found if finding.code in ("rater_severe", "rater_lenient")]
    if stations := [finding.station for finding in flags if finding.station]:
        return f"{name} marks differently from colleagues at {listed(stations)}."
    if (gap := estimate.gap) is None:
        return f"These marks cannot show whether {name} is severe or lenient."
    side, others = (
        "lower" if gap.points < 0 else "higher",
        "one colleague" if estimate.colleagues == 1 else "colleagues",
    )
    if flags:
        return f"{name} marks about {counted(round(abs(gap.points)), 'point')} {side} than {others}."
    if abs(gap.points) >= NOTABLE_POINTS:
        return f"{name} may mark {side} than {others}, but does not clearly stand out."
    if gap.interval[0] <= 0 <= gap.interval[1]:
        return f"On average, {name} does not mark clearly higher or lower than {others}."
    return f"{name} marks slightly {side} than {others}, by too little to matter."


def _how_sure(rater: Rater, estimate: RaterSeverity) -> Iterator[str]:
    others = counted(estimate.colleagues, "colleague")
    if estimate.gap is None:
        vary = " and whose marks vary" if estimate.colleagues_left_out else ""
        yield f"No colleague who marked the same items{vary} is firmly linked to them through shared candidates."
        return
    if estimate.by_own_cluster:
        yield f"Points are percentage points, against {others} on the same items."
        if linked := estimate.linked_colleagues:
            yield f"Of those, {linked} {agreeing(linked, 'is', 'are')} firmly linked to them."
        yield (
            "For colleagues who are not firmly linked, the points are beyond how their candidates differ at their "
            "other stations. What all the raters of one group share cannot be known."
        )
    else:
        yield f"Points are percentage points, against what {others} would give the same candidates on the same items."
        yield "Only colleagues who are linked through shared candidates count."
    if estimate.own_share is not None and estimate.own_share < _MOSTLY_THEIR_OWN:
        yield f"It rests {share(estimate.own_share, 0)} on their own marks, and otherwise on the typical rater."
    if left_out := estimate.colleagues_left_out:
        yield f"The comparison leaves out {counted(left_out, 'rater')} whose marks hardly vary."
    if estimate.colleagues == 1 and not rater.unvarying_at:
        yield ONLY_TWO


def _headlines(rater: Rater, severity: RaterSeverity, estimate: RaterEstimate | None) -> Iterator[Headline]:
    gaps = (
        ("Against colleagues", severity.gap, 1, "points"),
        ("In global grades", severity.grade_gap, 2, "grades"),
        ("Their borderline", severity.borderline_gap, 1, "points"),
    )
    for label, gap, digits, unit in gaps:
        if gap:
            yield Headline(label, decimal(gap.points, digits, True), f"{unit}, likely {span(gap.interval, digits)}")
    if estimate and estimate.consistency_interval:
        yield Headline("Consistency", decimal(estimate.consistency), f"likely {span(estimate.consistency_interval)}")
    if rater.mean_score is not None:
        yield Headline("Mean mark", percent(rater.mean_score, 1), counted(rater.candidates, "candidate"))


def _consistency(estimate: RaterEstimate, found: list[Finding]) -> str:
    meaning = "Consistency is how closely a rater's marks follow the candidates' ability; the typical rater scores 1."
    if estimate.consistency is None:
        return f"{meaning} These marks vary too little to show it, so no figure is given."
    # A fit that an earlier version stored does not count the linked colleagues.
    if not estimate.colleagues or (estimate.by_own_cluster and not estimate.linked_colleagues):
        return f"{meaning} With no linked colleague to compare, it mostly reflects the station and its candidates."
    if any(finding.code == "rater_inconsistent" for finding in found):
        return f"{meaning} These marks do so less than most, so similar candidates may get different marks."
    if any(finding.code == "rater_restricted_range" for finding in found):
        return f"{meaning} These marks use little of the scale, which can raise the figure, so it says little."
    if estimate.consistency_interval and estimate.consistency_interval[0] > 1:
        return f"{meaning} These marks tell stronger from weaker candidates more sharply than most."
    return f"{meaning} Nothing about the consistency of these marks stands out."


def scale_use(name: str, use: ScaleUse) -> Iterator[Block]:
    rows = [(name, use.shares)]
    favourite = use.shares.index(max(use.shares))
    text = f"The mark given most often was {use.marks[favourite]:g} ({share(use.shares[favourite], 0)} of scores)."
    if others := use.colleague_shares:
        rows.append(("Colleagues", others))
        k = max(range(len(others)), key=lambda k: abs(use.shares[k] - others[k]))
        if abs(use.shares[k] - others[k]) >= _NOTABLE_SHARE:
            text += f" The biggest difference is in the mark {use.marks[k]:g}: {share(use.shares[k], 0)} of scores,"
            text += f" against {share(others[k], 0)} for colleagues."
        else:
            text += " Colleagues spread their marks in much the same way."
    yield Text(text)
    caption = "Colleagues marked the same items, but may have seen other candidates." if others else ""
    yield Figure(f"Items marked {marks(use.marks)}", shares_chart(use.marks, rows), caption)


def _by_item(result: Result, model: RaterModel, rater: Rater) -> Iterator[Block]:
    pairs = [pair for pair in model.pairs if pair.rater == rater.rater]
    several = len(rater.stations) > 1
    names = {key: f"{key[0]}: {name}" if several else name for key, name in places.item_names(result).items()}
    rows = [(names[p.station, p.item], p.gap.points, p.gap.interval) for p in pairs if p.gap]
    if rows and MODELS[model.model].interaction:
        caption = "Lines are 95% intervals. One that crosses zero shows no clear difference on that item."
        yield Figure("Marks against colleagues on each item", interval_chart(rows, GAP_AXIS, 0, 1), caption)
    link = Link("See this rater's curves", places.curves_path(model, pairs[0].station, pairs[0].item, rater.rater))
    yield Text("The curves show how likely each mark is, from this rater, for a candidate of any ability.", link)
