"""A table with a row for each rating: which of its columns are items, which is the score, and which only describe."""

import re
import warnings
from collections import Counter

import numpy as np

from osce.exam.choices.settings import ColumnRole
from osce.exam.facets import FACET_ROLES
from osce.exam.grouping import Floats
from osce.exam.names import name_key
from osce.findings import about_files
from osce.sheets.cells.values import number
from osce.sheets.layout.columns import Column, Columns
from osce.sheets.layout.headings import advice_of, heading_words, hints_at_global, is_percentage, role_of
from osce.sheets.layout.roles.headed import rank_as_score
from osce.sheets.layout.roles.idle import described_by
from osce.sheets.log import setting

_PARTITIONS: tuple[ColumnRole, ...] = ("candidate", "station", "rater", "global", "total", *FACET_ROLES)
_ROWS_TO_JUDGE = 10
_VERDICT = re.compile(r"pass(ed)?|(red )?flag(ged)?|(yellow|red) card|prompts (given|needed)")
_RIVAL_SCORE = re.compile(
    r"^(moderated|agreed|adjusted|revised|resit|remarked|capped|second|2nd) (mark|score|total)s?$"
    r"|^(\w+ )?(penalty|penalties|deductions?|deducted)( marks?| points)?$"
)


class ItemsInColumns:
    """A table with a row for each rating, and a column for each item or one for the score."""

    def __init__(self, columns: Columns) -> None:
        self.columns, self.spare = columns, columns.undecided
        self.scores = [column for column in columns.having("score", "total") if column.values.kind != "empty"]
        likely = [column for column in self.spare if column.maximum or not column.sounds_like_no_mark]
        self.likely = [*likely, *columns.having("marks")]
        self.have_maxima = 2 * sum(map(_has_maximum, self.likely)) >= len(self.likely) > 0
        self.family = _numbered(self.spare)

    def sort(self) -> None:
        self._refuse_empty_items()
        for column in self.spare:
            if column.doubt:
                continue
            if _RIVAL_SCORE.search(heading_words(column.heading)) and len(self.likely) + len(self.scores) > 1:
                self._ask_about_rival(column)
                continue
            is_a_reading = column.heading.endswith("%") and number(column.maximum) < 100 and len(column.heading) > 1
            if advice_of(column.heading) == "summary" and not is_a_reading:
                column.use("total")
            elif not (_has_maximum(column) or column in self.family or self._is_description(column)):
                self._judge(column)
            elif column.role is None and not column.doubt:
                column.use("marks")
        self._settle_scores()
        self._say_what_was_assumed()

    def _ask_about_rival(self, column: Column) -> None:
        """A moderated mark replaces the score, and a penalty comes off it. Neither is one more item."""
        rest = [other for other in (*self.likely, *self.scores) if other is not column]
        instead = {column.key: "score"} | {other.key: "ignore" for other in rest}
        is_a_score = not re.search("penalt|deduct|resit", heading_words(column.heading))
        answers = (setting("It is the score, and the other marks are not used", columns=instead),) * is_a_score
        why = f"Is “{column.heading}” an item? It sounds like another version of the score, or a change to it."
        column.ask(why, "ignore", "marks", code="rival_score", answers=answers)

    def _refuse_empty_items(self) -> None:
        for column in self.spare:
            if column.values.kind == "empty" and any(other.values.kind != "empty" for other in self.likely):
                why = "It has a maximum, but no one has a mark in it. Fill it in, or say that it is not used."
                column.ask(why, "ignore", code="empty_item")

    def _is_description(self, column: Column) -> bool:
        """Sets aside, or asks about, a column such as Day or Finished. Time and Site can be items, though."""
        advice, values, others = advice_of(column.heading), column.values, self.likely or self.scores
        if not column.sounds_like_no_mark:
            return False
        apart = self._stands_apart(column, others)
        if advice not in ("facet", "status") and role_of(column.heading) != "candidate":
            if values.kind == "words" and (apart or not self.likely):
                column.set_aside("It holds words that are not marks.")
            return column.role is not None
        marks_are_known = self.have_maxima or bool(self.family) or not self.likely
        in_range = values.highest <= max((_top(other) for other in others), default=0)
        is_a_verdict = bool(_VERDICT.fullmatch(heading_words(column.heading)))
        # A form's own status may well be 0, 1 or 2, and better for those who finished.
        is_idle = (apart and advice == "status") or (is_a_verdict and self.have_maxima and not self._is_between(column))
        if self._is_like_a_mark(column, others) and not is_idle:
            if not (apart or marks_are_known or is_a_verdict):
                return False
            roles: tuple[ColumnRole, ...] = ("ignore", "marks") if is_a_verdict else ("marks", "ignore")
            column.ask(f"Is “{column.heading}” an item? Its values are like marks.", *roles)
        elif in_range and not apart and (self._is_between(column) or not marks_are_known):
            column.ask(f"Is “{column.heading}” an item? Its heading suggests not, but it could be.", "ignore", "marks")
        else:
            column.set_aside(self._what_it_describes(column))
        return True

    def _is_like_a_mark(self, column: Column, others: list[Column]) -> bool:
        """Days and rooms count from 1, are the same for one rater or one candidate, and say nothing of the marks."""
        values = column.values
        if not others or values.has_negatives or values.highest > max(5, *(2 * _top(other) for other in others)):
            return False
        if values.kind == "words":
            return len(values.words) > 1
        if described_by(column, self.columns) or values.is_constant or values.is_counter:
            return False
        is_graded = values.lowest == 0 and (len(values.words) > 2 or np.nanmean(values.marks) > 0.25)
        is_the_patients = bool(re.fullmatch(r"sp|(simulated )?patient", heading_words(column.heading)))
        return bool(is_graded or is_the_patients or values.goes_with(_sum_of(others)))

    def _what_it_describes(self, column: Column) -> str:
        if column.values.is_constant:
            return "It is the same in every row."
        return f"It describes the {described_by(column, self.columns) or 'rating'}, and stands apart from the marks."

    def _judge(self, column: Column) -> None:
        """A column of numbers with no maximum is an item only if it is like the items beside it."""
        values, peers = column.values, [other for other in self.likely if other is not column]
        marks_are_known = self.have_maxima or bool(self.family) or (bool(self.scores) and not peers)
        is_constant = values.is_constant and len(values.codes) >= _ROWS_TO_JUDGE
        whom = "" if is_constant else described_by(column, self.columns)
        if marks_are_known and (whom or (is_constant and self._is_no_maximum(column))):
            column.set_aside(self._what_it_describes(column))
        elif doubt := self._doubt(column, peers, is_constant, whom):
            self._ask(column, doubt)
        else:
            column.use("marks")

    def _is_no_maximum(self, column: Column) -> bool:
        """A constant could be the marks' maximum in another language, or an item that everyone got."""
        stated = self.have_maxima or self.columns.find("max") or any(score.maximum for score in self.scores)
        return bool(stated) and (self._stands_apart(column, self.likely) or column.values.highest > 5)

    def _doubt(self, column: Column, peers: list[Column], is_constant: bool, whom: str) -> str:
        values = column.values
        doubts = {
            "It has no maximum, unlike the items beside it.": self.have_maxima,
            "It is not numbered like the items beside it.": bool(self.family),
            "It stands beside a score that does not include it.": bool(self.scores) and not peers,
            "It is the same in every row.": is_constant,
            f"It is the same wherever one {whom} appears.": bool(whom),
            "Its values do not go with the other marks.": self._is_a_stranger(column, peers),
            "It stands apart from the other items.": len(peers) > 1 and self._stands_apart(column, peers),
            "Its numbers run far higher than those beside it.": bool(peers)
            and 0 < 2 * np.median([peer.values.highest for peer in peers]) < _usual_top(column),
            "It is written unlike the items beside it.": bool(peers)
            and all(peer.values.is_plain for peer in peers) != values.is_plain
            and len({peer.values.is_plain for peer in peers}) == 1,
        }
        return next((doubt for doubt, holds in doubts.items() if holds), "")

    def _is_a_stranger(self, column: Column, peers: list[Column]) -> bool:
        """Whether the other items go with each other, as marks do, and this one with none of them."""
        if len(peers) < 3 or len(column.values.codes) < 2 * _ROWS_TO_JUDGE or len(self.likely) > 100:
            return False
        marks, total = np.array([c.values.marks for c in (column, *peers)]), _sum_of([column, *peers])
        rows = ~np.isnan(marks).any(axis=0)
        with np.errstate(invalid="ignore", divide="ignore"), warnings.catch_warnings(action="ignore"):
            own, *theirs = (np.corrcoef(each[rows], (total - each)[rows])[0, 1] for each in marks)
        starts_at_one = column.values.lowest >= 1 and all(peer.values.lowest == 0 for peer in peers)
        return bool(np.median(theirs) > 0.4 and own < (0.35 if starts_at_one else 0.15))

    def _ask(self, column: Column, doubt: str) -> None:
        could_be_grade = not self.columns.find("global") and 2 < len(column.values.words) <= 7
        roles: list[ColumnRole] = ["marks", "ignore"] if self._seems_an_item(column) else ["ignore", "marks"]
        if could_be_grade:
            roles.insert(0 if hints_at_global(column.heading) or column.values.lowest == 1 else 2, "global")
        if column.values.is_constant and not self.have_maxima:
            roles.append("max")
        if self.scores and self.likely == [column]:
            score = self.scores[0]
            added = setting(f"It is added to {score.heading}", columns={column.key: "marks", score.key: "marks"})
            instead = setting(f"It replaces {score.heading}", columns={column.key: "score", score.key: "ignore"})
            roles.remove("marks")
            column.ask(f"Is this column an item? {doubt}", *roles, answers=(added, instead))
        else:
            column.ask(f"Is this column an item? {doubt}", *roles)

    def _seems_an_item(self, column: Column) -> bool:
        peers = [other for other in self.likely if other is not column]
        if column.values.is_constant:
            return any(peer.values.highest == column.values.highest for peer in peers)
        return bool(peers) and (column.values.kind == "words" or column.values.goes_with(_sum_of(peers)))

    def _stands_apart(self, column: Column, others: list[Column]) -> bool:
        """Whether the candidate, the grade or the like stands between it and every one of the others."""
        walls = [wall.position for wall in self.columns.having(*_PARTITIONS) if wall not in others]
        return all(
            any((wall - column.position) * (wall - other.position) < 0 for wall in walls)
            for other in others
            if other is not column
        )

    def _is_between(self, column: Column) -> bool:
        places = [other.position for other in self.likely if _has_maximum(other) or other in self.family]
        return bool(places) and min(places) < column.position < max(places)

    def _settle_scores(self) -> None:
        """With items beside it, a score is their total or one of them. With none, the best one is the score."""
        columns, items = self.columns, self.columns.having("marks")
        totals = [column for column in columns.having("score", "total") if column.values.kind != "empty"]
        # A form that is not a quiz gives everyone a score of 0 / 0.
        totals = [column for column in totals if column.values.highest or column.values.is_uncalculated or not items]
        for column in columns.having("score", "total"):
            if column not in totals and (totals or items):
                column.set_aside("It is empty, or zero throughout.")
        # With no items, the totals of the checklist's sections are the marks.
        sections = [
            column for column in totals if role_of(column.heading) is None and not is_percentage(column.heading)
        ]
        if not items and len(sections) > 1 and all(c.maximum and "total" in heading_words(c.heading) for c in sections):
            items, totals = sections, [column for column in totals if column not in sections]
            for column in sections:
                column.use("marks")
        if not items and len(totals) > 1 and any(column.doubt for column in self.spare):
            items = [column for column in self.spare if column.doubt]
        for column in totals:
            column.role = "marks" if items and _is_one_more_item(column, items, totals) else "total"
        if not items and totals:
            min(totals, key=rank_as_score).role = "score"

    def _say_what_was_assumed(self) -> None:
        assumed = [c for c in self.spare if c.role == "marks" and not _has_maximum(c) and c not in self.family]
        if assumed and not self.have_maxima:
            self.columns.log.note(about_files.item_columns_assumed([column.heading for column in assumed]))


def _sum_of(columns: list[Column]) -> Floats:
    return np.asarray(np.nansum([column.values.marks for column in columns], axis=0))


def _has_maximum(column: Column) -> bool:
    return bool(column.maximum or "max" in column.companions)


def _top(column: Column) -> float:
    """Marks in words have no worth yet, but it will be small."""
    return float(np.nanmax([number(column.maximum), column.values.highest, column.values.kind == "words" and 4]))


def _usual_top(column: Column) -> float:
    """The highest mark, less the odd code or slip."""
    marks = column.values.marks
    return float(np.nanquantile(marks, 0.75)) if not np.isnan(marks).all() else 0


def _is_one_more_item(score: Column, items: list[Column], totals: list[Column]) -> bool:
    """ "Checklist score" beside "Patient score" is, if there is a total as well or it is too small to be theirs."""
    if (
        (score.role != "score" and "checklist" not in heading_words(score.heading))
        or score.stated
        or is_percentage(score.heading)
    ):
        return False
    if any(role_of(other.heading) == "total" for other in totals) and len(items) < 3:
        return True
    parts = np.nansum([item.values.marks for item in items], axis=0)
    is_their_sum = np.isclose(number(score.maximum), sum(number(item.maximum) for item in items))
    return bool(score.maximum) and not is_their_sum and bool((score.values.marks < parts).mean() > 0.1)


def _numbered(columns: list[Column]) -> set[Column]:
    """The largest family such as Q1, Q2, Q3. Columns numbered by station or rater are not items."""
    stems = {column: match[1] for column in columns if (match := re.match(r"(\D*)\d", name_key(column.heading)))}
    counts = Counter(stem for stem in stems.values() if role_of(stem) not in ("station", "rater", "global"))
    commonest, size = counts.most_common(1)[0] if counts else ("", 0)
    is_most = size > 1 and (len(commonest.split()) < 2 or 2 * size > len(columns))
    return {column for column, stem in stems.items() if is_most and stem == commonest}
