"""The lines of a specification or of its data, each split into fields, and the uploaded files that they name."""

import io
import re
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

from osce.exam.names import name_key
from osce.exam.problems import Problem, Refusal
from osce.findings import about_files
from osce.sheets.cells.sheet import MAX_CELLS, Unreadable, Upload
from osce.sheets.cells.text import decoded
from osce.sheets.cells.workbook import COMPOUND_FILE, ZIP, read_workbook
from osce.sheets.linacre.asides import asides_in
from osce.sheets.log import Log

_QUOTED = r'(?:^|(?<=[,=\t +]))"[^"]*"(?=[,=\t +;]|$)'
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^;])*+")
_SEPARATOR = re.compile(r"[,=\t]")
_RANGE = re.compile(r"(\d{1,30})(?: ?[-_\u2013] ?(\d{1,30})[A-Za-z]?)?", re.ASCII)
_STATISTICS_FILES = (".sav", ".zsav", ".por", ".rda", ".rdata", ".sas7bdat", ".xpt", ".dta")
_HIGHEST_ELEMENT = 2_147_483_646
_MOST_ELEMENTS = 100_000_000


class Line(NamedTuple):
    file: str
    sheet: str | None
    number: int
    text: str
    """Without its comment."""
    comment: str = ""
    cells: list[str] | None = None
    """Those of a workbook's row, which need no splitting."""

    @property
    def asides(self) -> dict[str, str]:
        return asides_in(self.comment) if self.comment else {}

    @property
    def fields(self) -> list[str]:
        """Commas, equals signs and tabs all separate. Tabs beside one of the others only line things up."""
        return _split(_without_padding(self.text))

    @property
    def data_fields(self) -> list[str]:
        """Blanks separate where nothing else does. Among tabs that separate, each one counts."""
        if self.cells is not None:
            return self.cells
        if not _SEPARATOR.search(re.sub(_QUOTED, "", self.text) if '"' in self.text else self.text):
            return list(map(unquoted, re.findall(r'"[^"]*"|\S+', self.text)))
        bare = _without_padding(self.text)
        fields = _split(self.text if "\t" in bare else bare)
        return list(map(unquoted, fields)) if '"' in bare else fields

    def fault(self, message: str, code: str = "bad_specification") -> Refusal:
        return Refusal([Problem(code=code, message=message, file=self.file, sheet=self.sheet, row=self.number)])

    def unsupported(self, what: str, advice: str = "") -> Refusal:
        return self.fault(f"{what} is not supported. {advice}".strip(), "not_supported")

    def elements(self, text: str) -> range | None:
        """Those of "7" or "1-5". People write "1_5" or "1-5a", so that a spreadsheet makes no date of it."""
        if not (match := _RANGE.fullmatch(text)):
            return None
        first, last = int(match[1]), int(match[2] or match[1])
        if last - first >= _MOST_ELEMENTS:
            raise self.fault(f"The range {text} has over {_MOST_ELEMENTS:,} elements, which is the limit.", "too_large")
        if last > _HIGHEST_ELEMENT:
            raise self.fault(f"{text} is above the highest element number, which is {_HIGHEST_ELEMENT}.")
        if last < first:
            raise self.unsupported(f"The falling range {text}", "Give the lower number first.")
        return range(first, last + 1)


def _without_padding(text: str) -> str:
    if "\t" not in text:
        return text
    return "".join(part.strip(" \t") for part in re.split("([,=])", text))


def _split(text: str) -> list[str]:
    if '"' in text:
        fields = re.findall(r'[,=\t]( *"[^"]*" *(?=[,=\t]|$)|[^,=\t]*)', f",{text}")
    else:
        fields = _SEPARATOR.split(text)
    return _trimmed([field.strip() for field in fields])


def _trimmed(fields: list[str]) -> list[str]:
    while fields and not fields[-1]:
        fields.pop()
    return fields


def unquoted(field: str) -> str:
    return field[1:-1].strip() if len(field) > 1 and field[0] == field[-1] == '"' else field


class Folder:
    """The uploaded files, as one specification sees them. A name in it can mean nothing else."""

    def __init__(self, uploads: Sequence[Upload], own: Upload, log: Log) -> None:
        self.uploads, self.own, self.log = uploads, own, log
        self.opened = {own.name}

    def lines(self, upload: Upload) -> Iterator[Line]:
        """Those that say something. A line such as "%more.txt" is replaced by that file's."""
        is_a_workbook = upload.content.startswith((ZIP, COMPOUND_FILE))
        try:
            for line in self._rows(upload) if is_a_workbook else _text_lines(upload.name, decoded(upload, self.log)):
                if line.text.startswith("%"):
                    yield from self.named(re.sub(r"(?i)^%(include\b(?!\.))?[ =\t]*", "", line.text), line)
                elif line.text.strip(',=\t "'):
                    yield line
        except Unreadable as error:
            raise Refusal([Problem(code=error.code, message=str(error), file=upload.name)]) from None

    def named(self, path: str, line: Line) -> Iterator[Line]:
        """Only the last part of a path counts, since an upload has no folders."""
        name = _last_part(unquoted(path.strip(" ,\t")))
        if name.casefold().endswith(_STATISTICS_FILES):
            raise line.unsupported(f"Data in a file such as {name}", "Save them as text or as a workbook.")
        found = [upload for upload in self.uploads if name_key(_last_part(upload.name)) == name_key(name)]
        # Where each circuit sends files of the same names, the second specification takes the second file.
        beside = [upload for upload in found if _folder(upload) == _folder(self.own)]
        if not found:
            raise line.fault(f"This names the file “{name[:100]}”, which was not uploaded. Add it.", "missing_file")
        if (upload := (beside or found)[0]).name in self.opened:
            raise line.fault(f"This names {upload.name}, which has been read already. Name each file once.")
        self.opened.add(upload.name)
        return self.lines(upload)

    def _rows(self, upload: Upload) -> Iterator[Line]:
        """Facets reads a workbook's first sheet alone."""
        sheets = list(read_workbook(upload, MAX_CELLS))
        for sheet in (sheet for sheet in sheets[1:] if not sheet.cells.empty):
            self.log.note(about_files.sheet_set_aside(sheet.title, "is not the one that Facets reads"))
        for sheet in sheets[:1]:
            for number, row in zip(sheet.cells.index, sheet.cells.to_numpy(), strict=True):
                text = "\t".join(cell.replace("\t", " ").strip() for cell in row).partition(";")[0]
                cells = _trimmed([cell.strip() for cell in text.split("\t")])
                yield Line(sheet.file, sheet.name, int(number), text.strip(), cells=cells if len(cells) > 1 else None)


def _last_part(path: str) -> str:
    return PureWindowsPath(path).name


def _folder(upload: Upload) -> str:
    return upload.name.rpartition("/")[0]


def _text_lines(file: str, text: str) -> Iterator[Line]:
    plain = text.replace("\xa0", " ").replace("\x1a", "").replace("\ufeff", "")
    for number, line in enumerate(io.StringIO(plain, newline=None), 1):
        said, _, comment = line.strip().partition(";")
        if comment and '"' in said and (match := _BEFORE_COMMENT.match(line := line.strip())):
            said, comment = match[0], line[match.end() + 1 :]
        yield Line(file, None, number, said.strip(), comment)
