"""What the items are called: from a label column beside the marks, or from a sheet that lists the items."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import pandas as pd

from osce.exam.blueprint import Blueprint, variant_label
from osce.exam.names import name_key, tidy
from osce.exam.ratings import ITEM, ItemLabel
from osce.findings import about_files
from osce.sheets.cells.remarks import stage_in, variant_in
from osce.sheets.layout.columns import Columns
from osce.sheets.log import Log

MAX_LABEL_LENGTH = 300
_ANY_STATION = ""


def only_labels(columns: Columns) -> bool:
    """Whether the sheet is a list of items and their wording. "Item name" beside "Item" is the wording."""
    items = sorted(columns.having("item"), key=lambda column: name_key(column.heading).endswith("name"))
    others = [c for c in columns.all if c.role not in ("station", "item", "label", "ignore")]
    if len(items) + len(columns.having("label")) < 2 or not items or any(c.values.kind == "numbers" for c in others):
        return False
    if columns.find("candidate") or columns.having("score", "marks"):
        return False
    for column in items[1:]:
        column.role = "label"
    for column in others:
        column.set_aside("It holds words that are not marks.")
    return True


@dataclass
class Labels:
    sources: list[tuple[Columns, pd.DataFrame | None]] = field(default_factory=list)
    given: list[tuple[str, str, str]] = field(default_factory=list)
    """The station, item and label of those that stand in no column."""

    def note(self, columns: Columns, entries: pd.DataFrame | None) -> None:
        """`entries` are the sheet's marks, if it has any. They know their station even where no column does."""
        if columns.find("item") and columns.find("label"):
            self.sources.append((columns, entries))

    def of(self, scores: pd.DataFrame, blueprint: Blueprint, log: Log) -> list[ItemLabel]:
        """An item's first label is the one kept. One that is given for a station serves all its variants."""
        given: dict[tuple[str, str], str] = {}
        for station, item, label in (*self._rows(scores["station"].cat.categories, blueprint), *self.given):
            given.setdefault((name_key(station), name_key(item)), tidy(label)[:MAX_LABEL_LENGTH])
        labels, used = [], set()
        for station, item in scores[ITEM].drop_duplicates().sort_values(ITEM).itertuples(index=False) if given else ():
            places = name_key(station), name_key(blueprint.station_of(station)), _ANY_STATION
            if keys := [key for place in places if (key := (place, name_key(item))) in given]:
                labels.append(ItemLabel(station=station, item=item, label=given[keys[0]]))
                used.update(keys)
        used.update((name_key(station), name_key(item)) for station, item, _ in self.given)
        if spare := [item for station, item in given if (station, item) not in used]:
            log.note(about_files.labels_set_aside(spare))
        return labels

    def _rows(self, listed: Iterable[str], blueprint: Blueprint) -> Iterator[tuple[str, str, str]]:
        known = {*map(name_key, listed), *(name_key(each.station) for each in blueprint.variants)}
        for columns, entries in self.sources:
            body = columns.sheet.cells.loc[columns.header_row + 1 :]
            item, label = (body[columns.having(role)[0].position] for role in ("item", "label"))
            station: pd.Series | str
            if stations := columns.find("station"):
                # A merged cell gives its station on the first row only.
                station = body[stations.position].map(tidy).replace("", None).ffill().fillna(_ANY_STATION)
            else:
                station = _ANY_STATION if entries is None else entries["station"].iloc[0]
            which = {r: body[c.position] if (c := columns.find(r)) else "" for r in ("variant", "stage")}
            rows = pd.DataFrame({"station": station, **which, "item": item, "label": label}).drop_duplicates()
            for name, variant, stage, *texts in rows.itertuples(index=False):
                if all(map(tidy, texts)):
                    yield _as_listed(name, variant_in(variant), stage_in(stage), known), texts[0], texts[1]


def _as_listed(station: str, variant: str, stage: str, known: set[str]) -> str:
    """The ratings list each variant as a station of its own, and likewise a station that is in both stages."""
    for part in filter(None, (stage and f"stage {stage}", variant)):
        station = fuller if name_key(fuller := variant_label(station, part)) in known else station
    return station
