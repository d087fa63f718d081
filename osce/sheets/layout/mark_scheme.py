"""A sheet that lists the items or the stations, with their maxima or weights and no marks."""

from dataclasses import dataclass, field

from osce.exam.names import name_key, tidy
from osce.sheets.cells.sheet import Sheet
from osce.sheets.cells.values import number
from osce.sheets.layout.columns import Columns


def is_a_mark_scheme(columns: Columns) -> bool:
    """Its only numbers are maxima, weights or known figures. Any others would be candidates' marks."""
    if columns.having("candidate", "rater", "global", "marks") or not columns.having("item", "station"):
        return False
    unknown = [c for c in columns.having(None) if c.values.kind == "numbers" and not c.sounds_like_no_mark]
    return not unknown and bool(columns.having("max", "weight", "score", "total"))


@dataclass
class MarkScheme:
    """Its keys are as in the settings: `station / item`, an item at every station, or a station."""

    maxima: dict[str, float] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)
    sheets: list[Sheet] = field(default_factory=list)

    def read(self, columns: Columns) -> None:
        self.sheets.append(columns.sheet)
        body = columns.sheet.cells.loc[columns.header_row + 1 :]
        names = [body[c.position].map(tidy) for role in ("station", "item") for c in columns.having(role)[:1]]
        # A merged cell gives its station on the first row only.
        keys = [
            name_key(" / ".join(row))
            for row in zip(names[0].replace("", None).ffill().fillna(""), *names[1:], strict=True)
        ]
        maximum = columns.find("max") or columns.find("score") or columns.find("total")
        for found, column in (
            (self.maxima, maximum),
            (self.weights, columns.find("weight") if columns.find("item") else None),
        ):
            if column:
                column.use("max" if found is self.maxima else "weight")
                numbers = zip(keys, map(number, body[column.position]), strict=True)
                found |= {key: value for key, value in numbers if value > 0}
        for column in columns.having(None, "score", "total"):
            column.set_aside("It describes the item or the station, and holds no marks.")
