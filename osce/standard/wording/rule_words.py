"""The pass rule, said back in sentences that any candidate may read."""

from collections.abc import Iterator, Sequence

from osce.exam.blueprint import Blueprint
from osce.exam.choices.changes import Absence, DropItem, DropRater, DropStation
from osce.exam.choices.regulations import Reporting, Rule, StandardSettings
from osce.exam.choices.settings import Settings
from osce.exam.words import agreeing, called, counted, listed
from osce.standard.rule.additions import additions

DERIVED = "The minimum of stations is the number that a candidate at the pass mark is expected to pass."
_PLAIN = Blueprint()
_BLANK_ITEMS = {
    "no_decision": "",
    "zero": "An item left blank counts as zero.",
    "prorate": "An item left blank is left out of its station's score.",
}


def rule_clauses(
    settings: Settings, stations: Sequence[str] = (), blueprint: Blueprint = _PLAIN, derived: int | None = None
) -> list[str]:
    """Everything that decides a result, the board's changes included. It names no candidate or rater.

    `derived` is the minimum of stations, if the rule derives it and it is known.
    """
    rule, has_forms = settings.rule, blueprint.forms or any(v.label != v.station for v in blueprint.variants)
    mark = "the mean of the cuts of the stations that they took" if has_forms else "the mean of the station cuts"
    if settings.standard.weighting == "sum_of_marks":
        mark += ", weighted by marks"
    mark += "".join(f", {'plus' if each.times > 0 else 'less'} {each.name}" for each in additions(settings))
    also = _stations_to_pass(rule, stations, blueprint, derived)
    sentences = [
        f"A candidate passes who scores at least {mark}{also and f', and passes {also}'}.",
        *domain_sentences(rule).values(),
        *recall_sentences(rule).values(),
        rounding_sentence(rule),
        *_what_counts(settings),
        blank_items_sentence(settings.standard),
    ]
    return [*filter(None, sentences), *further_clauses(settings)]


def rule_in_brief(settings: Settings, stations: Sequence[str], blueprint: Blueprint, derived: int | None) -> str:
    """What a candidate must do, without how the pass mark and the cuts are set."""
    rule = settings.rule
    needs = ["reach the pass mark"]
    if also := _stations_to_pass(rule, stations, blueprint, derived):
        needs.append(f"pass {also}")
    if domains := rule.critical_domains:
        needs.append(f"pass the {agreeing(len(domains), 'domain', 'domains')} {listed(domains, 40)}")
    said = ", and ".join(filter(None, (", ".join(needs[:-1]), needs[-1])))
    return " ".join([f"To pass, a candidate must {said}.", *recall_sentences(rule).values()])


def _stations_to_pass(rule: Rule, stations: Sequence[str], blueprint: Blueprint, derived: int | None) -> str:
    parts = _minimum(rule, blueprint.lengths(stations) if stations else [], derived)
    return ", including ".join([*parts, listed(rule.critical_stations, 40)] if rule.critical_stations else parts)


def further_clauses(settings: Settings) -> list[str]:
    """Those that a summary can leave out: where the minimum comes from, the weights, and how marks are reported."""
    derived = [DERIVED] if settings.rule.minimum_stations == "derived" else []
    return [*derived, *weight_sentences(settings.standard).values(), *reporting_sentences(settings.reporting).values()]


def _minimum(rule: Rule, lengths: list[int], derived: int | None) -> list[str]:
    count = rule.minimum_stations
    if count == "derived":
        if derived is None:
            return ["the minimum of stations"]
        if len(lengths) > 1:
            return [f"at least {counted(derived, 'station')} out of {lengths[-1]}, or the like share"]
        count = derived
    out_of = f" out of {listed(lengths, joint='or')}" if lengths else ""
    return [f"at least {counted(count, 'station')}{out_of}"] if count else []


def blank_items_sentence(standard: StandardSettings) -> str:
    return _BLANK_ITEMS[standard.blank_items]


def domain_sentences(rule: Rule) -> dict[str, str]:
    names = listed(rule.critical_domains, 40)
    return {"critical_domains": f"They must also reach the cut in {names}."} if names else {}


def recall_sentences(rule: Rule) -> dict[str, str]:
    if (sems := rule.recall_sems) is None:
        return {}
    by = f"{'at least' if sems > 0 else 'no more than'} {abs(sems):g} SEM {'above' if sems > 0 else 'below'}"
    found = {
        "recall": f"Whoever meets the rule in the first stage, and is {by if sems else 'at or above'} its standard, "
        "passes. The rest are recalled, and are judged on both stages together."
    }
    if (minimum := rule.minimum_over_both_stages) is not None:
        found["minimum_over_both"] = f"They must then pass at least {counted(minimum, 'station')} in all."
    elif rule.minimum_stations:
        found["minimum_over_both"] = "They must then pass the same share of the stations, rounded up."
    return found


def weight_sentences(standard: StandardSettings) -> dict[str, str]:
    stations = [f"{name} counts {_times(weight)}" for name, weight in standard.station_weights.items()]
    domains = [f"marks for {name} count {_times(weight)}" for name, weight in standard.domain_weights.items()]
    found = {"station_weights": stations and f"Among the stations, {listed(stations, 40)}."}
    found["domain_weights"] = domains and f"Within a station, {listed(domains, 40)}."
    return {name: said for name, said in found.items() if isinstance(said, str)}


def _times(weight: float) -> str:
    return {0.5: "half", 1: "once", 2: "twice"}.get(weight, f"{weight:g} times")


def reporting_sentences(reporting: Reporting) -> dict[str, str]:
    line = "the pass mark" if reporting.pass_mark_as is None else f"{reporting.pass_mark_as:g}"
    bands = [f"{name} from {start:g}" for name, start in sorted(reporting.bands.items(), key=lambda band: band[1])]
    found = {
        "pass_mark_as": reporting.pass_mark_as and f"Marks are reported on a scale where the pass mark is {line}.",
        "reported_places": reporting.decimal_places is not None
        and f"The reported mark is rounded to {_places(reporting.decimal_places, 'number')}, but not across {line}.",
        "bands": bands and f"A pass is graded {listed(bands, 30)}.",
        "cap_resits": reporting.cap_resits and f"A second or later attempt is reported as {line} at most.",
        "hold_fails_below": reporting.hold_fails_below and f"Every fail is reported as below {line}.",
    }
    return {name: said for name, said in found.items() if isinstance(said, str)}


def _places(places: int, whole: str) -> str:
    return counted(places, "decimal place") if places else f"the nearest whole {whole}"


def rounding_sentence(rule: Rule) -> str:
    if rule.decimal_places is None:
        return "Nothing is rounded."
    what = {
        ("both", False): "Exam scores and the pass mark are",
        ("both", True): "All scores, the cuts and the pass mark are",
        ("scores", False): "Exam scores are",
        ("scores", True): "Exam and station scores are",
        ("pass_mark", False): "The pass mark is",
        ("pass_mark", True): "The cuts and the pass mark are",
    }[rule.rounded, rule.round_stations]
    return f"{what} rounded to {_places(rule.decimal_places, 'percent')} before comparing, with halves going up."


def _what_counts(settings: Settings) -> Iterator[str]:
    changes = settings.changes
    dropped = [called("station", c.station) for c in changes if isinstance(c, DropStation)]
    dropped += [f"item {c.item} at {c.station}" for c in changes if isinstance(c, DropItem)]
    if dropped:
        yield f"The board has left out {listed(dict.fromkeys(dropped), 12)}."
    if settings.allowances:
        yield "Each rater's marks and grades are adjusted for how severe or lenient the board found them to be."
    for_everyone = [c for c in changes if isinstance(c, Absence) and c.candidate is None]
    if for_everyone and for_everyone[-1].action == "zero":
        yield "A station that was missed counts as zero, unless the board ruled otherwise for that candidate."
    if any(c.action in ("prorate", "discount") or (isinstance(c, DropRater) and c.prorate) for c in changes):
        share = ", and must pass the same share of them, rounded up" if settings.rule.minimum_stations else ""
        yield f"Anyone who is judged on fewer stations is held to the cuts of those stations{share}."
