"""Mail from a real `osce serve`, which is killed at the worst moment."""

import os
import subprocess

import httpx2
import pytest

from tests.app.mail.office import ADDRESSES, NAMES
from tests.mailbox import HANG
from tests.support import eventually
from tests.system.server import OSCE


@pytest.mark.slow
def test_a_kill_loses_no_message_and_repeats_none(signed, send, deliver, mailbox, later, statuses, config, tmp_path):
    """It has no worker and no Redis, since mail needs neither."""
    mailbox.answers["DATA", ADDRESSES[2]] = HANG
    send()
    given = {"DATA_DIR": config.data_dir, "SMTP_URL": config.smtp_url, "MAIL_FROM": config.mail_from}
    given["BROKER_URL"] = f"redis+socket://{tmp_path}/none.sock"
    env = os.environ | {f"OSCE_{name}": str(value) for name, value in given.items()}
    with (tmp_path / "log").open("w") as log:
        server = subprocess.Popen([*OSCE, "serve", "--no-workers", "--port", "0"], env=env, stdout=log, stderr=log)
    try:
        eventually(lambda: len(mailbox.received) == 3 and "is running at" in (tmp_path / "log").read_text())
        assert NAMES[0] in httpx2.get(mailbox.received[0].link, trust_env=False, timeout=60).text
    finally:
        server.kill()
        server.wait()
    later(minutes=1)
    deliver()
    assert (statuses(), mailbox.addresses) == (["sent", "sent", "uncertain", "sent", "sent", "sent"], ADDRESSES)
    logged = (tmp_path / "log").read_text()
    assert "/sheet/{secret}" in logged and not any(each.link[-20:] in logged for each in mailbox.received)
