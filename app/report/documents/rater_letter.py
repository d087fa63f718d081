"""The letter that tells one rater how they marked. It has only their own marks, against the group."""

from collections.abc import Iterator

from app.report import places
from app.report.blocks import Block, Bullets, Figure, Section, Text
from app.report.formats import marks, percent
from app.report.grading import marks_by_grade
from app.report.raters import shares_chart
from osce.findings import Finding, called, counted, listed
from osce.irt.severity import FEW_CANDIDATES
from osce.results import Rater, Result
from osce.results.model import RaterEstimate

_SUGGESTIONS = {
    "rater_severe": "Your marks run lower than colleagues'. Where you are torn between two marks, check that you are "
    "asking no more than the descriptor does.",
    "rater_lenient": "Your marks run higher than colleagues'. Where you are torn between two marks, check that the "
    "candidate did all that the descriptor asks.",
    "rater_inconsistent": "Candidates of similar ability sometimes had quite different marks from you. Marking each "
    "item as it happens, with the descriptors in view, usually helps.",
    "rater_restricted_range": "You used less of the scale than colleagues. The highest and lowest marks are there to "
    "be given, whenever a performance fits them.",
    "rater_severe_on_items": "On {items} you gave fewer marks than colleagues. The wording may be at fault, so please "
    "tell us how you read it.",
    "rater_lenient_on_items": "On {items} you gave more marks than colleagues. The wording may be at fault, so please "
    "tell us how you read it.",
}


def rater_letter(result: Result, rater: Rater) -> Iterator[Block]:
    model = result.rater_model
    estimate = next((row for row in model.raters if row.rater == rater.rater), None) if model else None
    found = [finding for finding in result.findings if finding.topic == "rater" and finding.subject == rater.rater]
    where = f" at {listed(rater.stations)}" if len(result.stations) > 1 else ""
    yield Text(f"Dear {called('Rater', rater.rater)},")
    yield Text(
        f"Thank you for examining. You marked {counted(rater.candidates, 'candidate')}{where}, and gave them "
        f"{percent(rater.mean_score, 0)} of the marks on average. Raters seldom get to see how their marking sits "
        "beside their colleagues', so here is yours."
    )
    yield Section("Your marks beside colleagues'", list(_level(rater, estimate, found)))
    if found:
        yield Section("For next time", [Bullets([_suggestion(result, finding) for finding in found])])
    # One colleague is no group: their line would be their own marks.
    in_a_group = all(sum(station in other.stations for other in result.raters) > 2 for station in rater.stations)
    if in_a_group and (grades := list(marks_by_grade(result, rater, "You", "your"))):
        yield Section("Your marks and your global grades", grades)
    for use in estimate.scales[:2] if estimate else ():
        rows = [
            ("You", use.shares),
            *([("Colleagues", use.colleague_shares)] if use.colleague_shares and in_a_group else []),
        ]
        yield Figure(f"How often you gave each mark, on items marked {marks(use.marks)}", shares_chart(use.marks, rows))
    yield Text("The exam could not run without you, and we hope that you will join us again.")
    yield Text("The exam office")


def _level(rater: Rater, estimate: RaterEstimate | None, found: list[Finding]) -> Iterator[Block]:
    if estimate is None or (gap := estimate.gap) is None:
        yield Text("This time, the marks cannot show whether yours run higher or lower than colleagues'.")
        return
    flags = [finding for finding in found if finding.code in ("rater_severe", "rater_lenient")]
    for flag in flags:
        side, where = "fewer" if flag.code == "rater_severe" else "more", f" at {flag.station}" if flag.station else ""
        yield Text(
            f"Allowing for whom you saw, you gave about {flag.size:.0f} {side} marks in every 100{where} than "
            "colleagues would have. Differences like this are common, and do not mean that you marked wrongly."
        )
    if flags and estimate.colleagues == 1:
        yield Text("You could be compared with only one colleague, so the difference may as well be theirs.")
    if not flags and estimate.by_own_cluster:
        yield Text("Circuits could not be compared this time, but within yours nothing about your marks stood out.")
    elif not flags and gap.interval[0] <= 0 <= gap.interval[1]:
        yield Text("Allowing for whom you saw, your marks were in line with colleagues', as far as this exam can show.")
    elif not flags:
        yield Text(
            f"Allowing for whom you saw, you gave about {abs(gap.points):.0f} {'fewer' if gap.points < 0 else 'more'} "
            "marks in every 100 than colleagues would have. That is too small, or too uncertain, "
            "to call for any change."
        )
    if rater.candidates < FEW_CANDIDATES:
        yield Text("You saw only a few candidates, so please take this as a rough guide.")


def _suggestion(result: Result, finding: Finding) -> str:
    labels = places.item_labels(result)
    names = (
        f"{item} ({label})" if (label := labels.get((finding.station or "", item))) else item for item in finding.items
    )
    return _SUGGESTIONS[finding.code].format(items=f"{'item' if len(finding.items) == 1 else 'items'} {listed(names)}")
