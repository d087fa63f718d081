"""Whose scale the rater model's abilities are on."""

from collections.abc import Iterator

from app.report.blocks.formats import coded, decimal, span
from app.report.blocks.kinds import Block, Headline, Headlines, Notes, Section, Text
from osce.exam.words import counted, listed
from osce.results import Result
from osce.results.model import Anchoring

OWN_SCALE = "They are on this exam's own scale, so they cannot be compared with another exam's."
CONTRADICTED = ("station_anchor_contradicted", "item_anchor_contradicted")


def cohort_on_scale(found: Anchoring) -> str:
    low, high = found.mean_interval
    verdict = "weaker than" if high < 0 else "abler than" if low > 0 else "not clearly weaker or abler than"
    return (
        f"Abilities are on the scale of {found.scale}, whose candidates had a mean of 0. This cohort's mean is "
        f"{decimal(found.mean, signed=True)} ({span(found.mean_interval)}), so it is {verdict} that one."
    )


def anchors_in_words(result: Result) -> str:
    """What the anchors have shown or, until the fit has ended, what they are. It is empty if there are none."""
    if result.rater_model and result.rater_model.anchoring:
        return cohort_on_scale(result.rater_model.anchoring)
    unused = [finding.message for finding in coded(result, "anchors_unused")]
    return " ".join(unused) or str(result.settings.anchors or "")


def earlier_scale(result: Result) -> Iterator[Block]:
    """Nothing, for an exam that has no anchors."""
    notes = coded(result, "anchors_unused", *CONTRADICTED, "few_anchored_stations", "anchors_passed_over")
    if result.rater_model is None or (found := result.rater_model.anchoring) is None:
        yield Notes(notes)
        return
    figures = [
        Headline("Mean ability", decimal(found.mean, signed=True), f"95% interval {span(found.mean_interval)}"),
        Headline("Spread of ability (SD)", decimal(found.sd), f"95% interval {span(found.sd_interval)}"),
        Headline("Items anchored", f"{found.items:,}", f"at {counted(len(found.stations), 'station')}"),
    ]
    how = (
        f"Returning items are held to their estimates from {listed(found.sources)}. Each interval allows for the error "
        "in those estimates and for each year's different raters. All the candidates share that doubt, so they are "
        "told apart more surely than their own intervals suggest. If all the raters have grown stricter together, "
        "that looks like a weaker cohort."
    )
    blocks: list[Block] = [Text(cohort_on_scale(found)), Headlines(figures), Text(how), Notes(notes)]
    yield Section("On an earlier sitting's scale", blocks, "scale")
