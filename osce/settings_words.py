"""Settings in sentences, for the record and the history. The pass rule has its own, in `standard.rule_words`."""

from osce.settings import Settings
from osce.sheets.choices import layout_choices

_BLANK_ITEMS = {"zero": "counts as zero", "prorate": "is left out, and its station is scored on the rest"}


def settings_in_words(settings: Settings) -> dict[tuple[str, ...], str]:
    """Each setting that differs from its default, by its place. Corrections and changes have their own words."""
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
        "seed": model.seed != 1 and f"The rater model's seed is {model.seed}.",
        "compare": model.compare and "All the rater models are compared.",
    }
    found: dict[tuple[str, ...], str] = {(name,): said for name, said in sentences.items() if isinstance(said, str)}
    found |= {("renames", r.of, r.name): f"The {r.of} “{r.name}” is taken to be “{r.to}”." for r in settings.renames}
    return found | layout_choices(settings)


def _all(values: list[float | str] | list[str]) -> str:
    return ", ".join(value if isinstance(value, str) else f"{value:g}" for value in values)
