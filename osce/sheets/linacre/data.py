"""A specification's data as sheets: a row for each line, and a column for each field."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from osce.exam.grouping import Indices, Truths
from osce.exam.names import name_key
from osce.exam.problems import Answer, Problem, Question
from osce.exam.words import counted, listed
from osce.findings import about_files
from osce.sheets.cells.sheet import Sheet, TooLarge, grid
from osce.sheets.cells.values import captioned, number
from osce.sheets.linacre.elements import Element, ElementList
from osce.sheets.linacre.lines import Line
from osce.sheets.linacre.models import Model
from osce.sheets.linacre.references import DataFile, each_number, find_observations
from osce.sheets.linacre.specification import Specification
from osce.sheets.log import Log, confirmation

_NO_MODEL = -1


@dataclass(frozen=True, eq=False, kw_only=True)
class DataSheet(Sheet):
    """Its cells have elements by name, and observations as marks. What `Dvalues=` supplies follows the last field."""

    specification: Specification
    positions: dict[int, int]
    """Each facet's column, by the facet's number."""
    observations: pd.DataFrame
    """row, position, max, weight, domain, label, is_grade, and its element's name under each facet's number."""


def read_data(specification: Specification, lines: Iterator[Line], room: int, log: Log) -> list[DataSheet]:
    files, tables = [], []
    for data in _files(specification, lines, room):
        files.append(data)
        tables.append(found := find_observations(specification, data, room))
        room -= len(data.fields) * (found["position"].max() + 1)
    if not files:
        raise Line(specification.file, None, 1, "").fault("There are no data after Data=.", "no_marks")
    found = pd.concat(tables, keys=range(len(files)), names=["file"]).reset_index("file").reset_index(drop=True)
    found = _Sieve(specification, files, log).kept(found.assign(model=_first_models(specification, found)))
    described = _described(specification, found)
    sheets = []
    for n, at in found.groupby("file").indices.items():
        data = files[int(str(n))]
        found.loc[found.index[at], "mark"] = marks = _marks(specification, data, found.iloc[at])
        sheets.append(_sheet(specification, data, described.iloc[at], marks))
    _note_scales(specification, found, log)
    return sheets


def _files(specification: Specification, lines: Iterator[Line], room: int) -> Iterator[DataFile]:
    seen, before = set(), 0
    for (file, sheet), own in groupby(lines, lambda line: (line.file, line.sheet)):
        numbers: list[int] = []
        exact: dict[int, list[str]] = {}
        try:
            fields = grid(_fields(specification, own, numbers, exact), room).set_axis(numbers)
        except TooLarge as error:
            raise Line(file, sheet, numbers[-1], "").fault(str(error), error.code) from None
        if file in seen:
            raise Line(file, sheet, numbers[0], "").unsupported("A % line amid the data", "Put it after them.")
        seen.add(file)
        width = max(fields.shape[1], specification.first_observation + 1)
        yield DataFile(file, sheet, fields.reindex(columns=range(width), fill_value=""), exact, before)
        before += len(fields)


def _fields(
    specification: Specification, lines: Iterable[Line], numbers: list[int], exact: dict[int, list[str]]
) -> Iterator[list[str]]:
    """Each line's fields. It adds to `numbers` and `exact` as it goes, so that no line need be kept."""
    first = next((slot for slot in specification.slots if slot.position == 0), None)
    labels = first.elements if first and "L" in first.identifiers else None
    for line in lines:
        fields = line.data_fields
        if (times := specification.replication.match(fields[0])) and not (labels and labels.labelled(fields[0])):
            if float(times[1]) != 1 or times[0] != fields[0]:
                raise line.unsupported(f"The replication “{times[0]}”", "Each mark in an exam is given once.")
            fields = fields[1:]
        if not "".join(fields).strip():
            continue
        numbers.append(line.number)
        if marks := line.asides.get("marks"):
            exact[line.number] = marks.split()
        yield fields


def _first_models(specification: Specification, found: pd.DataFrame) -> Indices:
    """For each observation, the first of the models that matches it."""
    models, facets = specification.models, [each.number for each in specification.lists]
    telling = [facet for n, facet in enumerate(facets) if any(model.elements[n] for model in models)] or facets[:1]
    kind = found.groupby(telling, sort=False).ngroup().to_numpy()
    kinds = {facet: found[facet].to_numpy()[np.unique(kind, return_index=True)[1]] for facet in telling}
    first = np.full(kind.max() + 1, _NO_MODEL)
    for n, model in enumerate(models):
        matches = first == _NO_MODEL
        for facet, span in zip(facets, model.elements, strict=True):
            matches &= (span.start <= kinds[facet]) & (kinds[facet] < span.stop) if span else True
        first[matches] = n
    return np.asarray(first[kind])


@dataclass(frozen=True)
class _Sieve:
    """Facets drops some observations. A model M says to do so, but the other causes may be slips, and are asked."""

    specification: Specification
    files: list[DataFile]
    log: Log

    def kept(self, found: pd.DataFrame) -> pd.DataFrame:
        models = self.specification.models
        is_dropped = found["model"].isin([n for n, model in enumerate(models) if model.scale.is_left_out])
        found = self._without(found, is_dropped.to_numpy(), "a model M says so")
        for elements in self.specification.lists:
            found = self._settle_unlisted(found, elements)
        if not (unmatched := (found["model"] == _NO_MODEL).to_numpy()).any():
            return found
        oddity = f"no_model_left_out: {self._where(found[unmatched])}"
        return self._ask(found, unmatched, "no_model", "no line of Models= matches them", oddity)

    def _settle_unlisted(self, found: pd.DataFrame, elements: ElementList) -> pd.DataFrame:
        numbers = found[elements.number]
        unlisted = [n for n in numbers.unique().tolist() if n != self.specification.null and not elements.get(n)]
        which = f"{listed(map(str, sorted(unlisted)), 8)} under {elements.name}"
        if not unlisted or self.log.is_confirmed(keep := f"unlisted_elements_count: {which}"):
            return found
        chosen, why = numbers.isin(unlisted).to_numpy(), f"Labels= does not list {which}"
        kept = confirmation("They count, and an element with no label goes by its number", keep)
        return self._ask(found, chosen, "unlisted_element", why, f"unlisted_left_out: {which}", kept)

    def _ask(
        self, found: pd.DataFrame, chosen: Truths, code: str, why: str, oddity: str, *others: Answer
    ) -> pd.DataFrame:
        """The rest of the observations, so that their own faults are listed meanwhile."""
        if self.log.is_confirmed(oddity):
            return self._without(found, chosen, why)
        data, row = self.files[found["file"][chosen].iloc[0]], int(found["row"][chosen].iloc[0])
        answers = (confirmation("Leave them out, as Facets does", oddity), *others)
        message = f"Facets would drop {counted(int(chosen.sum()), 'observation')} from here on, since {why}."
        question = Question(setting="row", answers=answers, ranked=False)
        self.log.problems.append(
            Problem(code=code, message=message, file=data.file, sheet=data.sheet, row=row, question=question)
        )
        return found[~chosen]

    def _without(self, found: pd.DataFrame, chosen: Truths, why: str) -> pd.DataFrame:
        if chosen.any():
            self.log.note(about_files.observations_left_out(int(chosen.sum()), self._where(found[chosen]), why))
        return found[~chosen]

    def _where(self, rows: pd.DataFrame) -> str:
        by_file = rows.drop_duplicates(["file", "row"]).groupby("file")["row"]
        return "; ".join(f"{self.files[int(str(n))].file}, row {listed(map(str, own), 6)}" for n, own in by_file)


def _described(specification: Specification, found: pd.DataFrame) -> pd.DataFrame:
    """The `observations` of a `DataSheet`."""
    models, model = specification.models, found["model"].to_numpy()
    described = found[["row", "position"]].assign(
        max=pd.Categorical([each.scale.maximum for each in models])[model],
        is_grade=np.array([each.scale.borderline is not None for each in models])[model],
        domain="",
        label="",
    )
    weights = np.array([each.weight / each.scale.step for each in models])[model]
    for elements in specification.lists:
        codes, numbers = pd.factorize(found[elements.number])
        names = elements.names(n for n in numbers.tolist() if n != specification.null)
        described[elements.number] = pd.Categorical([names.get(n, "") for n in numbers])[codes]
        details = [(n in names and elements.get(n)) or Element() for n in numbers.tolist()]
        weights = weights * np.array([1 if each.weight is None else each.weight for each in details])[codes]
        for name in (name for name in ("domain", "label") if any(name in each.asides for each in details)):
            described[name] = pd.Categorical([each.asides.get(name, "") for each in details])[codes]
    codes, distinct = pd.factorize(weights)
    texts = [f"{weight:.10g}" for weight in distinct]
    return described.assign(weight=pd.Categorical([""] if texts == ["1"] else texts)[codes])


def _marks(specification: Specification, data: DataFile, found: pd.DataFrame) -> np.ndarray:
    width = max(data.fields.shape[1], found["position"].max() + 1)
    fields = data.fields.reindex(columns=range(width), fill_value="").to_numpy()
    codes, texts = pd.factorize(fields[data.fields.index.get_indexer(pd.Index(found["row"])), found["position"]])

    def mark(pair: int) -> str:
        model, text = specification.models[pair // len(texts)], texts[pair % len(texts)]
        return "" if name_key(text) in specification.missing else model.scale.read(text)

    marks = each_number(found["model"].to_numpy() * len(texts) + codes, mark, object)
    for at in np.flatnonzero(found["row"].isin(list(data.exact))):
        row, position, model = (int(found[name].to_numpy()[at]) for name in ("row", "position", "model"))
        exact = data.exact[row][position - specification.first_observation :][:1]
        marks[at] = _unrounded(marks[at], "".join(exact), specification.models[model])
    return marks


def _unrounded(mark: str, exact: str, model: Model) -> str:
    """Someone who has edited the observation since it was written means the new one."""
    is_a_number = re.fullmatch(r"[\d.]+(e-\d+)?", exact) and model.scale.out_of
    return exact if is_a_number and abs(number(exact) - number(mark)) <= 0.5001 * model.scale.step else mark


def _sheet(specification: Specification, data: DataFile, observations: pd.DataFrame, marks: np.ndarray) -> DataSheet:
    firsts = observations.drop_duplicates("row").set_index("row").rename_axis(None)
    lasts = observations.drop_duplicates("row", keep="last")
    width, positions = int(observations["position"].max()) + 1, {}
    cells = data.fields.reindex(index=firsts.index, columns=range(width), fill_value="").to_numpy(object, copy=True)
    cells[:, specification.first_observation :] = ""
    cells[firsts.index.get_indexer(pd.Index(observations["row"])), observations["position"]] = marks
    table = pd.DataFrame(cells, index=firsts.index, dtype=object)
    for slot in specification.slots:
        if slot.elements:
            position = positions[slot.elements.number] = table.shape[1] if slot.position is None else slot.position
            first, last = (ends[slot.elements.number].to_numpy(object) for ends in (firsts, lasts))
            table[position] = pd.Series(np.where(first == last, first, first + " to " + last), table.index, object)
    return DataSheet(
        data.file, data.sheet, table, specification=specification, positions=positions, observations=observations
    )


def _note_scales(specification: Specification, found: pd.DataFrame, log: Log) -> None:
    """R9 only says that no mark is above 9, so it is an assumption that the marks are out of 9."""
    if found.empty or specification.answers is not None:
        return
    scales = [model.scale for model in specification.models]
    given = found[["model", "mark"]].drop_duplicates()
    highest = given["mark"].map(lambda text: captioned(text)[0]).astype(float).groupby(given["model"]).max()
    for scale in dict.fromkeys(scales[n] for n in highest.index):
        where = f"{scale.line.file}, row {scale.line.number}"
        reached = highest[[scales[n] is scale for n in highest.index]].max()
        if scale.changes_values:
            log.note(about_files.observations_recoded(where))
        if scale.top and scale.top > 1 and reached < scale.top and scale.top not in scale.labels:
            log.note(about_files.scale_top_assumed(where, scale.top, float(reached)))
