"""Settings in sentences, for the record and the history."""

from osce.exam.choices.settings import Correction, Settings
from osce.exam.words import counted
from osce.sheets.choices import layout_choices
from osce.standard.wording.rule_words import (
    DERIVED,
    recall_sentences,
    reporting_sentences,
    rounding_sentence,
    weight_sentences,
)

_BLANK_ITEMS = {"zero": "counts as zero", "prorate": "is left out, and its station is scored on the rest"}


def rule_in_words(settings: Settings) -> dict[tuple[str, ...], str]:
    """The pass rule clause by clause, so that a change to it can be named."""
    rule, by_marks = settings.rule, settings.standard.weighting == "sum_of_marks"
    added = f"{abs(rule.sem_added):g} SEM is {'added to' if rule.sem_added > 0 else 'taken from'} the standard."
    count = rule.minimum_stations
    minimum = DERIVED if count == "derived" else f"A candidate must pass at least {counted(count, 'station')}."
    sentences = {
        "weighting": f"Stations count {'by their marks' if by_marks else 'equally'}.",
        "sem_added": added if rule.sem_added else "No SEM is added to the standard.",
        "minimum_stations": minimum if rule.minimum_stations else "There is no minimum of stations to pass.",
        "rounding": rounding_sentence(rule),
        **recall_sentences(rule),
        **weight_sentences(settings.standard),
        **reporting_sentences(settings.reporting),
    }
    found: dict[tuple[str, ...], str] = {("rule", name): said for name, said in sentences.items()}
    found |= {("rule", "domain", name): f"Everyone must reach the cut in {name}." for name in rule.critical_domains}
    return found | {("rule", "critical", name): f"Everyone must pass {name}." for name in rule.critical_stations}


def settings_in_words(settings: Settings) -> dict[tuple[str, ...], str]:
    """Each other setting that differs from its default, by its place. Corrections and changes have their own words."""
    standard, linking, model = settings.standard, settings.linking, settings.model
    sentences = {
        "grades": standard.grades and f"The global grades run {_all(standard.grades)}, from worst to best.",
        "borderline_grade": standard.borderline_grade is not None
        and f"The borderline grade is {_all([standard.borderline_grade])}.",
        "blank_items": standard.blank_items in _BLANK_ITEMS and f"A blank item {_BLANK_ITEMS[standard.blank_items]}.",
        "angoff": standard.angoff is not None and f"The Angoff standard, as a cross-check, is {standard.angoff:g}%.",
        "candidates": linking.candidates and f"These candidates are only for linking: {_all(linking.candidates)}.",
        "raters": linking.raters and f"These raters' marks are only for linking: {_all(linking.raters)}.",
        "allocated_at_random": linking.allocated_at_random and "Candidates were put in circuits by lot.",
        "model": model.name != "auto"
        and ("The rater model is switched off." if model.name == "none" else f"The rater model is {model.name}."),
        "groups": (groups := settings.fairness.groups) and f"These columns of the class list are kept: {_all(groups)}.",
        "seed": model.seed != 1 and f"The rater model's seed is {model.seed}.",
        "anchors": settings.anchors and str(settings.anchors),
        "compare": model.compare and "All the rater models are compared.",
    }
    found: dict[tuple[str, ...], str] = {(name,): said for name, said in sentences.items() if isinstance(said, str)}
    found |= {("renames", r.of, r.name): f"The {r.of} “{r.name}” is taken to be “{r.to}”." for r in settings.renames}
    found |= {
        ("angoff_cuts", name): f"An Angoff panel set the cut at {name} to {cut:g}%."
        for name, cut in standard.angoff_cuts.items()
    }
    return found | layout_choices(settings)


def _all(values: list[float | str] | list[str]) -> str:
    return ", ".join(value if isinstance(value, str) else f"{value:g}" for value in values)


def corrections_in_words(settings: Settings) -> list[tuple[Correction, str]]:
    """Each with its reason. Of two values for one cell the later holds, and the earlier says so."""
    last = {each.place: each for each in settings.corrections if each.action == "set"}

    def said(each: Correction) -> str:
        replaced = each.action == "set" and last[each.place] is not each
        return f"{'Replaced by a later correction: ' if replaced else ''}{each}. Reason: {each.reason}"

    return [(each, said(each)) for each in settings.corrections]
