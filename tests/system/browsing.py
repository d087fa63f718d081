"""What a user does in the browser."""

from playwright.sync_api import expect

from app.web.pages.menu import MENU
from tests.support import upload

PATIENCE = 120_000
"""In milliseconds. It only stops a hang: it measures nothing."""


def choose(page, table, model="none"):
    """Fills in the form for an upload. No rater model is fitted unless the test asks for one."""
    file = upload(table)
    page.goto("/upload")
    page.get_by_label("Files of marks").set_input_files(
        {"name": file.name, "mimeType": "text/csv", "buffer": file.content}
    )
    page.get_by_text("Pass rule and model").click()
    page.locator("select[name=model]").select_option(model)


def send(page, table, confirm=True, model="none"):
    choose(page, table, model)
    press(page, "Upload and check")
    if confirm:
        accept(page)


def accept(page):
    press(page, "This is right: analyse")
    settled(page)


def settled(page):
    """A page reloads itself as each job ends, and a click that is made just then is lost."""
    expect(page.locator("#status")).to_have_text("Analysed")
    page.wait_for_load_state()


def follow(page, target):
    """Clicks it, and waits until the page that it leads to has loaded and has run its scripts."""
    with page.expect_navigation():
        target.click()


def press(page, name):
    follow(page, page.get_by_role("button", name=name).first)


def open_tab(page, name):
    section = next(section for section, pages in MENU.items() if name in [each.title for each in pages])
    follow(page, page.get_by_role("navigation", name="Sections").get_by_role("link", name=section))
    if name != section:
        pages = page.get_by_role("navigation", name=section)
        if next(each for each in MENU[section] if each.title == name).is_technical:
            pages.get_by_text("Technical views").click()
        follow(page, pages.get_by_role("link", name=name))
    expect(page.locator("[aria-current=page]")).to_have_text(name)
    drawn(page)


def drawn(page):
    page.wait_for_load_state()
    expect(page.locator(".chart:not([data-drawn], details:not([open]) *)")).to_have_count(0)
