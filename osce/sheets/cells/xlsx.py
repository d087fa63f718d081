"""How an xlsx workbook shows its cells. The XML is searched rather than parsed, which is ten times as fast."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from xml.etree import ElementTree

from xlsxwriter.utility import xl_cell_to_rowcol

from osce.sheets.cells.display import MOST_COLUMNS, Cell, Display, format_that_matters
from osce.sheets.cells.sheet import TOO_MANY_CELLS, TooLarge
from osce.sheets.cells.values import UNSAVED

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}


def xlsx_displays(archive: zipfile.ZipFile, room: int) -> dict[str, Display]:
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    # Programs that cannot calculate write 0 for each formula, and ask the next one to work them out.
    uncalculated = any(each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr"))
    styles = _styles(archive)
    return {name: _display(archive.read(path), styles, uncalculated, room) for name, path in _sheets(archive, book)}


def _sheets(archive: zipfile.ZipFile, book: ElementTree.Element) -> Iterator[tuple[str, str]]:
    targets = {
        link.get("Id"): link.get("Target", "")
        for link in ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    }
    for sheet in book.iterfind(".//{*}sheet"):
        for link in (value for key, value in sheet.items() if key.endswith("}id")):
            yield sheet.get("name", ""), targets[link][1:] if targets[link].startswith("/") else f"xl/{targets[link]}"


def _styles(archive: zipfile.ZipFile) -> dict[bytes, str]:
    """The formats that matter, by the number of their style."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {style.get("numFmtId", ""): style.get("formatCode", "") for style in styles.iterfind("{*}numFmts/*")}
    codes = _BUILT_IN_FORMATS | own
    formats = (format_that_matters(codes.get(xf.get("numFmtId", ""), "")) for xf in styles.iterfind("{*}cellXfs/*"))
    return {b"%d" % number: found for number, found in enumerate(formats) if found}


def _display(xml: bytes, styles: dict[bytes, str], uncalculated: bool, room: int) -> Display:
    if prefix := re.search(rb"<(\w+:)worksheet\b", xml[:2000]):
        xml = xml.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
    if _cells_spanned(xml) > room:
        raise TooLarge(TOO_MANY_CELLS)
    display = Display()
    if styles:
        styled = re.findall(rb'<c(?=[^<>]* s="(%s)")[^<>]* r="([A-Z]+\d+)"[^<>/]*>' % b"|".join(styles), xml)
        display.formats = {xl_cell_to_rowcol(cell.decode()): styles[style] for style, cell in styled}
    display.formats |= dict.fromkeys(_unsaved(xml, uncalculated), UNSAVED)
    if b" hidden=" in xml:
        hidden = rb'(?=[^<>]* hidden="(?:1|true)")'
        display.hidden_rows = {int(row) - 1 for row in re.findall(rb'<row%s[^<>]* r="(\d+)"' % hidden, xml)}
        for first, last in re.findall(rb'<col%s(?=[^<>]* min="(\d+)")[^<>]* max="(\d+)"' % hidden, xml):
            display.hidden_columns.update(range(int(first) - 1, min(int(last), MOST_COLUMNS)))
    return display


def _unsaved(xml: bytes, uncalculated: bool) -> Iterator[Cell]:
    """Formulas with no saved value, and columns of them whose every value is the 0 that stands in for one."""
    if b"<f" not in xml:
        return
    by_column: dict[int, dict[Cell, bytes]] = defaultdict(dict)
    # A formula whose result is empty text has the type "str". With no type, it was never worked out.
    formula = rb'<c(?![^<>]*t="str")[^<>]* r="([A-Z]+\d+)"[^<>/]*>\s*<f[^<]*(?:</f>)?\s*(?:<v>([^<]*))?'
    for address, value in re.findall(formula, xml):
        cell = xl_cell_to_rowcol(address.decode())
        by_column[cell[1]][cell] = value
    for values in by_column.values():
        stand_ins = {b"", b"0"} if uncalculated and set(values.values()) <= {b"", b"0"} else {b""}
        yield from (cell for cell, value in values.items() if value in stand_ins)


def _cells_spanned(xml: bytes) -> int:
    """Judged from the filled cells past column Z, since 26 columns are safe at any height."""
    if not (far_columns := set(re.findall(rb' r="([A-Z]{2,3})\d+"[^>/]*>', xml))):
        return xml.count(b"</c>")
    width = max(sum(26**i * (letter - 64) for i, letter in enumerate(reversed(name))) for name in far_columns)
    return int(width * max(int(match[1]) for match in re.finditer(rb' r="[A-Z]+(\d{1,10})\d*"[^>/]*>', xml)))
