"""Whether some files and settings can be analysed."""

from collections.abc import Sequence

from osce.exam.choices.settings import Settings
from osce.exam.problems import Problem, Refusal
from osce.exam.ratings import Ratings
from osce.exam.selection import select
from osce.sheets import Upload, read_upload
from osce.sheets.reading import Reading


def check(uploads: Sequence[Upload], settings: Settings) -> tuple[Reading, Ratings | list[Problem]]:
    """What was understood, with either ratings that can be analysed under these settings or why there are none."""
    reading, ratings = read_upload(uploads, settings)
    try:
        if isinstance(ratings, Ratings):
            select(ratings, settings)
    except Refusal as refusal:
        return reading, refusal.problems
    return reading, ratings


def accept(uploads: Sequence[Upload], settings: Settings) -> Ratings:
    _, ratings = check(uploads, settings)
    if not isinstance(ratings, Ratings):
        raise Refusal(ratings)
    return ratings
