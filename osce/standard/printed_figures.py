"""Figures printed so that a reader who applies the rule to them reaches the decision that was made."""

from collections.abc import Callable

from osce.exam.settings import Rule, Settings
from osce.results.standard import Standard
from osce.standard.additions import additions
from osce.standard.rounding import reaches, reaches_cut, rounded_mark, rounded_score


def pass_mark_sum(settings: Settings, standard: Standard) -> str:
    """How the standard becomes the pass mark, in figures. It is empty where the two are the same."""
    terms, rule = additions(settings, standard.sem, standard.error), settings.rule
    if not terms or standard.pass_mark is None:
        return ""
    total, mark = standard.cut + sum(each.points or 0 for each in terms), standard.pass_mark
    added = "".join(f" {'+' if each.times > 0 else '−'} {abs(each.points or 0):.2f} ({each.name})" for each in terms)
    result = f"{total:.2f}%"
    if rule.decimal_places is not None and rule.rounded != "scores":
        places = _fewest_places(lambda n: bool(rounded_mark(round(total, n), rule) == mark), rule.decimal_places + 2)
        result = f"{total:.{places}f}%, rounded to {mark:.{rule.decimal_places}f}%"
    return f"The pass mark is worked out as {standard.cut:.2f} (the mean of the cuts){added} = {result}."


def places_for_exam(score: float, pass_mark: float, rule: Rule) -> int:
    """The decimal places at which a printed score and pass mark lead to the same verdict as the exact ones."""
    return _places_for(lambda a, b: bool(reaches(rounded_score(a, rule), b)), score, pass_mark)


def places_for_station(score: float, cut: float, rule: Rule) -> int:
    """As `places_for_exam`, for a station's score and its cut."""
    return _places_for(lambda a, b: bool(reaches_cut(a, b, rule)), score, cut)


def _places_for(passes: Callable[[float, float], bool], score: float, mark: float) -> int:
    verdict = passes(score, mark)
    return _fewest_places(lambda places: passes(round(score, places), round(mark, places)) == verdict)


def _fewest_places(are_enough: Callable[[int], bool], least: int = 2) -> int:
    return next(filter(are_enough, range(least, 10)), 10)
