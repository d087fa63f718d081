"""What joins the sittings of a series. All but the matches can be worked out again from the exams."""

from sqlalchemy import ForeignKey, String
from sqlalchemy.orm import Mapped, mapped_column

from app.store.tables.base import IDS_USED_ONCE, Base, CompressedText, of_exam
from osce.series.matches import Action, Of


class NameMatch(Base):
    """What an officer said of a station or a rater of one exam. Rows are only added, so they are the trail too."""

    __tablename__ = "name_matches"
    __table_args__ = IDS_USED_ONCE

    exam_id: Mapped[int] = of_exam()
    of: Mapped[Of] = mapped_column(String(16))
    action: Mapped[Action] = mapped_column(String(16))
    name: Mapped[str]
    to: Mapped[str]
    who: Mapped[str]


class StoredDigest(Base):
    __tablename__ = "digests"

    revision_id: Mapped[int] = mapped_column(ForeignKey("revisions.id", ondelete="CASCADE"), index=True)
    stamp: Mapped[str]
    """All else that it depends on."""
    digest: Mapped[str | None] = mapped_column(CompressedText)
    """Null for a revision in which nobody has a station score."""


class StoredSeries(Base):
    """A series as it is for those who can open one set of its exams."""

    __tablename__ = "series"

    series_key: Mapped[str] = mapped_column(index=True)
    key: Mapped[str] = mapped_column(index=True)
    """A hash of all that it depends on."""
    result: Mapped[str | None] = mapped_column(CompressedText, deferred=True)
    refusal: Mapped[str | None]
