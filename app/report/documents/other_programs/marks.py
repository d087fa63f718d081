"""The marks that leave for another program, as one table with a row for each."""

from dataclasses import dataclass

import pandas as pd

from osce.exam.choices.settings import Settings
from osce.exam.facets import facets_in
from osce.exam.ratings import ITEM, MARK, RATING, Ratings
from osce.exam.selection import select
from osce.sheets.checks.patients import with_patients_folded
from osce.sheets.linacre.asides import Answers

# The rest concern a file's layout or a class list, neither of which is written.
_ABOUT_MARKS = (
    "double_marking",
    "forms",
    "high_mark",
    "low_marks",
    "one_station",
    "own_candidates",
    "separate_stations",
    "station_weights",
    "two_stations",
    "weights_multiply",
)


@dataclass(frozen=True)
class Marks:
    """As they were read and corrected, before any change by the board."""

    ratings: Ratings
    weights: "pd.Series[float] | None"
    """Those of the scores, by their index. Under pseudonyms the ratings have none of their own."""
    settings: Settings
    """As the reader may see them."""
    answers: Answers
    pseudonymous: bool = False

    @classmethod
    def of(cls, ratings: Ratings, settings: Settings, masked: tuple[Ratings, Settings] | None = None) -> "Marks":
        """With `masked`, they are under those pseudonyms."""
        answers = Answers(
            zeros="marks" if settings.sheets.zeros == "marks" else None,
            every_station_due=settings.sheets.every_station_due,
            confirmed=[] if masked else [each for each in settings.confirmed if each.startswith(_ABOUT_MARKS)],
        )
        shown, chosen = masked or (ratings, settings)
        return cls(shown, ratings.cells.get("weight"), chosen, answers, masked is not None)

    @property
    def facets(self) -> list[str]:
        """Whoever has the timetable could tell a candidate by their time or turn, so pseudonyms go without."""
        return [f.name for f in facets_in(self.ratings.context) if not (self.pseudonymous and f.is_sequence)]

    def table(self) -> pd.DataFrame:
        """MARK, score, max, weight, grade, linking_only, the facets, and what `_described` adds. Text is never missing.

        A score and its maximum are as the rater saw them, before their weight. A candidate or a station with no marks
        has one row with no score.
        """
        ratings = select(with_patients_folded(self.ratings), Settings(linking=self.settings.linking))
        table = ratings.scores.merge(self._item_weights(), on=ITEM)
        for name in ("score", "max"):
            table[name] = _unweighted(table[name], table["weight"])
        table = table.merge(ratings.grades, on=RATING, how="left")
        table = table.merge(ratings.context[[*RATING, "linking_only", *self.facets]], on=RATING, how="left")
        table = pd.concat([table, self._unmarked(table)], ignore_index=True).sort_values(MARK, ignore_index=True)
        texts = {name: table[name].astype(object).fillna("") for name in [*MARK, *self.facets]}
        return self._described(table.assign(**texts, linking_only=table["linking_only"].eq(True)))

    def _item_weights(self) -> pd.DataFrame:
        weights = 1.0 if self.weights is None else self.weights
        return self.ratings.scores[ITEM].assign(weight=weights).drop_duplicates(ITEM)

    def _unmarked(self, table: pd.DataFrame) -> pd.DataFrame:
        """Each borrows the rest of its row from a mark of the first stage."""
        is_later = table["station"].map(self.ratings.blueprint.station_of).isin(self.ratings.blueprint.second_stage)
        first = table.iloc[int((is_later | table["linking_only"]).argmin())]
        marked = {name: set(table[name].unique()) for name in ("candidate", "station")}
        item = first[[*ITEM, "max", "weight"]].to_dict()
        rows = [{"candidate": name} | item for name in self.ratings.candidates if name not in marked["candidate"]]
        stations = (name for name in self.ratings.stations if name not in marked["station"])
        rows += [{"candidate": first["candidate"], "station": name, "weight": 1.0} for name in stations]
        return pd.DataFrame(rows, columns=table.columns).astype(dict(table.dtypes.drop("linking_only")))

    def _described(self, table: pd.DataFrame) -> pd.DataFrame:
        """With `variant`, `stage`, `domain` and `label`. A variant's label moves from `station` to `place`."""
        blueprint, items = self.ratings.blueprint, table[ITEM].drop_duplicates()
        domains: dict[tuple[str, str], list[str]] = {}
        for row in blueprint.domains:
            domains.setdefault((row.station, row.item), []).append(row.domain)
        labels = {(row.station, row.item): row.label for row in self.ratings.labels}
        keys = list(items.itertuples(index=False, name=None))
        stages = ["2" if blueprint.station_of(place) in blueprint.second_stage else "1" for place, _ in keys]
        items = items.assign(
            variant=[blueprint.variant_of(place) or "" for place, _ in keys],
            stage=stages if blueprint.second_stage else "",
            domain=["; ".join(domains.get(key, [])) for key in keys],
            label=[labels.get(key, "") for key in keys],
        )
        table = table.merge(items, on=ITEM, how="left")
        return table.assign(place=table["station"], station=table["station"].map(blueprint.station_of))


def _unweighted(weighted: "pd.Series[float]", weights: "pd.Series[float]") -> "pd.Series[float]":
    """Dividing leaves 2.9999999999999996 where there was a 3."""
    divided = weighted / weights
    return divided.where(weights == 1, divided.round(10))
