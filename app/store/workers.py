"""Which workers are alive."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from app.store.tables import Queue, Worker, now


def beat(db: Session, name: str, queue: Queue, lost_after: timedelta) -> None:
    db.execute(delete(Worker).where((Worker.name == name) | (Worker.alive_until < now())))
    db.add(Worker(name=name, queue=queue, alive_until=now() + lost_after))


def alive_on(db: Session, host: str) -> bool:
    return (
        db.scalar(select(Worker.id).where(Worker.name.startswith(f"{host}:"), Worker.alive_until > now())) is not None
    )


def alive(db: Session) -> dict[Queue, int]:
    queues = db.scalars(select(Worker.queue).where(Worker.alive_until > now())).all()
    return {"standard": queues.count("standard"), "fit": queues.count("fit")}
