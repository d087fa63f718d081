"""`osce serve` as a user runs it: real Redis, Celery workers and Stan, and a real browser."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.mailbox import Mailbox
from tests.system.browsing import PATIENCE
from tests.system.server import OSCE, Server

expect.set_options(timeout=PATIENCE)
THRIFT = [
    # With no graphics card, Chromium would imitate one, which is slower than drawing without.
    "--disable-gpu",
    "--in-process-gpu",
    # A test leaves each page before optimising its scripts, or collecting their garbage, would pay.
    "--js-flags=--no-opt --no-maglev --min-semi-space-size=64",
]


@pytest.fixture(scope="session", autouse=True)
def prepared():
    """So that no test's patience is spent on a first compile."""
    subprocess.run([*OSCE, "prepare", "--all"], check=True)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Mailbox() as mailbox:
        mail = {"OSCE_SMTP_URL": f"smtp://127.0.0.1:{mailbox.port}", "OSCE_MAIL_FROM": "Exams <exams@example.org>"}
        with Server(tmp_path_factory.mktemp("server"), **mail) as server:
            yield server


@pytest.fixture(scope="session")
def administrator(server):
    """The cookie of the administrator, whom it creates."""
    with chromium(server) as context:
        page = context.new_page()
        page.goto(server.setup_link)
        page.get_by_label("Your name").fill("Exam Office")
        page.get_by_label("Email address").fill("office@example.org")
        page.get_by_label("Password").fill("a long enough password")
        page.get_by_role("button", name="Create and sign in").click()
        expect(page.get_by_role("heading", name="Exams").or_(page.get_by_text("No exams yet")).first).to_be_visible()
        return context.storage_state()


@pytest.fixture(scope="module")
def browser(server, administrator):
    """No longer than a module, since Playwright's event loop would stand in the way of a later install's."""
    with chromium(server, storage_state=administrator) as context:
        yield context


@contextmanager
def chromium(server, **options):
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    launch = {"executable_path": program, "args": THRIFT}
    with sync_playwright() as playwright, playwright.chromium.launch(**launch) as own:
        context = own.new_context(base_url=server.address, viewport={"width": 1280, "height": 900}, **options)
        context.set_default_timeout(PATIENCE)
        yield context


@pytest.fixture
def page(browser, server):
    """Fails its test on a script error, a breach of the content policy, or a request to anywhere else."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error.message))
    # A form that is shown again with its errors has the status 422, which is no fault.
    page.on("console", lambda said: said.type == "error" and "422" not in said.text and faults.append(said.text))
    page.on("request", lambda request: request.url.startswith((server.address, "data:")) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []
