"""How well the exam measures: the spread of abilities, their error, and how the items match them."""

import math
from collections import Counter
from collections.abc import Iterator
from textwrap import shorten

from app.report.blocks.charts import AMBER, GREEN, PALE, RED, Axis, Band, Bars, Chart, Layer, Line, Points, Rule
from app.report.blocks.formats import about, decimal, span
from app.report.blocks.kinds import Answer, Block, Figure, Headline, Headlines, Notes, Panels, Picker, Section
from app.report.pages.sections import places, verdict
from app.report.pages.sections.irt import domain_abilities, scale
from app.report.pages.sections.irt.model_checks import fit_tables, model_checks
from osce.exam.words import called, counted, listed
from osce.results import Result
from osce.results.model import ItemEstimate, RaterModel

_WELL, _MODERATELY = 0.8, 0.6
_WIDTHS = (0.02, 0.05, 0.1, 0.2, 0.25, 0.5, 1, 2, 5, 10)


def measurement(result: Result, station: int | None) -> Iterator[Block]:
    if (model := verdict.estimates(result)) is None:
        if totals := verdict.abilities(result):
            yield Answer("Abilities are estimated from station totals.", "They are in percentage points from the mean.")
            yield Notes(verdict.model_notes(result))
            yield from scale.earlier_scale(result)
            yield _abilities(totals)
        else:
            yield verdict.no_estimates(result, "Abilities, their error and the checks on the fit")
        if result.rater_model and "cmdstan" in result.rater_model.software:
            yield model_checks(result.rater_model)
        return
    yield from _summary(model)
    yield Notes([*about(result, "linking"), *verdict.model_notes(result)])
    yield from domain_abilities.summary(result)
    yield from scale.earlier_scale(result)
    yield Panels([_abilities(model), _test_error(model)])
    stations = places.choice("station", places.stations(model), station)
    items = list(places.items_at(model, stations).values())
    raters = {pair.rater for pair in model.pairs if pair.station == stations.shown}
    picker = [Picker([stations], "map")] if len(stations.options) > 1 else []
    yield Section("Candidates, raters and items on one scale", [*picker, _wright_map(model, items, raters)], "map")
    yield Section("How well the model fits", list(fit_tables(result, model, items, raters)))
    yield model_checks(model)


def _summary(model: RaterModel) -> Iterator[Block]:
    assert model.separation is not None
    reliability = model.separation.candidates
    if reliability is None:
        yield Answer("No two candidates are linked by a rater, so their abilities cannot be compared.")
    else:
        how = "well" if reliability >= _WELL else "moderately well" if reliability >= _MODERATELY else "poorly"
        detail = "Separation reliability is the share of the spread between estimates that is real, and not error."
        yield Answer(f"The marks tell the candidates apart {how}.", detail)
    yield Headlines(
        [
            Headline("Candidates", decimal(reliability), "separation; high is good"),
            Headline("Items", decimal(model.separation.items), "separation; high means varied"),
            Headline("Raters", decimal(model.separation.raters), "separation; low means alike"),
        ]
    )


def _bin_width(values: list[float], bins: int) -> float:
    return next((width for width in _WIDTHS if max(values) - min(values) <= bins * width), _WIDTHS[-1])


def _histogram(model: RaterModel, width: float) -> tuple[list[float], list[int], list[str]]:
    """Each bin's middle, its count, and the two in words."""
    bins = Counter(math.floor(candidate.ability / width) for candidate in model.candidates)
    hover = [f"{counted(n, 'candidate')}, {span((b * width, (b + 1) * width))}" for b, n in bins.items()]
    return [(b + 0.5) * width for b in bins], list(bins.values()), hover


def _abilities(model: RaterModel) -> Figure:
    assert model.ability_range is not None
    width = _bin_width(list(model.ability_range), min(30, 4 + round(len(model.candidates) ** 0.5)))
    middles, counts, hover = _histogram(model, width)
    layers: list[Layer] = [Bars(middles, [n / width / sum(counts) for n in counts], "", hover, PALE, width)]
    if density := model.ability_density:
        layers.append(Line(density.ability, density.value))
    whose = f"They are on the scale of {model.anchoring.scale}." if model.anchoring else scale.OWN_SCALE
    caption = f"Estimates run from {span(model.ability_range)}. {whose} The line is their smoothed density."
    return Figure("Abilities", Chart(Axis("Ability", grid=False), Axis("Density"), layers, 300), caption)


def _test_error(model: RaterModel) -> Figure:
    assert model.ability_range is not None and model.test_error is not None
    error, (low, high) = model.test_error, model.ability_range
    within = [value for at, value in zip(error.ability, error.value, strict=True) if low - 0.1 <= at <= high + 0.1]
    layers = (Band(low, high), Line(error.ability, error.value, "Standard error", RED))
    chart = Chart(Axis("Ability"), Axis("Standard error", (0, 2.5 * max(within))), layers, 300)
    caption = f"From all of a typical candidate's marks. In the shaded range it is {span((min(within), max(within)))}."
    return Figure("Standard error of the whole exam", chart, caption)


def _wright_map(model: RaterModel, items: list[ItemEstimate], raters: set[str]) -> Figure:
    assert model.ability_range is not None
    severities = {
        rater.rater: rater.severity for rater in model.raters if rater.rater in raters and rater.severity is not None
    }
    difficulties = {item.item: item.difficulty for item in items}
    width = _bin_width([*model.ability_range, *severities.values(), *difficulties.values()], 26)
    middles, counts, hover = _histogram(model, width)
    layers = (
        Bars(middles, [-2.7 * n / max(counts) for n in counts], "", hover, PALE, width, horizontal=True),
        _named_column(severities, width, 0.3, AMBER, "Rater"),
        _named_column(difficulties, width, 3.3, GREEN, ""),
        Rule("x", 0),
        Rule("x", 3),
    )
    columns = Axis(range=(-3, 7), ticks={-1.5: "Candidates", 1.5: "Raters", 5: "Items"}, grid=False)
    caption = (
        "Higher up are abler candidates, more severe raters and harder items. An item measures those level with it."
    )
    return Figure("Wright map", Chart(columns, Axis("Ability scale"), layers, 520), caption)


def _named_column(values: dict[str, float], width: float, x: float, colour: str, noun: str) -> Points:
    """Those in one bin share a line, so that no name is printed over another."""
    bins: dict[int, list[str]] = {}
    for name, value in values.items():
        bins.setdefault(math.floor(value / width), []).append(called(noun, name) if noun else name)
    return Points(
        x=[x] * len(bins),
        y=[(b + 0.5) * width for b in bins],
        hover=[listed(names, 30) for names in bins.values()],
        colour=colour,
        labels=[" " + shorten(", ".join(names), 44, placeholder=" …") for names in bins.values()],
        label_sides=["right"] * len(bins),
    )
