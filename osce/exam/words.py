"""Counts, names and dates as a sentence gives them."""

from collections.abc import Iterable
from datetime import date


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def agreeing(count: int, singular: str, plural: str) -> str:
    return singular if count == 1 else plural


def listed(names: Iterable[object], most: int = 8, joint: str = "and") -> str:
    """Names as a sentence lists them, cut short where there are many."""
    words = [str(name) for name in names]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    return f" {joint} ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def called(noun: str, name: str) -> str:
    """A name as a sentence can use it: "Dr Shah" as it is, but "Rater 3" for "3"."""
    return f"{noun} {name}" if name[:1].isdigit() else name


def day(when: date) -> str:
    return f"{when.day} {when:%b %Y}"
