"""One person's sheet or letter, as their link or the office's preview has it. All data are simulated."""

import re

import anyio
import pytest

from app.store import exams
from app.store.errors import Missing
from app.web.files.one_sheet import one_sheet
from tests.app.web.finals import create
from tests.support import pdf_text


@pytest.mark.slow
def test_one_sheet_names_nobody_else(client, work, sessions):
    create(client).raise_for_status()
    work("standard")
    with sessions() as db:
        revision = exams.revision(db, 1)
        sheet, letter = one_sheet(db, revision, "candidates", "0003"), one_sheet(db, revision, "raters", "R00")
        for whom, name in (("candidates", "R00"), ("raters", "0003"), ("candidates", "")):
            with pytest.raises(Missing):
                one_sheet(db, revision, whom, name)
    for paper, own in ((sheet, {"0003", "Orla"}), (letter, {"R00"})):
        for text in (f"{paper.reader} {paper.blocks}", pdf_text(anyio.run(paper.pdf, client.app.state.printer))):
            assert set(re.findall(r"(?<![\d.])00\d\d\b|Orla|Ysolde|R\d\d", text)) == own
