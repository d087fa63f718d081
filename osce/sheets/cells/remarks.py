"""What a cell says that is no mark: a flag, a comment, a variant or a stage."""

import re

from osce.exam.names import name_key, tidy
from osce.sheets.cells.values import is_absence, is_error, is_no_mark

_NO = r"no?|0([.,]0+)?|false|none|nil|nope|nothing|unchecked|unticked|not (checked|ticked)|[✗✘☐]"
_TROUBLE = r"(cause for |professionalism |safety |red |yellow )?(concerns?|flags?|cards?|issues?|problems?|comments?)"
_SAID = r"( (raised|noted|identified|observed|given|issued|reported|to (report|raise|note|add)|at all))?"
_NOTHING = rf"({_NO}|(no|nil|nothing of) {_TROUBLE}|not (flagged|raised|concerned)){_SAID}"
# Only the whole cell can say no: "No hand washing" is a flag.
_NO_FLAG = re.compile(rf"\W*(({_NOTHING}|ok(ay)?|fine|green( card| flag)?|ab|abs|absent|dna)\b\W*){{1,2}}|[\s.✗✘☐]*")
_NO_COMMENT = re.compile(_NOTHING)
_YES = re.compile(r"y(es)?|1([.,]0+)?|true|x|checked|ticked|[✓✔☑]|1\W+yes|yes\W+1\W*")
_STAGE = r"(?:stage|sequence|seq|phase|part|s)"
_STAGES = {"1": r"0?1([.,]0+)?|one|i|first|1st", "2": r"0?2([.,]0+)?|two|ii|second|2nd"}
_LONGEST_DENIAL = 60


def says_nothing(text: str) -> bool:
    """Whether it is a blank, N/A or the like. A site or a variant may be called AB."""
    return is_error(text) or (is_no_mark(text) and not is_absence(text))


def storable(text: str) -> str:
    """Half of a surrogate pair could not be stored."""
    return text.encode(errors="replace").decode()


def is_flag(text: str) -> bool:
    """Whether a cell in a column of flags raises one. Whatever does not plainly say no does."""
    key = name_key(text)
    return len(key) > _LONGEST_DENIAL or not (_NO_FLAG.fullmatch(key) or (is_no_mark(key) and not is_absence(key)))


def is_bare_yes(text: str) -> bool:
    return bool(_YES.fullmatch(name_key(text)))


def is_comment(text: str) -> bool:
    return len(text) > _LONGEST_DENIAL or not (says_nothing(text) or _NO_COMMENT.fullmatch(name_key(text)))


def variant_in(text: str) -> str:
    """The same for "B" and "Version B", and empty for a cell that names none."""
    return "" if says_nothing(text) else re.sub(r"(?i)^(variant|version)[ :_-]+(?=\w)", "", storable(tidy(text)))


def stage_in(text: str) -> str:
    """The 1 or 2 in "Stage 2", "second" or "Sequence 1", and empty for anything else."""
    bare = re.sub(rf"^{_STAGE}[ .:_-]*(?=\d)|^{_STAGE}[ .:_-]+|[ _-]{_STAGE}$", "", name_key(text))
    return next((stage for stage, pattern in _STAGES.items() if re.fullmatch(pattern, bare)), "")
