"""What leaves the server on paper or as a file, from the same blocks as the pages."""

import re
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile

from app.report.documents.board_pack import board_pack
from app.report.documents.candidate_sheet import candidate_sheet
from app.report.documents.dossier import Dossier
from app.report.documents.pdf import Press
from app.report.documents.rater_letter import letters
from app.report.documents.workbook import decisions_csv, workbook

DOCUMENTS: dict[str, Callable[[Dossier, Path], bytes]] = {
    "board-pack.pdf": lambda dossier, cache: Press(dossier, cache).pdf("Board pack", board_pack(dossier)),
    "workbook.xlsx": lambda dossier, _: workbook(dossier),
    "decisions.csv": lambda dossier, _: decisions_csv(dossier),
}
_CHUNK = 2**20


def feedback_zip(dossier: Dossier, cache: Path) -> Iterator[bytes]:
    """It is whole before its first byte is given, so a fault cannot pass for a shorter list of sheets."""
    result, press, spool = dossier.result, Press(dossier, cache), SpooledTemporaryFile(64 * _CHUNK)  # noqa: SIM115
    with zipfile.ZipFile(spool, "w") as archive:
        for n, candidate in enumerate(result.candidates, start=1):
            sheet = press.pdf("Feedback on your exam", candidate_sheet(result, candidate), candidate.candidate)
            archive.writestr(f"candidates/{file_name(n, candidate.candidate)}", sheet)
        for n, (name, letter) in enumerate(letters(result), start=1):
            archive.writestr(f"raters/{file_name(n, name)}", press.pdf("Feedback on your marking", letter, name))
    spool.seek(0)
    return iter(lambda: spool.read(_CHUNK), b"")


def file_name(number: int, name: str) -> str:
    """The number keeps names apart once their slashes are gone, and keeps any from starting with a dot or a dash."""
    safe = re.sub(r'[/\\<>:"|?*\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]', "_", name)[:60]
    return f"{number:04d} {safe}.pdf"
