"""Anchors from the JSON results of earlier sittings."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from app.cli.console import say
from osce.exam.choices.anchors import Anchors
from osce.exam.choices.settings import Settings
from osce.exam.problems import Problem, Refusal, require
from osce.exam.ratings import Ratings
from osce.exam.selection import select
from osce.exam.words import listed
from osce.irt.anchoring.earlier import anchors_from, by_scale, changed_items, for_exam
from osce.results import Result


def anchors_in(paths: Sequence[Path]) -> Anchors:
    """The last estimates of every item. The results come oldest first, and each is called after its file."""
    return _on_one_scale(by_scale(_sittings(paths)))


def anchored_to(paths: Sequence[Path], ratings: Ratings, settings: Settings) -> Settings:
    """With the last estimates of the items that return, in place of any anchors that the settings have."""
    sittings = _sittings(paths)
    _on_one_scale(by_scale(sittings))
    found = for_exam(sittings, selected := select(ratings, settings))
    require((found, f"No item has the same station, name and marks as one in {listed(paths, joint='or')}."))
    for finding in changed_items(sittings, found, selected):
        say(finding.message)
    anchored = settings.model_copy(update={"anchors": found[0]})
    select(ratings, anchored)
    return anchored


def _on_one_scale(scales: list[Anchors]) -> Anchors:
    apart = listed(each.sources[0] for each in reversed(scales))
    advice = "Give only one of them, or first analyse the later one anchored to the earlier."
    require((len(scales) == 1, f"The estimates of {apart} are not on one scale. {advice}"))
    return scales[0]


def _sittings(paths: Sequence[Path]) -> list[Anchors]:
    return [anchors_from(_result(path), path.stem) for path in reversed(paths)]


def _result(path: Path) -> Result:
    try:
        # PowerShell saves what a command prints as UTF-16.
        content = path.read_bytes()
        is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        return Result.model_validate_json(content.decode("utf-16" if is_wide else "utf-8-sig"))
    except OSError as error:
        why = f"{error.strerror}."
    except (UnicodeDecodeError, ValidationError):
        why = "This is not a result. Give the file that `osce analyse --json` printed for the earlier exam."
    raise Refusal([Problem(code="unreadable_file", file=str(path), message=why)])
