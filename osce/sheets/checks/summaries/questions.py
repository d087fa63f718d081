"""Questions about totals, gathered over the stations so that each cause is asked about once."""

from collections import defaultdict
from typing import Literal

import numpy as np
import pandas as pd

from osce.exam.problems import Answer
from osce.exam.words import listed
from osce.sheets.checks.entries import Entries, item_at
from osce.sheets.checks.items import answers_for_item
from osce.sheets.checks.summaries.formulas import Formula
from osce.sheets.checks.summaries.station import Item, factors_of
from osce.sheets.log import setting

Cause = Literal["derived", "weighted", "partial", "unexplained"]


class Questions:
    def __init__(self, entries: Entries) -> None:
        self.entries = entries
        self.found: dict[tuple[Cause, str], dict[Item, str]] = defaultdict(dict)
        """By cause and heading, the items concerned, each with a detail for the message."""
        self.weights: dict[str, float] = {}
        self.left_out: list[Item] = []

    def add(self, cause: Cause, item: Item, detail: str = "") -> None:
        self.found[cause, "" if cause == "weighted" else item.name][item] = detail

    def concern(self, item: Item) -> bool:
        return any(item in items for items in self.found.values())

    def add_if_weighted(self, total: Item, formula: Formula, parts: list[Item]) -> bool:
        """True if the formula weights the items otherwise than the files and the settings do."""
        factors = factors_of(parts)
        ratios = (formula.weights / np.where(factors, factors, 1))[formula.parts]
        if formula.is_even or np.ptp(ratios) < 0.01 * ratios.mean():
            return False
        is_plain = (formula.weights * 4 % 1 == 0).all()
        weights = formula.weights / (1 if is_plain else formula.weights[formula.parts].min())
        found = {part: round(float(weight), 4) for part, weight in zip(parts, weights, strict=True) if weight}
        self.weights |= {f"{part.first.station} / {part.name}": weight for part, weight in found.items()}
        self.add("weighted", total, ", ".join(f"{part.name} × {weight:g}" for part, weight in found.items()))
        return True

    def ask(self) -> None:
        for (cause, _), details in self.found.items():
            items = list(details)
            message, answers = self._worded(cause, items, details[items[0]])
            code = "column_in_doubt" if cause == "derived" else "wrong_total"
            about = "weights" if cause == "weighted" else "column"
            self.entries.ask(self._rows(items), "score", code, message, about, answers)
            for item in items:
                item.column.is_asked |= item.has_own_column
                if not item.has_own_column:
                    self.entries.account_for(self._rows([item]), "asked", f"{item.name} may not be an item")

    def _rows(self, items: list[Item]) -> pd.DataFrame:
        return self.entries.frame.loc[np.concatenate([item.labels[item.labels >= 0] for item in items])]

    def _worded(self, cause: Cause, items: list[Item], detail: str) -> tuple[str, list[Answer]]:
        entries, rows, name = self.entries, self._rows(items), items[0].name
        where = item_at(listed(dict.fromkeys(item.first.station for item in items), 4), name)
        if cause == "derived":
            answers = answers_for_item(entries, rows, {"ignore": "It is not used", "marks": "It is an item"})
            return f"Is {where} an item? It is {detail}, so those marks would count twice.", answers
        if cause == "weighted":
            answers = [setting("Use these weights", editable=True, weights=self.weights)]
            answers += answers_for_item(entries, rows, {"ignore": f"No: {name} is not used"})
            return f"{where} is a weighted sum of the items: {detail}. Should the items have these weights?", answers
        if cause == "partial":
            answers = answers_for_item(entries, rows, {"ignore": f"They count, and {name} is not used"})
            answers += answers_for_item(entries, self._rows(self.left_out), {"ignore": "They do not count"})
            return f"{where} leaves out {detail}. Do they count towards the station's score?", answers
        answers = answers_for_item(entries, rows, {"ignore": "It is not used", "marks": "It is one more item"})
        message = f"{where} does not agree with the marks beside it in most rows."
        return f"{message} What is it?", [*answers, *self._as_the_score(items)]

    def _as_the_score(self, items: list[Item]) -> list[Answer]:
        if not all(item.has_own_column for item in items):
            return []
        tables = dict.fromkeys(self.entries.tables[item.first.table] for item in items)
        others = {column.own_key: "ignore" for table in tables for column in table.columns.having("marks", "score")}
        columns = others | {item.column.own_key: "score" for item in items}
        return [setting("It is the score, and the marks beside it are not used", columns=columns)]
