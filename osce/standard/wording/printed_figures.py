"""Figures printed so that a reader who applies the rule to them reaches the decision that was made."""

from typing import NamedTuple

from osce.exam.choices.regulations import Rule
from osce.exam.choices.settings import Settings
from osce.exam.figures import fewest_places, fixed, nearest
from osce.results.standard import Candidate, Standard
from osce.standard.rule.additions import Addition, additions
from osce.standard.rule.rounding import margin, reaches, reaches_cut, rounded_mark, rounded_score

_SCORED, _IN_THE_FIRST_STAGE = "Scored ", "In the first stage, "


class SideBySide(NamedTuple):
    """A score and a mark as they are printed, and the word that compares them."""

    score: str
    rounded: str
    """The score as the rule rounds it. Empty if that changes nothing."""
    side: str
    mark: str

    @property
    def scored(self) -> str:
        return f"{self.score}, rounded to {self.rounded}" if self.rounded else self.score


def pass_mark_sum(settings: Settings, standard: Standard, printed: str = "") -> str:
    """How the standard becomes the pass mark, in figures. It is empty where the two are the same."""
    whose = "On average, the" if standard.forms else "The"
    if standard.first_stage and standard.first_stage.has_second:
        whose = f"For both stages together, {whose.lower()}"
    terms = additions(settings, standard.sem, standard.error)
    return _sum(whose, standard.cut, standard.pass_mark, terms, settings.rule, printed)


def own_pass_mark_sum(settings: Settings, standard: Standard, candidate: Candidate, printed: str) -> str:
    """It ends with their pass mark as that is `printed` elsewhere."""
    if candidate.standard is None:
        return "" if standard.forms or standard.first_stage else pass_mark_sum(settings, standard, printed)
    sem = standard.first_stage.sem if standard.first_stage and not candidate.on_both_stages else standard.sem
    terms = additions(settings, sem, standard.error)
    return _sum("Your", candidate.standard, candidate.pass_mark, terms, settings.rule, printed)


def _sum(whose: str, cut: float, mark: float | None, terms: list[Addition], rule: Rule, printed: str) -> str:
    if not terms or mark is None:
        return ""
    total = cut + sum(each.points or 0 for each in terms)
    added = "".join(
        f" {'+' if each.times > 0 else '−'} {fixed(abs(each.points or 0), 2)} ({each.name})" for each in terms
    )
    result = printed or f"{fixed(total, 2)}%"
    if rule.decimal_places is not None and rule.rounded != "scores":
        places = fewest_places(lambda n: bool(rounded_mark(nearest(total, n), rule) == mark), rule.decimal_places + 2)
        result = f"{fixed(total, places)}%, rounded to {printed or f'{mark:.{rule.decimal_places}f}%'}"
    return f"{whose} pass mark is worked out as {fixed(cut, 2)} (the mean of the cuts){added} = {result}."


def against_pass_mark(exact: float, mark: float, rule: Rule, whose: str) -> str:
    """A candidate's score beside `whose` pass mark, in a sentence."""
    said = side_by_side(exact, mark, rule)
    return f"{_SCORED}{said.scored}, {said.side} {whose} pass mark{f' of {said.mark}' * (said.side != 'exactly')}."


def against_recall_mark(exact: float, mark: float, rule: Rule) -> str:
    said = side_by_side(exact, mark, rule)
    needed = "that is needed to pass without the second"
    return f"{_IN_THE_FIRST_STAGE}{said.scored} is {said.side} the {said.mark} {needed}."


def gives_figures(reason: str) -> bool:
    """Whether it is one of those two sentences."""
    return reason.startswith((_SCORED, _IN_THE_FIRST_STAGE))


def side_by_side(exact: float, mark: float, rule: Rule) -> SideBySide:
    score = float(rounded_score(exact, rule))
    least = rule.decimal_places if rule.decimal_places is not None and rule.rounded == "both" else _least(rule)
    gap = margin(score, mark)
    # Never "37.53%, below the pass mark of 37.53%".
    places = fewest_places(lambda n: gap == 0 or fixed(score, n) != fixed(mark, n), least)
    unrounded, scored = fixed(exact, places_for_exam(exact, mark, rule)), fixed(score, places)
    is_rounded = margin(exact, score) and float(unrounded) != float(scored)
    scores = (f"{unrounded}%", f"{scored}%") if is_rounded else (f"{scored}%", "")
    return SideBySide(*scores, "exactly" if gap == 0 else "above" if gap > 0 else "below", f"{fixed(mark, places)}%")


def places_for_exam(score: float, pass_mark: float, rule: Rule) -> int:
    """The decimal places at which a printed score rounds as the exact one does, and leads to the same verdict."""

    def outcome(score: float, mark: float) -> tuple[bool, float | None]:
        rounded, is_rounded = float(rounded_score(score, rule)), rule.rounded != "pass_mark"
        return bool(reaches(rounded, mark)), rounded if is_rounded and rule.decimal_places is not None else None

    exact = outcome(score, pass_mark)
    return fewest_places(lambda n: outcome(nearest(score, n), nearest(pass_mark, n)) == exact, _least(rule))


def places_for_candidate(candidate: Candidate, rule: Rule) -> int:
    """For their score and their pass mark in a table: two places, or as many as the reason for their decision has."""
    score, mark = candidate.score, candidate.pass_mark
    # No rounding moves a score by a whole point.
    if score is None or mark is None or abs(score - mark) > 1:
        return 2
    return max(2, len(side_by_side(score, mark, rule).score.removesuffix("%").partition(".")[2]))


def places_for_station(score: float, cut: float, rule: Rule) -> int:
    """The decimal places at which a station's printed score and cut lead to the same verdict as the exact ones."""
    verdict = reaches_cut(score, cut, rule)
    return fewest_places(lambda n: bool(reaches_cut(nearest(score, n), nearest(cut, n), rule) == verdict))


def _least(rule: Rule) -> int:
    return max(2, rule.decimal_places or 0)
