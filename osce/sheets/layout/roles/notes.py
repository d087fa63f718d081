"""Which columns hold flags for the board, and which hold comments for the candidate.

A checklist has lines about concerns and red flags too, so the heading, the values and the neighbours must all agree.
"""

import re
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal

from osce.exam.choices.settings import ColumnRole
from osce.findings import about_files
from osce.sheets.cells.remarks import is_bare_yes, is_flag
from osce.sheets.cells.values import number
from osce.sheets.layout.columns import Column, Columns
from osce.sheets.layout.headings import advice_of, cores, heading_words, is_an_instruction, role_of
from osce.sheets.log import Log
from osce.sheets.scales import place_of_mark_word

NOTE_ROLES: tuple[ColumnRole, ...] = ("comment", "flag")
Sound = Literal["flag", "flag or item", "perhaps"]
_OF = r"(examiner|assessor|professionalism|professional|conduct|behaviou?r|(patient )?safety|serious|significant|major)"
_FLAG = rf"(flag|concerns?|cause for concern|(red|yellow|amber) (flag|card)s?|{_OF} (concern|flag)s?)"
_DETAIL = r"(details?|reasons?|comments?|notes?|text|description|type|nature)"
_SOUNDS: dict[Sound, str] = {
    "flag or item": r"(any )?(concerns?|red flags?)|cards?",
    "flag": rf"(any |raise (a )?)?{_FLAG}( (or )?{_FLAG})?( (raised|given|issued|y n|yes no))?|flags|flagged"
    rf"|{_FLAG} {_DETAIL}|{_DETAIL} (for |on |about )?(any )?{_FLAG}|flag (for|to) (review|(exam )?board)"
    rf"|(do|did) you have (any |a )?(\w+ ){{0,2}}concerns?( .*)?|(un(safe|professional) (practice|behaviou?r|conduct))",
    "perhaps": r"(.* )?(concerns?|concerned|flag(s|ged)?|(red|yellow|amber) cards?|un(safe|professional)|dangerous"
    r"|incidents?|misconduct|lapses?|alerts?|(critical|fatal|egregious) (errors?|fail)"
    r"|fitness to practi[sc]e|cfc)( .*)?",
}
_FEEDBACK = re.compile(
    r"strengths?|weaknesses|(areas?|suggestions?|points?) (for|to) (improve(ment)?|develop(ment)?)"
    r"|what (went|was done) well|what (could|to) (be )?improved?"
)
_NOT_FOR_THE_CANDIDATE = re.compile(
    r"\b(office|admin|confidential|private|internal|staff|board|not|marking|item|only|team|moderat\w+|invigilat\w+"
    r"|mitigat\w+|medical|circumstances|adjustments?|safety|(on|about) (the )?(station|exam|osce|sp|patient|actor))\b"
)
_EITHER = re.compile(r"(comment|note)s? ?(/|&|or\b)|(/|&|\bor) ?(comment|note)", re.IGNORECASE)
_SAYS_FLAG = re.compile(r"((red|yellow|amber) (flag|card)|cause for concern|flagged)\b(?!s)")
_RARE, _COMMON = 0.25, 0.5
_A_HANDFUL = 3


@lru_cache(4096)
def sound_of(heading: str) -> Sound | None:
    """How much the heading sounds like that of a flag. "Elicits concerns" does not."""
    bare = re.sub(r"^q? ?\d+[.):]? +", "", heading, flags=re.IGNORECASE)
    found = next((s for s, pattern in _SOUNDS.items() if any(re.fullmatch(pattern, c) for c in cores(bare))), None)
    if found == "flag" and _EITHER.search(heading):
        return "perhaps"
    return None if found == "perhaps" and is_an_instruction(heading) and "?" not in heading else found


class Raised:
    """How often some cells would raise a flag."""

    def __init__(self, counts: Mapping[str, int]) -> None:
        self.texts = [text for text, count in counts.items() if count and is_flag(text)]
        self.count = sum(counts[text] for text in self.texts)
        # One station's own item is blank at the others, so blanks are a no only where nothing else is.
        denied = sum(count for text, count in counts.items() if text.strip() and not is_flag(text))
        self.share = self.count / max(1, self.count + denied if denied > self.count / 20 else sum(counts.values()))

    @property
    def is_rare(self) -> bool:
        return self.share <= _RARE

    @property
    def is_common(self) -> bool:
        return self.share > _COMMON and self.count > _A_HANDFUL

    @property
    def is_yes_or_no(self) -> bool:
        return all(map(is_bare_yes, self.texts))

    @property
    def is_like_marks(self) -> bool:
        """Whether most of it is numbers, ticks, or the words of a checklist's scale."""
        marks = [t for t in self.texts if is_bare_yes(t) or number(t) >= 0 or place_of_mark_word(t) is not None]
        return 2 * len(marks) >= len(self.texts)


def _raised(column: Column) -> Raised:
    return Raised(column.values.counts)


def claim_flags(columns: Columns) -> None:
    """Before the items are chosen, so that a column of 0 and 1 is not among them."""
    for column in columns.undecided:
        if sound_of(column.heading) and _is_plainly_flags(column, columns):
            column.use("flag")


def _is_plainly_flags(column: Column, columns: Columns) -> bool:
    sound, raised = sound_of(column.heading), _raised(column)
    if sound == "perhaps" or raised.is_common or (column.maximum and (sound != "flag" or not raised.is_yes_or_no)):
        return False
    if sound == "flag":
        return True
    items = columns.items_beside(column)
    if not raised.is_like_marks:
        return not any(len(column.values.words & item.values.words) > 1 for item in items)
    are_set_off = all(item.maximum or re.fullmatch(r"\D{0,9}\d+", item.heading) for item in items)
    return raised.is_yes_or_no and (not items or (are_set_off and raised.is_rare))


def settle_notes(columns: list[Column], has_comments: bool, is_a_log: bool) -> None:
    """Once the items are chosen. Only an idle column becomes comments, so no mark is lost to them.

    A log is a sheet with no marks and a name such as "Yellow cards". Any of its words may be the flags.
    """
    is_a_log = is_a_log and not any(column.role == "flag" for column in columns)
    for column in (column for column in columns if not column.stated and column.role in (None, "ignore", "marks")):
        if (sound_of(column.heading) and _may_be_flags(column)) or (is_a_log and may_hold_remarks(column)):
            _ask_if_flags(column)
        elif has_comments and column.role == "ignore" and _holds_comments(column):
            column.use("comment")
        elif column.role == "ignore" and any(map(_SAYS_FLAG.match, column.values.words)):
            _ask_if_flags(column)


def _may_be_flags(column: Column) -> bool:
    raised, sound = _raised(column), sound_of(column.heading)
    if column.role == "ignore":
        return raised.count > 0 and not column.why.startswith("Its points")
    if column.maximum or sound == "perhaps":
        is_one_or_none = raised.is_yes_or_no and not number(column.maximum) > 1
        return sound == "flag" or (is_one_or_none and raised.is_rare and raised.count + len(column.values.codes) > 10)
    return sound == "flag" or raised.is_yes_or_no or column.doubt is not None


def may_hold_remarks(column: Column) -> bool:
    """Whether it has words, under a heading that is not known for something else, such as a name or a room."""
    is_unknown = advice_of(column.heading) in (None, "words") and role_of(column.heading) in (None, "label")
    return is_unknown and column.values.kind in ("words", "text") and _raised(column).count > 0


def unread_flags(columns: list[Column], header_row: int) -> dict[Column, Raised]:
    """The columns that sound like flags and raise some, on a sheet whose rows have not been read."""
    likely = (c for c in columns if c.role == "flag" or (c.role != "ignore" and sound_of(c.heading)))
    found = {c: Raised(Counter(c.sheet.cells.loc[header_row + 1 :, c.position])) for c in likely if not c.maximum}
    return {column: raised for column, raised in found.items() if raised.count}


def warn_of_unread_flags(columns: list[Column], header_row: int, log: Log) -> None:
    """On a sheet that is set aside. Its cells may be private, so none is quoted."""
    for column in unread_flags(columns, header_row):
        if sound_of(column.heading) != "perhaps":
            log.note(about_files.flags_unread(column.sheet.title, column.heading))


def _ask_if_flags(column: Column) -> None:
    raised = _raised(column)
    roles: list[ColumnRole] = ["flag", "ignore"]
    if raised.is_like_marks or column.role != "ignore":
        roles.insert(1 if raised.is_rare else 0, "marks")
    else:
        roles.insert(1, "comment")
    ask_if_flags(column, *roles)


def ask_if_flags(column: Column, *roles: ColumnRole) -> None:
    why = f"Does “{column.heading}” hold flags for the board? Each cell that does not say no would be one."
    column.ask(why, *roles, code="flags_in_doubt")


def _holds_comments(column: Column) -> bool:
    """One that starts with a number or has a time in it can make a short column pass for numbers or times."""
    values = column.values
    is_prose = (
        values.kind in ("words", "text") or values.share(lambda text: re.search(r"[^\W\d_]{2} [^\W\d_]", text)) > 0.5
    )
    return is_prose and heads_comments(column.heading)


def heads_comments(heading: str) -> bool:
    """Comments go to the candidate, so those that are headed as the office's own are not among them."""
    words = heading_words(heading)
    is_so = advice_of(heading) == "words" or any(map(_FEEDBACK.fullmatch, cores(heading)))
    return is_so and not (_NOT_FOR_THE_CANDIDATE.search(words) or sound_of(heading))
