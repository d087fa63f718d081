"""Who was due at which stations, where days or sites had different ones.

Taking a gap for a form would judge someone on part of the exam, so whatever could be a gap is left as one.
"""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from osce.exam.blueprint import Form
from osce.exam.grouping import Indices, Truths
from osce.exam.problems import Problem, Question
from osce.exam.ratings import PERFORMANCE
from osce.exam.tables import met
from osce.exam.words import listed
from osce.findings import about_files
from osce.sheets.checks.entries import Entries, whose
from osce.sheets.checks.ratings.gaps import form_of_name
from osce.sheets.log import confirmation, setting

_GROUP = 5
"""So many candidates with just the same stations are no accident."""
_WHOLE_SITTING = 3
"""Fewer are enough if they are most of a day, a site or a session."""
_SITTINGS = ("day", "site", "session")
_MOST_FORMS = 200


def read_forms(entries: Entries, context: pd.DataFrame) -> list[Form]:
    rated = entries.by_station(context[~context["linking_only"]])
    rated = rated[~rated["station"].isin(entries.second_stage)]
    taken = met(rated, "candidate", "station")
    taken = taken.loc[taken.any(axis=1), taken.any(axis=0)]
    if taken.all(axis=1).any() or taken.empty or entries.log.settings.sheets.every_station_due:
        return []
    absent, company = _absences(entries, taken), _company(rated, taken.index)
    if (found := _forms(taken.to_numpy(), absent, company)) is None:
        _note_variants_in_names(entries, taken)
        return []
    sets, member = found
    forms = [
        Form(stations=list(taken.columns[due]), candidates=list(taken.index[member == n])) for n, due in enumerate(sets)
    ]
    _report(entries, forms, taken & ~sets[member])
    if _may_be_a_resit(sets, member, company):
        _ask_if_a_resit(entries, forms)
    return forms


def _absences(entries: Entries, taken: pd.DataFrame) -> Truths:
    rows = entries.by_station(entries.frame.loc[entries.frame["absent"], PERFORMANCE]).astype(object)
    pairs = pd.MultiIndex.from_product([taken.index.astype(object), taken.columns.astype(object)])
    return np.asarray(pairs.isin(pd.MultiIndex.from_frame(rows)).reshape(taken.shape) & ~taken.to_numpy())


def _company(rated: pd.DataFrame, candidates: pd.Index) -> dict[str, Indices]:
    """For each facet of the sitting, and for the rater, a number that candidates share if they began alike."""
    firsts = rated.groupby("candidate")[[name for name in (*_SITTINGS, "rater") if name in rated]].first()
    return {
        str(name): pd.factorize(levels, use_na_sentinel=False)[0] for name, levels in firsts.loc[candidates].items()
    }


def _forms(taken: Truths, absent: Truths, company: dict[str, Indices]) -> tuple[Truths, Indices] | None:
    """The stations of each form, and the form of each candidate."""
    sets = _largest(_taken_by_groups(taken, company))
    if not 1 < len(sets) <= _MOST_FORMS:
        return None
    sets = _largest(_widened(sets, taken, _members(sets, taken, absent, company)))
    member = _members(sets, taken, absent, company)
    due, sizes = sets[member], np.bincount(member, minlength=len(sets))
    fits = (2 * (taken & due).sum(axis=1) > due.sum(axis=1)) & ((taken & ~due).sum(axis=1) <= 1)
    # A group that is recorded as absent from a station was due at it.
    excused = any(2 * (absent & ~due)[member == n].sum(axis=0).max() > size for n, size in enumerate(sizes))
    is_sound = len(sets) > 1 and sizes.all() and sets.sum(axis=1).min() > 1 and fits.mean() >= 0.8 and not excused
    return (sets, member) if is_sound else None


def _taken_by_groups(taken: Truths, company: dict[str, Indices]) -> Truths:
    """The sets of stations that a real group took, in the order of their first stations."""
    sets, pattern, sizes = np.unique(taken, axis=0, return_inverse=True, return_counts=True)
    is_real = sizes >= _GROUP
    for level in (company[name] for name in _SITTINGS if name in company):
        alike = pd.Series(pattern).groupby([level, pattern]).transform("size").to_numpy()
        is_real[pattern[(alike >= _WHOLE_SITTING) & (2 * alike > np.bincount(level)[level])]] = True
    return np.asarray(sets[is_real][::-1])


def _largest(sets: Truths) -> Truths:
    """The sets of stations that no other contains. One that is contained in another has a gap."""
    sets = np.unique(sets, axis=0)[::-1]
    is_within = sets.astype(float) @ (~sets).T == 0
    return np.asarray(sets[is_within.sum(axis=1) == 1])


def _widened(sets: Truths, taken: Truths, member: Indices) -> Truths:
    """With the stations that only some of a group have marks at, unless those are a slip from another group's."""
    counts = np.array([taken[member == n].sum(axis=0) for n in range(len(sets))])
    return np.asarray(sets | (counts >= np.where(sets.any(axis=0), _WHOLE_SITTING, 1)))


def _members(sets: Truths, taken: Truths, absent: Truths, company: dict[str, Indices]) -> Indices:
    """Each goes with the set that has most of their stations. Their absences and then their company break a tie."""
    shared = taken.astype(float) @ sets.T
    best = shared == shared.max(axis=1, keepdims=True)
    sure = best & (best.sum(axis=1, keepdims=True) == 1)
    alike = (pd.DataFrame(sure).groupby(level).transform("sum").to_numpy() > 0 for level in company.values())
    for evidence in (absent.astype(float) @ sets.T, *alike):
        weighed = np.where(best, evidence, -1)
        best = weighed == weighed.max(axis=1, keepdims=True)
    return np.asarray(best.argmax(axis=1))


def _report(entries: Entries, forms: list[Form], outside: pd.DataFrame) -> None:
    common = set.intersection(*(set(form.stations) for form in forms))
    groups = [(len(form.candidates), [name for name in form.stations if name not in common]) for form in forms]
    entries.log.note(about_files.forms_assumed(groups))
    if outside.any(axis=None):
        who, where = np.nonzero(outside.to_numpy())
        strays = pd.DataFrame({"candidate": outside.index[who], "station": outside.columns[where]})
        entries.log.note(about_files.outside_their_form(whose(strays, 30)))
    _ask_about_strangers(entries, forms)


def _may_be_a_resit(sets: Truths, member: Indices, company: dict[str, Indices]) -> bool:
    """Forms are equally long, and each station is on one or on all, unless the days or sites bear them out."""
    is_regular = len(set(sets.sum(axis=1))) == 1 and np.isin(sets.sum(axis=0), (0, 1, len(sets))).all()
    sittings = [company[name] for name in _SITTINGS if name in company]
    return not (is_regular or (sittings and pd.Series(member).groupby(sittings).nunique().max() == 1))


def _ask_if_a_resit(entries: Entries, forms: list[Form]) -> None:
    sets = "; ".join(listed(form.stations, 8) for form in forms[:6])
    if entries.log.is_confirmed(oddity := f"forms: {sets}"):
        return
    message = (
        f"Groups of candidates have marks at different stations ({sets}), as in a resit of failed stations or "
        "where a file is missing. Was each group due only at its own?"
    )
    answers = (
        confirmation("Yes, judge each group on its own stations", oddity),
        setting("No, everyone was due at every station", every_station_due=True),
    )
    question = Question(setting="ratings", answers=answers, ranked=False)
    entries.log.problems.append(Problem(code="forms_in_doubt", message=message, question=question))


def _ask_about_strangers(entries: Entries, forms: list[Form]) -> None:
    """Two halves of one exam, with names in one file and numbers in the other, would look like two days."""
    first, *rest = forms
    for other in (form for form in rest if not set(form.stations) & set(first.stations)):
        ours, theirs = (set(map(form_of_name, form.candidates)) for form in (first, other))
        stations = listed(other.stations, 4)
        if not ours & theirs and not entries.log.is_confirmed(oddity := f"own_candidates: {stations}"):
            message = (
                f"The candidates at {stations} are written like “{other.candidates[0]}”, and those at the other "
                f"stations like “{first.candidates[0]}”. Give every sheet the same kind of identifier."
            )
            rows, answer = entries.marks, confirmation("They are other people", oddity)
            entries.ask(
                rows[rows["candidate"].isin(other.candidates)],
                "candidate",
                "candidate_in_doubt",
                message,
                "column",
                [answer],
            )


def _note_variants_in_names(entries: Entries, taken: pd.DataFrame) -> None:
    families = defaultdict(list)
    for name in taken.columns:
        if lettered := re.fullmatch(r"(.+?)[ _(-]+(?:(?:version|variant) )?(?:[a-z]|v\d)\)?", name, re.IGNORECASE):
            families[lettered[1].casefold()].append(name)
    for names in families.values():
        if len(names) > 1 and taken[names].sum(axis=1).max() == 1 and taken[names].any(axis=1).mean() > 0.8:
            entries.log.note(about_files.variants_in_names(names))
