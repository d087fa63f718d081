"""Which station or rater of one sitting is which of another. The same name is the same one, until an officer says."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from osce.exam.blueprint import variant_label
from osce.exam.names import name_key
from osce.series.digest import Sat, Used
from osce.series.matches import Match


@dataclass(frozen=True)
class Appearance:
    """A station or a rater in one sitting."""

    sitting: int
    """Its place in the series, from 0."""
    name: str
    """As that exam has it."""
    used: Used | None = None
    version: int = 1
    kept_as_same: bool = False


Items = frozenset[tuple[str, float]]
Identities = dict[str, list[Appearance]]
"""By the name in the series, the earliest first."""


def raters_of(sittings: Sequence[Sat], matches: Sequence[Match]) -> Identities:
    named = [
        (rater, Appearance(n, rater))
        for n, sat in enumerate(sittings)
        for rater in dict.fromkeys(rater for _, rater in sat.digest.marks.posts if rater)
    ]
    return _identities(named, sittings, [match for match in matches if match.of == "rater"])


def stations_of(sittings: Sequence[Sat], matches: Sequence[Match]) -> Identities:
    """A station that has ever had several variants is one for each, even in a sitting that used only one."""
    uses = [(n, used) for n, sat in enumerate(sittings) for used in sat.digest.stations]
    variants = defaultdict[str, set[str]](set)
    for _, used in uses:
        variants[name_key(used.station)] |= {name_key(used.variant)} if used.variant else set()

    def name_of(used: Used) -> str:
        is_one_of_several = len(variants[name_key(used.station)]) > 1
        return variant_label(used.station, used.variant) if used.variant and is_one_of_several else used.label

    own = [match for match in matches if match.of == "station"]
    found = _identities([(name_of(used), Appearance(n, used.label, used)) for n, used in uses], sittings, own)
    said = {(m.exam, name_key(m.name)): m.action for m in own if m.action in ("same_items", "other_items")}
    kept = {key for key, action in said.items() if action == "same_items"}
    return {name: list(_with_versions(each, sittings, kept)) for name, each in found.items()}


def _identities(named: Iterable[tuple[str, Appearance]], sittings: Sequence[Sat], matches: list[Match]) -> Identities:
    here = {(m.exam, name_key(m.name)): m for m in matches if m.action in ("merge", "split")}
    anywhere = {name_key(m.name): m for m in matches if m.action == "merge" and here[m.exam, name_key(m.name)] is m}
    found, spellings, stand_ins = defaultdict(list), {}, {}
    for name, each in named:
        match = here.get((sittings[each.sitting].exam, name_key(each.name))) or anywhere.get(name_key(each.name))
        found[key := name_key(match.to if match else name)].append(each)
        # What it was merged into may be known only from an exam that this reader cannot open.
        stand_ins[key] = match.to if match and match.action == "split" else name
        if name_key(name) == key:
            spellings[key] = name
    names = stand_ins | spellings
    identities: Identities = {}
    for key, appearances in found.items():
        name = names[key]
        while name in identities:
            name += " (another)"
        identities[name] = appearances
    return identities


def _with_versions(uses: list[Appearance], sittings: Sequence[Sat], kept: set[tuple[int, str]]) -> Iterator[Appearance]:
    versions: list[set[Items]] = []
    last = 0
    for use in uses:
        items = items_of(use)
        alike = [version for version, known in enumerate(versions, 1) if _is_among(items, known)]
        is_kept = bool(last) and last not in alike and (sittings[use.sitting].exam, name_key(use.name)) in kept
        if not (alike or is_kept):
            versions.append(set())
        last = last if is_kept or last in alike else max(alike, default=len(versions))
        versions[last - 1].add(items)
        yield replace(use, version=last, kept_as_same=is_kept)


def items_of(use: Appearance) -> Items:
    assert use.used is not None
    return frozenset((name_key(item), most) for item, most in use.used.items.items())


def _is_among(items: Items, known: set[Items]) -> bool:
    """A sheet of totals shows only what the station is out of, so where either side has no more, that must do."""
    if len(items) > 1 and any(len(each) > 1 for each in known):
        return items in known
    return any(math.isclose(*(sum(most for _, most in each) for each in (items, other))) for other in known)
