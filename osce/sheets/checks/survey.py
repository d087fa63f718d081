"""What a person should check once the marks are read: the counts, the gaps, and names that may be slips."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from osce.exam.blueprint import Blueprint
from osce.exam.choices.settings import Identifier
from osce.exam.names import name_key
from osce.exam.ratings import ITEM, RATING, only_for_linking
from osce.exam.tables import Groups, met
from osce.findings import about_files
from osce.sheets.checks.entries import Entries, each, ids_of
from osce.sheets.checks.patients import is_the_patients
from osce.sheets.reading import Blank, Slip

MOST_LISTED = 100
_MOST_COMPARED = 4000


def survey(entries: Entries, scores: pd.DataFrame, context: pd.DataFrame) -> None:
    reading = entries.log.reading
    whole, unused = entries.by_station(scores), only_for_linking(entries.by_station(context), "station")
    present = met(whole, "candidate", "station")
    present = present.drop(index=only_for_linking(context, "candidate"), columns=unused)
    maxima = dict(zip((items := Groups(scores, ITEM)).names(), items.of("max", "first").tolist(), strict=True))
    reading.counts = {
        "score": len(scores),
        "candidate": len(present),
        "station": present.shape[1],
        "rater": len(set(scores["rater"].unique()) - {""}),
        "item": sum(item != "" for _, item in maxima),
    }
    for (station, item), maximum in maxima.items():
        unweighted = maximum / reading.weights.get(station, {}).get(item, 1)
        reading.maxima.setdefault(station, {})[item] = None if np.isnan(maximum) else round(unweighted, 9)
    lacking = _due(present, reading.blueprint) & ~present
    reading.lacking = {str(name): list(lacks.index[lacks]) for name, lacks in lacking.items() if lacks.any()}
    if not entries.log.problems:
        reading.blanks = list(islice(_blanks(entries, scores, context), MOST_LISTED))
    reading.slips = list(
        islice(_slips(whole, present.drop(columns=reading.blueprint.second_stage, errors="ignore")), MOST_LISTED)
    )
    for slip in reading.slips:
        entries.log.note(about_files.possible_slip(slip.of, slip.name, slip.like))


def _due(present: pd.DataFrame, blueprint: Blueprint) -> pd.DataFrame:
    """Who is recalled is not known yet, but anyone with marks at the second stage was."""
    due = present | True
    for form in blueprint.forms:
        due.loc[due.index.isin(form.candidates), ~due.columns.isin(form.stations)] = False
    for station in (second := present.columns.intersection(blueprint.second_stage)):
        due[station] = present[second].any(axis=1)
    return due


def _blanks(entries: Entries, scores: pd.DataFrame, context: pd.DataFrame) -> Iterator[Blank]:
    """A rating is held only to the items of its own part of the station. `context` is in the order of `scores`."""
    sizes = np.bincount(ids_of(scores, RATING))
    if (sizes >= Groups(scores, ["station"]).distinct("item")[Groups(context, ["station"]).of_row]).all():
        return
    items = scores[ITEM].assign(part=np.repeat(context["part"].to_numpy(), sizes)).drop_duplicates()
    expected = context.merge(items.groupby(["station", "part"], as_index=False).size(), how="left")["size"]
    # No simulated patient marks a video.
    theirs = each(items["item"], is_the_patients).groupby(items["station"], observed=False).sum().to_numpy()
    short = context[sizes < expected.to_numpy() - context["linking_only"] * theirs[context["station"].cat.codes]]
    if short.empty:
        return
    wanted = short[[*RATING, "part", "linking_only"]].head(MOST_LISTED).merge(items, on=["station", "part"])
    wanted = wanted[~(wanted["linking_only"] & each(wanted["item"], is_the_patients))]
    missing = wanted.merge(scores[[*RATING, "item", "score"]], how="left").query("score != score")
    cells = entries.frame[[*RATING, "item", "table", "row", "position"]]
    for blank in missing.merge(cells, how="left").drop_duplicates([*RATING, "item"]).to_dict("records"):
        table = None if pd.isna(blank["table"]) else entries.tables[int(blank["table"])]
        place = table.sheet.place(int(blank["row"]), int(blank["position"])) if table else None
        yield Blank(candidate=blank["candidate"], station=blank["station"], item=blank["item"], place=place)


def _slips(scores: pd.DataFrame, present: pd.DataFrame) -> Iterator[Slip]:
    """The rarer name, or else the shorter, is taken for the slip."""
    identifier: Identifier
    for identifier in ("station", "rater", "candidate"):
        counts = scores[identifier].value_counts(sort=False).drop("", errors="ignore")
        names = [
            name for count, _, name in sorted(zip(counts, map(len, counts.index), counts.index, strict=True)) if count
        ]
        found = _same_but_for_form(names)
        found += _halves_of_one(names, present) if identifier == "candidate" else _misspelt(names)
        yield from (Slip(of=identifier, name=name, like=like) for name, like in dict(found).items())


def _same_but_for_form(names: list[str]) -> list[tuple[str, str]]:
    """Such as 4217 and 004217, or Dr. Muller and Dr Müller."""
    bare = [
        tuple(word.lstrip("0") for word in re.findall(r"\d+|[^\W\d_]+", re.sub("[\u0300-\u036f']", "", text)))
        for text in (unicodedata.normalize("NFD", name_key(name)) for name in names)
    ]
    commonest = dict(zip(bare, names, strict=True))
    return [(name, commonest[key]) for name, key in zip(names, bare, strict=True) if key and commonest[key] != name]


def _one_keystroke_apart(names: list[str]) -> Iterator[tuple[str, str]]:
    keys = [name_key(name) for name in names[:_MOST_COMPARED]]
    close = (
        np.triu(cdist(keys, keys, scorer=OSA.distance, score_cutoff=1, dtype=np.uint8) == 1)
        if keys
        else np.empty((0, 0))
    )
    return ((names[first], names[second]) for first, second in zip(*np.nonzero(close), strict=True))


def _misspelt(names: list[str]) -> list[tuple[str, str]]:
    """Only within a long word: Rater 1 and Rater 2, or Dr Lee and Dr Lei, are meant to differ."""
    worded = [name for name in names if re.search(r"[^\W\d_]{5}", name)]

    def in_a_long_word(pair: tuple[str, str]) -> bool:
        first, second = (set(name_key(name).split()) for name in pair)
        return all(word.isalpha() and len(word) > 4 for word in first ^ second)

    return list(filter(in_a_long_word, islice(_one_keystroke_apart(worded), 50_000)))


def _halves_of_one(names: list[str], present: pd.DataFrame) -> list[tuple[str, str]]:
    """Candidates' numbers are often one apart, so the two must also fill each other's gaps exactly."""
    partial = present[~present.all(axis=1)]
    stations = dict(zip(partial.index, partial.to_numpy(), strict=True))
    # Many candidates with the same stations are a day or a circuit of their own.
    alike = Counter(taken.tobytes() for taken in stations.values())
    is_group = {name: alike[taken.tobytes()] >= max(3, len(present) / 20) for name, taken in stations.items()}
    near = islice(_one_keystroke_apart([name for name in names if name in stations]), 50_000)
    return [(a, b) for a, b in near if (stations[a] ^ stations[b]).all() and not (is_group[a] and is_group[b])]
