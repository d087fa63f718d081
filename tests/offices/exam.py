"""One simulated exam: who was given what, by whom."""

import random
from dataclasses import dataclass, field

STATIONS = ["Chest pain history", "Knee examination", "Réanimation", "Breaking bad news", "Prescribing", "Consent"]
RATERS = [
    "Dr Müller",
    "Dr O'Neill",
    "Côté, Anne",
    "Prof Åberg",
    "Dr Reid",
    "Dr Okafor",
    "Ms Chen",
    "Dr Patel",
    "Mr Low",
]
FIRST_NAMES = ["Ada", "Max", "Min", "Femi", "Grace", "Rhys", "Priya", "Tom", "Noor", "Ivan", "Zoë"]
SURNAMES = ["North", "Mean", "Okoro", "Brown", "Singh", "Total", "Novak", "Jones", "Silva", "Li", "Ward", "Grade"]
# Real checklists use every word that a heading could be mistaken for.
CHECKLIST = [
    "Washes hands",
    "Confirms patient name",
    "Checks date of birth",
    "Explains the result",
    "Keeps to time",
    "Time",
    "Notes",
    "Site",
    "Name",
    "Date",
    "Result",
    "Checks ID",
    "Asks for pain severity out of 10",
    "Measures BP 120/80",
    "Counts respirations for 30 seconds",
    "Calculates the total",
    "Total body surface area",
    "Calculates NEWS score",
    "Records weight",
    "Weight",
    "Murmur grade",
    "Reflex grade",
    "Thanks examiner",
    "Summarises the case",
    "Invites questions",
    "Gives feedback",
    "Overall fluency",
    "Estimates mean arterial pressure",
    "Oxygen saturation %",
    "Asks about age",
    "Order",
    "Position",
    "Language",
    "Concerns",
    "States maximum dose",
    "Documentation complete",
    "Duration",
    "Gives 2 rescue breaths",
]
GRADES = {
    "numbers": ([1, 2, 3, 4, 5], 2),
    "words": (["Fail", "Borderline", "Pass", "Good", "Excellent"], 2),
    "captions": (["1 - Clear fail", "2 - Borderline", "3 - Clear pass", "4 - Very good", "5 - Excellent"], 2),
    "split borderline": (["Fail", "Borderline fail", "Borderline pass", "Pass", "Good pass"], 2.5),
    "three words": (["Clear Fail", "Borderline", "Clear Pass"], 2),
}
_CAPTIONS = ["Not done", "Partly done", "Done", "Done well", "Excellent"]


@dataclass
class Item:
    name: str
    top: int
    weight: int = 1
    by_patient: bool = False


@dataclass
class Rating:
    candidate: str
    station: str
    rater: str
    marks: list
    """None for someone who was absent."""
    grade: int | None
    extra: dict = field(default_factory=dict)
    """More cells for its row, by heading."""


class Exam:
    def __init__(self, plan):
        self.plan, self.rng = dict(plan), random.Random(plan["seed"])
        self.extra_rows = []
        """Ratings that a trap adds to the files. They are no part of the exam."""
        self.spoil_rating = self.spoil_sheets = lambda unspoilt: unspoilt

    def fit_to(self, layout):
        """Each system can write only some things, so it overrules parts of the plan."""
        plan, rng = self.plan, self.rng
        plan |= getattr(layout, "needs", {})
        self.stations = rng.sample(STATIONS, max(plan["stations"], plan.get("fewest_stations", 1)))
        shared = self._checklist() if plan.get("one_checklist") else None
        self.items = {station: shared or self._checklist() for station in self.stations}
        numbers = range(1, plan["candidates"] + 1)
        forms = {
            "410001": lambda n: f"{410000 + 7 * n}",
            "004217": lambda n: f"{311 * n:06d}",
            "S0001": "S{:04d}".format,
        }
        self.candidates = [forms.get(plan["identifiers"], str)(n) for n in numbers]
        people = rng.sample([(first, last) for first in FIRST_NAMES for last in SURNAMES], len(self.candidates))
        self.names = dict(zip(self.candidates, people, strict=True))
        self.ratings = self._ratings()

    def _checklist(self):
        plan, rng = self.plan, self.rng
        tops = {"two": [2], "mixed": [1, 2, 3, 4], "halves": [2, 4], "ticks": [1]}[plan["scale"]]
        wordings = rng.sample(CHECKLIST, plan["items"])
        form = {
            "numbers": "Q{n}",
            "numbered checklist": rng.choice(["Q{n} {text}", "{n}. {text}"]),
            "checklist": "{text}",
        }
        items = [
            Item(
                form[plan["wording"]].format(n=n, text=text),
                rng.choice(tops),
                rng.choice([1, 1, 2, 3]) ** plan["weights"],
            )
            for n, text in enumerate(wordings, 1)
        ]
        return items + [Item("SP empathy", 4, by_patient=True)] * plan["patient"]

    def _ratings(self):
        rng, step = self.rng, 0.5 if self.plan["scale"] == "halves" else 1
        abilities = [0.1 + 0.85 * n / (len(self.candidates) - 1) for n in range(len(self.candidates))]
        rng.shuffle(abilities)
        grades, ratings = len(GRADES[self.plan["grades"]][0]), []
        for s, station in enumerate(self.stations):
            for n, (candidate, ability) in enumerate(zip(self.candidates, abilities, strict=True)):
                level = ability + rng.gauss(0, 0.1)
                marks = [
                    min(item.top, max(0, round(item.top * (level + rng.gauss(0, 0.25)) / step) * step))
                    for item in self.items[station]
                ]
                grade = min(grades, max(1, round(0.5 + grades * (level + rng.gauss(0, 0.05)))))
                is_absent = self.plan["absence"] is not None and n == 3 + s
                rater = RATERS[2 * s + n % 2]
                ratings.append(Rating(candidate, station, rater, *((None, None) if is_absent else (marks, grade))))
        return ratings

    def truth(self):
        """By candidate and station, the percentage and how far its grade is above borderline."""
        found, borderline = {}, GRADES[self.plan["grades"]][1]
        for rating in (rating for rating in self.ratings if rating.marks):
            items = self.items[rating.station]
            marks = sum(item.weight * mark for item, mark in zip(items, rating.marks, strict=True))
            found[rating.candidate, rating.station] = (
                100 * marks / self.top(rating.station),
                rating.grade - borderline,
            )
        return found

    def top(self, station):
        return sum(item.weight * item.top for item in self.items[station])

    def rows(self, station=None):
        """The ratings as they are written down."""
        every = [self.spoil_rating(rating) for rating in self.ratings] + self.extra_rows
        return [rating for rating in every if station in (None, rating.station)]

    def grade(self, rating):
        return "" if rating.grade is None else GRADES[self.plan["grades"]][0][rating.grade - 1]

    def mark(self, mark, item):
        if isinstance(mark, str) or mark > item.top:
            return mark
        if self.plan["scale"] == "ticks" and item.top == 1 and self.plan["mark"] != "{n}":
            return bool(mark)
        if self.plan["mark"] == "{n}" or self.plan["scale"] == "halves":
            return mark
        return self.plan["mark"].format(n=mark, word=_CAPTIONS[int(mark)], top=item.top)

    def marks(self, rating):
        items = self.items[rating.station]
        if rating.marks is None:
            return [self.plan["absence"] or ""] * len(items)
        return [self.mark(mark, item) for mark, item in zip(rating.marks, items, strict=True)]

    def total(self, rating, items=slice(None)):
        if rating.marks is None:
            return 0
        pairs = list(zip(rating.marks, self.items[rating.station], strict=True))[items]
        return sum(mark * item.weight for mark, item in pairs if not isinstance(mark, str))
