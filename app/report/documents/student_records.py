"""The results in the layout of the office's own student records system, as CSV or as a workbook."""

import io
from collections.abc import Sequence
from functools import cached_property

import pandas as pd
import xlsxwriter

from app.report.blocks import csv_file
from app.report.blocks.kinds import Cell, Column, Table
from osce.exam.choices.export import Export, ExportColumn
from osce.exam.names import name_key
from osce.results.sitting import Sitting
from osce.results.standard import Candidate
from osce.sheets import Upload
from osce.sheets.lists.columns import read_columns
from osce.standard.rule.reported import on_its_side, printed_mark
from osce.standard.rule.rounding import rounded, rounded_score

FILES = ("student-records.csv", "student-records.xlsx")
_WITHOUT_MARKS = ("absent", "deferred", "void", "withheld")
_MARKS = ("score", "pass_mark", "reported", "station", "domain")


def records_table(layout: Export, sitting: Sitting, uploads: Sequence[Upload]) -> Table:
    """A row for each candidate. A mark is text, with the decimals that it is to keep."""
    sitting.check(layout)
    wanted = [column.of for column in layout.columns if column.holds == "class_list"]
    filler = _Filler(layout, sitting, read_columns(uploads, sitting.result.settings, sitting.reading, wanted))
    rows = [[Cell(filler.text(column, row)) for column in layout.columns] for row in sitting.result.candidates]
    columns = [Column(column.heading) for column in layout.columns]
    return Table("student-records", columns, rows)


class _Filler:
    def __init__(self, layout: Export, sitting: Sitting, from_list: dict[str, dict[str, str]]) -> None:
        self.layout, self.result, self.from_list = layout, sitting.result, from_list
        self.rule, self.reporting = self.result.settings.rule, self.result.settings.reporting
        self.places = next(n for n in (layout.decimal_places, self.reporting.decimal_places, 2) if n is not None)
        people = sitting.ratings.class_list
        self.emails = {} if people is None else dict(zip(people["candidate"], people["email"], strict=True))
        self.stations = {name_key(station): n for n, station in enumerate(self.result.stations)}

    def text(self, column: ExportColumn, row: Candidate) -> str:
        match column.holds:
            case "text":
                return column.text
            case "result":
                return self._code(row)
            case "class_list":
                return self.from_list[column.of].get(name_key(row.candidate), "")
            case "email":
                return "" if pd.isna(email := self.emails.get(row.candidate)) else str(email)
            case "candidate" | "name" | "attempt":
                return str(getattr(row, column.holds) or "")
        return "" if row.outcome in _WITHOUT_MARKS else self._mark(column, row)

    def _code(self, row: Candidate) -> str:
        by_band = {name_key(band): code for band, code in self.layout.band_codes.items()}
        if row.decision == "pass":
            return by_band.get(name_key(row.band or ""), self.layout.codes.passed)
        return str(getattr(self.layout.codes, row.outcome or row.decision))

    def _mark(self, column: ExportColumn, row: Candidate) -> str:
        match column.holds:
            case "reported":
                return printed_mark(row, self.reporting, self.places)
            case "score":
                return self._score(row)
            case "pass_mark":
                return self._figure(row.pass_mark, row.pass_mark if self._rounds_pass_marks_up else None)
            case "station":
                return self._figure(row.stations[self.stations[name_key(column.of)]])
            case "domain":
                return self._figure(
                    {name_key(name): score for name, score in row.domains.items()}.get(name_key(column.of))
                )
        value = getattr(row, column.holds)
        return "" if value is None else str(value)

    def _score(self, row: Candidate) -> str:
        return "" if row.score is None else self._figure(float(rounded_score(row.score, self.rule)), row.pass_mark)

    @cached_property
    def _rounds_pass_marks_up(self) -> bool:
        """Whether someone who fell short would otherwise seem to have reached theirs."""
        short = (row for row in self.result.candidates if row.margin is not None and row.margin < 0)
        return any(self._score(row) == self._figure(row.pass_mark) for row in short)

    def _figure(self, value: float | None, line: float | None = None) -> str:
        """It is never rounded across the `line`."""
        if value is None:
            return ""
        shown = float(rounded(value, self.places)) if line is None else on_its_side(value, self.places, [line])
        return f"{shown:.{self.places}f}"


def as_file(name: str, table: Table, layout: Export) -> bytes:
    """`name` is one of the `FILES`."""
    return csv_file.as_csv(table) if name.endswith(".csv") else _workbook(table, layout)


def _workbook(table: Table, layout: Export) -> bytes:
    """Headings are on the first row, for a program to read. Text stays text, so it keeps its zeros and never runs."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet("Results"), book.add_format({"bold": True})
        as_text = book.add_format({"num_format": "@"})
        decimals = [book.add_format({"num_format": f"{0:.{places}f}"}) for places in range(5)]
        for at, column in enumerate(layout.columns):
            texts = [row[at].text for row in table.rows]
            sheet.write_string(0, at, column.heading, bold)
            sheet.set_column(at, at, min(max(map(len, [column.heading, *texts])) + 2, 50))
            for row, text in enumerate(texts, start=1):
                if text and column.holds in (*_MARKS, "stations_passed", "attempt"):
                    sheet.write_number(row, at, float(text), decimals[len(text.partition(".")[2])])
                elif text:
                    sheet.write_string(row, at, text, as_text)
        sheet.freeze_panes(1, 0)
    return buffer.getvalue()
