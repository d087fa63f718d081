"""The catalogue of findings: everything that a committee may be told, with its threshold, wording and advice.

Each `about_` module has the entries on one subject. An entry is a function from a finding's fields to its words.
"""

# A stored finding may be of any kind, so every entry is registered as soon as the package is used.
from osce.findings import (
    about_board,
    about_files,
    about_items,
    about_models,
    about_raters,
    about_standard,
    about_stations,
)

__all__ = [
    "about_board",
    "about_files",
    "about_items",
    "about_models",
    "about_raters",
    "about_standard",
    "about_stations",
]
