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
from osce.ratings import RATING, ItemLabel, Ratings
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


def _words(text: str) -> list[str]:
    return [word.lstrip("0") for word in _WORD.findall(name_key(text))]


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
        self._words = {word for name in names for word in _words(name)} - _TITLES
        # Scripts with no spaces run a name into the words around it.
        self._unspaced = [word for word in self._words if len(word) > 1 and word[0] >= "\u0e00"]
        places = [*ratings.stations, *ratings.scores["item"].cat.categories, *(row.label for row in ratings.labels)]
        self._in_places = {
            name: alias
            for name, alias in self.of["rater"].items()
            if len(name) > 3
            and not name.isdigit()
            and any(re.search(rf"\b{re.escape(name)}\b", place) for place in places)
        }

    def redacted(self, text: str) -> str:
        """For what people have typed. Giving the pseudonym instead would let a reader find out whose it is."""
        for word in self._unspaced:
            text = text.replace(word, WITHHELD)
        text = _WORD.sub(lambda word: WITHHELD if self._words.intersection(_words(word[0])) else word[0], text)
        return re.sub(rf"(?:{re.escape(WITHHELD)}[ -]?)+(?={re.escape(WITHHELD)})", "", text)

    def _place(self, text: str) -> str:
        """A sheet that is named after its rater gives a station their name."""
        for name, alias in self._in_places.items():
            text = re.sub(rf"\b{re.escape(name)}\b", alias, text)
        return text

    def renamed(self, model: Model) -> Model:
        """Every field that is called candidate or rater, however deep."""

        def rename(fields: dict[str, Any]) -> dict[str, Any]:
            named = [kind for kind in self.of if isinstance(fields.get(kind), str)]
            return fields | {kind: self._by_key[kind].get(name_key(fields[kind]), WITHHELD) for kind in named}

        renamed = json.dumps(json.loads(model.model_dump_json(), object_hook=rename), ensure_ascii=False)
        return model.model_validate_json(self._place(renamed))

    def ratings(self, ratings: Ratings) -> Ratings:
        def masked(table: pd.DataFrame) -> pd.DataFrame:
            columns = {}
            for column in table.columns.intersection([*RATING, "item"]):
                aliases = self.of.get(column, {})
                names = table[column].cat.rename_categories(
                    [aliases.get(n) or self._place(n) for n in table[column].cat.categories]
                )
                columns[column] = (
                    names.cat.reorder_categories(in_natural_order(names.cat.categories)) if aliases else names
                )
            return table.assign(**columns).sort_values(RATING, kind="stable")

        tables = {name: masked(getattr(ratings, name)) for name in ("scores", "grades", "context")}
        labels = [ItemLabel(**{key: self._place(text) for key, text in row}) for row in ratings.labels]
        findings = list(dict.fromkeys(map(_about_the_files, ratings.findings)))
        cells = pd.DataFrame(index=tables["scores"].index)
        return Ratings(**tables, cells=cells, scale=ratings.scale, labels=labels, findings=findings)

    def settings(self, settings: Settings) -> Settings:
        """How the files were read is left out: it names files, sheets and the cells of people."""
        values = self.renamed(settings).model_dump(exclude={"sheets", "corrections", "renames"})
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
