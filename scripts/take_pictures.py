"""Follow the tutorial in a browser, with simulated marks, and take its pictures: `python -m scripts.take_pictures`."""

import csv
import io
import tempfile
from pathlib import Path

import pandas as pd
from PIL import Image
from playwright.sync_api import Locator, Page

from osce.planning.example import example_files
from tests.support import ROOT
from tests.system.browsing import accept, drawn, follow, open_tab, press, settled
from tests.system.conftest import chromium
from tests.system.server import Server

PICTURES = ROOT / "docs" / "pictures"
DESK, PHONE = {"width": 1120, "height": 900}, {"width": 390, "height": 640}
_MARGIN, _COLOURS = 12, 256


def take(page: Page, name: str, first: Locator, last: Locator) -> None:
    """From the top of one element to the foot of another. A palette makes the file about a third of the size."""
    drawn(page)
    top = max(first.evaluate("box => box.getBoundingClientRect().top + scrollY") - _MARGIN, 0)
    foot = last.evaluate("box => box.getBoundingClientRect().bottom + scrollY") + _MARGIN
    clip = {"x": 0, "y": top, "width": page.evaluate("innerWidth"), "height": foot - top}
    picture = Image.open(io.BytesIO(page.screenshot(full_page=True, clip=clip))).convert("RGB")
    picture.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, kmeans=1).save(PICTURES / f"{name}.png", optimize=True)


def files() -> list[dict[str, str | bytes]]:
    texts = example_files()
    listed = pd.read_csv(io.StringIO(texts["simulated-class-list.csv"]))
    with_addresses = listed.assign(email=listed["candidate"].str.lower() + "@example.org")
    texts["simulated-class-list.csv"] = with_addresses.to_csv(index=False)
    return [{"name": name, "mimeType": "text/csv", "buffer": text.encode()} for name, text in texts.items()]


def create_the_administrator(page: Page, link: str) -> None:
    page.goto(link)
    page.get_by_label("Your name").fill("Exam Office")
    page.get_by_label("Email address").fill("office@example.org")
    page.get_by_label("Password").fill("a long enough password")
    press(page, "Create and sign in")


def upload_and_check(page: Page) -> None:
    follow(page, page.get_by_role("link", name="Upload", exact=True))
    page.get_by_label("Files of marks").set_input_files(files())
    page.get_by_label("Name of the exam").fill("Finals (simulated)")
    # No picture needs Stan.
    page.get_by_text("Pass rule and model").click()
    page.locator("select[name=model]").select_option("none")
    press(page, "Upload and check")
    take(page, "marks", page.locator("header"), page.locator("main section .card").first)
    accept(page)


def set_the_rule(page: Page) -> None:
    follow(page, page.get_by_role("link", name="Rule:"))
    page.get_by_label("SEMs added to the standard").fill("1")
    page.get_by_label("Stations a candidate must pass").select_option("3")
    page.get_by_label("SEMs added to the standard").blur()
    take(page, "rule", page.locator("fieldset.rule"), page.locator("fieldset.rule"))
    press(page, "Save and analyse")
    settled(page)


def read_the_results(page: Page) -> None:
    open_tab(page, "Overview")
    take(page, "overview", page.locator("header"), page.locator("main .panels").first)
    open_tab(page, "What if")
    page.get_by_text("Drop a rater's marks").click()
    follow(page, page.locator("#drop_rater").get_by_role("button", name="See who flips"))
    take(page, "what-if", page.locator(".answer").first, page.locator("main [data-table]").first)


def review_and_sign(page: Page) -> None:
    open_tab(page, "Agenda")
    take(page, "flag", page.locator("#flags"), page.locator("#flags article").first)
    while (box := page.get_by_label("What the board decided")).count():
        box.first.fill("No further action.")
        press(page, "Record the outcome")
    open_tab(page, "Sign-off")
    press(page, "Confirm that this is right")
    press(page, "Sign revision")


def send_the_feedback(page: Page) -> None:
    open_tab(page, "Feedback")
    follow(page, page.get_by_role("link", name="Raters' comments", exact=True))
    press(page, "Do that, and approve the other")
    open_tab(page, "Sending")
    follow(page, page.get_by_role("link", name="Links for a mail merge"))
    with page.expect_download() as download:
        page.get_by_role("button", name="Make the links and download them").click()
    first, *_ = csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines())
    page.set_viewport_size(PHONE)
    page.goto(first["link"])
    take(page, "sheet", page.locator("body"), page.locator(".headlines").first)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server, chromium(server) as browser:
        page = browser.new_page()
        page.set_viewport_size(DESK)
        create_the_administrator(page, server.setup_link)
        for step in (upload_and_check, set_the_rule, read_the_results, review_and_sign, send_the_feedback):
            step(page)


if __name__ == "__main__":
    main()
