"""The letter that tells one rater how they marked. It has only their own marks, against the group."""

from collections.abc import Iterator

from app.report.blocks.formats import about, marks, percent
from app.report.blocks.kinds import Block, Bullets, Figure, Section, Text
from app.report.pages.rater import whom_they_marked
from app.report.pages.raters import compared_with, estimate_of, severity_of, shares_chart
from app.report.pages.sections import places, verdict
from app.report.pages.sections.grading import grading_in_words, marks_by_grade
from app.report.pages.sections.rater_marks import video_table
from osce.exam.words import called, listed
from osce.findings.about_raters import FEW_CANDIDATES, TO_THE_RATER
from osce.findings.finding import Finding
from osce.results import Rater, Result, SetAside
from osce.results.model import PostEstimate, RaterSeverity

_ONE_COLLEAGUE = "the one colleague you could be compared with"


def letters(result: Result) -> Iterator[tuple[str, Iterator[Block]]]:
    """Each rater's name and letter. Those with no marks left come last, so the rest are numbered as their pages are."""
    yield from ((rater.rater, rater_letter(result, rater)) for rater in result.raters)
    counted = {rater.rater for rater in result.raters}
    for name in dict.fromkeys(row.rater for row in result.set_aside if row.rater not in counted):
        yield name, _all_set_aside(result, name)


def rater_letter(result: Result, rater: Rater) -> Iterator[Block]:
    severity, estimate = severity_of(result, rater.rater), estimate_of(result, rater.rater)
    found = [finding for finding in result.findings if finding.topic == "rater" and finding.subject == rater.rater]
    dropped = [row for row in result.set_aside if row.rater == rater.rater]
    yield Text(f"Dear {called('Rater', rater.rater)},")
    yield Text(f"Thank you for examining. {_work(rater, name_stations=len(result.stations) > 1 or bool(dropped))}")
    if dropped:
        yield Text(f"{' '.join(map(_set_aside, dropped))} Marks that were set aside are left out of this letter.")
    level = _level(result, rater, severity, found) if severity else [_why_not_compared(result)]
    yield Section("Your marks beside colleagues'", list(map(Text, level)))
    if found:
        suggestions = dict.fromkeys(_suggestion(result, rater, finding) for finding in found)
        yield Section("For next time", [Bullets(list(suggestions))])
    in_a_group = _in_a_group(result, rater)
    if seen := [row for row in rater.video_marks if row.colleagues > 1]:
        yield Section("The videos that you marked", [video_table(result, seen, "Your", with_range=False)])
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


def _all_set_aside(result: Result, name: str) -> Iterator[Block]:
    """The board's reason is for its own record, and may name others."""
    dropped = [row for row in result.set_aside if row.rater == name]
    marked = listed(f"{whom_they_marked(row.candidates, row.videos)} at {row.station}" for row in dropped)
    yield Text(f"Dear {called('Rater', name)},")
    yield Text(f"Thank you for examining. You marked {marked}.")
    text = "The board set aside all of your marks, so they do not count towards any result."
    if whole := [row.station for row in dropped if row.whole_station]:
        text += f" It did the same with every rater's marks at {listed(whole)}."
    yield Text(f"{text} This letter therefore has no feedback on them.")
    yield Text("We are grateful for your time. If you would like to talk about this, please get in touch.")
    yield Text("The exam office")


def _set_aside(row: SetAside) -> str:
    if row.whole_station:
        return f"The board set aside every rater's marks at {row.station}, including yours."
    whom = whom_they_marked(row.candidates, row.videos)
    return f"The board set aside {'some of ' if row.partly else ''}your marks at {row.station}, for {whom}."


def _work(rater: Rater, name_stations: bool) -> str:
    where = f" at {listed(rater.stations)}" if name_stations else ""
    marked = f"You marked {whom_they_marked(rater.candidates, rater.videos)}{where}"
    if rater.mean_score is None:
        return f"{marked}."
    whom = "the candidates" if rater.videos else "them"
    return f"{marked}, and gave {whom} {percent(rater.mean_score, 0)} of the marks on average."


def _in_a_group(result: Result, rater: Rater) -> bool:
    """One colleague is no group: their line would be their own marks."""
    others = [other for other in result.raters if other.rater != rater.rater]
    return all(
        sum(station in other.stations and station not in other.unvarying_at for other in others) > 1
        for station in rater.stations
    )


def _why_not_compared(result: Result) -> str:
    if any(finding.code == "fit_failed" for finding in about(result, "adjustment")):
        state = "could not be completed for this exam"
    elif result.severity or about(result, "adjustment"):
        state = "could not be run on your marks"
    elif verdict.is_from_first_release(result):
        state = "was not run for this exam"
    else:
        state = "had not finished when this letter was written"
    return (
        f"The analysis that allows for whom each rater saw {state}. So this letter does not say whether colleagues "
        "would have given your candidates higher or lower marks."
    )


def _level(result: Result, rater: Rater, estimate: RaterSeverity, found: list[Finding]) -> Iterator[str]:
    flags = [finding for finding in found if finding.code in ("rater_severe", "rater_lenient")]
    for flag in flags:
        points, against = (flag.size or 0) * (-1 if flag.code == "rater_severe" else 1), compared_with(result, flag)
        yield _difference(points, against, flag.station)
        if against.colleagues == 1 and not rater.unvarying_at:
            yield "With only two of you, the difference may as well be theirs."
    if flags and not rater.unvarying_at:
        yield "Differences like this are common, and do not mean that you marked wrongly."
    if not flags:
        yield _unflagged(estimate)
    if not flags and estimate.gap is None:
        return
    if estimate.colleagues > 1:
        yield from grading_in_words(estimate, "You")
    if any(each.by_own_cluster for each in [compared_with(result, flag) for flag in flags] or [estimate]):
        yield (
            "Not all of your station's raters shared enough candidates with you, so we allowed for how each group of "
            "candidates did at their other stations. That cannot show anything that all of a circuit's raters share."
        )
    if rater.candidates + rater.videos < FEW_CANDIDATES:
        yield "You saw only a few candidates, so please take this as a rough guide."


def _others(count: int | None) -> str:
    return _ONE_COLLEAGUE if count == 1 else "colleagues"


def _difference(points: float, against: RaterSeverity | PostEstimate, station: str | None = None) -> str:
    return (
        f"Allowing for whom you saw, you gave about {abs(points):.0f} {'fewer' if points < 0 else 'more'} marks in "
        f"every 100{f' at {station}' if station else ''} than {_others(against.colleagues)} would have."
    )


def _unflagged(estimate: RaterSeverity) -> str:
    if (gap := estimate.gap) is None:
        return (
            "This time there was no colleague with whom you could fairly be compared, so the marks cannot show "
            "whether others would have given your candidates higher or lower marks."
        )
    if gap.interval[0] <= 0 <= gap.interval[1]:
        others = _others(estimate.colleagues)
        return f"Allowing for whom you saw, on average you did not mark clearly higher or lower than {others}."
    return f"{_difference(gap.points, estimate)} That is too small, or too uncertain, to call for any change."


def _suggestion(result: Result, rater: Rater, finding: Finding) -> str:
    if finding.code == "rater_restricted_range" and rater.unvarying_at:
        return TO_THE_RATER["rater_unvarying"].format(
            where=f" at {listed(rater.unvarying_at)}" if len(rater.stations) > 1 else ""
        )
    labels = places.item_labels(result)
    names = (
        f"{item} ({label})" if (label := labels.get((finding.station or "", item))) else item for item in finding.items
    )
    items = f"{'item' if len(finding.items) == 1 else 'items'} {listed(names)}"
    others = _others(compared_with(result, finding).linked_colleagues)
    return TO_THE_RATER[finding.code].format(items=items, others=others)
