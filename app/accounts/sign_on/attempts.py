"""What is remembered while someone is away at the provider. An attempt ends once, in the browser that began it."""

from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.accounts import credentials
from app.store.tables import Credential, SignOnAttempt, now

LIFETIME = timedelta(minutes=30)


@dataclass(frozen=True)
class Departure:
    """The provider's page to which someone is sent, and the random values that tie their return to it."""

    url: str
    state: str
    nonce: str
    verifier: str


def begin(db: Session, departure: Departure, destination: str, link: Credential | None) -> None:
    db.execute(delete(SignOnAttempt).where(SignOnAttempt.created_at < now() - LIFETIME))
    invited = {"link_id": link.id, "user_id": link.user_id} if link else {}
    digest = _digest(departure.state, departure.verifier)
    db.add(SignOnAttempt(digest=digest, nonce=departure.nonce, destination=destination, **invited))
    db.commit()


def end(db: Session, state: str, verifier: str) -> SignOnAttempt | None:
    """None if it is unknown, too old or already over. It commits, so that no lock waits on the provider."""
    is_this = SignOnAttempt.digest == _digest(state, verifier), SignOnAttempt.created_at > now() - LIFETIME
    attempt = db.scalar(delete(SignOnAttempt).where(*is_this).returning(SignOnAttempt))
    # Otherwise a later rollback would try to read it again.
    db.expunge_all()
    db.commit()
    return attempt


def _digest(state: str, verifier: str) -> str:
    return credentials.digest(f"{state} {verifier}")
