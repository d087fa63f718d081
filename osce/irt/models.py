"""The models of items: which effects each has. docs/methods.md has their formulas."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Model:
    title: str
    slopes: bool = True
    """Whether items differ in discrimination and raters in consistency."""
    interaction: bool = True
    """Whether a rater has a severity for each item, or one for all."""
    item_steps: Literal["own", "shared", "none"] = "own"
    rater_steps: bool = True
    sums_to_zero: Literal["rater", "item"] = "rater"
    """Whose effects fix the scale, where raters and items each have one."""


ONE_ABILITY = "pooled-one-ability"
"""`pooled` with the domains ignored. Only a comparison fits it."""

MODELS = {
    "pooled": Model("A whole OSCE, with raters pooled"),
    "interaction": Model("Rater and item interaction"),
    "additive": Model("One severity for each rater", interaction=False),
    "no-item-steps": Model("Interaction without item steps", item_steps="none"),
    "gmfrm": Model("Generalised many-facet Rasch", interaction=False, item_steps="none", sums_to_zero="item"),
    "mfrm": Model("Many-facet Rasch", slopes=False, interaction=False, item_steps="shared", rater_steps=False),
}
