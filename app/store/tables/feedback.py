"""What the office has chosen for an exam's sheets and letters. It holds for every revision."""

from sqlalchemy import ForeignKey, String, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from app.store.tables.base import Base, of_exam


class FeedbackChoices(Base):
    __tablename__ = "feedback_choices"

    exam_id: Mapped[int] = mapped_column(ForeignKey("exams.id", ondelete="CASCADE"), unique=True)
    choices: Mapped[str]
    """A `Feedback`, as JSON."""
    logo: Mapped[bytes | None] = mapped_column(deferred=True)
    """Always a small PNG, whatever was uploaded."""


class ReadComment(Base):
    """That the office has approved a rater's comment, or held it back. One with no row is on no sheet."""

    __tablename__ = "read_comments"
    __table_args__ = (UniqueConstraint("exam_id", "key"),)

    exam_id: Mapped[int] = of_exam()
    key: Mapped[str] = mapped_column(String(32))
    """A digest of its candidate and station, and then one of its words."""
    held: Mapped[bool]
