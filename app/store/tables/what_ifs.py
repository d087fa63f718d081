"""Changes that someone has tried. They are no part of the exam's record."""

from sqlalchemy import String
from sqlalchemy.orm import Mapped, mapped_column

from app.store.tables.base import Base, of_exam


class WhatIf(Base):
    __tablename__ = "what_ifs"

    exam_id: Mapped[int] = of_exam()
    key: Mapped[str] = mapped_column(String(32), unique=True)
    """Random, so that its address says nothing of what was tried."""
    revision: Mapped[int]
    under_pseudonyms: Mapped[bool]
    """Whether its author saw pseudonyms, and so whether the proposal has those in place of names."""
    proposal: Mapped[str]
    """A `Proposal`, as JSON."""
