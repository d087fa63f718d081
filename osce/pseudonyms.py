"""An exam with its candidates and raters under pseudonyms.

Ratings and settings are renamed, so whatever is analysed from them never sees a real name. Only a fit, which
is too slow to make twice, is renamed afterwards.
"""

import hmac
import json
import re
from collections.abc import Iterable
from itertools import count
from typing import Any, TypeVar

import pandas as pd
from pydantic import BaseModel

from osce.findings import Finding
from osce.names import in_natural_order, name_key
from osce.ratings import RATING, Ratings
from osce.results import Fit
from osce.settings import Settings

WITHHELD = "[withheld]"
Model = TypeVar("Model", bound=BaseModel)
# No vowels, so that no pseudonym is a word or a name.
_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
_TITLES = {"dr", "prof", "mr", "mrs", "ms", "rater", "examiner", "assessor", "marker", "candidate", "student", "the"}
_WORD = re.compile(r"[^\W\d_]+|\d+")


def _aliases(secret: str, prefix: str, names: Iterable[str]) -> dict[str, str]:
    """By a keyed hash, so that they hold from one revision to the next and tell nothing of the names' order."""
    found: dict[str, str] = {}
    for name in filter(None, names):
        digests = (hmac.digest(secret.encode(), f"{prefix}{n}{name_key(name)}".encode(), "sha256") for n in count())
        aliases = (f"{prefix}-" + "".join(_LETTERS[byte % len(_LETTERS)] for byte in digest[:6]) for digest in digests)
        found[next(alias for alias in aliases if alias not in found)] = name
    return {name: alias for alias, name in found.items()}


def _words(text: str) -> set[str]:
    return set(_WORD.findall(name_key(text))) - _TITLES


class Pseudonyms:
    def __init__(self, secret: str, ratings: Ratings, former_names: Iterable[str] = ()) -> None:
        self.of = {
            kind: _aliases(secret, kind[0].upper(), ratings.scores[kind].cat.categories)
            for kind in ("candidate", "rater")
        }
        self._by_key = {
            kind: {name_key(name): alias for name, alias in found.items()} for kind, found in self.of.items()
        }
        names = [*self.of["candidate"], *self.of["rater"], *former_names]
        self._words = {word for name in names for word in _words(name)}
        self._numbers = {word.lstrip("0") for word in self._words if word.isdigit()}
        # Scripts with no spaces run a name into the words around it.
        self._unspaced = [word for word in self._words if len(word) > 1 and word[0] >= "\u0e00"]
        # A sheet that is named after its rater gives a station their name.
        raters = {word for name in self.of["rater"] for word in _words(name) if len(word) > 2 and not word.isdigit()}
        places = {"Station": ratings.stations, "Item": list(ratings.scores["item"].cat.categories)}
        self._places = {
            name: f"{noun} #{n}"
            for noun, names in places.items()
            for n, name in enumerate(names, 1)
            if raters & _words(name)
        }
        self._raters = raters

    def redacted(self, text: str) -> str:
        """For what people have typed. Giving the pseudonym instead would let a reader find out whose it is."""
        for word in self._unspaced:
            text = text.replace(word, WITHHELD)
        text = _WORD.sub(lambda word: WITHHELD if self._is_a_name(word) else word[0], text)
        return re.sub(rf"(?:{re.escape(WITHHELD)}[ -]?)+(?={re.escape(WITHHELD)})", "", text)

    def _is_a_name(self, word: re.Match[str]) -> bool:
        """Without its leading zeros, a short identifier is taken for a plain number unless a title comes first."""
        if word[0].isdigit() and word[0].lstrip("0") in self._numbers:
            before = _WORD.findall(word.string[max(0, word.start() - 12) : word.start()].casefold())
            if len(word[0]) > 2 or (before and before[-1].removesuffix("s") in _TITLES - {"the"}):
                return True
        return name_key(word[0]) in self._words

    def _place(self, text: str) -> str:
        for name in sorted(self._places, key=len, reverse=True):
            text = text.replace(name, self._places[name])
        return text

    def renamed(self, model: Model) -> Model:
        """Every field that is called candidate or rater, however deep."""

        def rename(fields: dict[str, Any]) -> dict[str, Any]:
            named = [kind for kind in self.of if isinstance(fields.get(kind), str)]
            return fields | {kind: self._by_key[kind].get(name_key(fields[kind]), WITHHELD) for kind in named}

        values = json.loads(model.model_dump_json(), object_hook=rename)
        return model.model_validate(self._placed(values) if self._places else values)

    def _placed(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._places.get(key, key): self._placed(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self._placed, value))
        return self._place(value) if isinstance(value, str) else value

    def ratings(self, ratings: Ratings) -> Ratings:
        def masked(table: pd.DataFrame) -> pd.DataFrame:
            columns = {}
            for column in table.columns.intersection([*RATING, "item"]):
                aliases = self.of.get(column, {})
                names = table[column].cat.rename_categories(
                    [(aliases or self._places).get(n, n) for n in table[column].cat.categories]
                )
                columns[column] = (
                    names.cat.reorder_categories(in_natural_order(names.cat.categories)) if aliases else names
                )
            return table.assign(**columns).sort_values(RATING, kind="stable")

        scores, grades, context = map(masked, (ratings.scores, ratings.grades, ratings.context))
        labels = [self.renamed(row) for row in ratings.labels if not self._raters & _words(row.label)]
        findings = list(dict.fromkeys(map(_about_the_files, ratings.findings)))
        return Ratings(scores, pd.DataFrame(index=scores.index), grades, context, ratings.scale, labels, findings)

    def settings(self, settings: Settings) -> Settings:
        """How the files were read is left out: it names files, sheets and the cells of people."""
        values = self.renamed(settings).model_dump(exclude={"sheets", "corrections", "renames", "confirmed"})
        for kind in self.of:
            names = getattr(settings.linking, f"{kind}s")
            values["linking"][f"{kind}s"] = [self._by_key[kind].get(name_key(name), WITHHELD) for name in names]
        for change in values["changes"]:
            change.update({field: self.redacted(change[field]) for field in ("reason", "source") if field in change})
        return Settings.model_validate(values)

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
        message, aliases = finding.message, self._by_key["rater"]
        for start, end, name in reversed(finding.raters_named):
            message = message[:start] + aliases[name_key(name)] + message[end:]
        subject = aliases[name_key(finding.subject or "")] if finding.topic == "rater" else finding.subject
        return finding.model_copy(update={"message": message, "subject": subject, "raters_named": ()})


def _about_the_files(finding: Finding) -> Finding:
    if finding.code == "grades_assumed":
        return finding
    message = f"A note on the files ({finding.code.replace('_', ' ')}) is withheld, since it may name someone."
    return Finding(code=finding.code, level=finding.level, topic=finding.topic, message=message)
