"""The pass rule, said back in sentences that any candidate may read."""

from collections.abc import Iterator

from osce.exam.changes import Absence, DropItem, DropRater, DropStation
from osce.exam.regulations import Rule
from osce.exam.settings import Settings
from osce.exam.words import called, counted, listed
from osce.standard.additions import additions

_BLANK_ITEMS = {
    "no_decision": "",
    "zero": "An item left blank counts as zero.",
    "prorate": "An item left blank is left out of its station's score.",
}


def rule_sentence(settings: Settings, stations: int | None = None) -> str:
    """Everything that decides a result, the board's changes included. It names no candidate or rater."""
    rule, mark = settings.rule, "the mean of the station cuts"
    if settings.standard.weighting == "sum_of_marks":
        mark += ", weighted by marks"
    mark += "".join(f", {'plus' if each.times > 0 else 'less'} {each.name}" for each in additions(settings))
    out_of = f" out of {stations}" if stations else ""
    also = [f"at least {counted(rule.minimum_stations, 'station')}{out_of}"] if rule.minimum_stations else []
    also += [listed(rule.critical_stations, 40)] if rule.critical_stations else []
    clauses = f", and passes {', including '.join(also)}" if also else ""
    sentences = [
        f"A candidate passes who scores at least {mark}{clauses}.",
        rounding_sentence(rule),
        *_what_counts(settings),
        _BLANK_ITEMS[settings.standard.blank_items],
    ]
    return " ".join(filter(None, sentences))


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
    places = counted(rule.decimal_places, "decimal place") if rule.decimal_places else "the nearest whole percent"
    return f"{what} rounded to {places} before comparing, with halves going up."


def _what_counts(settings: Settings) -> Iterator[str]:
    changes = settings.changes
    dropped = [called("station", c.station) for c in changes if isinstance(c, DropStation)]
    dropped += [f"item {c.item} at {c.station}" for c in changes if isinstance(c, DropItem)]
    if dropped:
        yield f"The board has left out {listed(dict.fromkeys(dropped), 12)}."
    for_everyone = [c for c in changes if isinstance(c, Absence) and c.candidate is None]
    if for_everyone and for_everyone[-1].action == "zero":
        yield "A station that was missed counts as zero, unless the board ruled otherwise for that candidate."
    if any(c.action == "prorate" or (isinstance(c, DropRater) and c.prorate) for c in changes):
        share = ", and must pass the same share of them, rounded up" if settings.rule.minimum_stations else ""
        yield f"Anyone who is judged on fewer stations is held to the cuts of those stations{share}."
