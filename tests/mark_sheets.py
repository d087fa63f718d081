"""Random exams, written down in the ways that offices write them."""

import csv
import io
import random
from dataclasses import dataclass

from osce.sheets import Upload
from tests.offices.saving import ods, xls
from tests.support import workbook

STATIONS = ["History", "Knee exam", "Réanimation", "Bad news"]
RATERS = ["Dr Müller", "Dr O'Neill", "Côté, Anne", "Prof Åberg"]
WORDS = ["Fail", "Borderline", "Pass", "Good", "Excellent"]
HEADINGS = {
    "candidate": ["candidate", "Student ID", "Examinee", "CANDIDATE NO."],
    "rater": ["rater", "Examiner", "Assessor name"],
    "station": ["station", "Case"],
    "global": ["global", "Global rating", "Overall grade"],
}
SETTINGS = {"standard": {"grades": WORDS}}


@dataclass
class Exam:
    maxima: dict
    """By station and item."""
    ratings: dict
    """By candidate and station: the rater, the marks and the grade. One who was absent has none."""
    candidates: list

    @classmethod
    def random(cls, rng):
        stations = rng.sample(STATIONS, rng.randint(2, 3))
        maxima = {s: {f"Q{i + 1}": rng.choice([1, 2, 4]) for i in range(rng.randint(2, 4))} for s in stations}
        candidates = [f"{n:05d}" for n in rng.sample(range(20000), rng.randint(3, 12))]
        ratings = {
            (candidate, s): (
                rng.choice(RATERS),
                [rng.randint(0, 2 * m) / 2 for m in maxima[s].values()],
                rng.choice(WORDS),
            )
            for n, candidate in enumerate(candidates)
            for s in stations
            if n < 2 or rng.random() > 0.1
        }
        return cls(maxima, ratings, candidates)

    def scores(self):
        return {
            (candidate, station, rater, item): (mark, maximum, WORDS.index(grade) + 1)
            for (candidate, station), (rater, marks, grade) in self.ratings.items()
            for (item, maximum), mark in zip(self.maxima[station].items(), marks, strict=True)
        }

    def cells(self, candidate, station, absence):
        rater, marks, grade = self.ratings.get((candidate, station), ("", [absence] * len(self.maxima[station]), ""))
        return [rater, *marks, grade]


class Writer:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.exam = Exam.random(rng)
        self.name = {role: rng.choice(names) for role, names in HEADINGS.items()}
        self.absence = rng.choice(["", "ABS", "DNA", "-"])
        self.maximum = rng.choice(["{} /{}", "{} (out of {})", "{} [max {}]", "{} (0-{})", "{} ({} marks)"])

    def _headings(self, station):
        items = [self.maximum.format(*item) for item in self.exam.maxima[station].items()]
        return [self.name["rater"], *items, self.name["global"]]

    def a_row_for_each_mark(self):
        head = [
            self.name["candidate"],
            self.name["station"],
            self.name["rater"],
            "Item",
            "Mark",
            "Out of",
            self.name["global"],
        ]
        rows = [[*key, mark, top, WORDS[grade - 1]] for key, (mark, top, grade) in self.exam.scores().items()]
        order = self.rng.sample(range(7), 7)
        return {"Marks": self._titled([[row[n] for n in order] for row in [head, *self.rng.sample(rows, len(rows))]])}

    def a_sheet_for_each_station(self):
        return {station: self._titled(self._station(station)) for station in self.exam.maxima}

    def stations_named_in_titles(self):
        return {f"Sheet{n}": [["Station:", s], [], *self._station(s)] for n, s in enumerate(self.exam.maxima)}

    def _station(self, station):
        rng, maxima = self.rng, self.exam.maxima[station]
        rows = [[candidate, *self.exam.cells(candidate, station, self.absence)] for candidate in self.exam.candidates]
        plain = [self.name["candidate"], self.name["rater"], *maxima, self.name["global"]]
        head = rng.choice(
            [
                [[self.name["candidate"], *self._headings(station)]],
                [plain, ["Out of", "", *maxima.values(), ""]],
                [["Max", "", *maxima.values(), ""], plain],
            ]
        )
        if rng.random() < 0.5:
            next(row for row in head if row[0] == self.name["candidate"]).extend(
                [rng.choice(["Total", "Summe"]), "Comments"]
            )
            rows = [
                [*row, sum(m for m in row[2:-1] if isinstance(m, float)), rng.choice(["", "slow; but safe"])]
                for row in rows
            ]
        footer = [
            [],
            ["Mean", "", *[0.7] * len(maxima)],
            ["Max", "", *[0.5] * len(maxima)],
            ["Exported by the exam office"],
        ]
        return head + rows + rng.choice([[], footer])

    def _side_by_side(self):
        return [
            [
                candidate,
                *(cell for station in self.exam.maxima for cell in self.exam.cells(candidate, station, self.absence)),
            ]
            for candidate in self.exam.candidates
        ]

    def stations_under_bands(self):
        band, head = self.rng.sample([[self.name["candidate"]], [""]], 2)
        for station in self.exam.maxima:
            head += self._headings(station)
            band += [station, *[""] * (len(self._headings(station)) - 1)]
        return {"Marks": self._titled([band, head, *self._side_by_side()])}

    def stations_in_headings(self):
        joint = self.rng.choice([" ", " - ", ": ", "_"])
        head = [f"{station}{joint}{heading}" for station in self.exam.maxima for heading in self._headings(station)]
        return {"Marks": self._titled([[self.name["candidate"], *head], *self._side_by_side()])}

    def _titled(self, rows):
        return (
            self.rng.choice([[], [["Year 4 finals"], []], [["Finals", "June 2026"], ["Checked by the office"], []]])
            + rows
        )

    def sheets(self):
        layouts = [self.a_row_for_each_mark, self.a_sheet_for_each_station, self.stations_named_in_titles]
        return self.rng.choice([*layouts, self.stations_under_bands, self.stations_in_headings])()

    def files(self, sheets):
        if save := self.rng.choice([None, None, None, workbook, xls, ods]):
            return [save(**sheets)]
        separator, encoding = self.rng.choice(",;\t"), self.rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
        return [
            Upload(f"{name}.csv", self._text(rows, separator).encode(encoding, "replace"))
            for name, rows in sheets.items()
        ]

    def _text(self, rows, separator):
        text, point = io.StringIO(), "," if separator != "," and self.rng.random() < 0.5 else "."
        written = ([f"{c:g}".replace(".", point) if isinstance(c, float) else c for c in row] for row in rows)
        csv.writer(text, delimiter=separator, lineterminator=self.rng.choice(["\n", "\r\n"])).writerows(written)
        return text.getvalue()
