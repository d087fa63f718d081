"""An exam with its candidates and raters under pseudonyms. What is masked is decided by the types in `mentions`."""

import hmac
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import count
from typing import Literal

import pandas as pd

from osce.exam.choices.settings import Settings
from osce.exam.facets import FACETS, Facet, facets_in
from osce.exam.names import in_natural_order, name_key
from osce.exam.privacy.known_names import KnownNames
from osce.exam.privacy.mentions import WITHHELD, Masks, Model, masked
from osce.exam.ratings import MARK, RATING, ItemLabel, Ratings
from osce.findings.finding import Finding
from osce.results import Result
from osce.results.fairness import Effect
from osce.results.linking import Linking
from osce.results.model import RaterModel, Severities

Shown = Callable[[Literal["reason", "flag"], str], str]
"""Gives what may be seen of something that a person wrote."""
_PEOPLE = ("candidate", "rater")
_FACETS = {facet.name for facet in FACETS}
_PLACES = {
    "domain": "Domain ",
    "variant": "Variant ",
    "with_variants": "Varied station ",
    "item": "",
    "station": "Station ",
}
# No vowels, so that no pseudonym is a word or a name.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


def _aliases(secret: str, prefix: str, names: Iterable[str]) -> dict[str, str]:
    """By a keyed hash, so that they hold from one revision to the next and tell nothing of the names' order."""
    found: dict[str, str] = {}
    for name in filter(None, names):
        digests = (hmac.digest(secret.encode(), f"{prefix}{n}{name_key(name)}".encode(), "sha256") for n in count())
        aliases = (f"{prefix}-" + "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:6]) for digest in digests)
        found[next(alias for alias in aliases if alias not in found)] = name
    return {name: alias for alias, name in found.items()}


class Pseudonyms:
    def __init__(self, secret: str, names: Mapping[str, Sequence[str]], known: KnownNames) -> None:
        """`names` lists the candidates, raters, stations and items, each under that word in the singular."""
        self._secret, self._names, self._known = secret, names, known

    @cached_property
    def of(self) -> dict[str, dict[str, str]]:
        """For candidates and for raters, each one's pseudonym by their name."""
        return {kind: _aliases(self._secret, kind[0].upper(), self._names[kind]) for kind in _PEOPLE}

    @cached_property
    def _by_key(self) -> dict[str, dict[str, str]]:
        return {kind: {name_key(name): alias for name, alias in found.items()} for kind, found in self.of.items()}

    def _alias(self, kind: str, name: str) -> str:
        return self._by_key[kind].get(name_key(name), WITHHELD)

    @cached_property
    def places(self) -> dict[str, str]:
        """What stands for each station or item that is named after someone."""
        return {
            name: f"{word}#{n}"
            for kind, word in _PLACES.items()
            for n, name in enumerate(self._names.get(kind, ()), 1)
            if self._known.is_in_label(name)
        }

    def names_someone(self, label: str) -> bool:
        return self._known.is_in_label(label)

    def real_place(self, shown: str) -> str:
        return next((name for name, number in self.places.items() if number == shown), shown)

    @cached_property
    def _place_by_key(self) -> dict[str, str]:
        """A setting may spell a station or an item otherwise than the files do."""
        return {name_key(name): number for name, number in self.places.items()}

    def _place(self, name: str) -> str:
        return self._place_by_key.get(name_key(name), name)

    @cached_property
    def _any_place(self) -> re.Pattern[str]:
        """Every place is looked for, the longest first, so that "Long" is not found in "Long case"."""
        names = sorted(
            filter(None, {name for kind in _PLACES for name in self._names.get(kind, ())}), key=len, reverse=True
        )
        return re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, names))})(?![^\W_])")

    def _sentence(self, words: str) -> str:
        """A decision's reasons are signed as sentences, so there alone a place must be found by its name."""
        return self._any_place.sub(lambda name: self._place(name[0]), words) if self.places else words

    def _real_sentence(self, words: str) -> str:
        numbers = "|".join(map(re.escape, self.places.values()))
        return re.sub(rf"(?:{numbers})(?!\d)", lambda number: self.real_place(number[0]), words) if numbers else words

    def _other_cuts(self, cuts: dict[str, float]) -> dict[str, float]:
        """Another exam's stations may name people who are not known here."""
        here, numbered = (
            {name_key(name) for kind in _PLACES for name in self._names.get(kind, ())},
            enumerate(cuts.items(), 1),
        )
        return {self._place(s) if name_key(s) in here else f"Other station #{n}": cut for n, (s, cut) in numbered}

    def _level(self, name: str) -> str:
        is_named = name not in _FACETS and self._known.is_in_label(name)
        return _aliases(self._secret, "Named", [name])[name] if is_named else name

    def _effects(self, effects: list[Effect]) -> list[Effect]:
        """Each person, such as a simulated patient, has the pseudonym that the masked ratings give them."""
        found = list(map(self.renamed, effects))
        for facet in (facet.name for facet in FACETS if facet.personal):
            at = [n for n, row in enumerate(effects) if (row.kind, row.facet) == ("facet", facet)]
            aliases = _aliases(self._secret, facet.capitalize(), (effects[n].level for n in at))
            rows = [found[n].model_copy(update={"level": aliases[effects[n].level]}) for n in at]
            for n, row in zip(at, sorted(rows, key=lambda row: row.level), strict=True):
                found[n] = row
        return found

    def _masks(self, shown: Shown = lambda *_: WITHHELD) -> Masks:
        """A list is sorted, since its order would be that of the names."""
        return {
            "candidate": partial(self._alias, "candidate"),
            "rater": partial(self._alias, "rater"),
            "candidates": lambda names: sorted(self._alias("candidate", name) for name in names),
            "raters": lambda names: sorted(self._alias("rater", name) for name in names),
            "place": self._place,
            "sentence": self._sentence,
            "reason": partial(shown, "reason"),
            "flag": partial(shown, "flag"),
            "other_exam": lambda _: "an earlier exam",
            "other_cuts": self._other_cuts,
            "level": self._level,
        }

    def renamed(self, model: Model, shown: Shown = lambda *_: WITHHELD) -> Model:
        return masked(model, self._masks(shown))

    def unmasked(self, model: Model) -> Model:
        """Changes that were written under pseudonyms, with the real names."""
        real = {kind: {alias: name for name, alias in found.items()} for kind, found in self.of.items()}
        masks: Masks = {
            "candidate": lambda alias: real["candidate"].get(alias, WITHHELD),
            "rater": lambda alias: real["rater"].get(alias, WITHHELD),
            "place": self.real_place,
            "sentence": self._real_sentence,
            "other_cuts": lambda cuts: {self.real_place(station): cut for station, cut in cuts.items()},
            "other_exam": str,
            "reason": str,
        }
        return masked(model, masks)

    def ratings(self, ratings: Ratings) -> Ratings:
        def renamed(table: pd.DataFrame) -> pd.DataFrame:
            columns = {facet.name: self._levels(facet, table[facet.name]) for facet in facets_in(table)}
            for column in table.columns.intersection(MARK):
                aliases = self.of.get(column, {})
                names = table[column].cat.rename_categories(
                    [(aliases or self.places).get(n, n) for n in table[column].cat.categories]
                )
                columns[column] = (
                    names.cat.reorder_categories(in_natural_order(names.cat.categories)) if aliases else names
                )
            return table.assign(**columns).sort_values(RATING, kind="stable")

        scores, grades, context = map(renamed, (ratings.scores, ratings.grades, ratings.context))
        labels, findings = self._labels(ratings.labels), self._findings(ratings.findings, self._masks())
        cells, more = pd.DataFrame(index=scores.index), (self.renamed(ratings.blueprint), None, self._attempts(ratings))
        return Ratings(scores, cells, grades, context, ratings.scale, labels, findings, *more)

    def _attempts(self, ratings: Ratings) -> pd.DataFrame | None:
        """Of the class list, only what a result depends on."""
        if (listed := ratings.class_list) is None:
            return None
        aliases = [self._alias("candidate", name) for name in listed["candidate"]]
        attempts = pd.DataFrame({"candidate": aliases, "name": None, "email": None, "attempt": listed["attempt"].array})
        return attempts[attempts["candidate"] != WITHHELD].sort_values("candidate", ignore_index=True)

    def _labels(self, labels: list[ItemLabel]) -> list[ItemLabel]:
        return [self.renamed(row) for row in labels if not self._known.is_in_label(row.label)]

    def _findings(self, findings: list[Finding], masks: Masks) -> list[Finding]:
        return list(dict.fromkeys(finding.under(masks) for finding in findings))

    def _levels(self, facet: Facet, levels: pd.Series) -> pd.Series:
        """With a pseudonym for each person, and for a site or the like that is named after someone."""
        named = [name for name in levels.cat.categories if facet.personal or self._known.is_in_label(name)]
        shown = levels.cat.rename_categories(_aliases(self._secret, facet.name.capitalize(), named))
        return shown.cat.reorder_categories(in_natural_order(shown.cat.categories))

    def settings(self, settings: Settings, shown: Shown) -> Settings:
        """How the files were read is left out, since it names people."""
        kept = settings.model_dump(
            exclude={"sheets", "corrections", "renames", "confirmed", "fairness"}, context=self._masks(shown)
        )
        return Settings.model_validate(kept)

    def result(self, result: Result, shown: Shown) -> Result:
        """Its figures are the stored ones. People are put in the order of their pseudonyms, not of their names."""
        apart = {"settings": self.settings(result.settings, shown), "labels": self._labels(result.labels)}
        findings = self._findings(result.findings, self._masks(shown))
        apart["effects"], result = self._effects(result.effects), result.model_copy(update={"effects": []})
        result = self.renamed(result.model_copy(update={"settings": Settings(), "labels": [], "findings": []}))
        result.candidates.sort(key=lambda row: row.candidate)
        result.raters.sort(key=lambda row: row.rater)
        result.set_aside.sort(key=lambda row: row.rater)
        if result.severity:
            _sort_raters(result.severity)
        if result.fairness:
            result.fairness.raters.sort(key=lambda row: (row.habit, row.rater))
        if result.rater_model:
            _sort_estimates(result.rater_model)
        linking = result.linking and _sorted_posts(result.linking)
        return result.model_copy(update=apart | {"findings": findings, "linking": linking})


def _sort_raters(model: Severities | RaterModel) -> None:
    model.raters.sort(key=lambda row: row.rater)
    model.posts.sort(key=lambda row: (row.station, row.rater))


def _sort_estimates(model: RaterModel) -> None:
    order = {(item.station, item.item): n for n, item in enumerate(model.items)}
    model.candidates.sort(key=lambda row: row.candidate)
    _sort_raters(model)
    model.pairs.sort(key=lambda row: (order[row.station, row.item], row.rater))


def _sorted_posts(linking: Linking) -> Linking:
    posts, stations = linking.posts, list(dict.fromkeys(post.station for post in linking.posts))
    order = sorted(range(len(posts)), key=lambda p: (stations.index(posts[p].station), posts[p].rater))
    moved = {old: new for new, old in enumerate(order)}
    ties = sorted((moved[first], moved[second], count) for first, second, count in linking.ties)
    return linking.model_copy(update={"posts": [posts[p] for p in order], "ties": ties})
