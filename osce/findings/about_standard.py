"""Findings about the standard: why a number is missing, and where one should be doubted."""

from typing import Literal

from osce.exam.figures import fixed
from osce.exam.privacy.mentions import CandidateNames, PlaceName, Sentence
from osce.exam.words import counted, listed
from osce.findings.finding import Words, entry

FEW_RATINGS = 50
_NO_SCORE = "That is not counted as zero, so they have no exam score."
_NAME_THE_VARIANT = "If a station had variants in an earlier exam, add a column headed Variant to take the right cut."
_OPPOSED = "Alpha is below zero: the stations rank the candidates in opposite ways."
_SEM_NEEDS = "Alpha and the SEM need two stations, and candidates with different scores who took them all."


def _whom(candidates: list[str]) -> str:
    return f"{counted(len(candidates), 'candidate')}: {listed(candidates)}"


@entry("standard", "warning")
def missing_stations(candidates: CandidateNames) -> str:
    return f"At least one station is missing for {_whom(candidates)}. {_NO_SCORE}"


@entry("standard", "warning", code="missing_stations")
def took_no_station(candidates: CandidateNames) -> str:
    return f"There are no marks at all for {_whom(candidates)}. They are shown as absent, which is not counted as zero."


@entry("standard", "warning")
def blank_items(candidates: CandidateNames) -> str:
    return f"An item was left blank for {_whom(candidates)}. {_NO_SCORE}"


@entry("standard", "warning")
def blank_items_settled(candidates: CandidateNames, as_zero: bool) -> str:
    how = "counted as zero" if as_zero else "left out, and the station was scored on the rest"
    return f"As the settings say, blank items were {how}, for {_whom(candidates)}."


@entry("standard", "info")
def no_global_grades() -> str:
    found = "The files have no global grades, so no pass mark can be set."
    return (
        f"{found} Add a column headed global, or give each station a cut. A resit can take earlier cuts, under What if."
    )


@entry("standard", "info", code="no_global_grades")
def cuts_lacking(stations: list[PlaceName]) -> str:
    found = f"The files have no global grades, and no cut was given for {listed(stations)}, so there is no pass mark."
    return f"{found} Give a cut by hand. {_NAME_THE_VARIANT}"


@entry("standard", "warning")
def missing_grades(ratings: int) -> str:
    return (
        f"No global grade came with {counted(ratings, 'rating')}. The marks count for the candidate, not for the cut."
    )


@entry("standard", "blocker")
def no_cut(station: PlaceName, ratings: int, slope: float | None) -> Words:
    why = "its marks do not rise with the global grade"
    if ratings == 0:
        why = "no rating there has both a global grade and a mark for every item"
    elif slope is None:
        why = "everyone there was given the same global grade"
    advice = "Check its marks and grades, drop it, or give it a cut."
    return Words(f"{station} has no cut, so the exam has no standard: {why}. {advice}", station)


@entry("standard", "warning")
def borderline_outside_grades(station: PlaceName, side: Literal["low", "high"]) -> Words:
    return Words(f"No one at {station} was graded as {side} as borderline, so its cut is extrapolated.", station)


@entry("standard", "warning")
def few_ratings(stations: list[PlaceName]) -> str:
    return f"Fewer than {FEW_RATINGS} ratings set the cut at {listed(stations)}, so a few candidates can move it."


@entry("standard", "warning")
def borderline_high(borderline: Sentence, grades: list[Sentence]) -> str:
    scale = f"{', '.join(grades)}, worst to best"
    return (
        f"The borderline grade, {borderline}, is in the better half of the scale ({scale}). Check that this is meant."
    )


@entry("standard", "warning")
def cuts_not_borrowed(stations: list[PlaceName]) -> str:
    found = f"The earlier exam has no cut for {listed(stations)}, so it comes from this sitting's own marks."
    return f"{found} {_NAME_THE_VARIANT}"


@entry("standard", "warning")
def alpha_negative() -> str:
    return f"{_OPPOSED} The SEM cannot be trusted."


@entry("standard", "info", code="alpha_negative")
def alpha_negative_in_a_resit() -> str:
    return f"{_OPPOSED} That is common in a small resit. The SEM is the earlier exam's, and does not depend on it."


@entry("standard", "warning", "No RMSE")
def no_rmse() -> str:
    return "The standard has no RMSE: that needs three ratings at every station."


@entry("standard", "info", code="no_rmse")
def every_cut_given() -> str:
    return "The standard has no error of its own, since every cut was given and none was regressed."


@entry("standard", "info")
def error_of_some_stations(left_out: list[PlaceName]) -> str:
    return f"The standard's error leaves out {listed(left_out)}, where the cut was given and not regressed."


@entry("standard", "info", "No error that allows for raters")
def no_se_with_raters() -> str:
    return "The standard's error cannot allow for raters: that needs a line at each station without any one rater."


@entry("standard", "info", "No SEM")
def no_sem() -> str:
    return _SEM_NEEDS


@entry("standard", "blocker", code="no_sem")
def no_sem_to_add() -> str:
    return f"There is no pass mark, since the rule adds the SEM. {_SEM_NEEDS}"


@entry("standard", "blocker")
def no_error_to_move_by() -> str:
    return "There is no pass mark, since it is to be moved by the standard's error, which is not known."


@entry("standard", "blocker")
def variant_too_small(variant: PlaceName, ratings: int, fewest: int) -> Words:
    found = f"{variant} has {counted(ratings, 'rating')}, and a variant needs {fewest} for a cut of its own."
    advice = "Under What if, give it another variant's cut, an earlier exam's, or one by hand."
    return Words(f"{found} Until it has one, those who took it have no decision. {advice}", variant)


@entry("standard", "blocker", code="no_cut")
def no_cut_for_some(station: PlaceName, of_second_stage: bool) -> Words:
    why = "Its marks do not rise with the global grade, or its grades do not vary."
    if of_second_stage:
        why = "A cut in the second stage needs grades that vary, and three lines in the first stage to correct it by."
    return Words(f"{station} has no cut, so those who took it have no decision. {why} Give it a cut.", station)


@entry("standard", "blocker", "No derived minimum of stations")
def no_derived_minimum() -> str:
    return (
        "There is no pass mark, since the minimum of stations cannot be derived. That needs three candidates who took "
        "every station, with different scores. Give the minimum as a number."
    )


@entry("standard", "warning", "A minimum derived from few candidates")
def minimum_from_few(candidates: int) -> str:
    found = f"The minimum of stations is derived from only {counted(candidates, 'candidate')}, so a few can move it."
    return f"{found} For a resit, give the main sitting's minimum as a number."


@entry("standard", "blocker", "A second stage with no rule")
def stages_without_recall() -> str:
    return (
        "The files have a second stage that not everyone took, but the rule does not say who is recalled. "
        "In Settings, give the number of SEMs by which the first stage must be cleared."
    )


@entry("standard", "info")
def second_stage_raised(points: float, se: float) -> str:
    moved = (
        f"{'raised' if points >= 0 else 'lowered'} by {fixed(abs(points), 2)} points (standard error {fixed(se, 2)})"
    )
    return (
        f"The second stage's regressed cuts are {moved}, since only those who were recalled took it. "
        "That is how far a like group's lines lie from everyone's at the first stage's stations."
    )


@entry("standard", "warning")
def missed_second_stage(candidates: CandidateNames) -> str:
    return (
        f"There are no marks from the second stage for {_whom(candidates)}. They were recalled, and have no decision."
    )


@entry("assumption", "warning")
def not_recalled(candidates: CandidateNames) -> str:
    found = f"There are marks from the second stage for {_whom(candidates)}, who did not need it."
    return f"{found} They do not count in their results. If a number was mistyped, correct it."


@entry("standard", "warning")
def stage_not_marked(stations: list[PlaceName]) -> str:
    found = f"Many candidates have no marks at {listed(stations)}, which the files put in the first stage."
    return f"{found} If that is the second stage, choose “Second stage” beside its file on the Marks page."


@entry("standard", "warning")
def attempt_unknown(candidates: CandidateNames) -> str:
    return f"The class list gives no attempt for {_whom(candidates)}. Their marks are not capped."
