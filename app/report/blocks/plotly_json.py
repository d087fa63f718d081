"""A chart as the JSON that plotly.js draws."""

import html
from collections.abc import Iterable
from typing import Any

from app.report.blocks.charts import (
    BLUE,
    GREY,
    INK,
    RED,
    Axis,
    Band,
    Bars,
    Chart,
    Heat,
    Line,
    Points,
    Rule,
    legible_on,
    shortened,
)
from osce.exam.figures import fixed

Json = dict[str, Any]
_LONGEST_TICK = 36
_RULE_LABEL_PIXELS = 18


def figure(chart: Chart) -> Json:
    above = _RULE_LABEL_PIXELS / (chart.height / 2) if chart.has_label_above else 0
    layout: Json = {
        "height": chart.height,
        # Plotly widens a margin that is too narrow by drawing the whole chart again, so these are mostly enough.
        "margin": {"l": 58 if chart.y.title else 8, "r": 16, "t": 24, "b": 50 if chart.x.title else 8},
        "font": {"family": "inherit", "size": 13, "color": INK},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "xaxis": _axis(chart.x),
        "yaxis": _axis(chart.y),
        "barmode": "stack" if chart.stacked else "group",
        "hovermode": "closest",
        "showlegend": chart.legend,
        "legend": {"orientation": "h", "x": 0, "y": 1.02 + above, "yanchor": "bottom", "traceorder": "normal"},
        "shapes": [_shape(layer) for layer in chart.layers if isinstance(layer, Rule | Band)],
        "annotations": [_rule_label(layer) for layer in chart.layers if isinstance(layer, Rule) and layer.label],
    }
    if chart.right:
        layout["yaxis2"] = _axis(chart.right) | {"overlaying": "y", "side": "right", "showgrid": False}
    traces = [_trace(layer) for layer in chart.layers if not isinstance(layer, Rule | Band)]
    return {"data": traces, "layout": layout}


def _text(text: str) -> str:
    """Plotly reads HTML tags in labels."""
    return html.escape(text, quote=False).replace("\n", "<br>")


def _texts(texts: Iterable[str]) -> list[str]:
    return list(map(_text, texts))


def _axis(axis: Axis) -> Json:
    drawn: Json = {
        "title": {"text": _text(axis.title), "standoff": 8, "font": {"size": 13, "color": "#4d5966"}},
        "type": "linear",
        "automargin": True,
        "fixedrange": True,
        "zeroline": False,
        "showgrid": axis.grid,
        "gridcolor": "#e8ecf0",
        "ticklabelstandoff": 6,
    }
    if axis.range:
        drawn["range"] = list(axis.range)
    if axis.step:
        drawn |= {"tick0": 0, "dtick": axis.step}
    if axis.ticks is not None:
        # A label that slopes to the right runs out of the chart, and Plotly then leaves the last one out.
        drawn |= {"autotickangles": [0, -40, -90], "ticklabeloverflow": "allow"}
        labels = (shortened(text, _LONGEST_TICK) for text in axis.ticks.values())
        drawn |= {"tickvals": list(axis.ticks), "ticktext": _texts(labels), "tickmode": "array"}
    return drawn


def _trace(layer: Points | Line | Heat | Bars) -> Json:
    if isinstance(layer, Heat):
        return _heat(layer)
    if isinstance(layer, Line):
        return _line(layer)
    if isinstance(layer, Points) and layer.as_bands:
        return _line(_bands(layer)) | {"hoverinfo": "skip"}
    trace = _points(layer) if isinstance(layer, Points) else _bars(layer)
    labels = {"text": _texts(layer.labels)} if layer.labels else {}
    return trace | labels | {"hovertext": _texts(layer.hover), "hoverinfo": "text"}


def _bands(points: Points) -> Line:
    """One line with gaps, so that the legend shows a band too."""
    x = [end for interval in points.x_intervals or () for end in (*interval, None)]
    return Line(x, [at for y in points.y for at in (y, y, None)], points.name, points.colour, width=7)


def _line(line: Line) -> Json:
    return {
        "type": "scatter",
        "mode": "markers" if line.dash is None else "lines+markers" if line.dots else "lines",
        "marker": {"color": line.colour} | ({"size": 6} if line.dash else {"symbol": "x", "size": 9}),
        "x": list(line.x),
        "y": list(line.y),
        "name": _text(line.name),
        "showlegend": bool(line.name),
        "line": {
            "color": line.colour,
            "dash": line.dash or "solid",
            "width": line.width or (1.5 if line.dots else 2.2),
        },
        "yaxis": "y2" if line.on_right_axis else "y",
        "hoverinfo": "x+y+name" if line.name else "skip",
        "xhoverformat": ".2f",
        "yhoverformat": ".2f",
    }


def _heat(heat: Heat) -> Json:
    # At least 1 either way, so that slight differences stay pale.
    reach = max(1, *(abs(value) for row in heat.values for value in row if value is not None))
    return {
        "type": "heatmap",
        "z": [list(row) for row in heat.values],
        "zmin": -reach,
        "zmax": reach,
        "colorscale": [[0, BLUE], [0.5, "#f7f7f7"], [1, RED]],
        "xgap": 2,
        "ygap": 2,
        "hovertext": [_texts(row) for row in heat.hover],
        "hoverinfo": "text",
        "hoverongaps": False,
        "colorbar": {
            "thickness": 12,
            "outlinewidth": 0,
            "tickvals": [-reach, 0, reach],
            "ticktext": [f"−{fixed(reach, 1)} {_text(heat.low)}", "0", f"+{fixed(reach, 1)} {_text(heat.high)}"],
        },
    }


def _points(points: Points) -> Json:
    trace: Json = {
        "type": "scatter",
        "mode": "markers+text" if points.labels else "markers",
        "x": list(points.x),
        "y": list(points.y),
        "name": _text(points.name),
        "showlegend": bool(points.name),
        "cliponaxis": False,
        "marker": {"color": points.colour, "size": list(points.sizes) if points.sizes else 9},
        "textposition": [f"middle {side}" for side in points.label_sides] if points.label_sides else "top center",
        "textfont": {"size": 11, "color": "#4d5966"},
    }
    if points.x_intervals:
        below = [x - low for x, (low, _) in zip(points.x, points.x_intervals, strict=True)]
        above = [high - x for x, (_, high) in zip(points.x, points.x_intervals, strict=True)]
        trace["error_x"] = {"array": above, "arrayminus": below, "symmetric": False, "width": 0, "color": points.colour}
    return trace


def _bars(bars: Bars) -> Json:
    x, y = (bars.lengths, bars.at) if bars.horizontal else (bars.at, bars.lengths)
    return {
        "type": "bar",
        "x": list(x),
        "y": list(y),
        "name": _text(bars.name),
        "orientation": "h" if bars.horizontal else "v",
        "width": bars.width,
        "marker": {"color": bars.colour, "line": {"color": "white", "width": 1}},
        "textposition": "inside" if bars.horizontal else "outside",
        "insidetextanchor": "middle",
        "insidetextfont": {"color": legible_on(bars.colour), "size": 12},
        "constraintext": "none",
        "textangle": 0,
        "cliponaxis": False,
    }


def _shape(layer: Rule | Band) -> Json:
    if isinstance(layer, Band):
        across = {"yref": "paper", "y0": 0, "y1": 1, "x0": layer.low, "x1": layer.high}
        return {"type": "rect", "layer": "below", "fillcolor": GREY, "opacity": 0.13, "line": {"width": 0}} | across
    other = "y" if layer.axis == "x" else "x"
    across = {
        f"{layer.axis}0": layer.at,
        f"{layer.axis}1": layer.at,
        f"{other}ref": "paper",
        f"{other}0": 0,
        f"{other}1": 1,
    }
    return {"type": "line", "line": {"color": layer.colour, "width": 1.5, "dash": "5px,4px"}} | across


def _rule_label(rule: Rule) -> Json:
    label = {"text": _text(rule.label), "showarrow": False, "font": {"color": rule.colour, "size": 12}}
    if rule.axis == "x":
        return label | {"x": rule.at, "y": 1, "yref": "paper", "yanchor": "bottom"}
    return label | {"y": rule.at, "x": 1, "xref": "paper", "xanchor": "right", "yanchor": "top"}
