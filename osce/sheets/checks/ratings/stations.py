"""Whether the stations are what they seem: not repeated by a second file, split over two, or called items."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from osce.exam.names import name_key
from osce.exam.problems import Answer, Question
from osce.exam.ratings import PERFORMANCE, RATING
from osce.exam.words import listed
from osce.findings import about_files
from osce.sheets.cells.sheet import Sheet
from osce.sheets.cells.values import is_no_mark
from osce.sheets.checks.entries import Entries, each, first_of, first_of_each, ids_of
from osce.sheets.checks.ratings.gaps import (
    ask_about_halves_of_a_station,
    ask_about_split_stations,
    ask_about_strangers,
    plainly_differ,
)
from osce.sheets.layout.headings import heading_words
from osce.sheets.log import FEW, confirmation, setting

_COPY = re.compile(r"^copy of |( (\d|copy|v ?\d+|final|corrected|corrections?|fixed|new|updated|revised|late|old))+$")


def apply_overrides(entries: Entries) -> None:
    """A sheet that overrides the others replaces their ratings of its candidates at its stations."""
    for sheet in dict.fromkeys(table.sheet for table in entries.tables if table.overrides):
        frame = entries.frame
        here = np.array([table.sheet is sheet for table in entries.tables])[frame["table"]]
        performance = ids_of(frame, PERFORMANCE)
        replaced = ~here & np.isin(performance, performance[here & (frame["value"].notna() | frame["absent"])])
        if replaced.any():
            entries.log.note(about_files.ratings_replaced(sheet.title, len(np.unique(performance[replaced]))))
            _warn_of_lost_corrections(entries, frame[replaced], sheet.title)
            entries.drop(pd.Series(replaced, frame.index), "idle", f"Replaced by {sheet.title}")


def _warn_of_lost_corrections(entries: Entries, replaced: pd.DataFrame, title: str) -> None:
    rows = {(sheet.file, sheet.name, row) for sheet, row in entries.places(replaced)}
    if lost := [c.place for c in entries.log.settings.corrections if (c.file, c.sheet, c.row) in rows]:
        entries.log.note(about_files.corrections_overridden(lost, title))


def ask_about_stations(entries: Entries) -> bool:
    """True if it asked. Until the answer comes, any other check would only report the same trouble row by row."""
    before = len(entries.log.problems)
    asked = _ask_if_items_are_stations(entries)
    asked = asked or ask_about_split_stations(entries)
    if not asked and len({table.sheet for table in entries.tables}) > 1:
        if ask_about_strangers(entries) or _ask_about_shared_names(entries):
            return True
        marks = entries.marks
        sheets = list(dict.fromkeys(table.sheet for table in entries.tables))
        marks = marks.assign(sheet=np.array([sheets.index(table.sheet) for table in entries.tables])[marks["table"]])
        _ask_about_clashing_sheets(entries, marks, sheets)
        _ask_about_twin_stations(entries, marks)
    return asked or len(entries.log.problems) > before or ask_about_halves_of_a_station(entries)


def _ask_if_items_are_stations(entries: Entries) -> bool:
    """An item has no grade and no rater of its own."""
    asked = False
    for n, table in enumerate(entries.tables):
        column = table.columns.find("item")
        if column is None or column.stated or table.columns.find("station") or not table.columns.find("candidate"):
            continue
        rows = (
            entries.marks.query("table == @n", local_dict={"n": n}).drop_duplicates(["candidate", "item"]).head(20_000)
        )
        graded = rows[~each(rows["grade"], is_no_mark)]
        items = rows.groupby("candidate")["item"].size()
        own_grades = (graded.groupby("candidate")["grade"].nunique() > 1).sum() > len(items) / 4
        own_raters = (rows.groupby("candidate")["rater"].nunique() == items).mean() > 0.5 and items.median() > 2
        has_parts = (rows.groupby("rater")["item"].nunique() > 1).any() and rows.groupby(["candidate", "rater"])[
            "grade"
        ].nunique().max() == 1
        if (own_grades and not has_parts) or own_raters:
            what = "global grade" if own_grades else "rater"
            why = f"Does this column name the stations? {listed(rows['item'].unique(), 4)} each have their own {what}."
            column.ask(why, "station", "item")
            asked = True
    return asked


def _ask_about_shared_names(entries: Entries) -> bool:
    """Sheets with their own names and the same candidates are stations, whatever a copied title says."""
    marks = entries.marks
    visits = first_of_each(marks, ids_of(marks, PERFORMANCE) * len(entries.tables) + marks["table"].to_numpy())
    tables = [entries.tables[n] for n in visits["table"].unique()]
    if len({name_key(t.sheet.own_name) for t in tables}) < len(tables) or any(
        c.block for t in tables for c in t.columns.all
    ):
        return False
    cases = [
        c
        for t in tables
        for c in t.columns.having("station")
        if not c.stated and "stat" not in heading_words(c.heading)
    ]
    if (
        len(cases) == len(tables) > 1
        and not visits.duplicated(["table", "candidate"]).any()
        and visits.duplicated(PERFORMANCE).mean() > 0.1
    ):
        for column in cases:
            column.ask("Does this column name the stations? Each sheet seems to be one station.", "ignore", "station")
        return True
    titled = [t for t in tables if t.station and not t.is_named_by_default and not t.is_named_by_choice]
    repeated = visits[visits.duplicated(PERFORMANCE, keep=False)]
    alike = [
        t for t in titled if (repeated["table"] == entries.tables.index(t)).sum() > visits["candidate"].nunique() / 2
    ]
    names = listed(table.sheet.own_name for table in alike)
    if len(alike) < 2 or entries.log.is_confirmed(oddity := f"one_station: {names}"):
        return False
    answers = [
        setting("Each sheet is a station", by_sheet={t.sheet.title: {"station": t.sheet.own_name} for t in alike}),
        confirmation("They are one station, marked several times", oddity),
    ]
    _ask(
        entries,
        alike[0].sheet,
        f"{names} have the same station in their titles, and the same candidates. Are they one?",
        answers,
    )
    return True


def _ask_about_clashing_sheets(entries: Entries, marks: pd.DataFrame, sheets: list[Sheet]) -> None:
    """Two sheets have the same rater's marks for several candidates, and do not agree."""
    mark = ids_of(marks, [*RATING, "item"])
    repeats = marks.assign(mark=mark)[np.bincount(mark)[mark] > 1].drop_duplicates(["mark", "sheet"])
    if repeats.empty:
        return
    pairs = repeats.merge(
        repeats.drop_duplicates("mark")[["mark", "sheet", "value"]], on="mark", suffixes=("", "_first")
    )
    pairs = pairs[pairs["sheet"] != pairs["sheet_first"]]
    clashes: dict[tuple[str, str], list[tuple[Sheet, Sheet, pd.DataFrame]]] = {}
    for _, rows in pairs.groupby(["sheet_first", "sheet"]):
        if len(rows.drop_duplicates(RATING)) > 1 and (differ := rows["value"] != rows["value_first"]).any():
            old, new = sheets[first_of(rows).sheet_first], sheets[first_of(rows).sheet]
            clashes.setdefault((old.file, new.file), []).append((old, new, rows[differ]))
    for (old_file, new_file), found in clashes.items():
        differing = pd.concat([rows for _, _, rows in found])
        names = (old_file, new_file) if old_file != new_file else (found[0][0].title, found[0][1].title)
        answers = [
            setting(f"Use those in {names[side]}", by_sheet={each[side].title: {"overrides": True} for each in found})
            for side in (1, 0)
        ]
        if (
            (differing["item"] == "").all()
            and (differing["grade"] == "").all()
            and differing["value"].between(1, 7).all()
        ):
            grades = {new.title: {"holds": "grades"} for _, new, _ in found}
            answers.insert(0, setting(f"{names[1]} holds the global grades", by_sheet=grades))
        message = (
            f"{names[1]} repeats {listed(differing['station'].unique())}, which {names[0]} already has, with other "
            f"marks for candidate {listed(differing['candidate'].unique(), 4)}. Which marks count?"
        )
        _ask(entries, found[0][1], message, answers)


def _ask(entries: Entries, sheet: Sheet, message: str, answers: list[Answer]) -> None:
    question = Question(setting="sheet", subject=sheet.title, answers=tuple(answers))
    entries.log.problems.append(sheet.problem("station_in_doubt", message, ask=question))


def _ask_about_twin_stations(entries: Entries, marks: pd.DataFrame) -> None:
    """A sheet that is named after its file becomes a station of its own, though it may be more of another."""
    unnamed = {name_key(t.station): t.sheet for t in entries.tables if t.station and t.is_named_by_default}
    if not unnamed:
        return
    items = {station: frozenset(names) for station, names in marks.groupby("station")["item"].unique().items()}
    scrambled = marks["value"] * np.sqrt(marks["item"].cat.codes.astype(float) + 2)
    prints = scrambled.groupby([marks["candidate"], marks["station"]]).sum().round(6).unstack()
    raters = (
        marks["rater"]
        .cat.codes.where(marks["rater"] != "")
        .groupby([marks["candidate"], marks["station"]])
        .first()
        .unstack()
    )
    order = list(marks["station"].unique())
    pairs = [(a, b) if name_key(b) in unnamed else (b, a) for a, b in combinations(order, 2) if items[a] == items[b]]
    second = entries.second_stage
    pairs = [(old, new) for old, new in pairs if name_key(new) in unnamed and (old in second) == (new in second)]
    taken = {station: prints[station].notna().to_numpy() for station in order}
    apart = [(old, new) for old, new in pairs if not (taken[old] & taken[new]).any()]
    for old, new in pairs:
        if (old, new) not in apart and _is_a_copy(prints[old], prints[new], raters[old] == raters[new]):
            _ask_if_one_station(
                entries, unnamed[name_key(new)], old, new, "has the same items, and looks like a copy of"
            )
    for new in dict.fromkeys(new for _, new in apart):
        old = next(old for old, each in apart if each == new)
        is_only_gap = sum(new in pair for pair in apart) == 1 and (taken[old] | taken[new]).mean() > 0.9
        is_a_group = min(taken[old].sum(), taken[new].sum()) >= FEW
        if (is_only_gap and not (is_a_group and plainly_differ(str(old), str(new), items))) or (
            prints.notna().sum(axis=1) == 1
        ).all():
            _ask_if_one_station(
                entries, unnamed[name_key(new)], old, new, "has the items, but none of the candidates, of"
            )


def _is_a_copy(old: pd.Series, new: pd.Series, same_rater: pd.Series) -> bool:
    names = [heading_words(str(each.name)) for each in (old, new)]
    if names[0] == _COPY.sub("", names[1]) or names[1] == _COPY.sub("", names[0]):
        return True
    both = (old.notna() & new.notna()).to_numpy()
    same = (old.to_numpy() == new.to_numpy())[both]
    is_varied = len(np.unique(old.to_numpy()[both][same])) >= 4
    return bool(is_varied and (same.mean() >= 0.8 or (same.mean() >= 0.5 and same_rater.to_numpy()[both].mean() > 0.9)))


def _ask_if_one_station(entries: Entries, sheet: Sheet, old: str, new: str, how: str) -> None:
    if entries.log.is_confirmed(oddity := f"two_stations: {old} and {new}"):
        return
    pinned = {
        t.sheet.title: {"station": old} for t in entries.tables if t.station and name_key(t.station) == name_key(old)
    }
    answers = [
        setting(
            f"It is {old}, and its marks count", by_sheet=pinned | {sheet.title: {"station": old, "overrides": True}}
        ),
        setting("Set it aside", by_sheet={sheet.title: {"skip": True}}),
        confirmation("They are two stations", oddity),
    ]
    _ask(entries, sheet, f"Is “{new}” a station of its own? It {how} “{old}”.", answers)
