"""Which scale the global grades are on, and where borderline lies on it.

A scale misread by one grade moves the standard by a whole grade, so anything unclear is asked.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from osce.findings import listed
from osce.names import name_key
from osce.ratings import Grade, GradeScale
from osce.sheets.vocabulary import number, number_caption

GradeKey = float | str
"""What makes two spellings one grade: its number or, failing that, its words."""

_WORD_SCALES = (
    ("Fail", "Borderline", "Pass", "Good", "Excellent"),
    ("Fail", "Borderline", "Sufficient", "Good", "Excellent"),
    ("Fail", "Borderline", "Satisfactory", "Good", "Excellent"),
    ("Fail", "Borderline", "Pass", "Good pass", "Excellent"),
    ("Clear fail", "Borderline", "Clear pass", "Good pass", "Excellent"),
    ("Clear fail", "Borderline", "Clear pass", "Good", "Excellent"),
    ("Clear fail", "Borderline", "Clear pass", "Very good", "Excellent"),
    ("Clear fail", "Borderline", "Pass", "Good", "Excellent"),
    ("Clear fail", "Borderline fail", "Borderline pass", "Good pass", "Excellent"),
    ("Clear fail", "Borderline fail", "Borderline pass", "Clear pass", "Excellent"),
    ("Fail", "Borderline fail", "Borderline pass", "Pass", "Good", "Excellent"),
)


class UnclearScale(Exception):
    """Carries the question to put to the user."""


def grade_key(grade: float | str) -> GradeKey:
    if not isinstance(grade, str):
        return float(grade)
    value = number(grade)
    return name_key(grade).replace("-", " ").replace("_", " ") if math.isnan(value) else value


def _label(grade: float | str) -> str:
    return grade if isinstance(grade, str) else f"{grade:g}"


@dataclass(frozen=True)
class Order:
    """The grades of a scale, worst to best."""

    grades: dict[GradeKey, Grade]

    @classmethod
    def of(cls, worst_to_best: Sequence[float | str]) -> "Order":
        keys = [grade_key(grade) for grade in worst_to_best]
        if len(set(keys)) < len(keys):
            raise UnclearScale("The list of grades names one grade twice. List each once, worst to best.")
        labels = map(_label, worst_to_best)
        return cls(
            {key: Grade(label=label, value=v) for key, label, v in zip(keys, labels, _values(keys), strict=True)}
        )

    @property
    def numeric(self) -> bool:
        return all(isinstance(key, float) for key in self.grades)

    def __str__(self) -> str:
        return ", ".join(grade.label for grade in self.grades.values())

    def scale(self, borderline: float | str | None) -> GradeScale:
        value = self._usual_borderline() if borderline is None else self._value_of(borderline)
        grades = list(self.grades.values())
        below = [grade for grade in grades if grade.value <= value][-1]
        above = next(grade for grade in grades if grade.value >= value)
        label = below.label if below is above else f"between {below.label} and {above.label}"
        return GradeScale(grades=grades, borderline=value, borderline_label=label)

    def _value_of(self, borderline: float | str) -> float:
        key, grades = grade_key(borderline), list(self.grades.values())
        if key in self.grades:
            return self.grades[key].value
        if isinstance(key, str) and (named := self._named(key)) is not None:
            return named
        if isinstance(key, float) and grades[0].value <= key <= grades[-1].value:
            best_is_lowest = self.numeric and next(iter(self.grades)) != grades[0].value
            return grades[0].value + grades[-1].value - key if best_is_lowest else key
        raise UnclearScale(
            f"The borderline grade {_label(borderline)} is not on the scale {self}. "
            "Choose a grade on it or, if some grades went unused, list them all."
        )

    def _named(self, name: str) -> float | None:
        names = {key if isinstance(key, str) else number_caption(g.label): g.value for key, g in self.grades.items()}
        return names.get(name)

    def _usual_borderline(self) -> float:
        if (named := self._named("borderline")) is not None:
            return named
        either_side = [self._named("borderline fail"), self._named("borderline pass")]
        if None not in either_side:
            return sum(value or 0 for value in either_side) / 2
        values = [grade.value for grade in self.grades.values()]
        captioned = any(number_caption(grade.label) for grade in self.grades.values())
        if self.numeric and not captioned and (values[0], values[-1]) == (1, 5):
            return 2.0
        raise UnclearScale(f"The global grades are {self}. Which one is borderline? Give the borderline grade.")


def _values(keys: list[GradeKey]) -> list[float]:
    """Numbers keep their spacing, mirrored where the lowest is best. Words count up from 1."""
    numbers = [key for key in keys if isinstance(key, float)]
    if len(numbers) < len(keys):
        return [float(place) for place in range(1, len(keys) + 1)]
    if numbers == sorted(numbers):
        return numbers
    if numbers == sorted(numbers, reverse=True):
        return [numbers[0] + numbers[-1] - value for value in numbers]
    raise UnclearScale("The list of grades must run from worst to best, but its numbers go both up and down.")


def infer_order(used: Sequence[str]) -> Order:
    """The order of grades that the settings do not list. Words bring their unused grades with them."""
    by_key = {grade_key(grade): grade for grade in used}
    numbers = sorted(key for key in by_key if isinstance(key, float))
    if len(numbers) == len(by_key):
        return Order.of([by_key[key] if number_caption(by_key[key]) else key for key in numbers])
    for words in _WORD_SCALES:
        if by_key.keys() <= set(map(grade_key, words)):
            return Order.of(words)
    raise UnclearScale(
        f"The global grades ({listed(used, 12)}) are not on a known scale. "
        "List the grades from worst to best, and give the borderline grade."
    )


def likely_order(given: Counter[GradeKey]) -> Order | None:
    """A usual scale that all but a few grades are on, which makes those few look like slips."""
    orders = [Order.of(words) for words in _WORD_SCALES]
    if 5.0 in given:
        orders.append(Order.of([1, 2, 3, 4, 5]))

    def misfits(order: Order) -> int:
        return sum(
            n for key, n in given.items() if key not in order.grades and not (order.numeric and _within(key, 1, 5))
        )

    best = min(orders, key=misfits)
    return best if 0 < misfits(best) <= max(1, 0.02 * given.total()) and given.total() >= 10 else None


def _within(key: GradeKey, low: float, high: float) -> bool:
    return isinstance(key, float) and low <= key <= high
