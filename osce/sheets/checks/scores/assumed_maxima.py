"""The maxima that nothing states. Each is taken from the marks where that is safe, and otherwise asked for."""

import numpy as np
import pandas as pd

from osce.exam.names import name_key
from osce.exam.problems import Question
from osce.exam.ratings import ITEM
from osce.exam.tables import Groups
from osce.exam.words import listed
from osce.findings import about_files
from osce.sheets.cells.values import is_no_mark
from osce.sheets.checks.entries import Entries, each, first_of
from osce.sheets.checks.scores.maxima import Whole
from osce.sheets.checks.scores.wrong_maxima import ask_about_distant_maxima, refuse_marks_over, round_maximum
from osce.sheets.log import setting


def complete_maxima(entries: Entries, wholes: dict[str, Whole]) -> None:
    """Give a maximum to each item that has none, unless the guess could move the standard. Then ask."""
    frame, marks = entries.frame, entries.marks
    item = Groups(marks, ITEM)
    items = item.table(
        maximum=item.of("maximum", "first"),
        highest=item.of("value", "max"),
        factor=item.of("factor", "first"),
        n=item.sizes,
    )
    guess, some_lack = _Guess(entries, wholes), items["maximum"].isna().any()
    stations = items.set_index("item").groupby("station") if some_lack or wholes else ()
    found = {station: guess.at(str(station), rows) for station, rows in stations}
    if some_lack:
        maxima = pd.concat(found).reindex(pd.MultiIndex.from_frame(frame[ITEM].astype(object)))
        frame["maximum"] = maxima.to_numpy()
    guess.report()
    marks = entries.marks
    refuse_marks_over(entries, marks)
    ask_about_distant_maxima(entries, marks, items[items["maximum"].notna()])


class _Guess:
    def __init__(self, entries: Entries, wholes: dict[str, Whole]) -> None:
        self.entries, self.wholes = entries, wholes
        self.given = {name_key(name): maximum for name, maximum in entries.log.settings.sheets.maxima.items()}
        self.graded = not each(entries.frame["grade"], is_no_mark).all()
        self.assumed: dict[float, list[str]] = {}
        self.wanted: dict[str, dict[str, dict[str, float | None]]] = {}
        """By the reason for asking and by station, the likely settings."""

    def at(self, station: str, items: pd.DataFrame) -> pd.Series:
        """The station's maxima by item, with NaN for those that are asked about."""
        items = items.set_axis(items.index.astype(object))
        maxima, whole = items["maximum"], self.wholes.get(station)
        if shared := self.entries.setting_for(self.given, station, ""):
            maxima = maxima.fillna(shared)
        if maxima.notna().all():
            self._check_whole(station, items.assign(maximum=maxima), whole)
            return maxima
        highest = items.loc[maxima.isna(), "highest"]
        for likely in (highest * 0 + highest.max(), highest) if whole and highest.min() > 0 else ():
            if _adds_up(items.assign(maximum=maxima.fillna(likely)), whole):
                return maxima.fillna(likely)
        if why := self._why_ask(station, items, highest, whole):
            self.wanted.setdefault(why, {})[station] = _likely_maxima(station, highest, items, whole)
            return maxima
        self.assumed.setdefault(highest.max(), []).append(station)
        return maxima.fillna(highest.max())

    def _why_ask(self, station: str, items: pd.DataFrame, highest: pd.Series, whole: Whole | None) -> str:
        in_files = [item for item in items.index if not self.entries.setting_for(self.given, station, item)]
        stations = [n for s in self.entries.frame["station"].cat.categories for n in (s, *self._former(s))]
        known = [*stations, *self.entries.frame["item"].cat.categories]
        is_orphaned = any(not any(name and key.startswith(name_key(name)) for name in known) for key in self.given)
        if whole and len(items) > 1:
            return "The files give the whole station's maximum, and the marks do not show each item's."
        if len(items) == 1 or len(highest) < len(in_files) or highest.max() <= 0 or is_orphaned:
            return "No maximum is stated."
        if self.graded and highest.nunique() > 1:
            return "No maximum is stated, and the items seem to be on different scales."
        return ""

    def _former(self, station: str) -> list[str]:
        return self.entries.former_names.get(station, [])

    def _check_whole(self, station: str, items: pd.DataFrame, whole: Whole | None) -> None:
        if whole and whole.column and not _adds_up(items, whole) and not whole.column.doubt:
            total = (items["maximum"] * items["factor"]).sum()
            why = f"{station} is out of {whole.maximum:g} here, but its items' maxima add to {total:g}."
            whole.column.ask(f"{why} Correct one, or do not use this column.", "ignore", code="wrong_total")

    def report(self) -> None:
        entries = self.entries
        for maximum, stations in self.assumed.items():
            entries.log.note(about_files.maximum_assumed(stations, maximum))
        for why, likely in self.wanted.items():
            maxima = {name: maximum for station in likely.values() for name, maximum in station.items()}
            message = f"What are the marks at {listed(likely)} out of? {why}"
            station, answer = next(iter(likely)), setting("These are the maxima", editable=True, maxima=maxima)
            sheet = entries.sheet(first_of(entries.frame[entries.frame["station"] == station]))
            question = Question(setting="maximum", subject=station, answers=(answer,))
            entries.log.problems.append(sheet.problem("no_maximum", message, ask=question))


def _adds_up(items: pd.DataFrame, whole: Whole | None) -> bool:
    sums = (items["maximum"].sum(), (items["maximum"] * items["factor"]).sum())
    return whole is not None and bool(np.isclose(sums, whole.maximum, rtol=0, atol=0.005).any())


def _likely_maxima(
    station: str, highest: pd.Series, items: pd.DataFrame, whole: Whole | None
) -> dict[str, float | None]:
    if whole and len(highest) == len(items) and (each := whole.maximum / len(items)) % 1 == 0 and each >= highest.max():
        return {station: each}
    if list(items.index) == [""]:
        return {station: round_maximum(highest.max())}
    if highest.nunique() == 1 and len(highest) == len(items):
        return {station: float(highest.max()) or None}
    return {f"{station} / {item}": float(top) or None for item, top in highest.items()}
