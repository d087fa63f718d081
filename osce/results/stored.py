"""Results and fits as stored text. An earlier format is upgraded as it is read, and never rewritten."""

import json
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pydantic import TypeAdapter

from osce.exam.choices.changes import Change
from osce.exam.privacy.mentions import PlaceName, RaterName, Sentence
from osce.findings import about_board, about_standard
from osce.findings.finding import Finding, Words, entry
from osce.irt.estimates.widening import with_widened_intervals
from osce.results import Fit, Result

Stored = TypeVar("Stored", Result, Fit)
Values = dict[str, Any]
_GAPS: dict[Callable[[list[str]], Finding], tuple[str, ...]] = {
    about_standard.missing_stations: ("No marks at", "The marks at"),
    about_standard.blank_items: ("An item was left blank",),
}
_NAMING_CANDIDATES = ("missing_stations", "blank_items", "blank_items_settled")


def as_text(part: Result | Fit) -> str:
    return _MARKER + part.model_dump_json().removeprefix("{")


def from_text(kind: type[Stored], text: str) -> Stored:
    if text.startswith(_MARKER):
        return kind.model_validate_json(text)
    values = json.loads(text)
    if (format_ := values.get("format", 1)) > _FORMAT:
        raise ValueError("This result was stored by a newer OSCE Board.")
    for upgrade in _UPGRADES[format_ - 1 :]:
        values = upgrade(values)
    part = kind.model_validate(values)
    # Format 1 did not widen the intervals of the paper's models. A later fit is left as it is.
    return with_widened_intervals(part) if isinstance(part, Fit) else part


@entry("standard", "info")
def as_first_worded(
    words: list[Sentence], raters: list[RaterName], rater: RaterName | None, place: PlaceName | None,
    station: PlaceName | None, items: list[PlaceName], size: float | None, advice: Sentence | None,
) -> Words:  # fmt: skip
    """A finding that was stored without fields. Its message is its `words`, with the `raters` between them."""
    message = "".join(said + name for said, name in zip(words, [*raters, ""], strict=True))
    return Words(message, rater or place, size, station, tuple(items), advice)


def _worded_afresh(result: Values) -> Iterator[Finding]:
    """The findings about changes and about missing marks, made again from the result's settings and decisions."""
    for change in TypeAdapter(list[Change]).validate_python(result["settings"]["changes"]):
        yield about_board.board_change(change, None)
    for found, gaps in _GAPS.items():
        yield found(
            [row["candidate"] for row in result["candidates"] if any(r.startswith(gaps) for r in row["reasons"])]
        )


def _fields_of(finding: Values, result: Values, afresh: dict[str, Finding]) -> Values:
    """The entry and fields from which an old finding can be worded under pseudonyms. With none, it is withheld."""
    if same := afresh.get(finding["message"]):
        return {"entry": same.entry, "fields": same.fields}
    if finding["topic"] in ("input", "assumption", "board") or finding["code"] in _NAMING_CANDIDATES:
        return {}
    if finding["topic"] == "linking":
        linking = result["linking"]
        second_raters = [(row["second_rater"], row["station"]) for row in linking["double_markings"]]
        groups = linking["clusters" if linking["linked"] else "groups"]
        return {"entry": finding["code"], "fields": {"groups": groups, "second_raters": second_raters}}
    # No other finding of format 1 names a candidate, and each says where it names a rater.
    message, spans = finding["message"], finding.get("raters_named", [])
    edges = [0, *(edge for start, end, _ in spans for edge in (start, end)), len(message)]
    fields = {key: finding[key] for key in ("station", "items", "size", "advice")}
    fields |= {"rater": None, "place": None, "rater" if finding["topic"] == "rater" else "place": finding["subject"]}
    fields["words"] = [message[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    return {"entry": "as_first_worded", "fields": fields | {"raters": [name for *_, name in spans]}}


def _from_format_1(values: Values) -> Values:
    """Its findings had only their words."""
    afresh = {finding.message: finding for finding in _worded_afresh(values)} if "settings" in values else {}
    return values | {"findings": [_fields_of(finding, values, afresh) | finding for finding in values["findings"]]}


def _from_format_2(values: Values) -> Values:
    """There was no model of ratings, so raters' gaps were those of the rater model."""
    if (model := values.get("rater_model")) and model.get("raters"):
        return values | {"severity": {"raters": model["raters"], "posts": model["posts"]}}
    return values


_UPGRADES: list[Callable[[Values], Values]] = [_from_format_1, _from_format_2]
"""Each takes the values of one format to the next. To change what is stored, add one."""
_FORMAT = len(_UPGRADES) + 1
_MARKER = f'{{"format":{_FORMAT},'
