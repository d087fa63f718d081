"""Every worker runs this: it says that it is alive, and queues again what was lost with a worker or a message."""

import logging
import os
import socket
import time
from datetime import timedelta

from celery import Celery

from app.jobs.queue import commit_and_send, is_reachable
from app.store import jobs, workers
from app.store.database import Sessions
from app.store.tables import Queue

log = logging.getLogger(__name__)


def recover_forever(sessions: Sessions, queue: Celery, serving: Queue, lost_after: timedelta) -> None:
    name = f"{socket.gethostname()}:{os.getpid()}"
    while True:
        try:
            # One that is cut off from Redis can take no job, and so is as good as gone.
            reachable = is_reachable(queue)
            with sessions() as db:
                if reachable:
                    workers.beat(db, name, serving, lost_after)
                jobs.requeue_lost(db, lost_after)
                commit_and_send(db, queue)
        except Exception:
            log.exception("Lost jobs could not be looked for. Trying again shortly.")
        time.sleep(lost_after.total_seconds() / 3)
