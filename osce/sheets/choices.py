"""What the settings say of how to read the files, in sentences for the history and the check page."""

from osce.exam.choices.settings import CODE_PAGES, ColumnRole, RowRole, Settings
from osce.exam.words import listed

_ROLES: dict[ColumnRole, str] = {
    "candidate": "names the candidate",
    "station": "names the station",
    "rater": "names the rater",
    "item": "names the item",
    "label": "describes the item",
    "score": "is the score",
    "max": "is the maximum",
    "weight": "is the weight",
    "global": "is the global grade",
    "circuit": "names the circuit",
    "variant": "names the station's variant",
    "stage": "gives the stage",
    "domain": "names the item's domain",
    "comment": "holds comments for the candidate",
    "flag": "holds flags for the board",
    "linking": "says what is only for linking",
    "attendance": "says who was absent",
    "total": "is a total, to be checked",
    "marks": "holds marks",
    "station_score": "is a station's score",
    "rater_score": "is a rater's score",
    "ignore": "is not used",
}
_ROW_ROLES: dict[RowRole, str] = {
    "candidate": "are a candidate's",
    "max": "give the maxima",
    "weight": "give the weights",
    "item": "are an item's",
    "global": "give the global grade",
    "comment": "are comments for the candidate",
    "flag": "are flags for the board",
    "ignore": "are not used",
}
_LIST_ROLES = {"first_name": "gives the first name", "other": "is not a number, name, email or attempt"}
_SHEET_CHOICES: dict[tuple[str, object], str] = {
    ("skip", True): "is set aside",
    ("skip", False): "is used",
    ("overrides", True): "replaces the ratings that other sheets repeat",
    ("header_row", None): "has its headings on row {}",
    ("station", None): "is the station {}",
    ("stage", None): "is of stage {}",
    ("holds", "class_list"): "is a class list",
    ("holds", "blueprint"): "is a blueprint",
    ("holds", None): "holds {}",
    ("blocks", None): "has {} side by side",
}


def _domains(names: str | list[str]) -> str:
    return (names if isinstance(names, str) else listed(names)) or "no domain"


def layout_choices(settings: Settings) -> dict[tuple[str, ...], str]:
    """Each thing that the settings say of how to read the files, in a sentence, by its place in the settings."""
    sheets = settings.sheets
    sentences = {
        "columns": {key: f"The column “{key}” {_ROLES[role]}." for key, role in sheets.columns.items()},
        "rows": {key: f"The rows of “{key}” {_ROW_ROLES[role]}." for key, role in sheets.rows.items()},
        "maxima": {key: f"{key} is out of {maximum:g}." for key, maximum in sheets.maxima.items()},
        "weights": {key: f"{key} has a weight of {weight:g}." for key, weight in sheets.weights.items()},
        "domains": {key: f"{key} is in {_domains(names)}." for key, names in sheets.domains.items()},
        "values": {
            key: f"“{key}” is {worth if isinstance(worth, str) else f'worth {worth:g}'}."
            for key, worth in sheets.values.items()
        },
        "repeats": {
            key: f"Of repeated ratings, those with {key} “{text}” count." for key, text in sheets.repeats.items()
        },
        "numbered_within": {key: f"Each {key} numbers its own candidates." for key in sheets.numbered_within},
        "list_columns": {
            key: f"In the class list, “{key}” {_LIST_ROLES.get(role, f'gives the {role}')}."
            for key, role in sheets.list_columns.items()
        },
        "attempts": {key: f"In the class list, “{key}” is attempt {n}." for key, n in sheets.attempts.items()},
        "fill_down": {key: f"Under “{key}”, a blank repeats the name above it." for key in sheets.fill_down},
    }
    found: dict[tuple[str, ...], str] = {
        ("sheets", name, key): sentence for name, entries in sentences.items() for key, sentence in entries.items()
    }
    if sheets.zeros:
        found["sheets", "zeros"] = f"Zeros with no grade are {'absences' if sheets.zeros == 'absent' else 'marks'}."
    if sheets.blanks:
        found["sheets", "blanks"] = f"Where hardly any item is zero, a blank is {sheets.blanks}."
    if sheets.every_station_due:
        found["sheets", "every_station_due"] = "Everyone was due at every station."
    if sheets.encoding:
        found["sheets", "encoding"] = f"Text that is not Unicode is {CODE_PAGES[sheets.encoding]}."
    for title, choice in sheets.by_sheet.items():
        for name, value in choice.model_dump(exclude_defaults=True).items():
            said = _SHEET_CHOICES.get((name, value)) or _SHEET_CHOICES[name, None].format(value)
            found["sheets", "by_sheet", title, name] = f"{title} {said}."
    return found | {
        ("confirmed", key): f"Confirmed as right: {key.replace('_', ' ', 2)}." for key in settings.confirmed
    }
