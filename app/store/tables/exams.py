"""An exam and all that belongs to it: its files, revisions, jobs, people and record."""

import secrets
from datetime import date, datetime
from typing import Any, Literal

from sqlalchemy import (
    JSON,
    Column,
    ForeignKey,
    String,
    Table,
    UniqueConstraint,
    false,
)
from sqlalchemy.orm import Mapped, mapped_column, relationship

from app.store.tables.accounts import User
from app.store.tables.base import IDS_USED_ONCE, Base, CompressedText, of_exam

JobKind = Literal["standard", "ratings", "fit", "comparison"]
"""The kinds of job that a revision has."""
JobState = Literal["queued", "running", "done", "failed", "cancelled"]
Queue = Literal["standard", "fit"]
ExamRole = Literal["officer", "member", "examiner"]
RemarkKind = Literal["comment", "outcome"]
TextKind = Literal["remark", "reason", "statement", "name", "flag", "released"]
"""The text of one that is `released` is the key of a finding."""


class Exam(Base):
    __tablename__ = "exams"
    __table_args__ = IDS_USED_ONCE

    name: Mapped[str]
    simulated: Mapped[bool]
    secret: Mapped[str] = mapped_column(default=secrets.token_hex)
    """The key to its pseudonyms."""
    export: Mapped[str | None]
    """The layout of its export for student records, as JSON."""
    series: Mapped[str | None]
    series_key: Mapped[str | None] = mapped_column(index=True)
    """The same for two spellings of a series' name."""
    sat_on: Mapped[date | None]

    revisions: Mapped[list["Revision"]] = relationship(back_populates="exam", order_by="Revision.number")
    sign_offs: Mapped[list["SignOff"]] = relationship(order_by="SignOff.id", viewonly=True)
    marks: Mapped[list["Marks"]] = relationship(order_by="Marks.id", viewonly=True)
    shared_texts: Mapped[list["TypedText"]] = relationship(
        primaryjoin="and_(Exam.id == TypedText.exam_id, TypedText.shared)", viewonly=True
    )


class File(Base):
    """Uploaded bytes, which never change."""

    __tablename__ = "files"

    exam_id: Mapped[int] = of_exam()
    name: Mapped[str]
    sha256: Mapped[str]
    size: Mapped[int]
    content: Mapped[bytes] = mapped_column(deferred=True)


class Marks(Base):
    """What was read from some files. It never changes, and revisions that differ only in their rule share it."""

    __tablename__ = "marks"

    exam_id: Mapped[int] = of_exam()
    reading: Mapped[str] = mapped_column(CompressedText, deferred=True)
    ratings: Mapped[bytes | None] = mapped_column(deferred=True)
    """See `packing`. There are none while there are problems."""


revision_files = Table(
    "revision_files",
    Base.metadata,
    Column("revision_id", ForeignKey("revisions.id", ondelete="CASCADE"), primary_key=True),
    Column("file_id", ForeignKey("files.id", ondelete="CASCADE"), primary_key=True),
)


class Revision(Base):
    """Files and settings, and what they give. It is a draft until it has jobs: it has problems, or awaits a check."""

    __tablename__ = "revisions"
    __table_args__ = (UniqueConstraint("exam_id", "number"),)

    exam_id: Mapped[int] = of_exam()
    number: Mapped[int]
    who: Mapped[str]
    reason: Mapped[str]
    settings: Mapped[str]
    """JSON as it was given, which in a draft may be what is wrong."""
    problems: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    marks_id: Mapped[int] = mapped_column(ForeignKey("marks.id"), nullable=True)
    """Never null, but SQLite cannot add that rule to a table that it already has."""
    fit_id: Mapped[int | None] = mapped_column(ForeignKey("fits.id", ondelete="SET NULL"))
    comparison_id: Mapped[int | None] = mapped_column(ForeignKey("fits.id", ondelete="SET NULL"))
    result: Mapped[str | None] = mapped_column(CompressedText, deferred=True)
    """Once the revision is signed, its sign-off's copy is shown instead."""
    adjustment: Mapped[str | None] = mapped_column(deferred=True)
    """What the model of ratings adds to the result: raters' severity, and whether it decided anyone's result."""
    # Copied from the result, so that listing exams need not open each one.
    candidates: Mapped[int | None]
    pass_mark: Mapped[float | None]
    pass_rate: Mapped[float | None]
    discarded: Mapped[bool] = mapped_column(default=False, server_default=false())
    """A draft that was given up. It stays in the history, and nothing is built on it."""

    exam: Mapped[Exam] = relationship(back_populates="revisions")
    marks: Mapped[Marks] = relationship()
    files: Mapped[list[File]] = relationship(secondary=revision_files, order_by=File.id)
    fit: Mapped["StoredFit | None"] = relationship(foreign_keys=fit_id)
    comparison: Mapped["StoredFit | None"] = relationship(foreign_keys=comparison_id)
    jobs: Mapped[list["Job"]] = relationship(back_populates="revision")
    sign_off: Mapped["SignOff | None"] = relationship(back_populates="revision")

    @property
    def fits(self) -> list["StoredFit"]:
        return [fit for fit in (self.fit, self.comparison) if fit]


class StoredFit(Base):
    """Shared by every revision of an exam that has the same ratings, model and seed."""

    __tablename__ = "fits"
    __table_args__ = (UniqueConstraint("exam_id", "ratings_digest", "model", "seed"),)

    exam_id: Mapped[int] = of_exam()
    ratings_digest: Mapped[str]
    model: Mapped[str]
    """A model's name, or "comparison" for them all."""
    seed: Mapped[int]
    result: Mapped[str | None] = mapped_column(deferred=True)

    job: Mapped["Job"] = relationship(back_populates="fit")


class Job(Base):
    """The truth about a piece of work. A message in Redis only says which job to look at."""

    __tablename__ = "jobs"
    __table_args__ = IDS_USED_ONCE

    kind: Mapped[str] = mapped_column(String(16))
    """One of `app.jobs.kinds.KINDS`."""
    subject: Mapped[dict[str, Any] | None] = mapped_column(JSON)
    """What it is about, where its exam and its revision do not say."""
    exam_id: Mapped[int | None] = mapped_column(ForeignKey("exams.id", ondelete="CASCADE"), index=True)
    revision_id: Mapped[int | None] = mapped_column(ForeignKey("revisions.id", ondelete="CASCADE"), index=True)
    fit_id: Mapped[int | None] = mapped_column(ForeignKey("fits.id", ondelete="CASCADE"), unique=True)
    state: Mapped[JobState] = mapped_column(String(16), default="queued", index=True)
    attempts: Mapped[int] = mapped_column(default=0)
    claim: Mapped[str | None]
    """Held by the one worker that may write to this job."""
    sent_at: Mapped[datetime | None]
    heartbeat_at: Mapped[datetime | None]
    stage: Mapped[str | None]
    fraction: Mapped[float | None]
    seconds_left: Mapped[float | None]
    error: Mapped[str | None]

    revision: Mapped[Revision | None] = relationship(back_populates="jobs")
    fit: Mapped[StoredFit | None] = relationship(back_populates="job")


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str]
    queue: Mapped[Queue] = mapped_column(String(16))
    alive_until: Mapped[datetime]


class Member(Base):
    __tablename__ = "members"
    __table_args__ = (UniqueConstraint("exam_id", "user_id"),)

    exam_id: Mapped[int] = of_exam()
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    role: Mapped[ExamRole] = mapped_column(String(16))
    pseudonyms: Mapped[bool]

    user: Mapped[User] = relationship()


class TypedText(Base):
    """Something that a person typed about an exam, and whether they have shared it with readers under pseudonyms."""

    __tablename__ = "typed_texts"

    exam_id: Mapped[int] = of_exam()
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    kind: Mapped[TextKind] = mapped_column(String(16))
    text: Mapped[str]
    shared: Mapped[bool]


# Triggers let no row of the tables below, of `files` or of `marks` be changed, or be deleted apart from its exam.


class Remark(Base):
    __tablename__ = "remarks"

    exam_id: Mapped[int] = of_exam()
    revision: Mapped[int]
    key: Mapped[str]
    title: Mapped[str]
    kind: Mapped[RemarkKind] = mapped_column(String(16))
    text: Mapped[str]
    who: Mapped[str]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))


class Confirmation(Base):
    """That an assumption about the files is right."""

    __tablename__ = "confirmations"

    exam_id: Mapped[int] = of_exam()
    digest: Mapped[str]
    who: Mapped[str]


class SignOff(Base):
    __tablename__ = "sign_offs"

    exam_id: Mapped[int] = of_exam()
    # Deferred, so that it is the exam's deletion which takes this row, and never the revision's alone.
    revision_id: Mapped[int] = mapped_column(
        ForeignKey("revisions.id", deferrable=True, initially="DEFERRED"), unique=True
    )
    exam_name: Mapped[str | None]
    who: Mapped[str]
    keep_until: Mapped[date]
    record: Mapped[str] = mapped_column(deferred=True)
    result: Mapped[str | None] = mapped_column(CompressedText, deferred=True)
    """The rest of what was shown when it was signed: the lines, the quality measures and the findings."""

    revision: Mapped[Revision] = relationship(back_populates="sign_off")


class Event(Base):
    __tablename__ = "events"

    exam_id: Mapped[int | None] = mapped_column(ForeignKey("exams.id", ondelete="CASCADE"), index=True)
    revision: Mapped[int | None]
    who: Mapped[str]
    action: Mapped[str]
    detail: Mapped[str]
