"""One rater's page, for a reader with no statistics."""

from collections.abc import Iterator

from app.report import places, verdict
from app.report.blocks import Answer, Block, Figure, Headline, Headlines, Link, Notes, Section, Text
from app.report.findings import concerns
from app.report.formats import about, coded, decimal, marks, percent, share, span
from app.report.grading import marks_by_grade
from app.report.raters import GAP_AXIS, has_slopes, interval_chart, shares_chart
from osce.findings import Finding, called, counted, listed
from osce.irt.models import MODELS
from osce.irt.severity import NOTABLE_POINTS
from osce.results import Rater, Result
from osce.results.model import Gap, RaterEstimate, RaterModel, ScaleUse

_NOTABLE_SHARE = 0.1


def feedback(result: Result, rater: Rater) -> Iterator[Block]:
    model = result.rater_model
    estimate = next((row for row in model.raters if row.rater == rater.rater), None) if model else None
    where = f" at {listed(rater.stations)}" if result.counts.stations > 1 else ""
    workload = f"{counted(rater.scores, 'score')} for {counted(rater.candidates, 'candidate')}{where}"
    if model is None or estimate is None:
        yield Answer(
            f"{called('Rater', rater.rater)} gave {workload}.", f"Their mean mark was {percent(rater.mean_score, 1)}."
        )
        left_out = coded(result, "stations_not_modelled")
        yield from _grades(result, rater)
        yield Notes(left_out) if left_out else verdict.no_estimates(result, "Estimates of severity")
        return
    name, found = called("Rater", rater.rater), [f for f in about(result, "rater") if f.subject == rater.rater]
    slopes = has_slopes(result)
    yield Answer(_severity(name, estimate.gap, found), f"This rests on {workload}. {_how_sure(estimate)}")
    yield Headlines(list(_headlines(rater, estimate, slopes)))
    yield Notes(about(result, "linking"))
    if found:
        yield Section("Worth a look", concerns(result, found, linked=False))
    yield from _grades(result, rater)
    if not model.items:
        return
    if slopes:
        yield Section("Consistency", [Text(_consistency(estimate, found))])
    yield Section("Use of the scale", [block for use in estimate.scales for block in scale_use(name, use)], "scale")
    yield Section("Item by item", list(_by_item(result, model, rater)), "items")


def _grades(result: Result, rater: Rater) -> Iterator[Block]:
    if blocks := list(marks_by_grade(result, rater, called("Rater", rater.rater), "this rater's")):
        yield Section("Marks for each global grade", blocks, "grades")


def _severity(name: str, gap: Gap | None, found: list[Finding]) -> str:
    if gap is None:
        return f"These marks cannot show whether {name} is severe or lenient."
    side = "lower" if gap.points < 0 else "higher"
    flags = [finding for finding in found if finding.code in ("rater_severe", "rater_lenient")]
    if stations := [finding.station for finding in flags if finding.station]:
        return f"{name} marks differently from colleagues at {listed(stations)}."
    if flags:
        return f"{name} marks about {counted(round(abs(gap.points)), 'point')} {side} than colleagues."
    if abs(gap.points) >= NOTABLE_POINTS:
        return f"{name} may mark {side} than colleagues, but does not clearly stand out among them."
    if gap.interval[0] <= 0 <= gap.interval[1]:
        return f"{name}'s marks are not clearly higher or lower than colleagues'."
    return f"{name} marks slightly {side} than colleagues, by too little to matter."


def _how_sure(estimate: RaterEstimate) -> str:
    if estimate.gap is None:
        return "No colleague who marked the same items is linked to them through shared candidates."
    if estimate.by_own_cluster:
        return (
            "No colleague at the station is firmly linked to them, so the points are against what the same candidates' "
            "other stations would lead one to expect. What all those raters share cannot be known."
        )
    return (
        "Points are percentage points, against what colleagues would give the same candidates on the same items. "
        "Only colleagues who are linked through shared candidates count."
    )


def _headlines(rater: Rater, estimate: RaterEstimate, slopes: bool) -> Iterator[Headline]:
    if gap := estimate.gap:
        yield Headline(
            "Against colleagues", f"{decimal(gap.points, 1, True)} points", f"likely {span(gap.interval, 1)}"
        )
    if estimate.own_share is not None:
        rest = "the rest is the typical rater"
        yield Headline(
            f"Rests on their own {counted(rater.candidates, 'candidate')}", share(estimate.own_share, 0), rest
        )
    if slopes and estimate.consistency_interval:
        yield Headline("Consistency", decimal(estimate.consistency), f"likely {span(estimate.consistency_interval)}")
    yield Headline("Mean mark", percent(rater.mean_score, 1), counted(rater.candidates, "candidate"))


def _consistency(estimate: RaterEstimate, found: list[Finding]) -> str:
    meaning = "Consistency is how closely a rater's marks follow the candidates' ability; the typical rater scores 1."
    if estimate.gap is None or estimate.by_own_cluster:
        return f"{meaning} With no colleague to compare, it mostly reflects the station and its candidates."
    if estimate.consistency_interval and estimate.consistency_interval[0] > 1:
        return f"{meaning} These marks tell stronger from weaker candidates more sharply than most."
    if any(finding.code == "rater_inconsistent" for finding in found):
        return f"{meaning} These marks do so less than most, so similar candidates may get different marks."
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
