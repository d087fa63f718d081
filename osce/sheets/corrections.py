"""What the exam office has put right. The uploaded bytes never change: corrections are laid over their cells."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from xlsxwriter.utility import xl_cell_to_rowcol

from osce.exam.choices.settings import Correction
from osce.exam.names import name_key, tidy
from osce.exam.problems import Place, Problem
from osce.exam.ratings import RATING
from osce.findings import about_files
from osce.sheets.cells.sheet import Sheet, Upload
from osce.sheets.checks.entries import Entries, ids_of, item_at, rows_of
from osce.sheets.log import Log
from osce.sheets.owners import Owner, Owners


class Corrections:
    def __init__(self, uploads: Sequence[Upload], sheets: list[Sheet], log: Log) -> None:
        self.log, self.sheets = log, {sheet.key: sheet for sheet in sheets}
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
                sheet.originals.setdefault(at, str(sheet.cells.at[at]))
                sheet.cells.at[at] = correction.value
            elif correction.action == "omit_row":
                omitted.setdefault(sheet, []).append(correction.row)
        kept = []
        for sheet in self.sheets.values():
            kept.append(replace(sheet, cells=sheet.cells.drop(index=omitted[sheet])) if sheet in omitted else sheet)
            self.log.account_for(kept[-1], omitted.get(sheet, []), "idle", "Left out by a correction")
        return [sheet for sheet in kept if not sheet.cells.empty]

    def record(self, entries: Entries | None) -> None:
        """Say whose mark each one changed, which is known only once the layout is. Absences take effect here."""
        owners = Owners(entries) if entries and self.fitting else None
        values: dict[tuple[Sheet, int, int], str] = {}
        absences = []
        for correction in self.fitting:
            sheet, position = self._sheet(correction), _position(correction)
            owner = owners.of(sheet, correction.row, position) if owners else None
            candidate = owner.candidate if owner else self._named_in_row(correction, owners)
            if not self._is_theirs(correction, candidate):
                continue
            if correction.action == "set":
                was = values.get((sheet, correction.row, position), sheet.originals[correction.row, position])
                values[sheet, correction.row, position] = correction.value
                what = f"“{was}” was corrected to “{correction.value}”{_for_whom(owner)}"
            elif correction.action == "omit_row":
                what = f"the row{f' of candidate {candidate}' if candidate else ''} was left out"
            elif owner and owner.is_one_rating:
                what = f"{candidate} was recorded as absent from {owner.station}"
                absences.append((correction, owner.entry))
            else:
                self._refuse(correction, "it is not one candidate's mark at one station") if entries else None
                continue
            self._note(correction, what, candidate)
        if entries and absences:
            self._clear(entries, absences)

    def keep_private(self, columns: Collection[tuple[str, str | None, str]]) -> None:
        """A correction is reported to the board, with the old value and the new, so these columns take none."""
        findings = self.log.reading.findings
        for correction in self.fitting:
            if correction.action == "set" and (correction.file, correction.sheet, correction.column) in columns:
                findings[:] = [each for each in findings if not (each.cell and each.cell.place == correction.place)]
                self._refuse(correction, "that column is private. Upload a corrected file instead")

    def _named_in_row(self, correction: Correction, owners: Owners | None) -> str | None:
        """For a row that gave no entry, such as one that was left out."""
        sheet = self._sheet(correction)
        key = owners.candidate_column(sheet, correction.row) if owners else None
        return tidy(str(sheet.cells.at[correction.row, key.position])) if key else None

    def _is_theirs(self, correction: Correction, candidate: str | None) -> bool:
        """The row may name them in another column, or have done so before it was corrected or they were renamed."""
        if not (correction.candidate and candidate) or (wanted := name_key(correction.candidate)) == name_key(
            candidate
        ):
            return True
        if wanted in self._renamed or wanted in self._corrected_in_row[correction.file, correction.row]:
            return True
        if wanted in map(name_key, self._sheet(correction).filled(correction.row).values()):
            return True
        return self._refuse(correction, f"it is for candidate {correction.candidate}, and that cell is {candidate}'s")

    @cached_property
    def _renamed(self) -> set[str]:
        return {name_key(name) for each in self.log.settings.renames for name in (each.name, each.to)}

    @cached_property
    def _corrected_in_row(self) -> dict[tuple[str, int], set[str]]:
        """By file and row, all that its corrected cells have held."""
        held: dict[tuple[str, int], set[str]] = defaultdict(set)
        for each in self.fitting:
            original = self._sheet(each).originals.get((each.row, _position(each)), "")
            held[each.file, each.row] |= {name_key(each.value), name_key(original)}
        return held

    def _note(self, correction: Correction, what: str, candidate: str | None) -> None:
        cell = Place(**correction.model_dump())
        self.log.note(about_files.corrected(correction.place, cell, candidate, what, correction.reason))

    def _clear(self, entries: Entries, absences: list[tuple[Correction, int]]) -> None:
        """The rating loses its marks and grade in that table. Make-up marks in other rows are left alone."""
        rating = _ratings_by_table(entries)
        cleared = np.isin(rating, rating[[entry for _, entry in absences]])
        places = entries.frame.loc[cleared, ["table", "row", "position"]]
        in_cell = {(entries.sheet(e).key, e.row, e.position): rating[e.Index] for e in rows_of(places)}
        turn = {correction: n for n, correction in reversed(list(enumerate(self.fitting)))}
        recorded = {rating[entry]: turn[correction] for correction, entry in absences}
        for n, correction in enumerate(self.fitting):
            whose = in_cell.get((self._sheet(correction).key, correction.row, _position(correction)))
            if correction.action == "set" and whose is not None and n > recorded[whose]:
                self._refuse(correction, "the candidate is recorded as absent there. Undo that first")
        entries.write(cleared, score="ABS", grade="")


def _ratings_by_table(entries: Entries) -> NDArray[np.intp]:
    """A number for each entry's rating. One that is given again, in its table or another, has a new number."""
    frame = entries.frame
    turn = frame.groupby([*RATING, "item", "table", "position"]).cumcount().to_numpy()
    in_table = ids_of(frame, RATING) * len(entries.tables) + frame["table"].to_numpy()
    return np.asarray(pd.factorize(in_table * (turn.max() + 1) + turn)[0])


def _position(correction: Correction) -> int:
    return int(xl_cell_to_rowcol(f"{correction.column}1")[1])


def _for_whom(owner: Owner | None) -> str:
    if owner is None or owner.candidate is None or owner.station is None:
        return ""
    return f", for candidate {owner.candidate}, {item_at(owner.station, owner.item)}"
