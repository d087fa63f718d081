"""How an Excel 97-2003 workbook shows its cells."""

import io

import xlrd

from osce.sheets.cells.display import Display, format_that_matters


def xls_displays(content: bytes) -> dict[str, Display]:
    # By default xlrd prints its complaints, which could quote a cell.
    book = xlrd.open_workbook(file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    styles = [format_that_matters(book.format_map[style.format_key].format_str or "") for style in book.xf_list]
    return {
        sheet.name: Display(
            formats={
                (row, column): found
                for row in range(sheet.nrows if any(styles) else 0)
                for column in range(sheet.row_len(row))
                if (found := styles[sheet.cell_xf_index(row, column)])
            },
            hidden_rows={row for row, about in sheet.rowinfo_map.items() if about.hidden},
            hidden_columns={column for column, about in sheet.colinfo_map.items() if about.hidden},
        )
        for sheet in book.sheets()
    }
