"""A chart, described apart from the library that draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Numbers = Sequence[float]
Dash = Literal["solid", "dash", "dot", "dashdot"]

INK, BLUE, GREY, RED, PALE = "#1c2733", "#1f5f99", "#6b7785", "#b3372a", "#9db4c8"
AMBER, GREEN = "#b57200", "#1c6b43"
# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
_DISTINCT = ("#0072b2", "#d98e00", "#009e73", "#b55f93", "#56b4e9", "#4d4d4d")
_DASHES: tuple[Dash, ...] = ("solid", "dash", "dashdot", "dot")


def distinct_colour(index: int) -> str:
    return _DISTINCT[index % len(_DISTINCT)]


def distinct_dash(index: int) -> Dash:
    return _DASHES[index % len(_DASHES)]


def legible_on(colour: str) -> str:
    return "#000000" if int(colour[3:5], 16) > 125 else "#ffffff"


def ordered_colour(index: int, count: int) -> str:
    """From pale to dark blue."""
    share = index / max(count - 1, 1)
    channels = (round(pale + share * (dark - pale)) for pale, dark in ((222, 16), (234, 62), (245, 107)))
    return "#" + "".join(f"{channel:02x}" for channel in channels)


@dataclass(frozen=True)
class Axis:
    title: str = ""
    range: tuple[float, float] | None = None
    ticks: dict[float, str] | None = None
    grid: bool = True
    step: float | None = None
    """Between numbered ticks, where the usual choice would not suit."""

    @classmethod
    def of_rows(cls, names: Sequence[str]) -> "Axis":
        """Row 0 at the top."""
        return cls(range=(len(names) - 0.5, -0.5), ticks=dict(enumerate(names)), grid=False)


def shortened(label: str, longest: int) -> str:
    """Line by line, so that a site's long name does not hide which of its circuits is meant."""
    return "\n".join(line if len(line) <= longest else f"{line[: longest - 1]}…" for line in label.split("\n"))


@dataclass(frozen=True)
class Points:
    x: Numbers
    y: Numbers
    hover: Sequence[str]
    colour: str = BLUE
    sizes: Numbers | None = None
    labels: Sequence[str] | None = None
    label_sides: Sequence[Literal["left", "right"]] | None = None
    x_intervals: Sequence[tuple[float, float]] | None = None
    name: str = ""
    as_bands: bool = False
    """The intervals are what matters, so they are drawn broad, and on a page without the points."""


@dataclass(frozen=True)
class Line:
    x: Sequence[float | None]
    y: Sequence[float | None]
    name: str = ""
    colour: str = INK
    dash: Dash | None = "solid"
    """None for no line, only crosses."""
    on_right_axis: bool = False
    dots: bool = False
    width: float | None = None
    """Given only for lines that join other things up, and have no values of their own."""


@dataclass(frozen=True)
class Heat:
    """Rows of values either side of zero."""

    values: Sequence[Sequence[float | None]]
    hover: Sequence[Sequence[str]]
    low: str
    high: str


@dataclass(frozen=True)
class Bars:
    at: Numbers
    lengths: Numbers
    name: str
    hover: Sequence[str]
    colour: str = BLUE
    width: float | None = None
    horizontal: bool = False
    labels: Sequence[str] | None = None


@dataclass(frozen=True)
class Rule:
    """A dashed line right across the chart."""

    axis: Literal["x", "y"]
    at: float
    label: str = ""
    colour: str = GREY


@dataclass(frozen=True)
class Band:
    """A shaded stretch of the x axis."""

    low: float
    high: float


Layer = Points | Line | Heat | Bars | Rule | Band


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    height: int = 340
    right: Axis | None = None
    stacked: bool = False
    legend: bool = False

    @property
    def has_label_above(self) -> bool:
        """Whether a rule's label stands over the plot, where a legend must leave it room."""
        return any(isinstance(layer, Rule) and layer.axis == "x" and layer.label for layer in self.layers)


def rows_height(rows: int) -> int:
    return 80 + 26 * rows
