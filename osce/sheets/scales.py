"""The words that raters mark and grade in, from worst to best."""

import re

from osce.exam.names import name_key

USUAL_GRADES = (
    ("Fail", "Borderline", "Pass", "Good", "Excellent"),
    ("Fail", "Borderline", "Pass", "Good pass", "Excellent"),
    ("Fail", "Borderline", "Pass", "Good", "Outstanding"),
    ("Fail", "Borderline", "Sufficient", "Good", "Excellent"),
    ("Fail", "Borderline", "Satisfactory", "Good", "Excellent"),
    ("Clear fail", "Borderline", "Clear pass", "Good pass", "Excellent"),
    ("Clear fail", "Borderline", "Clear pass", "Good", "Excellent"),
    ("Clear fail", "Borderline", "Clear pass", "Very good", "Excellent"),
    ("Clear fail", "Borderline", "Clear pass", "Honours pass"),
    ("Clear fail", "Borderline", "Pass", "Good", "Excellent"),
    ("Clear fail", "Borderline fail", "Borderline pass", "Good pass", "Excellent"),
    ("Clear fail", "Borderline fail", "Borderline pass", "Clear pass", "Excellent"),
    ("Fail", "Borderline fail", "Borderline pass", "Pass", "Good pass"),
    ("Fail", "Borderline fail", "Borderline pass", "Pass", "Good", "Excellent"),
)
_GRADE_WORDS = (
    "clear fail|bad fail|very poor|unacceptable",
    "fail|poor|unsatisfactory|inferior|below expectations?",
    "borderline (fail|unsatisfactory)|just fail",
    "borderline|marginal",
    "borderline (pass|satisfactory)|just pass",
    "pass|satisfactory|sufficient|adequate|competent|meets expectations?",
    "clear pass",
    "good( pass)?|merit|above expectations?|exceeds expectations?",
    "very good( pass)?",
    "excellent( pass)?|distinction|honou?rs( pass)?",
    "outstanding|exceptional",
)
_MARK_WORDS = (
    r"no?|not (done|attempted|performed|achieved|met|demonstrated|competent)"
    r"|absent|omitted|missed|incorrect|none|wrong",
    r"poor(ly done)?|done (poorly|badly|incorrectly)|inadequate|unsatisfactory|(clear )?fail|attempted",
    r"part(ly|ial|ially)( \w+)?|done (partly|partially)|incomplete|borderline|fair|somewhat",
    r"x|y(es)?|present|complete|done( correctly)?|(fully|correctly) \w+|performed|achieved|met|correct"
    r"|adequate(ly done)?|satisfactory|pass",
    r"good|done well|well done",
    r"very good|excellent",
)


def _place(word: str, ladder: tuple[str, ...]) -> int | None:
    key = name_key(word).replace("-", " ").replace("_", " ")
    return next((place for place, pattern in enumerate(ladder) if re.fullmatch(pattern, key)), None)


def place_of_grade_word(word: str) -> int | None:
    """Higher is better. It orders grades, and says nothing of the distance between them."""
    return _place(word, _GRADE_WORDS)


def place_of_mark_word(word: str) -> int | None:
    """Higher is better. It only suggests an answer, since a school decides what each word is worth."""
    return _place(word, _MARK_WORDS)
