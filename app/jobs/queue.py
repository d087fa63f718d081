"""The message broker. Each kind of job has a task of the same name."""

import logging
import os
import re
import ssl
from datetime import timedelta

from celery import Celery
from kombu.exceptions import OperationalError
from sqlalchemy.orm import Session

from app.jobs.kinds import KINDS
from app.store import jobs

TIME_LIMIT = timedelta(hours=12)
# Celery's command line, which starts each worker, also reads the last five, with no prefix.
_CELERY_VARIABLES = re.compile(r"CELERY_\w+|APP|BROKER_URL|CONFIG_MODULE|LOADER|RESULT_BACKEND")
_CHECKED = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
log = logging.getLogger(__name__)


def celery_app(broker_url: str) -> Celery:
    # They are meant for some other program, and Celery has no option that stops them outranking these settings.
    for name in [name for name in os.environ if _CELERY_VARIABLES.fullmatch(name)]:
        del os.environ[name]
    app = Celery("osce", broker=broker_url, set_as_current=False, fixups=[])
    app.conf.update(
        # With no options, kombu checks nothing. A URL's own replace these, and then redis-py checks both by default.
        broker_use_ssl=_CHECKED if broker_url.startswith("rediss://") else False,
        task_acks_late=True,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        broker_connection_max_retries=None,
        broker_transport_options={
            # Below the time limit, Redis would deliver a healthy long fit a second time.
            "visibility_timeout": 2 * TIME_LIMIT.total_seconds(),
            "socket_connect_timeout": 2,
        },
    )
    return app


def is_reachable(queue: Celery) -> bool:
    return connection_error(queue) is None


def connection_error(queue: Celery) -> OperationalError | None:
    try:
        with queue.connection_for_write(transport_options={"socket_timeout": 2}) as connection:
            connection.ensure_connection(max_retries=0)
    except OperationalError as error:
        return error
    return None


def commit_and_send(db: Session, queue: Celery) -> None:
    """Commit, and only then send a message for each job that needs one.

    If Redis is down the job is still safe in the database, and a worker's recovery sends it later.
    """
    unsent = jobs.take_unsent(db)
    db.commit()
    if not unsent:
        return
    try:
        with queue.connection_for_write(transport_options={"max_retries": 0, "socket_timeout": 2}) as connection:
            for job_id, kind in unsent:
                queue.send_task(kind, args=[job_id], queue=KINDS[kind].queue, connection=connection)
                log.info("Job sent.", extra={"job_id": job_id})
    except OperationalError:
        log.warning("Redis cannot be reached. Queued jobs will be sent again.")
