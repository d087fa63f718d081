"""Who is affected by a change, by name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.report.blocks.formats import MISSING, decision_cell, number_cell, percent, share, tally
from app.report.blocks.kinds import Answer, Block, Bullets, Cell, Column, Headline, Headlines, Section, Table
from osce.exam.words import counted, listed
from osce.results import Result
from osce.results.standard import Decision, Outcome, Standard
from osce.standard.difference import Difference, Flip

_KINDS: dict[tuple[Decision | None, Decision | None], str] = {
    ("fail", "pass"): "From fail to pass",
    ("pass", "fail"): "From pass to fail",
    ("none", "fail"): "From no decision to fail",
    ("none", "pass"): "From no decision to pass",
}
_OTHER = "Other changes"


def difference(found: Difference, would: bool, result: Result | None = None) -> Iterator[Block]:
    """`would` words it for a change that has not been made. Whoever is in `result` is linked to their page."""
    kinds = {title: [flip for flip in found.flips if _kind(flip) == title] for title in (*_KINDS.values(), _OTHER)}
    verb = "would change" if would else "changed"
    moves = Counter(_move(flip) for flips in kinds.values() for flip in flips)
    counts = [f"{count:,} {move}" for move, count in moves.items()]
    text = (
        f"{counted(len(found.flips), 'decision')} {verb}: {listed(counts)}." if found.flips else f"No decision {verb}."
    )
    others = {"exam score": found.scores_changed, "band": len(found.rebanded)}
    others["reported mark"] = found.reported_changed if found.reported_changed != found.scores_changed else 0
    if found.why_no_pass_mark:
        yield Answer("There would be no pass mark.", " ".join(found.why_no_pass_mark))
    else:
        yield Answer(text, f"{tally(others)} {verb}." if any(others.values()) else "")
    yield Bullets(found.changes)
    yield Headlines(list(_headlines(found.before, found.after)))
    for title, flips in kinds.items():
        if flips:
            yield Section(title, [flips_table(title.lower().replace(" ", "-"), flips, result)])
    if found.rebanded:
        rebanded = flips_table("another-band", found.rebanded, result)
        yield Section("Another band", [rebanded], folded=len(found.rebanded) > 20)
    if found.rescored:
        yield Section("Another score, but the same decision", [flips_table("another-score", found.rescored, result)])


def _move(flip: Flip) -> str:
    """Such as "from no decision to deferred"."""
    was, now = _decision(flip.before, flip.outcome_before, None), _decision(flip.after, flip.outcome_after, None)
    return f"from {was.text} to {now.text}".lower()


def _kind(flip: Flip) -> str:
    return _KINDS.get((flip.before, flip.after), _OTHER)


def _headlines(before: Standard | None, after: Standard | None) -> Iterator[Headline]:
    has_forms = any(side and side.forms for side in (before, after))
    for label, field, show in (
        ("Mean pass mark" if has_forms else "Pass mark", "pass_mark", percent),
        ("Pass rate", "pass_rate", share),
        ("Fail", "failed", _count),
        ("Neither pass nor fail", "undecided", _count),
    ):
        was, now = (show(getattr(side, field, None)) for side in (before, after))
        yield Headline(
            label, now, "as before" if was == now else "not known before" if was == MISSING else f"from {was}"
        )


def _count(count: float | None) -> str:
    return MISSING if count is None else f"{count:,}"


def _decision(decision: Decision | None, outcome: Outcome | None, band: str | None) -> Cell:
    return replace(decision_cell(decision, outcome), aside=band or "") if decision else Cell("Not listed")


def flips_table(name: str, flips: Sequence[Flip], result: Result | None = None) -> Table:
    paths = {row.candidate: f"candidates/{n}" for n, row in enumerate(result.candidates if result else (), 1)}
    table = [
        (Column("Candidate"), [Cell(flip.candidate, path=paths.get(flip.candidate)) for flip in flips]),
        *([(Column("Name"), [Cell(flip.name or "") for flip in flips])] if any(flip.name for flip in flips) else []),
        (Column("Score before (%)", True), [number_cell(flip.score_before) for flip in flips]),
        (Column("Score after (%)", True), [number_cell(flip.score_after) for flip in flips]),
        (Column("Before"), [_decision(flip.before, flip.outcome_before, flip.band_before) for flip in flips]),
        (Column("After"), [_decision(flip.after, flip.outcome_after, flip.band_after) for flip in flips]),
        (Column("Why"), [Cell(" ".join(flip.reasons)) for flip in flips]),
    ]
    return Table.by_columns(name, table)
