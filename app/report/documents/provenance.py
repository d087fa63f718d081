"""Where a result came from: what it replaces, what the committee said, each revision's reason, and the record."""

from collections.abc import Iterator, Sequence

from app.report.blocks.formats import moment
from app.report.blocks.kinds import Block, Bullets, Cell, Column, Section, Table, Text
from app.report.documents.dossier import Dossier, Minute, Replaced
from app.report.pages.sections import verdict
from app.report.pages.sections.difference import flips_table
from osce.exam.choices.settings_words import corrections_in_words, settings_in_words
from osce.exam.words import agreeing, counted, day

_MOST_CHANGES = 8


def replacement(dossier: Dossier, earlier: Replaced) -> str:
    verb = "replace" if dossier.signature else "would replace"
    flips = len(earlier.flips)
    differ = f"{counted(flips, 'decision')} {agreeing(flips, 'differs', 'differ')}" if flips else "No decision differs"
    return (
        f"These results {verb} revision {earlier.revision}, which {earlier.who} signed on {day(earlier.at)}. {differ}."
    )


def since_last_signed(dossier: Dossier) -> Iterator[Block]:
    if earlier := dossier.replaces:
        flips = [flips_table("since-last-signed", earlier.flips)] if earlier.flips else []
        yield Section(f"Since revision {earlier.revision} was signed", [Text(replacement(dossier, earlier)), *flips])


def what_was_said(dossier: Dossier) -> Iterator[Block]:
    current = [minute for minute in dossier.minutes if minute.revision == dossier.revision]
    earlier = [minute for minute in dossier.minutes if minute.revision != dossier.revision]
    if current:
        yield Section(f"On this revision ({dossier.revision})", [minutes_table(dossier, current)])
    if earlier:
        caution = (
            "This was said of earlier results, and may since have been overturned. "
            "What is in force is in the pass rule, and under the changes by the board."
        )
        yield Section("On earlier revisions", [Text(caution), minutes_table(dossier, earlier)])


def minutes_table(dossier: Dossier, minutes: Sequence[Minute]) -> Table:
    def kind(minute: Minute) -> str:
        return (
            "Comment" if not minute.is_outcome else "Decided" if minute.revision == dossier.revision else "Decided then"
        )

    rows = [
        [Cell(m.about), Cell(kind(m)), Cell(m.text), Cell(m.who), Cell(moment(m.at)), Cell(str(m.revision), m.revision)]
        for m in minutes
    ]
    columns = [*map(Column, ("About", "Kind", "Said", "By", "When")), Column("Revision", True)]
    return Table("minutes", columns, rows)


def each_revision(dossier: Dossier) -> Iterator[Block]:
    """There is nothing to tell of an exam that was never revised."""
    for step in dossier.steps if len(dossier.steps) > 1 else ():
        lines, reason = step.changes, f" Reason: {step.reason}" if step.reason else ""
        if len(lines) > _MOST_CHANGES:
            lines = [*lines[: _MOST_CHANGES - 1], f"The workbook has {len(lines) - _MOST_CHANGES + 1:,} more."]
        yield Section(
            f"Revision {step.revision}", [Text(f"By {step.who}, on {moment(step.at)}.{reason}"), Bullets(lines)]
        )


def revisions_table(dossier: Dossier) -> Table:
    rows = [
        [Cell(str(s.revision), s.revision), Cell(moment(s.at)), Cell(s.who), Cell("\n".join(s.changes)), Cell(s.reason)]
        for s in dossier.steps
    ]
    return Table("revisions", [Column("Revision", True), *map(Column, ("When", "By", "What changed", "Reason"))], rows)


def record_table(dossier: Dossier, brief: bool = False) -> Table:
    """The `brief` one leaves out the corrections and the board's changes, which a pack lists in their own places."""
    result, model, signature = dossier.result, dossier.result.rater_model, dossier.signature
    software = result.software | (model.software if model else {})
    facts = [
        ("Exam", f"{dossier.name}{' (simulated data)' if dossier.simulated else ''}"),
        ("Revision", str(dossier.revision or "")),
        ("Status", dossier.status),
        ("Statement", signature.statement if signature else ""),
        ("Pass rule", verdict.rule(result)),
        *((f"SHA-256 of {name}", digest) for name, digest in dossier.files.items()),
        *(("Setting", sentence) for sentence in settings_in_words(result.settings).values()),
        *(() if brief else _rulings(dossier)),
        ("Rater model", model.model if model else ""),
        ("Seed", str(result.settings.model.seed)),
        ("Software", ", ".join(f"{name} {version}" for name, version in software.items())),
    ]
    return Table("record", [Column("Record"), Column("Is")], [[Cell(name), Cell(fact)] for name, fact in facts if fact])


def _rulings(dossier: Dossier) -> Iterator[tuple[str, str]]:
    settings = dossier.result.settings
    yield from (("Change by the board", f"{change} Reason: {change.reason}") for change in settings.changes)
    yield from (("Correction", said) for _, said in corrections_in_words(settings))
