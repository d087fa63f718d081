"""Text files: from bytes to text, and from text to rows."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import chardet

from osce.exam.choices.settings import CODE_PAGES
from osce.findings import about_files
from osce.sheets.cells.sheet import SAVE_AS, Unreadable, Upload
from osce.sheets.log import Log
from osce.sheets.reading import Decoding

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# The other code pages must be chosen. Guessing at them too garbles one Western file in five.
_GUESSED = ["cp1252", "cp1254", "cp1251", "cp1253", "cp1255", "cp1256"]
_SEPARATORS = ",;\t|"


def decoded(upload: Upload, log: Log) -> str:
    """A few names cannot prove which code page a file is in, so the guess is shown as an assumption."""
    chosen, content = log.settings.sheets.encoding, upload.content
    pages = [chosen] if chosen else _GUESSED
    encoding = chardet.detect(
        content, max_bytes=len(content) + 1, include_encodings=_UNICODE + pages, no_match_encoding=pages[0]
    )["encoding"]
    if encoding is None:
        raise Unreadable(f"This is not a workbook, nor text in a known encoding. {SAVE_AS}")
    if (page := codecs.lookup(encoding).name) in CODE_PAGES and not content.isascii():
        _show_code_page(upload, page, log)
    return content.decode(encoding, "replace")


def _show_code_page(upload: Upload, page: str, log: Log) -> None:
    cells = re.finditer(rb"[\x80-\xff][^,;\t\r\n\"]{0,30}", upload.content)
    starts = ((re.split(rb"[,;\t\r\n\"]", upload.content[max(0, c.start() - 20) : c.start()])[-1], c[0]) for c in cells)
    sample = b", ".join(islice(dict.fromkeys(map(b"".join, islice(starts, 200))), 3))
    _show_sample(upload.name, page, sample, log)


def _show_sample(file: str, page: str, sample: bytes, log: Log) -> None:
    samples = {other: sample.decode(other, "replace") for other in CODE_PAGES}
    log.reading.decodings.append(Decoding(file=file, encoding=page, samples=samples))
    if log.settings.sheets.encoding is None:
        log.note(about_files.encoding_assumed(file, CODE_PAGES[page], samples[page]))


def sample_only(file: str, texts: Iterable[str], log: Log) -> None:
    """Show the file's code page by these texts alone, since its other cells are private."""
    reading = log.reading
    for shown in [each for each in reading.decodings if each.file == file]:
        reading.decodings.remove(shown)
        reading.findings[:] = [
            f for f in reading.findings if (f.code, f.fields.get("file")) != ("encoding_assumed", file)
        ]
        if sample := ", ".join(islice(dict.fromkeys(text[:50] for text in texts if not text.isascii()), 3)):
            _show_sample(file, shown.encoding, sample.encode(shown.encoding, "replace"), log)


def text_rows(text: str) -> Iterator[list[str]]:
    # Strict, or an unclosed quotation mark would swallow the rows after it.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=_separator(text), skipinitialspace=True, strict=True)
    rows_read = 0
    try:
        for row in reader:
            rows_read += 1
            yield row
    except csv.Error:
        raise Unreadable(f"Row {rows_read + 1} has a stray quotation mark, or is not text. {SAVE_AS}") from None


def _separator(text: str) -> str:
    """The one that most lines have equally often. Decimal commas come and go, and may outnumber the true one."""
    lines = list(islice(io.StringIO(re.sub(r'"[^"]*"', "", text[:200_000]), newline=""), 200))

    def regularity(separator: str) -> tuple[int, bool, int]:
        counts = Counter(filter(None, (line.count(separator) for line in lines)))
        times, lines_alike = counts.most_common(1)[0] if counts else (0, 0)
        return lines_alike, separator != ",", times

    best = max(_SEPARATORS, key=regularity)
    return best if regularity(best)[0] else " "
