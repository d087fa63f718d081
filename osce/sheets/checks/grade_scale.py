"""Which scale the global grades are on, and where borderline lies on it.

A scale misread by one grade moves the standard by a whole grade, so anything unclear is asked.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from osce.exam.names import name_key
from osce.exam.problems import Answer
from osce.exam.ratings import Grade, GradeScale
from osce.exam.words import listed
from osce.sheets.cells.values import captioned
from osce.sheets.scales import USUAL_GRADES, place_of_grade_word

GradeKey = float | str
"""What makes two spellings one grade: its number or, failing that, its words."""


class UnclearScale(Exception):
    """Carries the question to put to the user, and any likely answers."""

    def __init__(self, question: str, *answers: Answer) -> None:
        super().__init__(question)
        self.answers = answers


def scale_answer(grades: Sequence[float | str], borderline: float | str | None = None) -> Answer:
    """The answer that these are the grades, from worst to best."""
    chosen = {} if borderline is None else {"borderline_grade": borderline}
    standard = {"grades": list(grades), **chosen}
    label = f"From worst to best they are {', '.join(map(_label, grades))}"
    return Answer(
        label=label if borderline is None else f"{label}, and {_label(borderline)} is borderline",
        settings={"standard": standard},
    )


def grade_key(grade: float | str) -> GradeKey:
    if not isinstance(grade, str):
        return float(grade)
    value = captioned(grade)[0]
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
        names = {key if isinstance(key, str) else captioned(g.label)[1]: g.value for key, g in self.grades.items()}
        return names.get(name)

    def _usual_borderline(self) -> float:
        if (named := self._named("borderline")) is not None:
            return named
        either_side = [self._named("borderline fail"), self._named("borderline pass")]
        if None not in either_side:
            return sum(value or 0 for value in either_side) / 2
        values = [grade.value for grade in self.grades.values()]
        has_words = any(captioned(grade.label)[1] for grade in self.grades.values())
        if self.numeric and not has_words and (values[0], values[-1]) == (1, 5):
            return 2.0
        question = f"The global grades are {self}. Which one is borderline? Give the borderline grade."
        likely = [scale_answer([1, 2, 3, 4, 5], 2)] if set(self.written) < {1, 2, 3, 4, 5} else []
        likely += [scale_answer(self.written, grade) for grade in self.written[1:-1][:3]]
        raise UnclearScale(question, *likely)

    @property
    def written(self) -> list[float | str]:
        """The grades as the settings would list them."""
        return [key if grade.label == _label(key) else grade.label for key, grade in self.grades.items()]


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
    """The order of grades that the settings do not list."""
    by_key = {grade_key(grade): grade for grade in used}
    numbers = sorted(key for key in by_key if isinstance(key, float))
    if len(numbers) == len(by_key):
        return Order.of([by_key[key] if captioned(by_key[key])[1] else key for key in numbers])
    places = {grade: place_of_grade_word(grade) for grade in by_key.values()}
    if None in places.values() or len(set(places.values())) < len(places):
        raise UnclearScale(
            f"The global grades ({listed(used, 12)}) are not on a known scale. "
            "List the grades from worst to best, and give the borderline grade."
        )
    return _usual_order(sorted(places, key=lambda grade: places[grade] or 0))


def _usual_order(given: list[str]) -> Order:
    """A grade that nobody was given would stretch the scale if it lay between two others, so it is never assumed."""
    keys = set(map(grade_key, given))
    fitting = [words for words in USUAL_GRADES if keys <= set(map(grade_key, words))]
    if whole := [words for words in fitting if len(words) == len(keys)]:
        return Order.of(whole[0])
    for words in fitting:
        places = [place for place, word in enumerate(words) if grade_key(word) in keys]
        if gaps := [word for word in words[places[0] : places[-1]] if grade_key(word) not in keys]:
            question = f"The global grades are {', '.join(given)}. Nobody was given {listed(gaps)}. Is it on the scale?"
            raise UnclearScale(question, scale_answer(given), scale_answer(words))
    if not fitting and len(given) < 5:
        question = f"The global grades are {', '.join(given)}. Is that the whole scale? If not, list every grade."
        raise UnclearScale(question, scale_answer(given))
    # Grades that went unused at either end move no cut, and the borderline grade may be among them.
    return Order.of(fitting[0] if fitting else given)


def likely_order(given: Counter[GradeKey]) -> Order | None:
    """A usual scale that all but a few grades are on, which makes those few look like slips."""
    is_slip = [key for key in given if isinstance(key, float) or place_of_grade_word(key) is None]
    orders = [Order.of(words) for words in USUAL_GRADES if is_slip]
    if 5.0 in given:
        orders.append(Order.of([1, 2, 3, 4, 5]))

    def misfits(order: Order) -> int:
        return sum(
            n for key, n in given.items() if key not in order.grades and not (order.numeric and _within(key, 1, 5))
        )

    best = min(orders, key=misfits, default=None)
    return best if best and 0 < misfits(best) <= max(1, 0.02 * given.total()) and given.total() >= 10 else None


def _within(key: GradeKey, low: float, high: float) -> bool:
    return isinstance(key, float) and low <= key <= high
