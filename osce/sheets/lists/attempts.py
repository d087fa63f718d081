"""Which attempt a candidate is making, from a number or from words."""

import re
from collections import defaultdict

from osce.exam.names import name_key
from osce.exam.problems import Question
from osce.exam.words import listed
from osce.sheets.lists.headings import asks_about_a_resit
from osce.sheets.lists.list_sheet import ListSheet
from osce.sheets.log import setting

_ORDINALS = ("first|one|i", "second|two|ii", "third|three|iii", "fourth|four|iv", "fifth|five|v")
_RESIT = r"(re ?sit(ting)?|re ?take|repeat(ing)?|referr(al|ed))"
_NOT_KNOWN = re.compile(r"\W*|#?n/?a|unknown|not known|tbc")
_YES, _NO = {"yes", "y", "true", "x", "1", "✓"}, {"no", "n", "false", "0"}
_MOST_ATTEMPTS = 20
_MOST_ASKED = 30


def attempt_in(text: str) -> int | None:
    """None if it is not clear, as 0 and "Deferred" are not."""
    words = " ".join(re.sub(r"\.0+$", "", name_key(text)).replace("-", " ").split())
    if re.fullmatch(_RESIT, words):
        return 2
    resits, is_a_resit = re.subn(rf" ?{_RESIT} ?", "", words)
    count = _counted(re.sub(r" ?\b(attempt|sit(ting)?|time|try)\b ?", "", resits))
    # "Resit 1" is the second attempt and "Second resit" the third, but "2 resit" may be either.
    if count is None or text.startswith("-") or (is_a_resit and re.match(r"\d+ |.*(attempt|sit(ting)?) re", words)):
        return None
    return count + is_a_resit


def _counted(word: str) -> int | None:
    if digits := re.fullmatch(r"([0-9]{1,2})(st|nd|rd|th)?", word):
        return int(digits[1]) if 1 <= int(digits[1]) <= _MOST_ATTEMPTS else None
    return next((n for n, pattern in enumerate(_ORDINALS, 1) if re.fullmatch(pattern, word)), None)


def read_attempts(sheet: ListSheet, rows: list[int]) -> dict[int, int]:
    """By row, where it is known. One question covers every text that is not clear."""
    if (column := sheet.roles.get("attempt")) is None:
        return {}
    stated = {name_key(text): attempt for text, attempt in sheet.log.settings.sheets.attempts.items()}
    texts, found, unclear = sheet.texts(column), {}, defaultdict(list)
    says_yes_or_no = asks_about_a_resit(column.heading)
    # Where an office counts from 0, its 1 is a resit.
    from_zero = not says_yes_or_no and any(texts[row] == "0" for row in rows)
    for row in rows:
        key = name_key(texts[row])
        if attempt := stated.get(key) or (None if from_zero and key.isdigit() else _attempt(key, says_yes_or_no)):
            found[row] = attempt
        elif not _NOT_KNOWN.fullmatch(key):
            unclear[texts[row][:40]].append(row)
    if unclear:
        _ask(sheet, unclear)
    return found


def _attempt(key: str, says_yes_or_no: bool) -> int | None:
    if says_yes_or_no and (key in _YES | _NO or key.isdigit()):
        return 2 if key in _YES else 1 if key in _NO else None
    return attempt_in(key)


def _ask(sheet: ListSheet, unclear: dict[str, list[int]]) -> None:
    column, rows = sheet.roles["attempt"], sorted(row for some in unclear.values() for row in some)
    answers = (
        setting("These are their attempts", editable=True, attempts=dict.fromkeys(sorted(unclear)[:_MOST_ASKED])),
        setting("This column does not give the attempt", list_columns={column.written: "other"}),
    )
    which = listed((f"“{text}”" for text in sorted(unclear)), 6, "or")
    message = f"It is not clear which attempt is meant by {which}. A first attempt is 1, and a first resit is 2."
    problem = sheet.sheet.problem_in_cell("attempt_in_doubt", message, rows[0], column.position, column.heading)
    question = Question(setting="values", subject=column.heading, answers=answers, ranked=False)
    many = {"cell": None, "value": None} if len(rows) > 1 else {}
    sheet.log.problems.append(problem.model_copy(update={"question": question, **many}))
