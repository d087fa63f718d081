"""A Celery worker for one kind of job."""

import os
import threading
import warnings
from functools import partial

from celery import signals
from celery.exceptions import SecurityWarning

from app.config import Config
from app.jobs.queue import celery_app
from app.store import database
from app.store.tables import JobKind
from worker import tasks
from worker.attempt import Work, attempt, shutting_down
from worker.recovery import recover_forever


def run(config: Config, broker_url: str, kind: JobKind) -> None:
    sessions, queue = database.sessions(config), celery_app(broker_url)
    work: Work = tasks.set_standard if kind == "standard" else partial(tasks.fit_model, config.cache_dir)
    if kind != "standard":
        # The pages and the standard come first when cores are short. Stan inherits this.
        os.nice(15)

    def task(job_id: int) -> None:
        attempt(sessions, job_id, work)

    queue.task(name=kind)(task)
    # Any receiver of this signal stops Celery from replacing the program's own logging.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_shutting_down.connect(lambda **_: shutting_down.set(), weak=False)
    # Run as root, Celery advises an option that `osce` does not have.
    warnings.simplefilter("ignore", SecurityWarning)
    threading.Thread(target=recover_forever, args=(sessions, queue), daemon=True).start()
    # One job at a time, in this process: Stan has processes of its own, and takes every core.
    options = ["--pool=solo", "--without-gossip", "--without-mingle", "--without-heartbeat"]
    queue.worker_main(["--quiet", "worker", f"--queues={kind}", f"--hostname={kind}@%h", *options])
