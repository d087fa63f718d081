"""Find work that was lost with a worker or a message, and queue it again. Every worker runs this."""

import logging
import time

from celery import Celery

from app.jobs.queue import commit_and_send
from app.store import jobs
from app.store.database import Sessions

INTERVAL_SECONDS = 10
log = logging.getLogger(__name__)


def recover_forever(sessions: Sessions, queue: Celery) -> None:
    while True:
        try:
            with sessions() as db:
                jobs.requeue_lost(db)
                commit_and_send(db, queue)
        except Exception:
            log.exception("Lost jobs could not be looked for. Trying again shortly.")
        time.sleep(INTERVAL_SECONDS)
