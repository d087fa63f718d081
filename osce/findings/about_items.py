"""Findings about items that tell little about the candidates."""

from pydantic import BaseModel

from osce.exam.figures import fixed
from osce.exam.privacy.mentions import PlaceName
from osce.findings.finding import Words, entry

EASY, HARD = 0.85, 0.25
"""How far up its scale an item's mean mark lies."""
OVERUSED_SHARE = 0.8
WEAK_DISCRIMINATION = 0.6
"""As a share of what is typical at the station."""


class Item(BaseModel):
    station: PlaceName
    name: PlaceName
    marks: float
    station_marks: float
    among_stations: bool

    def words(self, degree: float, fault: str, advice: str) -> Words:
        """What is at stake is the item's share of the station's marks, times the `degree` of its fault (0 to 1)."""
        where = f" at {self.station}" if self.among_stations else ""
        message = f"Item {self.name}{where} {fault} It carries {self.marks:g} of {self.station_marks:g} marks."
        size = degree * 100 * self.marks / self.station_marks
        return Words(message, self.name, size, self.station, (self.name,), advice)


@entry("item", "info", "Too easy")
def item_too_easy(item: Item, mean: float, height: float) -> Words:
    advice = "Keep it if it is essential for safety. Otherwise ask more of it, or drop it."
    return item.words(height, f"is very easy: the mean mark is {fixed(mean, 2)} of {item.marks:g}.", advice)


@entry("item", "info", "Too hard")
def item_too_hard(item: Item, mean: float, height: float) -> Words:
    advice = "Check that it was taught, and that the scenario gave candidates the chance to show it."
    return item.words(1 - height, f"is very hard: the mean mark is {fixed(mean, 2)} of {item.marks:g}.", advice)


@entry("item", "info", "One category overused")
def item_category_overused(item: Item, mark: float, share: float) -> Words:
    advice = "Describe what earns each of the other marks, or make it a yes/no item."
    return item.words(share, f"overuses one category: {share:.0%} of its scores are {mark:g}.", advice)


@entry("item", "info", "Weakly discriminating")
def item_weakly_discriminating(item: Item, discrimination: float, typical: float, rise: float) -> Words:
    fault = (
        f"follows ability only loosely: its discrimination is {fixed(discrimination, 2)}, where {fixed(typical, 2)} is "
        f"typical here. Strong candidates get {fixed(rise, 1)} marks more on it than weak ones."
    )
    advice = "Check that it is worded clearly, and that it tests the same skill as the rest of the station."
    return item.words(1 - discrimination / typical, fault, advice)
