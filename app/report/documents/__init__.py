"""What leaves the server on paper or as a file, from the same blocks as the pages."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from app.report.blocks.kinds import Block
from app.report.documents.board_pack import board_pack
from app.report.documents.candidate_sheet import candidate_sheet
from app.report.documents.dossier import Dossier
from app.report.documents.pdf import Press
from app.report.documents.rater_letter import letters
from app.report.documents.workbook import decisions_csv, workbook

DOCUMENTS = ("board-pack.pdf", "workbook.xlsx", "decisions.csv", "feedback.zip")
Progress = Callable[[float], object]


def write_document(path: Path, dossier: Dossier, cache: Path, report: Progress = lambda _: None) -> None:
    """The file's name says which of the `DOCUMENTS` it is. A long one calls `report` with the share that is done."""
    match path.name:
        case "board-pack.pdf":
            path.write_bytes(Press(dossier, cache).pdf("Board pack", board_pack(dossier)))
        case "workbook.xlsx":
            path.write_bytes(workbook(dossier))
        case "decisions.csv":
            path.write_bytes(decisions_csv(dossier.result, dossier.state, dossier.revision))
        case "feedback.zip":
            _write_feedback(path, dossier, cache, report)


def _write_feedback(path: Path, dossier: Dossier, cache: Path, report: Progress) -> None:
    """It gets its name only once it is whole, so a fault cannot pass for a shorter list of sheets."""
    press, papers, partial = Press(dossier, cache), list(_feedback(dossier)), path.with_suffix(".partial")
    with zipfile.ZipFile(partial, "w") as archive:
        for done, (name, title, blocks, reader) in enumerate(papers, start=1):
            archive.writestr(name, press.pdf(title, blocks, reader))
            report(done / len(papers))
    partial.replace(path)


def _feedback(dossier: Dossier) -> Iterator[tuple[str, str, Iterable[Block], str]]:
    """The file name, title, contents and reader of each sheet and letter."""
    result, comments = dossier.result, defaultdict(list)
    for comment in dossier.comments:
        comments[comment.candidate].append(comment)
    for n, row in enumerate(result.candidates, start=1):
        sheet, reader = (
            candidate_sheet(result, row, comments[row.candidate]),
            " · ".join(filter(None, (row.name, row.candidate))),
        )
        yield f"candidates/{file_name(n, row.candidate)}", "Feedback on your exam", sheet, reader
    for n, (name, letter) in enumerate(letters(result), start=1):
        yield f"raters/{file_name(n, name)}", "Feedback on your marking", letter, name


def file_name(number: int, name: str) -> str:
    """The number keeps names apart once their slashes are gone, and keeps any from starting with a dot or a dash."""
    safe = re.sub(r'[/\\<>:"|?*\x00-\x1f\x7f\u202a-\u202e\u2066-\u2069]', "_", name)[:60]
    return f"{number:04d} {safe}.pdf"
