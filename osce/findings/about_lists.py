"""What the class list and the blueprint turned up. As with all that is said of the files, pseudonyms withhold it."""

from osce.exam.problems import Place
from osce.exam.words import agreeing, counted, listed
from osce.findings.about_files import grave_assumption
from osce.findings.finding import Words, entry


@grave_assumption
def listed_without_marks(count: int, who: str, cell: Place) -> Words:
    found = f"{counted(count, 'candidate')} on the class list {agreeing(count, 'has', 'have')} no marks"
    advice = "Look for their marks under another number. If they had good cause, the board can defer them."
    return Words(f"{found}: {who}. That is recorded as an absence.", advice=advice, cell=cell)


@grave_assumption
def not_on_the_list(count: int, who: str, cell: Place) -> Words:
    found = f"{counted(count, 'candidate')} with marks {agreeing(count, 'is', 'are')} not on the class list: {who}."
    advice = "Check that each number was typed correctly, and that they were entitled to sit."
    return Words(f"{found} Their marks count.", advice=advice, cell=cell)


@grave_assumption
def list_matches_nobody(sheet: str) -> Words:
    found = f"Nobody on the class list {sheet} is in the marks, so it was not used."
    return Words(f"{found} It may be another exam's, or number its candidates in another way.", sheet)


@entry("input", "info")
def raters_addresses(found: int, everyone: int) -> str:
    return (
        f"The list of raters gives the address of {found:,} of {counted(everyone, 'rater')}, for sending their letters."
    )


@entry("input", "info")
def listed_twice(sheet: str, candidates: list[str]) -> Words:
    return Words(f"{sheet} lists these candidates more than once, and each counts once: {listed(candidates)}.", sheet)


@entry("assumption", "info")
def blueprint_used(sheets: list[str], domains: list[str], left_out: list[str]) -> str:
    rest = f" It leaves out {listed(left_out, 20)}, where any domains are those found in the marks." if left_out else ""
    return f"The blueprint in {listed(sheets)} gives the domains: {listed(domains, 20)}.{rest}"


@grave_assumption
def not_in_the_marks(sheet: str, names: list[str]) -> Words:
    found = f"The blueprint in {sheet} names what the marks do not have: {listed(names, 30)}."
    return Words(found, sheet, advice="If one is only spelt otherwise than in the marks, correct its cell.")


@entry("input", "info")
def blueprint_empty(sheet: str) -> Words:
    return Words(f"{sheet} has a place for domains, but gives none.", sheet)
