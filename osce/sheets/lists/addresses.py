"""E-mail addresses from a list of raters or of candidates, for people whom the marks already name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import permutations
from typing import get_args

from osce.exam.choices.settings import Settings, SheetChoice
from osce.exam.names import name_key, tidy
from osce.exam.problems import Refusal
from osce.sheets.cells.files import read_sheets
from osce.sheets.cells.sheet import Upload
from osce.sheets.layout.header.finding import find_header
from osce.sheets.layout.sheet_kinds import Source
from osce.sheets.lists.headings import Role, is_anothers_address, is_of_the_others, list_role_of
from osce.sheets.lists.list_sheet import bare
from osce.sheets.log import Log

Cells = dict[int, str]
"""By row, the text of a column."""


def read_addresses(uploads: Sequence[Upload], role: Role, people: Collection[str]) -> dict[str, str]:
    """From files that come without any marks."""
    log, choice = Log(Settings()), SheetChoice()
    sheets = [sheet for sheet in read_sheets(uploads, log) if not sheet.hidden]
    if log.problems:
        raise Refusal(log.problems)
    return addresses_in([Source(s, find_header(s, log.settings.sheets, choice), choice) for s in sheets], role, people)


def addresses_in(lists: Iterable[Source], role: Role, people: Collection[str]) -> dict[str, str]:
    """By person. Where the rows disagree, all their addresses are given, so that none is picked on a guess."""
    found: dict[str, dict[str, str]] = defaultdict(dict)
    for source in lists:
        for person, address in _pairs(source, role, _by_spelling(people)):
            found[person].setdefault(name_key(address), address)
    return {person: "; ".join(addresses.values()) for person, addresses in found.items()}


def _by_spelling(people: Collection[str]) -> dict[str, str]:
    """A spreadsheet may have dropped a number's leading zeros. That is allowed for, unless two then look alike."""
    alike = Counter(map(bare, people))
    return {bare(name): name for name in people if alike[bare(name)] == 1} | {name_key(name): name for name in people}


def _pairs(source: Source, role: Role, people: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Raters and candidates may both be numbered from 1, so a list of the one is never read as a list of the other."""
    if any(
        column.role in get_args(Role) and is_of_the_others(column.written, role) for column in source.header.columns
    ):
        return
    body = source.sheet.cells.loc[source.header.row + 1 :]
    columns = {
        c: dict(zip(body.index.tolist(), map(tidy, body[c.position]), strict=True)) for c in source.header.columns
    }
    with_addresses = [column for column, cells in columns.items() if any("@" in text for text in cells.values())]
    own = [column for column in with_addresses if not is_anothers_address(column.written, role)]
    if not own:
        return
    addresses = columns[next((column for column in own if list_role_of(column.written) == "email"), own[0])]
    parts = [cells for column, cells in columns.items() if list_role_of(column.written) in ("first_name", "surname")]
    headed = [cells for column, cells in columns.items() if column.role == role]
    # Small numbers under another heading, such as seats or rooms, would match by chance.
    others = [*columns.values(), *(_joined(*two) for two in permutations(parts, 2))]
    named = [*(_named(cells, people) for cells in headed), *(_named(cells, people, short=False) for cells in others)]
    for row, person in max(named, key=lambda rows: len(set(rows.values()))).items():
        if "@" in addresses[row]:
            yield person, addresses[row].removeprefix("mailto:")


def _joined(first: Cells, second: Cells) -> Cells:
    return {row: f"{first[row]} {second[row]}" for row in first}


def _named(cells: Cells, people: dict[str, str], short: bool = True) -> Cells:
    """By row, the person whom it names."""
    found = {row: people.get(name_key(text)) or people.get(bare(text)) for row, text in cells.items()}
    return {row: person for row, person in found.items() if person and (short or len(person) > 3)}
