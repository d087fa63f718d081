"""How two readings of an exam differ, in sentences: what changed, for whom, and from what to what."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from osce.exam.blueprint import Blueprint
from osce.exam.names import name_key
from osce.exam.ratings import ITEM, MARK, PERFORMANCE, RATING, Ratings
from osce.exam.words import counted, listed
from osce.sheets.checks.entries import item_at
from osce.sheets.checks.patients import patients_items, with_patients_folded

_MOST_LISTED = 20


def changes_in_ratings(before: Ratings, after: Ratings) -> list[str]:
    """Empty if they would give the same result. What goes with a whole station or item is not listed mark by mark."""
    patients = list(_patients(before, after))
    before, after = with_patients_folded(before), with_patients_folded(after)
    renamed = _renamed_stations(before, after)
    before = _with_stations_renamed(before, renamed)
    old, new = _comparable(before, after)
    return [
        *(f"The station {was} is now called {now}." for was, now in renamed.items()),
        *_comings_and_goings("station", before.stations, after.stations),
        *_comings_and_goings("candidate", before.candidates, after.candidates),
        *_items(old.scores, new.scores),
        *_ratings(old.context, new.context),
        *_values(_unless_reweighted(old.scores, new.scores), new.scores, MARK, "score"),
        *_values(_grades_given(old), _grades_given(new), RATING, "grade"),
        *_scale(before, after),
        *patients,
        *_make_up(before.blueprint, after.blueprint, renamed),
        *_notes(before, after, renamed),
    ]


def _renamed_stations(before: Ratings, after: Ratings) -> dict[str, str]:
    """A station that has gone and one that has come are the same if they have the same marks."""

    def by_marks(ratings: Ratings, others: list[str]) -> dict[int, str]:
        own = ratings.scores[~ratings.scores["station"].isin(others)]
        digests = pd.util.hash_pandas_object(own[["candidate", "item", "score"]], index=False)
        return {digest: str(name) for name, digest in digests.groupby(own["station"], observed=True).sum().items()}

    gone, come = by_marks(before, after.stations), by_marks(after, before.stations)
    return {name: come[digest] for digest, name in gone.items() if digest in come}


def _with_stations_renamed(ratings: Ratings, names: dict[str, str]) -> Ratings:
    def renamed(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(station=table["station"].cat.rename_categories(names))

    return replace(
        ratings, scores=renamed(ratings.scores), grades=renamed(ratings.grades), context=renamed(ratings.context)
    )


def _unless_reweighted(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The old scores, but rescaled where a new weight has moved all of an item's marks with its maximum."""
    both = old.merge(new[[*MARK, "score", "max"]], "left", on=MARK, suffixes=("", "_now"))
    differs = (both["score"] / both["max"] - both["score_now"] / both["max_now"]).abs() > 1e-9
    is_rescaled = both["score_now"].notna() & ~differs.groupby([both[key] for key in ITEM]).transform("any")
    return both.assign(score=both["score"].mask(is_rescaled, both["score_now"]))


def _comparable(before: Ratings, after: Ratings) -> tuple[Ratings, Ratings]:
    """Both with only the stations and candidates that they share, and with the same categories."""
    names = {name: [r.scores[name].cat.categories for r in (before, after)] for name in MARK}
    shared = {name: a.intersection(b) if name in PERFORMANCE else a.union(b) for name, (a, b) in names.items()}

    def recoded(table: pd.DataFrame) -> pd.DataFrame:
        columns = {name: table[name].cat.set_categories(shared[name]) for name in shared if name in table}
        return table.assign(**columns).dropna(subset=PERFORMANCE)

    old, new = (
        replace(each, scores=recoded(each.scores), grades=recoded(each.grades), context=recoded(each.context))
        for each in (before, after)
    )
    return old, new


def _comings_and_goings(noun: str, before: list[str], after: list[str]) -> Iterator[str]:
    for verb, names, others in (("Added", after, set(before)), ("No longer there", before, set(after))):
        if found := [name for name in names if name not in others]:
            yield f"{verb}: {counted(len(found), noun)} ({listed(found, _MOST_LISTED)})."


def _where(row: pd.Series) -> str:
    return f"{row['item']} at {row['station']}" if row.get("item") else str(row["station"])


def _capped(lines: list[str], total: int, noun: str) -> list[str]:
    return [*lines, f"And {counted(total - len(lines), f'more {noun}')} changed."] if total > len(lines) else lines


def _items(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[str]:
    maxima = old.drop_duplicates(ITEM)[[*ITEM, "max"]].merge(
        new.drop_duplicates(ITEM)[[*ITEM, "max"]], "outer", on=ITEM
    )
    for verb, rows in (("Now counted", maxima["max_x"].isna()), ("No longer counted", maxima["max_y"].isna())):
        if rows.any():
            yield f"{verb}: {listed((_where(row) for _, row in maxima[rows].iterrows()), _MOST_LISTED)}."
    moved = maxima[(maxima["max_x"] - maxima["max_y"]).abs() > 1e-9]
    lines = [
        f"The maximum of {_where(row)} goes from {row['max_x']:g} to {row['max_y']:g}."
        for _, row in moved.head(_MOST_LISTED).iterrows()
    ]
    yield from _capped(lines, len(moved), "item")


def _ratings(old: pd.DataFrame, new: pd.DataFrame) -> Iterator[str]:
    both = old.merge(new, "outer", on=RATING, indicator=True)
    is_kept = both["_merge"] == "both"
    for what, rows in (
        ("Now marked", both["_merge"] == "right_only"),
        ("No longer marked", both["_merge"] == "left_only"),
        ("Only for linking, or no longer so", is_kept & (both["linking_only_x"] != both["linking_only_y"])),
        ("Now added to another rater's marks, or no longer", is_kept & (both["part_x"] != both["part_y"])),
    ):
        if rows.any():
            found = both.loc[rows, RATING].itertuples(index=False)
            names = (f"{who} at {station}{f' by {rater}' if rater else ''}" for who, station, rater in found)
            yield f"{what}: {listed(names, _MOST_LISTED)}."


def _named_grades(ratings: Ratings) -> pd.DataFrame:
    labels = {grade.value: grade.label for grade in ratings.scale.grades} if ratings.scale else {}
    return ratings.grades.assign(grade=ratings.grades["grade"].map(lambda value: name_key(labels[value])))


def _grades_given(ratings: Ratings) -> pd.DataFrame:
    """For every rating, with an empty text where it has none."""
    graded = ratings.context[RATING].merge(_named_grades(ratings), "left", on=RATING)
    return graded.assign(grade=graded["grade"].astype(object).fillna(""))


def _values(old: pd.DataFrame, new: pd.DataFrame, keys: list[str], column: str) -> list[str]:
    """For the ratings and items that both have."""
    both = old[[*keys, column]].merge(new[[*keys, column]], "outer", on=keys, suffixes=("_was", "_now"))
    was, now = both[f"{column}_was"], both[f"{column}_now"]
    changed = ~((was - now).abs() < 1e-9) if column == "score" else (was != now) & was.notna() & now.notna()
    for group in (RATING, ITEM) if column == "score" and changed.any() else ():
        changed &= (both.groupby(group)[[was.name, now.name]].transform("count") > 0).all(axis=1)

    def shown(value: object) -> str:
        return "none" if pd.isna(value) or value == "" else f"{value:g}" if isinstance(value, float) else str(value)

    noun = "mark" if column == "score" else "global grade"
    lines = [
        f"The {noun} of candidate {both['candidate'][label]} for {_where(both.iloc[label])} "
        f"goes from {shown(was[label])} to {shown(now[label])}."
        for label in both.index[changed][:_MOST_LISTED]
    ]
    return _capped(lines, int(changed.sum()), noun)


def _scale(before: Ratings, after: Ratings) -> Iterator[str]:
    if not (before.scale and after.scale):
        return
    given = set(_named_grades(before)["grade"]) & set(_named_grades(after)["grade"])
    scales = (before.scale, after.scale)
    old, new = (
        {name_key(g.label): g.value - s.borderline for g in s.grades if name_key(g.label) in given} for s in scales
    )
    if old != new:
        was, now = (f"{', '.join(g.label for g in s.grades)} (borderline: {s.borderline_label})" for s in scales)
        yield f"The scale of grades goes from {was} to {now}."


def _gained_and_lost(gained: str, lost: str, before: list[str], after: list[str]) -> Iterator[str]:
    for words, names, others in ((gained, after, set(before)), (lost, before, set(after))):
        if found := [name for name in dict.fromkeys(names) if name not in others]:
            yield f"{words}: {listed(found, _MOST_LISTED)}."


def _patients(before: Ratings, after: Ratings) -> Iterator[str]:
    what = "a simulated patient's mark, on which no rater is judged"
    return _gained_and_lost(f"Now {what}", f"No longer {what}", patients_items(before), patients_items(after))


def _make_up(before: Blueprint, after: Blueprint, renamed: dict[str, str]) -> Iterator[str]:
    def facts(blueprint: Blueprint, name: Callable[[str], str]) -> dict[str, list[str]]:
        return {
            "a variant with its own cut": [f"{v.variant} of {name(v.station)}" for v in blueprint.variants],
            "in the second stage": [name(station) for station in blueprint.second_stage],
            "a set of stations that only some were due at": [
                f"[{listed(sorted(map(name, form.stations)), _MOST_LISTED)}]" for form in blueprint.forms
            ],
            "in a domain": [f"{item_at(name(d.station), d.item)} ({d.domain})" for d in blueprint.domains],
        }

    old, new = facts(before, lambda station: renamed.get(station, station)), facts(after, str)
    for what in old:
        yield from _gained_and_lost(f"Now {what}", f"No longer {what}", old[what], new[what])


def _notes(before: Ratings, after: Ratings, renamed: dict[str, str]) -> Iterator[str]:
    """Their words are left out, since the history has more readers than they do."""
    old, new = (_note_keys(*each) for each in ((before, renamed), (after, {})))
    for kind in ("flag", "comment"):
        for verb, notes in (("Added or reworded", new - old), ("No longer there as it was", old - new)):
            if found := sorted(f"{who} at {station}" for which, who, station, _ in notes if which == kind):
                yield f"{verb}: {counted(len(found), kind)} ({listed(found, _MOST_LISTED)})."


def _note_keys(ratings: Ratings, renamed: dict[str, str]) -> set[tuple[str, str, str, str]]:
    rows = [] if ratings.notes is None else ratings.notes[["kind", *PERFORMANCE, "text"]].to_numpy().tolist()
    return {(kind, who, renamed.get(station, station), text) for kind, who, station, text in rows}
