"""The forms that have been sent lately, so that one which arrives twice acts once."""

from datetime import timedelta

from sqlalchemy import delete, select, update
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from app.store.tables import Submission, now

# A form is good only for as long as its sign-in, which is shorter than this.
_KEPT_FOR = timedelta(days=1)


def claim(db: Session, digest: str) -> bool:
    """Whether this is its first arrival. It commits, so that a second arrival sees it at once."""
    try:
        db.execute(delete(Submission).where(Submission.created_at < now() - _KEPT_FOR))
        db.add(Submission(digest=digest))
        db.commit()
    except IntegrityError:
        db.rollback()
        return False
    return True


def outcome(db: Session, digest: str) -> str | None:
    """Where the first arrival was sent on to. It is empty if it was shown a page, and None while it is under way."""
    return db.scalar(select(Submission.location).filter_by(digest=digest))


def finish(db: Session, digest: str, location: str) -> None:
    db.execute(update(Submission).filter_by(digest=digest).values(location=location))


def release(db: Session, digest: str) -> None:
    """It changed nothing, so it may be tried again."""
    db.execute(delete(Submission).filter_by(digest=digest))
