"""The blank mark sheet that the upload page offers."""

import io

import xlsxwriter

COLUMNS = {
    "candidate": "Who was assessed: an ID or a name.",
    "station": "The task. Leave it out if there is only one.",
    "rater": "Who marked. Needed for rater feedback.",
    "item": "The line of the checklist. Leave it out to give one total for each station.",
    "score": "The mark. Write ABS, or leave it blank, if none was given: never 0.",
    "max": "What the mark is out of.",
    "global": "The rater's overall grade: 1 fail, 2 borderline, 3 pass, 4 good, 5 excellent. Needed for a pass mark.",
}
EXAMPLE_ROWS = (
    ("004217", "History", "Dr Example", "Q1", 2, 2, 3),
    ("004217", "History", "Dr Example", "Q2", 1, 2, 3),
    ("005530", "History", "Dr Example", "Q1", 0, 2, 2),
)


def as_csv() -> bytes:
    return f"{','.join(COLUMNS)}\r\n".encode()


def as_workbook() -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        marks = book.add_worksheet("Marks")
        # As text, or a spreadsheet would strip an identifier's leading zeros.
        marks.set_column(0, 3, 22, book.add_format({"num_format": "@"}))
        marks.write_row(0, 0, COLUMNS, bold)
        marks.freeze_panes(1, 0)
        notes = book.add_worksheet("Notes")
        notes.set_column(0, 0, 120)
        notes.write(0, 0, "Fill in the Marks sheet with one row for each mark.", bold)
        notes.write_column(2, 0, [f"{name}: {meaning}" for name, meaning in COLUMNS.items()])
    return buffer.getvalue()
