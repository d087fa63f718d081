"""Names that may be one station or one rater. They are only suggested: an officer decides."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from rapidfuzz import fuzz, process

from osce.exam.names import name_key
from osce.exam.privacy.known_names import TITLES, words_of
from osce.results.series import LikelyMatch
from osce.series.digest import Sat
from osce.series.identities import Identities, items_of
from osce.series.matches import Match, Of

Words = list[str]
Pair = tuple[int, int]
MOST_SUGGESTED = 200
_ALIKE = 88
_FILLERS = {"station", "stn", "the", "of", "a", "an", "and"}
_SHORTHAND = {"hx": "history", "mx": "management", "dx": "diagnosis", "ix": "investigation"}
_WORDS_OF_REAL_WORDING = 12


def likely_matches(of: Of, known: Identities, sittings: Sequence[Sat], matches: Sequence[Match]) -> list[LikelyMatch]:
    """Two names in one sitting are two, and so are any that an officer has split or kept apart.

    The name that more sittings have comes second, since a merge keeps that one and a slip is made only once.
    """
    names = list(known)
    pairs = _like_raters(names) if of == "rater" else _like_stations(known)
    seen = [{each.sitting for each in appearances} for appearances in known.values()]
    called = {(sittings[a.sitting].exam, name_key(a.name)): name for name, each in known.items() for a in each}
    own = [(called.get((m.exam, name_key(m.name)), m.name), m) for m in matches if m.of == of]
    apart = {frozenset(map(name_key, (name, m.to))) for name, m in own if m.action == "keep_apart"}
    apart |= {frozenset(map(name_key, (m.name, m.to))) for _, m in own if m.action == "split"}
    return [
        LikelyMatch(of=of, names=(names[first], names[second]))
        for first, second in (sorted(pair, key=lambda n: (len(seen[n]), max(seen[n]))) for pair in sorted(pairs))
        if not seen[first] & seen[second] and frozenset(name_key(names[n]) for n in (first, second)) not in apart
    ][:MOST_SUGGESTED]


def _words(name: str) -> Words:
    parts = (part for word in words_of(name_key(name).replace("'", "")) for part in re.findall(r"\d+|\D+", word))
    return [part.lstrip("0") or "0" for part in parts]


def _numbers(words: Words) -> Words:
    return [word for word in words if word.isdigit()]


def _alike(names: list[Words]) -> set[Pair]:
    """Those that differ by a slip of spelling, or share a word and are otherwise short for each other."""
    texts, by_word = [" ".join(words) for words in names], defaultdict(list)
    scores = process.cdist(texts, texts, scorer=fuzz.token_sort_ratio, score_cutoff=_ALIKE, dtype=np.uint8)
    for n, words in enumerate(names):
        for word in {word for word in words if len(word) > 1 and not word.isdigit()}:
            by_word[word, *_numbers(words)].append(n)
    sharing = (pair for each in by_word.values() for pair in combinations(each, 2))
    misspelt = {(i, j) for i, j in np.argwhere(np.triu(scores, 1)).tolist() if texts[i] and texts[j]}
    return misspelt | {(i, j) for i, j in sharing if _may_be_short_for(names[i], names[j])}


def _like_raters(names: list[str]) -> set[Pair]:
    """Rater 12 is not Rater 21, nor is Examiner A Examiner B."""
    people = [[word for word in _words(name) if word not in TITLES] for name in names]
    numbered_alike = ((i, j) for i, j in _alike(people) if _numbers(people[i]) == _numbers(people[j]))
    return {(i, j) for i, j in numbered_alike if not _lettered(people[i], people[j])}


def _may_be_short_for(first: Words, second: Words) -> bool:
    """Whether, beyond the words that they share, each word of one begins or is begun by a word of the other."""
    fewer, more = sorted(([w for w in first if w not in second], [w for w in second if w not in first]), key=len)
    return all(any(word.startswith(other) or other.startswith(word) for other in more) for word in fewer)


def _lettered(first: Words, second: Words) -> bool:
    """Whether each has a lone letter that the other lacks."""
    return all(any(len(w) == 1 and w not in other for w in own) for own, other in ((first, second), (second, first)))


def _like_stations(known: Identities) -> set[Pair]:
    """A station's number is its place in one year's circuit, and says nothing of its task."""
    words = [[_SHORTHAND.get(word, word) for word in _words(name)] for name in known]
    tasks = [[word for word in each if word not in _FILLERS and len(word) > 1 and not word.isdigit()] for each in words]
    pairs = {(i, j) for i, j in _alike(tasks) if not _ends_apart(words[i], words[j])}
    return pairs | set(_with_one_checklist(known))


def _ends_apart(first: Words, second: Words) -> bool:
    """As "History 1" and "History 2" do, or two variants."""
    ends = first[-1], second[-1]
    return ends[0] != ends[1] and all(len(end) == 1 or end.isdigit() for end in ends)


def _with_one_checklist(known: Identities) -> Iterator[Pair]:
    """A checklist that several stations share in one sitting is a general form, and tells nothing."""
    by_items = defaultdict(list)
    for n, uses in enumerate(known.values()):
        for items in {items_of(use) for use in uses}:
            if sum(len(item.split()) - 1 for item, _ in items) >= _WORDS_OF_REAL_WORDING:
                by_items[items].append(n)
    yield from ((each[0], each[1]) for each in by_items.values() if len(each) == 2)
