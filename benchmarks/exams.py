"""Simulated whole exams with known truth. It shares no code with the product, so that it can test the product's model.

The spreads are in logits. As in published OSCEs, a candidate varies more from station to station than candidates differ
overall, and raters differ about as much as candidates do.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import ndtr, softmax

ABILITY_SD, LUCK_SD, CONSISTENCY_SD, INTERACTION_SD = 0.3, 0.4, 0.15, 0.2
GRADE_STARTS, GRADE_NOISE = (-1.05, -0.55, 0.15, 0.75), 0.25


@dataclass(frozen=True)
class Exam:
    candidates: int = 300
    stations: int = 16
    items: int = 20
    circuits: int = 6
    """Each has its own rater at every station."""
    categories: int = 3
    severity_sd: float = 0.3
    circuit_sd: float = 0
    """How far the circuits differ in ability."""
    design: str = "mixed"
    """`mixed` regroups the candidates after every four stations, which links the raters. `circuits` never does."""
    seed: int = 1
    own_grading: float = 0.6
    """The SD of the part of severity in grades that owes nothing to that in marks, as a share of `severity_sd`."""
    difficulty: float = -0.4
    marked_by: int = 1
    """How many raters in a row watch each performance."""
    videos: int = 0
    """How many performances at each station all its raters mark, only for linking."""
    correlations: tuple[tuple[float, ...], ...] = ()
    """Of the abilities in some domains. With none, there is one ability."""
    domains_by: str = "item"
    """Each `item` of a station, or each whole `station`, tests the next domain in turn."""
    domain_luck_sd: float = 0
    """How far a performance in one domain strays from the rest of that performance."""
    day: "Day | None" = None


@dataclass(frozen=True)
class Day:
    """Gives the candidates an order and a group, the items a domain, and some raters a habit."""

    odd_raters: int = 0
    """How many have each habit."""
    drift: float = 35
    """From their first candidate to their last, in percentage points. It moves their grades too, as does a gap."""
    group_gap: float = 22
    share_in_group: float = 0.5
    group_ability: float = 0
    group_spread: float = 1
    """How much more the group's performances vary from station to station."""
    trend: float = 0
    """In ability, from the first candidate of the day to the last."""
    shared_drift: float = 0
    """Of every rater, in logits."""
    same_order: bool = True
    """Whether those who come late to one station come late to all."""
    rater_spread: float = 0
    """The SD of the log of how widely each rater spreads the same performances."""
    domains: int = 4
    domain_sd: float = 0.4
    """Of a performance, from domain to domain. A rater with halo sees none of it, and follows their first marks."""


class _Circumstances:
    """Those of one exam with a `Day`. They have their own random numbers, so the exam's other draws stay the same."""

    def __init__(self, exam, names, raters):
        self.exam, self.day, self.rng = exam, exam.day, np.random.default_rng([exam.seed, 1])
        self.in_group = pd.Series(self.rng.random(len(names)) < self.day.share_in_group, names)
        self.arrival = pd.Series(self.rng.random(len(names)), names)
        chosen = self.rng.permutation(raters.ravel())[: 3 * self.day.odd_raters].reshape(3, -1)
        self.habits = dict(zip(("drift", "group_gap", "halo"), map(set, chosen.tolist()), strict=True))
        self.ability = (self.day.group_ability * self.in_group + self.day.trend * (self.arrival - 0.5)).to_numpy()

    def marked(self, station, seen, rng):
        day, draw, rater = self.day, self.rng, pd.Series(station.raters[seen["place"]])
        arrival = seen["candidate"].map(self.arrival)
        order = (arrival if day.same_order else 0 * arrival + draw.random(len(seen))).groupby(rater).rank()
        late = ((order - 1) / (order.groupby(rater).transform("max") - 1) - 0.5).fillna(0)
        group = seen["candidate"].map(self.in_group.astype(float)).fillna(0)
        shown = seen["shown"] + group * draw.normal(0, LUCK_SD * np.sqrt(day.group_spread**2 - 1), len(seen))
        shown = (
            shown * draw.lognormal(0, day.rater_spread, len(station.raters))[seen["place"]] + day.shared_drift * late
        )
        for habit, along in (("drift", late), ("group_gap", group - day.share_in_group)):
            for place in np.flatnonzero(np.isin(station.raters, list(self.habits[habit]))):
                own, points = (seen["place"] == place).to_numpy(), getattr(day, habit)
                given = shown[own].to_numpy(), along[own].to_numpy()
                shown = shown - own * along * _worth(station, place, *given, points, day.domain_sd)
        table = in_domains(
            station, seen.assign(shown=shown), rater.isin(self.habits["halo"]).to_numpy(), day, draw, rng
        )
        return table.assign(order=np.tile(order, self.exam.items)).astype({"order": "Int64"})


def in_domains(station, seen, has_halo, day, draw, rng):
    """The marks of items that each test a domain. `draw` has the luck of the domains, and `rng` that of marking."""
    items = np.arange(station.slopes.shape[1])
    domain = items % day.domains
    by_item = (draw.normal(0, day.domain_sd, (len(seen), day.domains)) * ~has_halo[:, None])[:, domain]
    table = station.marked(seen, rng, by_item)
    marks = table["score"].to_numpy().reshape(len(items), -1)
    marks = np.where(has_halo & (draw.random(marks.shape) < 0.5), marks[items - domain], marks)
    return table.assign(score=marks.ravel(), domain=np.repeat([f"D{d + 1}" for d in domain], len(seen)))


def _worth(station, place, shown, along, points, domain_sd):
    """The slope in logits that lowers this rater's expected marks by so many points, or as near as they can go."""

    # A domain's luck flattens the curve of marks. Gauss and Hermite's three points average over it.
    luck = domain_sd * np.sqrt(3) * np.array([[-1], [0], [1]])

    def short(logits):
        marks = station.expected((shown - logits * along + luck).ravel(), place)[0].reshape(len(luck), -1)
        before = station.expected((shown + luck).ravel(), place)[0].reshape(len(luck), -1)
        return np.polyfit(along, np.average(marks - before, axis=0, weights=[1, 4, 1]), 1)[0] + points

    return brentq(short, 0, 5) if short(5) < 0 < points else 5 * bool(points)


def make_exam(fair=False, **options):
    """A row for each mark, and the truth. Its `unit` is the typical slope, which `pooled` takes as 1.

    If it is `fair`, the same performances are marked and graded, with the same luck, by each station's average rater.
    """
    exam = Exam(**options)
    rng = np.random.default_rng(exam.seed)
    names = np.array([f"C{n:05d}" for n in range(1, exam.candidates + 1)])
    circuit = np.arange(exam.candidates) % exam.circuits
    ability = rng.normal(rng.normal(0, exam.circuit_sd, exam.circuits)[circuit], ABILITY_SD)
    raters = np.array([f"R{n:03d}" for n in range(1, exam.stations * exam.circuits + 1)]).reshape(exam.stations, -1)
    severity = rng.normal(0, exam.severity_sd, raters.shape)
    slopes = rng.lognormal(-0.1, 0.3, (exam.stations, 1, exam.items)) * rng.lognormal(
        0, CONSISTENCY_SD, (*raters.shape, 1)
    )
    tables, stations, day = [], [], exam.day and _Circumstances(exam, names, raters)
    ability = ability + day.ability if day else ability
    domains, sittings = _Domains(exam, names, ability), []
    for s in range(exam.stations):
        if exam.design == "mixed" and s and s % 4 == 0:
            circuit = rng.permutation(circuit)
        sittings.append(seen := _seen(exam, names, rng.normal(ability, LUCK_SD), circuit))
        stations.append(station := Station.drawn(exam, rng, raters[s], severity[s], slopes[s]))
        marking = station.average() if fair else station
        table = day.marked(marking, seen, rng) if day else marking.marked(seen, rng, domains.above(s, seen))
        tables.append(domains.named(s, table).assign(station=f"S{s + 1:02d}", max=exam.categories - 1))
    truth = {"ability": dict(zip(names, ability, strict=True)), "unit": np.exp(np.log(slopes).mean())}
    truth |= {"severity": dict(zip(raters.flat, severity.flat, strict=True)), "stations": stations}
    truth |= {"habits": day.habits, "in_group": day.in_group} if day else {}
    truth |= {"domains": domains.profiles.add(ability, axis=0), "seen": sittings}
    return pd.concat(tables, ignore_index=True), truth


class _Domains:
    """Abilities with the exam's correlations and one SD, whose mean is the overall ability."""

    def __init__(self, exam, names, ability):
        self.exam, self.rng, count = exam, np.random.default_rng([exam.seed, 1]), len(exam.correlations)
        self.profiles = pd.DataFrame(index=names)
        if count:
            covariance = np.array(exam.correlations) * ABILITY_SD**2 / np.mean(exam.correlations)
            drawn = self.rng.multivariate_normal(np.zeros(count), covariance, len(names))
            # Each candidate's draw is moved to the given mean, along the regression on that mean.
            drawn += np.outer(ability - drawn.mean(axis=1), covariance.mean(axis=0) / covariance.mean())
            self.profiles = pd.DataFrame(drawn - ability[:, None], names, [f"D{d + 1}" for d in range(count)])

    def _tested(self, station):
        items = np.arange(self.exam.items)
        turn = station * self.exam.items + items if self.exam.domains_by == "item" else station + 0 * items
        return self.profiles.columns[turn % self.profiles.shape[1]]

    def above(self, station, seen):
        """Ratings by items: how far the ability that each sees is above the performance."""
        if self.profiles.empty:
            return 0
        shown = self.profiles + self.rng.normal(0, self.exam.domain_luck_sd, self.profiles.shape)
        return shown.reindex(seen["candidate"], fill_value=0)[self._tested(station)].to_numpy()

    def named(self, station, table):
        if self.profiles.empty:
            return table
        return table.assign(domain=table["item"].map({f"Q{i}": d for i, d in enumerate(self._tested(station), 1)}))


def _seen(exam, names, performance, circuit):
    """A row for each rating, with the performance that was shown and the place of its rater at the station."""
    live = pd.DataFrame({"candidate": names, "circuit": circuit + 1, "shown": performance})
    rows = [live.assign(place=(circuit + n) % exam.circuits) for n in range(exam.marked_by)]
    for n, shown in enumerate(np.linspace(-0.6, 0.6, exam.videos), 1):
        places = np.arange(exam.circuits)
        rows.append(pd.DataFrame({"candidate": f"Video {n}", "circuit": places + 1, "shown": shown, "place": places}))
    return pd.concat(rows, ignore_index=True)


@dataclass(frozen=True)
class Station:
    """Arrays have a row for each rater. Marks follow equation 4 of Uto et al."""

    raters: np.ndarray
    slopes: np.ndarray
    location: np.ndarray
    steps: np.ndarray
    in_grades: np.ndarray

    @classmethod
    def drawn(cls, exam, rng, raters, severity, slopes):
        difficulty = rng.normal(rng.normal(exam.difficulty, 0.25), 0.6, exam.items)
        location = rng.normal(difficulty + severity[:, None], INTERACTION_SD)
        steps = rng.normal(0, 0.5, (exam.items, exam.categories - 1))
        steps = steps + rng.normal(0, 0.2, (exam.circuits, 1, exam.categories - 1))
        # A rater's severity in grades follows that in marks only in part.
        in_grades = rng.normal(severity / 2, exam.own_grading * exam.severity_sd)
        return cls(raters, slopes, location, steps - steps.mean(axis=2, keepdims=True), in_grades)

    def average(self):
        """With every rater as severe as their average, in marks and in grades. Their other habits stay."""
        location = self.location - self.location.mean(axis=1, keepdims=True) + self.location.mean()
        return replace(self, location=location, in_grades=0 * self.in_grades + self.in_grades.mean())

    def _logits(self, shown, place, by_item=0):
        above = (shown[:, None] + by_item - self.location[place])[..., None] - self.steps[place]
        return np.pad(np.cumsum(1.7 * self.slopes[place, :, None] * above, axis=2), ((0, 0), (0, 0), (1, 0)))

    def marked(self, seen, rng, by_item=0):
        shown, place = seen["shown"].to_numpy(), seen["place"].to_numpy()
        grades = 1 + np.searchsorted(GRADE_STARTS, rng.normal(shown - self.in_grades[place], GRADE_NOISE))
        logits = self._logits(shown, place, by_item)
        marks = np.argmax(logits + rng.gumbel(size=logits.shape), axis=2)
        ratings = seen[["candidate", "circuit"]].assign(rater=self.raters[place], **{"global": grades})
        table = ratings.join(pd.DataFrame(marks, columns=[f"Q{i + 1}" for i in range(marks.shape[1])]))
        return table.melt(list(ratings), var_name="item", value_name="score")

    def expected(self, shown, place):
        """For each performance, the percentage that its rater is expected to give, and the chance of each grade."""
        place = np.full(len(shown), place)
        chances = softmax(self._logits(shown, place), axis=2)
        reached = ndtr(((shown - self.in_grades[place])[:, None] - np.array(GRADE_STARTS)) / GRADE_NOISE)
        grades = -np.diff(reached, prepend=1, append=0, axis=1)
        return 100 * (chances @ np.linspace(0, 1, chances.shape[2])).mean(axis=1), grades
