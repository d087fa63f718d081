"""Double marking that nobody planned: a lone case is a mistyped number, and a few weak candidates are a resit."""

import pandas as pd

from osce.exam.problems import Answer
from osce.exam.ratings import PERFORMANCE, RATING
from osce.exam.words import listed
from osce.sheets.checks.context import is_only_for_linking
from osce.sheets.checks.entries import Entries, Entry, ids_of, rows_of, whose
from osce.sheets.log import confirmation, omission

_CANDIDATES_TO_JUDGE = 8


def ask_about_double_marking(entries: Entries, marks: pd.DataFrame) -> None:
    """Planned double marking needs no question. A lone case, or a second go for the weakest, does."""
    item = ids_of(marks, [*PERFORMANCE, "item"])
    if len(marks) == 0 or item.max() + 1 == len(marks):
        return
    marks = marks[~is_only_for_linking(entries, marks)]
    marks = marks.assign(
        doubled=marks.duplicated([*PERFORMANCE, "item"], keep=False), share=marks["value"] / marks["maximum"]
    )
    marks = marks[~_are_videos(marks)]
    if not marks["doubled"].any():
        return
    ratings = marks.groupby(RATING, as_index=False, sort=False).agg(doubled=("doubled", "any"), share=("share", "mean"))
    taken = ratings.groupby(PERFORMANCE)["doubled"].any().unstack()
    is_a_resit, odd = _looks_like_a_resit(ratings, taken), _lone_cases(taken)
    if odd and not (is_a_resit and taken.eq(True).any().sum() > len(odd)):
        for station, lacking in odd.items():
            _ask_about_lone_cases(entries, marks[marks["doubled"] & (marks["station"] == station)], lacking, ratings)
    elif is_a_resit:
        _ask_about_resit(entries, marks[marks["doubled"]])


def _are_videos(marks: pd.DataFrame) -> "pd.Series[bool]":
    """Three raters or more who roughly agree have seen one performance. Three attempts would differ."""
    alike = marks.groupby(RATING)["share"].transform("mean").groupby(ids_of(marks, [*PERFORMANCE, "item"]))
    return (alike.transform("size") >= 3) & (alike.transform("max") - alike.transform("min") <= 0.25)


def _lone_cases(taken: pd.DataFrame) -> dict[str, list[str]]:
    """By station, those who lack it, where a mistyped number could explain its double marking."""
    count = taken.notna().sum(axis=1)
    nearly_whole = count.between(max(1, count.median() - 2), count.median() - 1)
    doubled_everywhere = taken.eq(True).sum(axis=1) > 1
    odd = {}
    for station, column in taken.items():
        marked, doubled = column.notna().sum(), column.eq(True)
        lacking = list(column.index[column.isna() & nearly_whole])
        is_rare = 0 < doubled.sum() <= min(max(1, len(lacking)), marked / 4) and marked >= _CANDIDATES_TO_JUDGE
        if is_rare and (lacking or not doubled_everywhere[doubled].all()):
            odd[str(station)] = lacking
    # One at nearly every station is a plan for linking the raters.
    is_planned = len(odd) > 2 and not any(odd.values())
    return {} if is_planned else odd


def _ask_about_lone_cases(entries: Entries, rows: pd.DataFrame, lacking: list[str], ratings: pd.DataFrame) -> None:
    if entries.log.is_confirmed(oddity := f"double_marking: {whose(rows)}"):
        return
    firsts = rows.drop_duplicates(RATING)
    answers: list[Answer] = []
    if len(lacking) == 1 and len(firsts) == 2:
        likeliest = _nearest_first(firsts, ratings, lacking[0])
        answers += [answer for entry in likeliest for answer in _reassignment(entries, rows, entry, lacking[0])]
    answers.append(confirmation("It is double marking, and the two are averaged", oddity))
    for entry in rows_of(firsts) if len(firsts) == 2 else ():
        own = entries.places(rows[rows["rater"] == entry.rater])
        answers += omission(f"Leave out the rating by {entry.rater}", own, "Marked twice.")
    gap = f" Meanwhile {listed(lacking, 4)} has no marks there. Was a number mistyped?" if lacking else ""
    places = listed((f"{entry.rater} in row {entry.row}" for entry in rows_of(firsts)), 4)
    message = f"Candidate {whose(rows)} is marked twice ({places}), and everyone else once.{gap}"
    entries.ask(rows, "candidate", "double_marking_in_doubt", message, "ratings", answers)
    entries.account_for(rows, "asked", "Marked twice")


def _nearest_first(pair: pd.DataFrame, ratings: pd.DataFrame, other: str) -> list[Entry]:
    """The stronger of two ratings more likely belongs to whichever candidate is stronger at the other stations."""
    elsewhere = ratings[~ratings["doubled"]].groupby("candidate", observed=False)["share"].mean()
    is_stronger = bool(elsewhere[other] > elsewhere[pair["candidate"].iloc[0]])
    shares = pair.drop(columns="share").merge(ratings[[*RATING, "share"]])
    return list(rows_of(shares.sort_values("share", ascending=not is_stronger, kind="stable")))


def _reassignment(entries: Entries, rows: pd.DataFrame, entry: Entry, candidate: str) -> list[Answer]:
    column = entries.column(entry, "candidate")
    if column.role != "candidate" or entries.column(entry).block:
        return []
    reason = f"{entry.candidate} was typed for {candidate}."
    places = [
        column.sheet.place(row, column.position) for row in rows.loc[rows["rater"] == entry.rater, "row"].unique()
    ]
    corrections = [place.model_dump(exclude_none=True) | {"value": candidate, "reason": reason} for place in places]
    return [Answer(label=f"The rating by {entry.rater} is {candidate}'s", settings={"corrections": corrections})]


def _looks_like_a_resit(ratings: pd.DataFrame, taken: pd.DataFrame) -> bool:
    """Only some performances are repeated, and they are the weak ones. A planned sample would be of all kinds."""
    doubled = taken.eq(True).sum(axis=1)
    share_doubled = doubled.sum() / taken.notna().to_numpy().sum()
    if not 0 < share_doubled < 0.8 or len(taken) < _CANDIDATES_TO_JUDGE:
        return False
    if (doubled > 0).sum() == 1:
        return True
    above = ratings["share"] - ratings.groupby("station")["share"].transform("median")
    pairs = (
        above[ratings["doubled"]]
        .groupby([ratings["candidate"], ratings["station"]])
        .agg(["first", "last", "min", "max"])
    )
    is_most_stations = doubled[doubled > 0].mean() > taken.shape[1] / 2
    are_the_weak = len(pairs) > 3 and max((pairs[turn] <= 0).mean() for turn in ("first", "last")) > 0.85
    is_second_go = (pairs["max"] - pairs["min"]).mean() > 0.2 and (pairs["min"] < 0).mean() > 0.9
    are_weak_overall = is_most_stations and (pairs["min"].groupby("candidate").mean() < 0).all()
    return bool(is_second_go or ((are_the_weak or are_weak_overall) and share_doubled < 0.5))


def _ask_about_resit(entries: Entries, rows: pd.DataFrame) -> None:
    names = listed(rows["candidate"].unique(), 6)
    if entries.log.is_confirmed(oddity := f"double_marking: {names}"):
        return
    later = rows[
        rows["rater"]
        != rows.sort_values(["table", "row"]).groupby(PERFORMANCE)["rater"].transform("first").reindex(rows.index)
    ]
    places = entries.places(later)
    answers = [
        *omission("They are a resit: leave the later ratings out", places, "A second attempt, not double marking."),
        confirmation("It is double marking, and the ratings are averaged", oddity),
    ]
    message = f"{names}: these candidates are marked twice, mostly where they did badly. Are the later ratings a resit?"
    entries.ask(later, "candidate", "double_marking_in_doubt", message, "ratings", answers)
    entries.account_for(later, "asked", "Marked twice")
