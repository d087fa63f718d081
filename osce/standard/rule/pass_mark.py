"""From the cuts to a `Judge`: the SEM, what the rule adds for it, and the minimum of stations."""

import math
from dataclasses import dataclass, replace

import numpy as np

from osce.exam.choices.changes import BorrowCuts
from osce.exam.choices.regulations import PassingLine
from osce.exam.choices.settings import Settings
from osce.exam.grouping import Floats
from osce.standard.cuts.reliability import cronbach_alpha, standard_error_of_measurement
from osce.standard.cuts.second_stage import lengthening
from osce.standard.rule.additions import total_added
from osce.standard.rule.judge import Judge, Recall
from osce.standard.rule.minimum import expected_share, nearest_count, passing_line
from osce.standard.scoring.scores import Scores


@dataclass(frozen=True)
class Reliability:
    alpha: float | None
    sem: float | None

    @classmethod
    def of(cls, scores: Scores, cuts: Floats, settings: Settings) -> "Reliability":
        """Of the whole exam or, if it is sequential, of its first stage, which everyone takes."""
        parts = scores.parts(cuts)
        sem = _given_sem(scores, settings)
        return cls(cronbach_alpha(*parts), standard_error_of_measurement(*parts) if sem is None else sem)

    def of_both_stages(self, scores: Scores) -> "Reliability":
        """Projected by Spearman and Brown's formula, since those who are recalled are too alike to measure it on."""
        if not scores.seating.second.any():
            return self
        factor = lengthening(scores)
        alpha = (
            self.alpha and self.alpha / (self.alpha + (1 - self.alpha) * factor**2) if (self.alpha or 0) > 0 else None
        )
        return Reliability(alpha, self.sem and self.sem * factor)


def _given_sem(scores: Scores, settings: Settings) -> float | None:
    """A resit is too small and too narrow to have one of its own. An SEM goes as one over the root of the length."""
    if (signed := settings.kept_standard) and signed.cuts.keys() >= set(scores.seating.first_labels):
        return signed.sem
    for change in reversed(settings.changes):
        if isinstance(change, BorrowCuts) and change.sem is not None:
            return change.sem * math.sqrt((change.length or len(change.cuts)) / scores.seating.lengths.mean())
    return None


def judge_of(
    scores: Scores, cuts: Floats, domain_cuts: Floats, settings: Settings, error: float | None
) -> Judge | None:
    """`error` is that of the standard. None if the rule needs a figure that cannot be worked out."""
    rule, seating = settings.rule, scores.seating
    first = Reliability.of(scores, cuts, settings) if rule.sem_added or rule.recall_sems else Reliability(None, None)
    added = total_added(settings, first.of_both_stages(scores).sem, error)
    to_pass = total_added(settings, first.sem, error)
    if added is None or to_pass is None or (rule.recall_sems and first.sem is None):
        return None
    recall = None
    if rule.recall_sems is not None:
        recall = Recall(to_pass, to_pass + (rule.recall_sems - rule.sem_added) * (first.sem or 0))
    critical = seating.blueprint.by_label(dict.fromkeys(rule.critical_stations), seating.labels)
    judge = Judge(scores, cuts, domain_cuts, added, rule, 0, np.isin(seating.labels, list(critical)), recall)
    if rule.minimum_stations != "derived":
        return replace(judge, minimum=rule.minimum_stations)
    if (line := line_of(judge, settings)) is None:
        return None
    return replace(judge, minimum=nearest_count(expected_share(line, judge), seating.lengths))


def line_of(judge: Judge, settings: Settings) -> PassingLine | None:
    return (settings.kept_standard and settings.kept_standard.passing_line) or passing_line(judge)
