"""Sheets as the files that a spreadsheet program or an export would save."""

import csv
import io
import re

import openpyxl
import xlsxwriter
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

from osce.sheets import Upload
from tests.offices.layouts import Percent


def _is_padded(cell):
    return isinstance(cell, str) and re.fullmatch(r"0\d+", cell)


def _stored(cell):
    """Its value and its number format."""
    if isinstance(cell, Percent):
        return cell.value / 100, "0%"
    return (int(cell), "0" * len(cell)) if _is_padded(cell) else (cell, "General")


def _cells(rows):
    return ((r, c, *_stored(cell)) for r, row in enumerate(rows) for c, cell in enumerate(row) if cell != "")


def xlsx(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for r, c, value, code in _cells(rows):
                sheet.write(r, c, value, None if code == "General" else book.add_format({"num_format": code}))
    return Upload("marks.xlsx", buffer.getvalue())


def edited(rows, edit):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    edit(book.active)
    book.save(buffer)
    return Upload("marks.xlsx", buffer.getvalue())


def xls(edit=None, /, **sheets):
    book, buffer, styles = xlwt.Workbook(), io.BytesIO(), {}
    for name, rows in sheets.items():
        sheet = book.add_sheet(name, cell_overwrite_ok=True)
        for r, c, value, code in _cells(rows):
            sheet.write(r, c, value, styles.get(code) or styles.setdefault(code, xlwt.easyxf(num_format_str=code)))
        if edit:
            edit(sheet)
    book.save(buffer)
    return Upload("marks.xls", buffer.getvalue())


def ods(**sheets):
    """A row or a cell may also be given as odfpy's own."""
    book, buffer = OpenDocumentSpreadsheet(), io.BytesIO()
    for name, rows in sheets.items():
        book.spreadsheet.addElement(table := Table(name=name))
        for row in rows:
            table.addElement(line := TableRow() if isinstance(row, list) else row)
            for value in row if isinstance(row, list) else ():
                line.addElement(ods_cell(value))
    book.save(buffer)
    return Upload("marks.ods", buffer.getvalue())


def ods_cell(value, **attributes):
    if isinstance(value, bool):
        return TableCell(valuetype="boolean", booleanvalue=str(value).lower())
    if isinstance(value, Percent):
        return TableCell(valuetype="percentage", value=value.value / 100)
    if not isinstance(value, str):
        return TableCell(valuetype="float", value=value) if isinstance(value, int | float) else value
    kind = {"valuetype": "float", "value": int(value)} if _is_padded(value) else {"valuetype": "string"}
    cell = TableCell(**kind, **attributes) if value else TableCell()
    if value:
        cell.addElement(P(text=value))
    return cell


def text_files(separator, encoding, point=".", guard="{}"):
    def shown(cell):
        if isinstance(cell, Percent):
            return f"{shown(float(cell.value))}%"
        if isinstance(cell, bool):
            return str(cell).upper()
        return (
            f"{cell:.10g}".replace(".", point)
            if isinstance(cell, float)
            else guard.format(cell)
            if _is_padded(cell)
            else cell
        )

    def files(**sheets):
        for name, rows in sheets.items():
            csv.writer(text := io.StringIO(), delimiter=separator).writerows(map(shown, row) for row in rows)
            yield Upload(f"{name}.csv", text.getvalue().encode(encoding))

    return files


FORMATS = {
    "CSV": text_files(",", "utf-8"),
    "CSV with guarded zeros": text_files(",", "utf-8-sig", guard='="{}"'),
    "Windows CSV": text_files(";", "cp1252", point=","),
    "Unicode text": text_files("\t", "utf-16"),
    "xlsx": lambda **sheets: [xlsx(**sheets)],
    "xls": lambda **sheets: [xls(**sheets)],
    "ods": lambda **sheets: [ods(**sheets)],
}


def save(sheets, exam):
    return list(FORMATS[exam.plan["format"]](**exam.spoil_sheets(sheets)))
