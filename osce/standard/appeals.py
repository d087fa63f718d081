"""After a sign-off, the signed standard is kept, so that one candidate's appeal moves nobody else."""

from collections.abc import Iterator

from osce.exam.choices.settings import Settings, SignedStandard
from osce.exam.ratings import Ratings
from osce.findings import about_board
from osce.findings.finding import Finding
from osce.results.standard import Standard
from osce.standard.judgement import Judgement, set_standard
from osce.standard.rule.rounding import TIE
from osce.standard.scoring.scores import Scores

_WORTH_OF_MARKS = {"maxima", "values", "weights", "blanks"}


def with_signed_standard(settings: Settings, revision: int, signed: Settings, standard: Standard) -> Settings:
    """The settings, holding the figures that were signed. They hold none if the marks are now worth something else."""
    if _changes_worth(signed, settings):
        return settings.model_copy(update={"signed_standard": None})
    figures = SignedStandard(
        revision=revision,
        cuts={station.label: station.cut for station in standard.stations if station.cut is not None},
        domain_cuts={domain.domain: domain.cuts for domain in standard.domains},
        sem=(standard.first_stage or standard).sem,
        passing_line=standard.minimum and standard.minimum.line,
        standard=signed.standard,
        linking=signed.linking,
        changes=signed.changes,
    )
    return settings.model_copy(update={"signed_standard": figures})


def _changes_worth(signed: Settings, settings: Settings) -> bool:
    before, after = (each.sheets.model_dump(include=_WORTH_OF_MARKS) for each in (signed, settings))
    return before != after


def kept_standard_findings(scores: Scores, ratings: Ratings, settings: Settings, kept: Judgement) -> Iterator[Finding]:
    """If keeping the standard makes any difference, what deriving it again would do."""
    if (signed := settings.kept_standard) is None or kept.standard is None or kept.standard.pass_mark is None:
        return
    derived = set_standard(scores, ratings, settings.model_copy(update={"signed_standard": None}))
    pass_mark = derived.standard.pass_mark if derived.standard else None
    pairs = zip(kept.stations, derived.stations, strict=True)
    moved = any(abs((was.cut or 0) - (now.cut or 0)) > TIE for was, now in pairs)
    if moved or pass_mark is None or abs(pass_mark - kept.standard.pass_mark) > TIE:
        rows = zip(kept.candidates, derived.candidates, strict=True)
        flips = [was.candidate for was, now in rows if was.decision != now.decision]
        yield about_board.standard_kept(signed.revision, kept.standard.pass_mark, pass_mark, flips)
