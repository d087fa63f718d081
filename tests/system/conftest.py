"""`osce serve` as a user runs it: real Redis, Celery workers and Stan, and a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.system.server import Server

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture(scope="session")
def browser(server):
    """Signed in as the administrator, whom it creates."""
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = chromium.new_context(base_url=server.address, viewport={"width": 1280, "height": 900})
        page = context.new_page()
        page.goto(server.setup_link)
        page.get_by_label("Your name").fill("Exam Office")
        page.get_by_label("Email address").fill("office@example.org")
        page.get_by_label("Password").fill("a long enough password")
        page.get_by_role("button", name="Create and sign in").click()
        expect(page.get_by_role("heading", name="No exams yet")).to_be_visible()
        yield context
        chromium.close()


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
