"""Figures printed so that a reader who applies the rule to them reaches the decision that was made."""

from collections.abc import Callable

from osce.exam.choices.regulations import Rule
from osce.exam.choices.settings import Settings
from osce.results.standard import Candidate, Standard
from osce.standard.rule.additions import Addition, additions
from osce.standard.rule.rounding import margin, reaches, reaches_cut, rounded_mark, rounded_score


def pass_mark_sum(settings: Settings, standard: Standard) -> str:
    """How the standard becomes the pass mark, in figures. It is empty where the two are the same."""
    whose = "On average, the" if standard.forms else "The"
    if standard.first_stage and standard.first_stage.has_second:
        whose = f"For both stages together, {whose.lower()}"
    return _sum(
        whose, standard.cut, standard.pass_mark, additions(settings, standard.sem, standard.error), settings.rule
    )


def own_pass_mark_sum(settings: Settings, standard: Standard, candidate: Candidate) -> str:
    if candidate.standard is None:
        return "" if standard.forms or standard.first_stage else pass_mark_sum(settings, standard)
    sem = standard.first_stage.sem if standard.first_stage and not candidate.on_both_stages else standard.sem
    return _sum(
        "Your", candidate.standard, candidate.pass_mark, additions(settings, sem, standard.error), settings.rule
    )


def _sum(whose: str, cut: float, mark: float | None, terms: list[Addition], rule: Rule) -> str:
    if not terms or mark is None:
        return ""
    total = cut + sum(each.points or 0 for each in terms)
    added = "".join(f" {'+' if each.times > 0 else '−'} {abs(each.points or 0):.2f} ({each.name})" for each in terms)
    result = f"{total:.2f}%"
    if rule.decimal_places is not None and rule.rounded != "scores":
        places = _fewest_places(lambda n: bool(rounded_mark(round(total, n), rule) == mark), rule.decimal_places + 2)
        result = f"{total:.{places}f}%, rounded to {mark:.{rule.decimal_places}f}%"
    return f"{whose} pass mark is worked out as {cut:.2f} (the mean of the cuts){added} = {result}."


def against_pass_mark(exact: float, mark: float, rule: Rule, whose: str) -> str:
    """A candidate's score beside `whose` pass mark, in a sentence."""
    score, side, marked = _side_by_side(exact, mark, rule)
    return f"Scored {score}, {side} {whose} pass mark{'' if side == 'exactly' else f' of {marked}'}."


def against_recall_mark(exact: float, mark: float, rule: Rule) -> str:
    score, side, marked = _side_by_side(exact, mark, rule)
    return f"In the first stage, {score} is {side} the {marked} that is needed to pass without the second."


def _side_by_side(exact: float, mark: float, rule: Rule) -> tuple[str, str, str]:
    """The score, the word that compares it with the mark, and the mark."""
    score = float(rounded_score(exact, rule))
    least = rule.decimal_places if rule.decimal_places is not None and rule.rounded == "both" else _least(rule)
    gap = margin(score, mark)
    # Never "37.53%, below the pass mark of 37.53%".
    places = _fewest_places(lambda n: gap == 0 or f"{score:.{n}f}" != f"{mark:.{n}f}", least)
    unrounded, scored = f"{exact:.{places_for_exam(exact, mark, rule)}f}", f"{score:.{places}f}"
    first = f"{unrounded}%, rounded to " if margin(exact, score) and float(unrounded) != float(scored) else ""
    return f"{first}{scored}%", "exactly" if gap == 0 else "above" if gap > 0 else "below", f"{mark:.{places}f}%"


def places_for_exam(score: float, pass_mark: float, rule: Rule) -> int:
    """The decimal places at which a printed score rounds as the exact one does, and leads to the same verdict."""

    def outcome(score: float, mark: float) -> tuple[bool, float | None]:
        rounded, is_rounded = float(rounded_score(score, rule)), rule.rounded != "pass_mark"
        return bool(reaches(rounded, mark)), rounded if is_rounded and rule.decimal_places is not None else None

    exact = outcome(score, pass_mark)
    return _fewest_places(lambda n: outcome(round(score, n), round(pass_mark, n)) == exact, _least(rule))


def places_for_station(score: float, cut: float, rule: Rule) -> int:
    """The decimal places at which a station's printed score and cut lead to the same verdict as the exact ones."""
    verdict = reaches_cut(score, cut, rule)
    return _fewest_places(lambda n: bool(reaches_cut(round(score, n), round(cut, n), rule) == verdict))


def _least(rule: Rule) -> int:
    return max(2, rule.decimal_places or 0)


def _fewest_places(are_enough: Callable[[int], bool], least: int = 2) -> int:
    return next(filter(are_enough, range(least, 10)), 10)
