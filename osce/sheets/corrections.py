"""What the exam office has put right. The uploaded bytes never change: corrections are laid over their cells."""

from dataclasses import replace

import numpy as np
from xlsxwriter.utility import xl_cell_to_rowcol

from osce.findings import Finding
from osce.names import name_key, tidy
from osce.problems import Place, Problem
from osce.ratings import RATING
from osce.settings import Correction, Rename
from osce.sheets.entries import Entries, one_spelling
from osce.sheets.grid import Sheet
from osce.sheets.layout import Table
from osce.sheets.log import Log


def correct_cells(sheets: list[Sheet], corrections: list[Correction], log: Log) -> list[Sheet]:
    by_name = {(sheet.file, sheet.name): sheet for sheet in sheets}
    for correction in corrections:
        sheet = by_name.get((correction.file, correction.sheet))
        if sheet is None or correction.row not in sheet.cells.index or _position(correction) >= sheet.cells.shape[1]:
            _refuse(correction, "the files have no such cell", log)
        elif correction.action == "set":
            at = (correction.row, _position(correction))
            _record(correction, f"“{sheet.cells.loc[at]!s}” was corrected to “{correction.value}”", log)
            sheet.cells.loc[at] = correction.value
    return list(by_name.values())


def omit_rows(sheets: list[Sheet], corrections: list[Correction]) -> list[Sheet]:
    """After `correct_cells`, so that a row which was corrected and then left out is no error."""
    kept = (
        replace(sheet, cells=sheet.cells.drop(index=list(rows))) if (rows := _omitted(sheet, corrections)) else sheet
        for sheet in sheets
    )
    return [sheet for sheet in kept if not sheet.cells.empty]


def record_omissions(sheets: list[Sheet], tables: list[Table], corrections: list[Correction], log: Log) -> None:
    """Whose row it was is known only once the rest of its sheet has been understood."""
    keys = {(t.sheet.file, t.sheet.name): c.position for t in tables for c in t.columns if c.role == "candidate"}
    for sheet in sheets:
        for row, correction in _omitted(sheet, corrections).items():
            key = keys.get((sheet.file, sheet.name))
            _record(correction, "the row was left out", log, None if key is None else tidy(sheet.cells[key][row]))


def _omitted(sheet: Sheet, corrections: list[Correction]) -> dict[int, Correction]:
    here = (c for c in corrections if (c.action, c.file, c.sheet) == ("omit_row", sheet.file, sheet.name))
    return {correction.row: correction for correction in here if correction.row in sheet.cells.index}


def rename(entries: Entries, renames: list[Rename]) -> None:
    for change in renames:
        names = entries.frame[change.of].astype(object)
        if found := [name for name in names.unique() if name_key(name) == name_key(change.name)]:
            entries.frame[change.of] = one_spelling(names.replace(found[0], change.to))
            entries.log.note("renamed", f"The {change.of} “{change.name}” was taken to be “{change.to}”.", change.to)


def record_absences(entries: Entries, corrections: list[Correction]) -> None:
    """The rating that a cell belongs to loses all its marks and its grade."""
    frame = entries.frame
    absent = np.zeros(len(frame), dtype=bool)
    for correction in (correction for correction in corrections if correction.action == "absent"):
        position = _position(correction)
        tables = [
            number
            for number, table in enumerate(entries.tables)
            if (table.sheet.file, table.sheet.name) == (correction.file, correction.sheet)
            and position in table.positions
        ]
        in_row = frame[frame["table"].isin(tables) & (frame["row"] == correction.row)]
        in_cell = in_row[in_row["position"] == position]
        ratings = (in_row if in_cell.empty else in_cell)[RATING].drop_duplicates()
        if len(ratings) != 1:
            _refuse(correction, "it is not one candidate's mark at one station", entries.log)
            continue
        whose = ratings.iloc[0]
        absent |= (frame[RATING] == whose).all(axis=1).to_numpy()
        _record(
            correction,
            f"{whose['candidate']} was recorded as absent from {whose['station']}",
            entries.log,
            whose["candidate"],
        )
    if absent.any():
        for field, text in (("score", "ABS"), ("grade", "")):
            frame[field] = one_spelling(frame[field].astype(object).mask(absent, text))


def _position(correction: Correction) -> int:
    return int(xl_cell_to_rowcol(f"{correction.column}1")[1])


def _record(correction: Correction, what: str, log: Log, whose: str | None = None) -> None:
    message, cell = f"{correction.place}: {what}. Reason: {correction.reason}", Place(**correction.model_dump())
    log.reading.findings.append(
        Finding(code="corrected", level="info", topic="input", subject=whose or cell.file, message=message, cell=cell)
    )


def _refuse(correction: Correction, why: str, log: Log) -> None:
    log.problems.append(
        Problem(code="bad_correction", message=f"The correction at {correction.place} cannot be made: {why}.")
    )
