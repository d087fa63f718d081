"""What the exam office has put right. The uploaded bytes never change: corrections are laid over their cells."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from xlsxwriter.utility import xl_cell_to_rowcol

from osce.findings import Finding
from osce.names import name_key, tidy
from osce.problems import Place, Problem
from osce.ratings import PERFORMANCE, RATING
from osce.settings import Correction
from osce.sheets.cells.sheet import Sheet, Upload
from osce.sheets.checks.entries import Entries, ids_of, item_at, rows_of
from osce.sheets.log import Log


class Corrections:
    def __init__(self, uploads: Sequence[Upload], sheets: list[Sheet], log: Log) -> None:
        self.log, self.sheets = log, {(sheet.file, sheet.name): sheet for sheet in sheets}
        self.files = {upload.name: upload for upload in uploads}
        self.fitting = [correction for correction in log.settings.corrections if self._fits(correction)]

    def _fits(self, correction: Correction) -> bool:
        sheet = self.sheets.get((correction.file, correction.sheet))
        if sheet is None or correction.row not in sheet.cells.index or _position(correction) >= sheet.cells.shape[1]:
            return self._refuse(correction, "the files have no such cell")
        if correction.sha256 and correction.sha256 != self.files[correction.file].sha256:
            return self._refuse(correction, f"it was made for another version of {correction.file}")
        return True

    def _refuse(self, correction: Correction, why: str) -> bool:
        message = f"The correction at {correction.place} cannot be made: {why}."
        self.log.problems.append(Problem(code="bad_correction", message=message))
        return False

    def _sheet(self, correction: Correction) -> Sheet:
        return self.sheets[correction.file, correction.sheet]

    def corrected_sheets(self) -> list[Sheet]:
        omitted: dict[Sheet, list[int]] = {}
        for correction in self.fitting:
            sheet, at = self._sheet(correction), (correction.row, _position(correction))
            if correction.action == "set":
                sheet.originals.setdefault(at, str(sheet.cells.loc[at]))
                sheet.cells.loc[at] = correction.value
            elif correction.action == "omit_row":
                omitted.setdefault(sheet, []).append(correction.row)
        kept = []
        for sheet in self.sheets.values():
            kept.append(replace(sheet, cells=sheet.cells.drop(index=omitted[sheet])) if sheet in omitted else sheet)
            self.log.account_for(kept[-1], omitted.get(sheet, []), "idle", "Left out by a correction")
        return [sheet for sheet in kept if not sheet.cells.empty]

    def record(self, entries: Entries | None) -> None:
        """Say whose mark each one changed, which is known only once the layout is. Absences take effect here."""
        by_row = self._entries_by_row(entries) if entries and self.fitting else {}
        values: dict[tuple[Sheet, int, int], str] = {}
        absences = []
        for correction in self.fitting:
            sheet, position = self._sheet(correction), _position(correction)
            in_row = by_row.get((correction.file, correction.sheet, correction.row))
            theirs = _in_cell(in_row, position, entries) if entries and in_row is not None else None
            candidate = self._candidate(correction, theirs, entries)
            if not self._is_theirs(correction, candidate):
                continue
            if correction.action == "set":
                was = values.get((sheet, correction.row, position), sheet.originals[correction.row, position])
                values[sheet, correction.row, position] = correction.value
                what = f"“{was}” was corrected to “{correction.value}”{_for_whom(theirs, position)}"
            elif correction.action == "omit_row":
                what = f"the row{f' of candidate {candidate}' if candidate else ''} was left out"
            elif theirs is not None and len(theirs[RATING].drop_duplicates()) == 1:
                what = f"{candidate} was recorded as absent from {theirs['station'].iloc[0]}"
                absences.append((correction, theirs.index[0]))
            else:
                self._refuse(correction, "it is not one candidate's mark at one station") if entries else None
                continue
            self._note(correction, what, candidate)
        if entries and absences:
            self._clear(entries, absences)

    def _entries_by_row(self, entries: Entries) -> dict[tuple[str, str | None, int], pd.DataFrame]:
        frame = entries.frame
        near = frame[frame["row"].isin({correction.row for correction in self.fitting})]
        found: dict[tuple[str, str | None, int], list[int]] = defaultdict(list)
        for entry in rows_of(near[["table", "row"]]):
            found[entries.sheet(entry).file, entries.sheet(entry).name, entry.row].append(entry.Index)
        return {place: near.loc[labels] for place, labels in found.items()}

    def _candidate(self, correction: Correction, theirs: pd.DataFrame | None, entries: Entries | None) -> str | None:
        if theirs is not None:
            return str(theirs["candidate"].iloc[0]) if theirs["candidate"].nunique() == 1 else None
        sheet = self._sheet(correction)
        tables = [t for t in entries.tables if t.sheet.title == sheet.title] if entries else []
        key = tables[0].columns.find("candidate") if tables and correction.row > tables[0].columns.header_row else None
        return tidy(str(sheet.cells.loc[correction.row, key.position])) if key else None

    def _is_theirs(self, correction: Correction, candidate: str | None) -> bool:
        """The row may name them in another column, or have done so before it was corrected or they were renamed."""
        if not (correction.candidate and candidate) or name_key(candidate) == name_key(correction.candidate):
            return True
        sheet = self._sheet(correction)
        former = [text for (row, _), text in sheet.originals.items() if row == correction.row]
        former += [each.value for each in self.fitting if (each.file, each.row) == (correction.file, correction.row)]
        renamed = [name for each in self.log.settings.renames for name in (each.name, each.to)]
        if name_key(correction.candidate) in map(name_key, [*sheet.filled(correction.row).values(), *former, *renamed]):
            return True
        return self._refuse(correction, f"it is for candidate {correction.candidate}, and that cell is {candidate}'s")

    def _note(self, correction: Correction, what: str, candidate: str | None) -> None:
        message, cell = f"{correction.place}: {what}. Reason: {correction.reason}", Place(**correction.model_dump())
        self.log.reading.findings.append(
            Finding(
                code="corrected",
                level="info",
                topic="input",
                subject=candidate or cell.file,
                message=message,
                cell=cell,
            )
        )

    def _clear(self, entries: Entries, absences: list[tuple[Correction, int]]) -> None:
        """The rating loses its marks and grade in that table. Make-up marks in other rows are left alone."""
        frame = entries.frame
        turn = frame.groupby([*RATING, "item", "table", "position"]).cumcount().to_numpy()
        rating = pd.factorize((ids_of(frame, RATING) * len(entries.tables) + frame["table"]) * (turn.max() + 1) + turn)[
            0
        ]
        cleared = np.isin(rating, rating[[label for _, label in absences]])
        rows = {(entries.sheet(entry).title, entry.row): rating[entry.Index] for entry in rows_of(frame[cleared])}
        recorded = {rating[label]: self.fitting.index(correction) for correction, label in absences}
        for n, correction in enumerate(self.fitting):
            whose = rows.get((self._sheet(correction).title, correction.row))
            positions = frame["position"][rating == whose] if whose is not None and correction.action == "set" else ()
            if _position(correction) in list(positions) and n > recorded[whose]:
                self._refuse(correction, "the candidate is recorded as absent there. Undo that first")
        entries.write(cleared, score="ABS", grade="")


def _position(correction: Correction) -> int:
    return int(xl_cell_to_rowcol(f"{correction.column}1")[1])


def _in_cell(in_row: pd.DataFrame, position: int, entries: Entries) -> pd.DataFrame:
    """The entry in that cell or, for a cell such as a grade, all those of its row and table."""
    if (in_cell := in_row["position"] == position).any():
        return in_row[in_cell]
    in_table = in_row[[position in entries.tables[table].positions for table in in_row["table"]]]
    return in_row if in_table.empty else in_table


def _for_whom(theirs: pd.DataFrame | None, position: int) -> str:
    if theirs is None or len(theirs[PERFORMANCE].drop_duplicates()) > 1:
        return ""
    first = theirs.iloc[0]
    where = item_at(first["station"], first["item"] if first["position"] == position else "")
    return f", for candidate {first['candidate']}, {where}"


def rename(entries: Entries) -> None:
    for change in entries.log.settings.renames:
        names = entries.frame[change.of]
        if found := [name for name in names.cat.categories if name_key(name) == name_key(change.name)]:
            entries.write(names == found[0], **{change.of: change.to})
            entries.log.note("renamed", f"The {change.of} “{change.name}” was taken to be “{change.to}”.", change.to)
            if change.of == "station":
                now = next(
                    name for name in entries.frame["station"].cat.categories if name_key(name) == name_key(change.to)
                )
                entries.former_names.setdefault(now, []).extend([found[0], *entries.former_names.get(found[0], [])])
