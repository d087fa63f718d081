"""An exam with its candidates and raters under pseudonyms.

Ratings and settings are renamed, so whatever is analysed from them never sees a real name. Only a fit, which
is too slow to make twice, is renamed afterwards.
"""

import hmac
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count
from typing import Any, TypeVar

import pandas as pd
from pydantic import BaseModel

from osce.exam.facets import Facet, facets_in
from osce.exam.known_names import KnownNames
from osce.exam.names import in_natural_order, name_key
from osce.exam.ratings import MARK, RATING, Ratings
from osce.exam.settings import Settings
from osce.findings.finding import Finding
from osce.results import Fit

WITHHELD = "[withheld under pseudonyms]"
Model = TypeVar("Model", bound=BaseModel)
_PEOPLE = ("candidate", "rater")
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
            name: f"{kind.capitalize()} #{n}"
            for kind in ("item", "station")
            for n, name in enumerate(self._names[kind], 1)
            if self._known.is_in_label(name)
        }

    def real_place(self, shown: str) -> str:
        return next((name for name, number in self.places.items() if number == shown), shown)

    @cached_property
    def _any_place(self) -> re.Pattern[str]:
        longest_first = sorted(self.places, key=len, reverse=True)
        return re.compile(rf"(?<![^\W_])(?:{'|'.join(map(re.escape, longest_first))})(?![^\W_])")

    def renamed(self, model: Model) -> Model:
        """Every field that is called candidate or rater, however deep, and every place that is named after someone."""

        def rename(fields: dict[str, Any]) -> dict[str, Any]:
            named = [kind for kind in _PEOPLE if isinstance(fields.get(kind), str)]
            return fields | {kind: self._alias(kind, fields[kind]) for kind in named}

        values = json.loads(model.model_dump_json(exclude_computed_fields=True), object_hook=rename)
        return model.model_validate(self._placed(values) if self.places else values)

    def _placed(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.places.get(key, key): self._placed(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._placed, value))
        return self._any_place.sub(lambda name: self.places[name[0]], value) if isinstance(value, str) else value

    def ratings(self, ratings: Ratings) -> Ratings:
        def masked(table: pd.DataFrame) -> pd.DataFrame:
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

        scores, grades, context = map(masked, (ratings.scores, ratings.grades, ratings.context))
        labels = [self.renamed(row) for row in ratings.labels if not self._known.is_in_label(row.label)]
        findings = list(dict.fromkeys(map(_about_the_files, ratings.findings)))
        return Ratings(scores, pd.DataFrame(index=scores.index), grades, context, ratings.scale, labels, findings)

    def _levels(self, facet: Facet, levels: pd.Series) -> pd.Series:
        """With a pseudonym for each person, and for a site or the like that is named after someone."""
        named = [name for name in levels.cat.categories if facet.personal or self._known.is_in_label(name)]
        masked = levels.cat.rename_categories(_aliases(self._secret, facet.name.capitalize(), named))
        return masked.cat.reorder_categories(in_natural_order(masked.cat.categories))

    def settings(self, settings: Settings, shown: Callable[[str], str]) -> Settings:
        """`shown` gives what may be seen of a reason. How the files were read is left out, since it names people."""
        values = settings.model_dump(exclude={"sheets", "corrections", "renames", "confirmed"})
        for kind in _PEOPLE:
            values["linking"][f"{kind}s"] = [self._alias(kind, name) for name in values["linking"][f"{kind}s"]]
        values["rule"]["critical_stations"] = list(map(self._place, settings.rule.critical_stations))
        values["changes"] = [self._change(change, shown) for change in values["changes"]]
        return Settings.model_validate(values)

    def _change(self, change: dict[str, Any], shown: Callable[[str], str]) -> dict[str, Any]:
        masked: dict[str, Any] = {"reason": shown(change["reason"])}
        masked |= {kind: self._alias(kind, change[kind]) for kind in _PEOPLE if change.get(kind)}
        masked |= {kind: self._place(change[kind]) for kind in ("station", "item") if change.get(kind)}
        if "cuts" in change:
            # Another exam's title and stations may name people who are not known here.
            here, cuts = set(map(name_key, self._names["station"])), enumerate(change["cuts"].items(), 1)
            masked["cuts"] = {
                self._place(s) if name_key(s) in here else f"Other station #{n}": cut for n, (s, cut) in cuts
            }
            masked["source"] = "an earlier exam"
        return change | masked

    def _place(self, typed: str) -> str:
        """A setting may spell a station or an item otherwise than the files do."""
        return next((number for name, number in self.places.items() if name_key(name) == name_key(typed)), typed)

    def fit(self, fit: Fit) -> Fit:
        fit = self.renamed(fit.model_copy(update={"findings": list(map(self._of_a_fit, fit.findings))}))
        if model := fit.rater_model:
            # In their old order, they would still be in the order of their names.
            order = {(item.station, item.item): n for n, item in enumerate(model.items)}
            model.candidates.sort(key=lambda row: row.candidate)
            model.raters.sort(key=lambda row: row.rater)
            model.posts.sort(key=lambda row: (row.station, row.rater))
            model.pairs.sort(key=lambda row: (order[row.station, row.item], row.rater))
        return fit

    def _of_a_fit(self, finding: Finding) -> Finding:
        message = finding.message
        for start, end, name in reversed(finding.raters_named):
            message = message[:start] + self._alias("rater", name) + message[end:]
        subject = self._alias("rater", finding.subject or "") if finding.topic == "rater" else finding.subject
        return finding.model_copy(update={"message": message, "subject": subject, "raters_named": ()})


def _about_the_files(finding: Finding) -> Finding:
    if finding.code == "grades_assumed":
        return finding
    message = f"A note on the files ({finding.code.replace('_', ' ')}) is withheld, since it may name someone."
    return Finding(code=finding.code, level=finding.level, topic=finding.topic, message=message)
