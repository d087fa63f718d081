"""A specification that Linacre's Facets can run, with its data, and that is read back as the same exam."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
import pandas as pd

from app.report.documents.other_programs.marks import Marks
from osce.exam.names import in_natural_order, name_key
from osce.exam.ratings import RATING, GradeScale
from osce.sheets.checks.grade_scale import grade_key
from osce.sheets.linacre.asides import as_label, aside, mark_of

_HIGHEST_CATEGORY = 254
_PARTS_OF_A_MARK = (1, 2, 4, 5, 10, 20)
_WHEN_ROUNDED = 100
_GRADES = "Grades"
_MEASURED = ("candidate", "rater")


@dataclass(frozen=True)
class _Scale:
    out_of: float
    top: int

    @classmethod
    def of(cls, out_of: float, marks: np.ndarray) -> "_Scale":
        """The fewest categories that hold every mark. If none do, the marks are rounded to percentages."""
        for parts in (parts for parts in _PARTS_OF_A_MARK if parts * out_of <= _HIGHEST_CATEGORY):
            scaled = np.append(marks, out_of) * parts
            if np.allclose(scaled, scaled.round(), rtol=0, atol=1e-9):
                return cls(out_of, round(out_of * parts))
        return cls(out_of, _WHEN_ROUNDED)


def specification(title: str, marks: Marks) -> bytes:
    return "".join(f"{line}\r\n" for line in _Writer(marks).lines(title)).encode(errors="replace")


class _Writer:
    """The items are the last facet. Each belongs to one station, and each station's end with its global grade."""

    def __init__(self, marks: Marks) -> None:
        self.marks, self.scale = marks, marks.ratings.scale
        table = marks.table()
        table["linking"] = np.where(table["linking_only"], "yes", "no") if table["linking_only"].any() else ""
        self.table = pd.concat([table.assign(is_grade=False), self._grades(table)], ignore_index=True)
        names = ("candidate", "rater", "station", "variant", "stage", *marks.facets, "linking")
        self.elements = {name: in_natural_order(table[name].unique()) for name in names if (table[name] != "").any()}

    def _grades(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each as one more item, whose score is its place on the scale."""
        taken = set(map(name_key, table["item"].unique()))
        name = next(name for n in count() if name_key(name := "Global grade" + f" ({n})" * bool(n)) not in taken)
        places = {grade.value: n for n, grade in enumerate(self.scale.grades if self.scale else [], 1)}
        rows = table[table["grade"].notna()].drop_duplicates([*RATING, "place"])
        return rows.assign(item=name, score=rows["grade"].map(places).astype(float), domain="", label="", is_grade=True)

    @cached_property
    def items(self) -> pd.DataFrame:
        """By element number."""
        items = self.table.drop_duplicates(["place", "item"])
        ranks = {
            name: items[name].map({text: n for n, text in enumerate(in_natural_order(items[name].unique()))})
            for name in ("place", "item")
        }
        order = np.lexsort([ranks["item"], items["is_grade"], ranks["place"]])
        return items.iloc[order].set_axis(range(1, len(items) + 1))

    @cached_property
    def item_numbers(self) -> np.ndarray:
        """For each row of the table."""
        known, wanted = (pd.MultiIndex.from_frame(rows[["place", "item"]]) for rows in (self.items, self.table))
        return np.asarray(known.get_indexer(wanted) + 1)

    @cached_property
    def scales(self) -> dict[int, _Scale]:
        """By element number, for the items that have marks."""
        marks = self.table["score"].where(~self.table["is_grade"]).groupby(self.item_numbers).unique()
        given = ((int(str(n)), own[~np.isnan(own)]) for n, own in marks.items())
        return {n: _Scale.of(float(self.items["max"][n]), own) for n, own in given if len(own)}

    def lines(self, title: str) -> Iterator[str]:
        yield "; Written by OSCE Board, which needs the comments that start with its name to read this back exactly."
        yield f"Title = {as_label(title)}{aside(answers=self.marks.answers.model_dump_json(exclude_defaults=True))}"
        yield f"Facets = {len(self.elements) + 1}"
        yield from ("Positive = 1", "Noncenter = 1", *["Inter-rater = 2"] * ("rater" in self.elements), "Missing = .")
        yield from self._models()
        yield "Labels ="
        for number, (name, elements) in enumerate(self.elements.items(), 1):
            yield f"{number}, {name.capitalize()}{'' if name in _MEASURED else ', D'}"
            yield from (_element(n, as_label(text), text) for n, text in enumerate(elements, 1))
            yield "*"
        yield from self._item_labels()
        yield "Data ="
        yield from self._data()

    def _models(self) -> Iterator[str]:
        """One for each item, so that each has its own thresholds."""
        names = {scale: f"Scale{n}" for n, scale in enumerate(dict.fromkeys(self.scales.values()), 1)}
        if self.table["is_grade"].any():
            yield f"; To keep the global grades out of Facets's estimates, put M in place of {_GRADES} in the models."
        yield "Models ="
        for number, is_grade, weight in self.items[["is_grade", "weight"]].itertuples(name=None):
            scale = self.scales.get(number)
            code = f"{names[scale]},{weight * scale.out_of / scale.top:.15g}" if scale else _GRADES if is_grade else "R"
            yield f"{'?,' * len(self.elements)}{number},{code}"
        yield "*"
        for scale, name in names.items():
            out_of = aside(out_of=None if scale.out_of == scale.top else repr(scale.out_of))
            yield f"Rating scale = {name},R{scale.top},Specific,Keep{out_of}"
            yield from ("0 = 0", f"{scale.top} = {scale.out_of:g}", "*")
        if self.scale:
            borderline = aside(borderline=_borderline(self.scale))
            yield f"Rating scale = {_GRADES},R{len(self.scale.grades)},General,Keep{borderline}"
            yield from (_element(n, as_label(g.label), g.label) for n, g in enumerate(self.scale.grades, 1))
            yield "*"

    def _item_labels(self) -> Iterator[str]:
        yield f"{len(self.elements) + 1}, Item"
        rows = self.items[["place", "item", "domain", "label"]].itertuples(name=None)
        for number, place, item, domain, label in rows:
            shown = f"{as_label(place)}: {as_label(item)}" if item else as_label(place)
            yield _element(number, shown, item, domain=domain or None, label=label or None)
        yield "*"

    def _data(self) -> Iterator[str]:
        """A line for each run of a rating's items."""
        numbers = [pd.Index(own).get_indexer(pd.Index(self.table[name])) + 1 for name, own in self.elements.items()]
        order = np.lexsort([self.item_numbers, *reversed(numbers)])
        elements, item = np.column_stack(numbers)[order], self.item_numbers[order]
        goes_on = (elements[1:] == elements[:-1]).all(axis=1) & (np.diff(item) == 1)
        starts = np.flatnonzero(np.append(True, ~goes_on)).tolist()
        codes, pairs = pd.factorize(item + 1j * self.table["score"].fillna(-1).to_numpy()[order])
        written = np.array([self._observation(int(pair.real), pair.imag) for pair in pairs], object)[codes]
        for start, end in zip(starts, [*starts[1:], len(item)], strict=True):
            span = f"{item[start]}" if end - start == 1 else f"{item[start]}-{item[end - 1]}"
            observations, exact = written[start:end].T
            marks = aside(marks=" ".join(mark or "." for mark in exact)) if any(exact) else ""
            yield ",".join([*map(str, elements[start]), span, *observations]) + marks

    def _observation(self, item: int, score: float) -> tuple[str, str]:
        """With the mark itself, if that had to be rounded. A score below zero is none."""
        if score < 0 or (scale := self.scales.get(item)) is None:
            return "." if score < 0 else f"{score:g}", ""
        category = math.floor(score / scale.out_of * scale.top + 0.5)
        is_exact = float(mark_of(category, scale.top, scale.out_of)) == score
        return str(category), "" if is_exact else repr(float(score))


def _element(number: int, label: str, name: str, /, **more: str | None) -> str:
    return f"{number} = {label}{aside(name=None if label == name else name, **more)}"


def _borderline(scale: GradeScale) -> str:
    """As the settings would give it. Between two grades it is a number, on a scale that may run downwards."""
    if exact := [grade.label for grade in scale.grades if grade.value == scale.borderline]:
        return exact[0]
    worst, best = scale.grades[0], scale.grades[-1]
    keys = [grade_key(grade.label) for grade in scale.grades]
    is_mirrored = all(isinstance(key, float) for key in keys) and keys[0] != worst.value
    return repr(worst.value + best.value - scale.borderline if is_mirrored else scale.borderline)
