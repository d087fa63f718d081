"""The specifications among an upload's files, and the other files that they name."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from osce.exam.problems import Problem, Refusal
from osce.findings import about_files
from osce.sheets.cells.sheet import MAX_CELLS, Upload
from osce.sheets.linacre.asides import Answers
from osce.sheets.linacre.data import DataSheet, read_data
from osce.sheets.linacre.keywords import is_a_specification
from osce.sheets.linacre.lines import Folder
from osce.sheets.linacre.specification import read_specification
from osce.sheets.log import Log


@dataclass
class Found:
    sheets: list[DataSheet] = field(default_factory=list)
    files: set[str] = field(default_factory=set)
    """Those that are accounted for, and so are not to be read as mark sheets."""


def read_specifications(uploads: Sequence[Upload], log: Log) -> Found:
    found, likely = Found(), [upload for upload in uploads if is_a_specification(upload.content)]
    mentions = {upload.name: _mentioned(upload, uploads) for upload in likely}
    # One that another names is a part of that one, so it waits its turn.
    for upload in sorted(likely, key=lambda upload: any(upload.name in names for names in mentions.values())):
        if upload.name not in found.files and not _read(Folder(uploads, upload, log), found):
            # Read as mark sheets, its other files would only bury the cause under more problems.
            found.files |= mentions[upload.name]
    for sheet in found.sheets:
        if sheet.specification.answers is not None:
            _adopt_answers(sheet, sheet.specification.answers, log)
    return found


def _mentioned(specification: Upload, uploads: Sequence[Upload]) -> set[str]:
    """The other files whose names are anywhere in it."""
    text, others = specification.content.replace(b"\0", b"").lower(), (u for u in uploads if u is not specification)
    return {other.name for other in others if PurePath(other.name).name.encode(errors="replace").lower() in text}


def _read(folder: Folder, found: Found) -> bool:
    """False if it was refused."""
    log, room = folder.log, MAX_CELLS - sum(sheet.cells.size for sheet in found.sheets)
    try:
        sheets = read_data(*read_specification(folder), room, log)
    except Refusal as refusal:
        log.problems += refusal.problems
        return False
    finally:
        found.files |= folder.opened
    if shared := {sheet.file for sheet in sheets} & {sheet.file for sheet in found.sheets}:
        message = f"Another specification has its data in {min(shared)} too. Remove one of the two."
        log.problems.append(Problem(code="bad_specification", message=message, file=folder.own.name))
        return False
    found.sheets += sheets
    return True


def _adopt_answers(sheet: DataSheet, answers: Answers, log: Log) -> None:
    """A file that OSCE Board wrote says what its items and grades are. The settings outrank it."""
    settings, specification = log.settings, sheet.specification
    items = sheet.observations[[specification.lists[-1].number, "is_grade"]].drop_duplicates().to_numpy()
    rows = {name: "global" if is_grade else "item" for name, is_grade in items if name} | settings.sheets.rows
    said = answers.model_dump(exclude={"confirmed"}, exclude_defaults=True)
    layout = settings.sheets.model_copy(update={k: getattr(settings.sheets, k) or v for k, v in said.items()})
    standard = settings.standard
    for scale in (model.scale for model in specification.models if model.scale.borderline is not None):
        borderline = scale.borderline if standard.borderline_grade is None else standard.borderline_grade
        standard = standard.model_copy(
            update={"grades": standard.grades or scale.grades, "borderline_grade": borderline}
        )
    if answers != Answers():
        log.note(about_files.answers_carried_over(specification.file))
    log.settings = settings.model_copy(
        update={
            "sheets": layout.model_copy(update={"rows": rows}),
            "standard": standard,
            "confirmed": [*settings.confirmed, *answers.confirmed],
        }
    )
