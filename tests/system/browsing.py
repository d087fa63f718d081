"""What a user does in the browser."""

from playwright.sync_api import expect

from app.web.pages.menu import MENU
from tests.support import upload


def send(page, table, confirm=True):
    file = upload(table)
    page.goto("/upload")
    page.get_by_label("Files of marks").set_input_files(
        {"name": file.name, "mimeType": "text/csv", "buffer": file.content}
    )
    page.get_by_role("button", name="Upload and check").click()
    if confirm:
        press(page, "This is right: analyse")


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).first.click()


def open_tab(page, name):
    section = next(section for section, pages in MENU.items() if name in [each.title for each in pages])
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()
    if name != section:
        page.get_by_role("navigation", name=section).get_by_role("link", name=name).click()
    expect(page.locator("[aria-current=page]")).to_have_text(name)
    drawn(page)


def drawn(page):
    page.wait_for_load_state()
    expect(page.locator(".chart:not([data-drawn], details:not([open]) *)")).to_have_count(0)
