"""The cookies and the content policy across the way to another site and back, which only a browser enforces."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

import uvicorn
from playwright.sync_api import expect

from app.accounts import users
from app.config import Config
from app.jobs.queue import celery_app
from app.stack.serve import _bind
from app.web.application import create_app
from tests.openid import Provider, without_its_warnings
from tests.system.browsing import follow, press
from tests.system.conftest import chromium

pytestmark = without_its_warnings


@contextmanager
def web_server(provider, config, sessions):
    """In a thread, since signing in needs no Redis and no worker."""
    with _bind("127.0.0.1", 0) as listener:
        listener.listen()
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        config = Config(data_dir=config.data_dir, passwords=False, **provider.register(address))
        app = create_app(config, sessions, celery_app(f"redis+socket://{config.data_dir}/none.sock"))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        try:
            yield SimpleNamespace(address=address)
        finally:
            server.should_exit = True
            thread.join()


def leave(page):
    follow(page, page.get_by_role("link", name="Sign in with your institution"))


def authorize(page):
    page.get_by_placeholder("sub").fill("ada")
    press(page, "Authorize")


def test_joining_by_a_link_and_signing_in_from_two_tabs(config, sessions):
    with sessions.begin() as db:
        users.invite(db, "The tests", "Ada", "ada@example.org", "administrator", "invitation")
    with Provider() as provider, web_server(provider, config, sessions) as server, chromium(server) as browser:
        first, second = browser.new_page(), browser.new_page()
        first.goto("/join/invitation")
        leave(first)
        authorize(first)
        press(first, "Sign out")
        for tab, wanted in ((first, "/people"), (second, "/account")):
            tab.goto(wanted)
            leave(tab)
        for tab, heading in ((first, "Accounts"), (second, "Your account")):
            authorize(tab)
            expect(tab.get_by_role("heading", level=1)).to_have_text(heading)
        second.go_back()
        authorize(second)
        expect(second).to_have_url(f"{server.address}/")
        press(first, "Sign out")
        expect(first.get_by_role("heading", level=1)).to_have_text("Sign in")
