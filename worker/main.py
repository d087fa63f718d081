"""A Celery worker for one queue."""

import os
import threading
import warnings
from collections.abc import Callable

from celery import Celery, signals
from celery.exceptions import SecurityWarning

from app.config import Config
from app.jobs.queue import celery_app, commit_and_send
from app.store import database
from app.store.tables import Queue
from osce.irt.sampling.sampler import SCRATCH
from osce.runtime.scratch import sweep
from worker import tasks
from worker.attempt import Work, attempt, shutting_down
from worker.recovery import recover_forever


def run(config: Config, broker_url: str, name: Queue) -> None:
    sessions, queue = database.sessions(config), celery_app(broker_url)
    with sessions() as db:
        database.check_schema(db.connection())
    if name != "standard":
        # The pages and the standard come first when cores are short. Stan inherits this.
        os.nice(15)
        sweep(SCRATCH)
    for kind, work in tasks.by_kind(config.cache_dir).items():
        queue.task(name=kind)(_task(sessions, queue, kind, work))
    # Any receiver of this signal stops Celery from replacing the program's own logging.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_shutting_down.connect(lambda **_: shutting_down.set(), weak=False)
    # Run as root, Celery advises an option that `osce` does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    threading.Thread(target=recover_forever, args=(sessions, queue, name, config.lost_after), daemon=True).start()
    # One job at a time, in this process: Stan has processes of its own, and takes every core.
    options = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    queue.worker_main(["--quiet", "worker", f"--queues={name}", f"--hostname={name}-{os.getpid()}@%h", *options])


def _task(sessions: database.Sessions, queue: Celery, kind: str, work: Work) -> Callable[[int], None]:
    def task(job_id: int) -> None:
        attempt(sessions, job_id, kind, work)
        # Its end may have queued another.
        with sessions() as db:
            commit_and_send(db, queue)

    return task
