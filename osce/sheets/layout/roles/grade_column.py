"""Which column is the global grade, where several could be or none is headed so."""

import re

from osce.sheets.layout.columns import Column, Columns
from osce.sheets.layout.headings import heading_words, says_global
from osce.sheets.layout.roles.rivals import ask_which, preferred

_VAGUE = re.compile(r"(examiner )?rating|overall( score| mark)?")
_OUTCOMES = re.compile(r"(pass|fail)(ed)?|merit|distinction|honours|refer(red)?|[pf]")


def settle_grade(columns: Columns) -> None:
    """A column that says Borderline is a grade whatever its heading, and one of Pass and Fail alone is a result."""
    spare = columns.undecided
    worded = [c for c in spare if c.values.kind == "words" and any("borderline" in word for word in c.values.words)]
    # Where several columns share the words, they are the checklist's own scale.
    worded = worded if len(worded) == 1 and not worded[0].maximum else []
    headed = preferred(columns.having("global"))
    if any(column.stated for column in headed):
        rivals = headed
    else:
        vague = [c for c in [*spare, *columns.having("total")] if _VAGUE.fullmatch(heading_words(c.heading))]
        vague = [c for c in vague if c not in worded and not (c.role and (c.stated or headed or c.values.lowest < 1))]
        # "Examiner grade" may be Consultant or Registrar.
        raters = [rater.values for rater in columns.having("rater")]
        graded = [
            c for c in headed if not is_a_result(c) and not (len(headed) > 1 and raters and c.values.follows(*raters))
        ]
        # Beside a real grade, "Overall impression /2" is one more line of the checklist.
        graded = [c for c in graded if _is_plainly_global(c) or not (c.maximum and c.values.lowest == 0)] or graded
        vague = [c for c in vague if _could_be_grades(c, columns) and not (graded and c.maximum)]
        worded = [c for c in worded if not (graded and heading_words(c.heading).endswith(("result", "outcome")))]
        rivals = sorted(
            [*graded, *worded, *vague], key=lambda c: (not _is_plainly_global(c), not says_global(c.heading))
        )
        rivals = rivals or headed
    for column in headed:
        column.role = None
    for column in rivals:
        column.role = "global"
    if len(rivals) > 1:
        ask_which(rivals, "global")


def _is_plainly_global(column: Column) -> bool:
    return "global" in heading_words(column.heading)


def is_a_result(column: Column) -> bool:
    """Whether it says only who passed, with no borderline grade between."""
    return all(map(_OUTCOMES.fullmatch, column.values.words))


def _could_be_grades(column: Column, columns: Columns) -> bool:
    """Beside a column of items and no score, "Rating" is the score."""
    is_score = columns.find("item") and not columns.having("score", "total")
    if column.role == "total" and (column.values.highest > 7 or len(columns.having(None)) < 2):
        return False
    return column.values.kind in ("numbers", "words") and 1 < len(column.values.words) <= 7 and not is_score
