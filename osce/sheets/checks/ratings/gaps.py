"""Gaps that would leave many candidates with no decision, and that come from how things are named."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import combinations
from typing import Any

import pandas as pd
from rapidfuzz.fuzz import partial_ratio

from osce.exam.problems import Answer
from osce.exam.ratings import ITEM
from osce.exam.tables import met
from osce.exam.words import listed
from osce.sheets.checks.context import is_only_for_linking
from osce.sheets.checks.entries import Entries
from osce.sheets.layout.headings import heading_words
from osce.sheets.log import confirmation

_CANDIDATES_TO_JUDGE = 5
_SITTING = re.compile(
    r"\b(am|pm|morning|afternoon|(day|circuit|site|session|room|group|track) ?\w+|red|blue|green|yellow"
    r"|(mon|tues|wednes|thurs|fri)day|(dr|prof|mr|mrs|ms) .*)\b"
)
_NO_STATION = re.compile(r"\b(marks|scores|results|sheet|book|export|late|more|extra|rest|copy|new|cont(inued)?)\d*\b")


def _who_took_what(marks: pd.DataFrame) -> pd.DataFrame:
    """Candidates by stations, true where there are marks."""
    taken = met(marks, "candidate", "station")
    return taken.loc[taken.any(axis=1) & (taken.index != ""), taken.any(axis=0)]


def ask_about_split_stations(entries: Entries) -> bool:
    """ "History AM" and "History PM" are one station if nobody took both. True if it asked."""
    names = [name for name in entries.frame["station"].cat.categories if name]
    stems = {name: " ".join(_SITTING.sub("", heading_words(name)).split()) for name in names}
    families: dict[str, list[str]] = defaultdict(list)
    for name, stem in stems.items():
        # "History taking" belongs with "History". "Knee A" and "Station 1 B" are meant to differ.
        shorter = [s for s in stems.values() if re.fullmatch(rf"{re.escape(s)}( [a-z]{{3,}})?", stem) and s.isalpha()]
        families[min(shorter, key=len, default=stem)].append(name)
    if not (alike := {stem: names for stem, names in families.items() if stem and len(names) > 1}):
        return False
    taken = _who_took_what(entries.marks).reindex(columns=names, fill_value=False)
    split = {stem: names for stem, names in alike.items() if taken[names].sum(axis=1).max() == 1}
    everyone = [name for names in split.values() for name in names]
    if not split or entries.log.is_confirmed(oddity := f"separate_stations: {listed(everyone, 4)}"):
        return False
    renames = [
        {"of": "station", "name": name, "to": _shared_name(stem, names)}
        for stem, names in split.items()
        for name in names
        if name != _shared_name(stem, names)
    ]
    joined = listed(_shared_name(stem, names) for stem, names in split.items())
    answers = [Answer(label=f"They are {joined}", settings={"renames": renames}), confirmation("They differ", oddity)]
    message = f"Are {listed(everyone, 6)} different stations? Their names are alike, and each has its own candidates."
    entries.ask(
        entries.marks[entries.marks["station"].isin(everyone)], "station", "station_in_doubt", message, "sheet", answers
    )
    return True


def _shared_name(stem: str, names: list[str]) -> str:
    """The stem, as the first of the names spells it."""
    found = re.search(r"\W+".join(map(re.escape, stem.split())), names[0], re.IGNORECASE)
    return found[0] if found else names[0]


def ask_about_halves_of_a_station(entries: Entries) -> bool:
    """Two stations with the same items, of which everyone took just one, may be one that is named in two ways."""
    marks = entries.marks
    if _who_took_what(marks).all(axis=None):
        return False
    marks = marks[~is_only_for_linking(entries, marks)]
    if not (taken := _who_took_what(marks)).all().any():
        return False
    items = marks.drop_duplicates(ITEM).groupby("station")["item"].agg(frozenset).to_dict()
    partial = taken.loc[:, ~taken.all()].sum().sort_values(ascending=False, kind="stable").index
    for usual, other in combinations(partial, 2):
        is_meant = re.sub(r"\W\w$", "", usual) == re.sub(r"\W\w$", "", other)
        if is_meant or items[usual] != items[other] or not (taken[usual] ^ taken[other]).all():
            continue
        if taken[other].sum() >= _CANDIDATES_TO_JUDGE and plainly_differ(usual, other, items):
            continue
        if entries.log.is_confirmed(oddity := f"separate_stations: {usual} and {other}"):
            continue
        joined = {"renames": [{"of": "station", "name": other, "to": usual}]}
        answers = [Answer(label=f"Both are {usual}", settings=joined), confirmation("They differ", oddity)]
        message = f"Are {usual} and {other} different stations? Every candidate has marks at just one of them."
        rows = marks[marks["station"] == other]
        entries.ask(rows, "station", "station_in_doubt", message, "sheet", answers)
        return True
    return False


def plainly_differ(first: str, second: str, items: Mapping[Any, frozenset[str]]) -> bool:
    """Whether two stations with the same items are meant as two, as where one is replaced overnight.

    Their names must be numbered apart or be unalike, and their items must be such as other stations have too.
    """
    names = [heading_words(name) for name in (first, second)]
    is_own_checklist = list(items.values()).count(items[first]) == 2
    if any(_NO_STATION.search(name) or _SITTING.search(name) for name in names) or (
        is_own_checklist and any(len(item.split()) > 1 and not item[-1].isdigit() for item in items[first])
    ):
        return False
    numbers = [list(map(int, re.findall(r"\d{1,9}", name))) for name in names]
    return numbers[0] != numbers[1] if all(numbers) else partial_ratio(*names) < 70


def ask_about_strangers(entries: Entries) -> bool:
    """A sheet that shares no candidate with the rest identifies them in another way. True if it asked."""
    taken = _who_took_what(entries.marks)
    alone = taken[taken.sum(axis=1) == 1].sum() == taken.sum()
    for station in taken.columns[alone & (taken.sum() >= _CANDIDATES_TO_JUDGE)]:
        own, others = list(taken.index[taken[station]]), list(taken.index[~taken[station]])
        rows = entries.marks[entries.marks["station"] == station]
        is_written_otherwise = not set(map(form_of_name, own)) & set(map(form_of_name, others))
        if not others or not is_written_otherwise or entries.log.is_confirmed(oddity := f"own_candidates: {station}"):
            continue
        by_digits = {_digits(name): name for name in others if _digits(name)}
        renames = [{"of": "candidate", "name": n, "to": by_digits[_digits(n)]} for n in own if _digits(n) in by_digits]
        answers = [
            Answer(label="Those with the same digits are the same people", settings={"renames": renames})
        ] * bool(renames)
        answers.append(confirmation("They are other people", oddity))
        message = (
            f"No candidate at {station} has marks at any other station. They are written like “{own[0]}” here, "
            f"and like “{others[0]}” elsewhere. Give every sheet the same kind of identifier."
        )
        entries.ask(rows, "candidate", "candidate_in_doubt", message, "column", answers)
        return True
    return False


def form_of_name(name: str) -> str:
    """The same for identifiers of one kind. A number that has lost its zeros is of another."""
    return re.sub(r"[^\W\d_]+( [^\W\d_]+)*", "a", re.sub(r"\d", "9", name))


def _digits(name: str) -> str:
    return re.sub(r"\D", "", name).lstrip("0")
