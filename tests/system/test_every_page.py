"""Every page, on a phone, a tablet and a desktop, against WCAG 2.2 AA and the checks of `layout.js`."""

import json
from pathlib import Path
from urllib.parse import urlsplit

from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from app.web.pages.menu import TABS
from tests.app.web.finals import CLASS_LIST, files, marks
from tests.support import eventually, item_marks
from tests.system.browsing import drawn, press

LAYOUT = Path(__file__).with_name("layout.js").read_text()
WCAG_22_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
# On a wider screen only the layout differs, and of axe's rules only the size of targets turns on that.
RULES = {390: WCAG_22_AA, 768: [], 1280: ["target-size"]}
# The rest of axe's answer is large, and slow to bring over from the browser.
AXE = """async runOnly => (await axe.run({runOnly, resultTypes: ["violations"]})).violations
    .map(({id, nodes}) => `${id}: ${nodes[0].html.slice(0, 120)}`)"""
PAINTED = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(done))))"
OF_A_FIT = ["candidates", "raters", "raters/1", "items", "curves", "measurement", "comparison", "linking"]
QUERIES = {"difference": "?before=1&after=1", "sending/person": "?person=0001"}
STATION = "Cardiovascular examination"


def faults_of(page):
    """A chart is drawn for a phone first, since it takes its time to shrink."""
    page.evaluate("document.querySelectorAll('details').forEach(each => (each.name = '', each.open = true))")
    drawn(page)
    assert page.locator(".chart:not(.own-sheet *)").count() == page.locator("figure a.as-table").count()
    found = []
    for width, rules in RULES.items():
        page.set_viewport_size({"width": width, "height": 800})
        page.evaluate(PAINTED)
        breaches = page.evaluate(AXE, rules) if rules else []
        found += [f"{page.url} at {width}: {fault}" for fault in breaches + page.evaluate(LAYOUT)]
    page.set_viewport_size({"width": 390, "height": 800})
    return found


def faults_at(page, *addresses):
    found = []
    for address in addresses:
        assert page.goto(address).ok, address
        assert urlsplit(page.url).path == urlsplit(address).path.rstrip("/") or address == "/"
        found += faults_of(page)
    return found


def sitting(server, year):
    """It has long names, variants, domains, flags, comments and addresses."""
    table = marks(year).replace({"S2": STATION}).assign(comment="Spoke kindly, and washed their hands.")
    people = CLASS_LIST.replace({"Orla Quill": "Zoë O\u2019Brien-Featherstonehaugh"})
    people = people.assign(email=people["candidate"] + "@students.medicine.example.org")
    uploads = [*files(table, class_list=False), ("files", ("class.csv", people.to_csv(index=False)))]
    settings = {"exam": {"series": "Every page", "date": f"{year}-06-03"}, "model": {"name": "none"}}
    settings |= {"rule": {"minimum_stations": 3}, "reporting": {"bands": {"Distinction": 70}}}
    number = server.api.post("/exams", data={"settings": json.dumps(settings)}, files=uploads).json()["id"]
    server.result(number)
    return f"/exams/{number}"


def sign(server, exam):
    for item in server.api.get(f"{exam}/agenda").json()["items"]:
        if item["needs_outcome"]:
            server.api.post(f"{exam}/outcomes", json={"key": item["key"], "text": "No action"}).raise_for_status()
    for path in ("confirmations", "sign-offs"):
        server.api.post(f"{exam}/{path}", json={"revision": 1}).raise_for_status()
    server.api.post(f"{exam}/mailings", json={"revision": 1, "to": "candidates"}).raise_for_status()
    eventually(lambda: all(each["status"] == "sent" for each in server.api.get(f"{exam}/readers").json()))


def test_no_page_breaks_wcag_or_a_word_or_hides_a_decision_or_the_focus(page, server):
    items = item_marks(candidates=14, items=2, raters=3)
    items.loc[items["rater"] == "Dr A", "score"] //= 2
    draft, fitted = server.post(items.assign(max=1)), server.post(items)
    sitting(server, 2025)
    exam = sitting(server, 2026)
    page.set_viewport_size({"width": 390, "height": 800})
    page.add_init_script(AXE_SCRIPT)

    every = [address.replace("{number}", "1") for tab in TABS.values() for address in (tab.address, *tab.details)]
    once_signed = [path for path in every if path.startswith(("sending", "history"))]
    # The plans from a series have the same template as those from one exam.
    rest = [path for path in every if path not in OF_A_FIT + once_signed and not path.startswith("series-plan/")]
    eventually(lambda: server.api.get("/series/Every page").is_success)
    faults = faults_at(page, *(f"{exam}/{path}{QUERIES.get(path, '')}" for path in rest))

    page.goto(f"{exam}/what-if?action=set_cut")
    page.get_by_label("Cut (%)").first.fill("90")
    press(page, "See who flips")
    page.locator("#ruling summary").click()
    page.get_by_label("Candidate").first.fill("zoe o'brien")
    # A browser offers an option whose label has what was typed.
    expect(page.locator("#candidates option[label]")).to_have_count(2)
    page.get_by_label("Void").check()
    page.get_by_label("Why this is ruled").first.fill("Cheated")
    tried = page.url
    press(page, "See who flips")
    expect(page.get_by_role("alert")).to_be_focused()
    expect(page).to_have_url(tried)
    faults += faults_of(page)

    sign(server, exam)
    server.result(fitted)
    faults += faults_at(page, *(f"{exam}/{path}{QUERIES.get(path, '')}" for path in [*once_signed, "sign-off"]))
    faults += faults_at(page, *(f"/exams/{fitted}/{path}" for path in [*OF_A_FIT, "raters?chart=1"]))
    faults += faults_at(page, "/", "/series", "/upload", "/people", "/people/1", "/account", "/sign-in")
    faults += faults_at(page, "/manual/tutorial", "/manual/reference/settings")
    faults += faults_at(page, "/forgotten-password", f"/exams/{draft}/check", f"{exam}/candidates")

    failed = page.locator("tbody .tag.fail").count()
    searches = {"O'BRIEN": 2, "o\u2019brien featherstonehaugh": 2, "obrien zoe": 2, "vexag": 1, "fail": failed}
    for wanted, count in searches.items():
        page.get_by_role("searchbox").fill(wanted)
        expect(page.locator(".search output")).to_have_text(f"{count} of 32 match")

    page.goto("/docs")
    expect(page.get_by_text("Get Result")).to_be_visible()
    faults += faults_of(page)
    assert not faults, "\n".join(faults)
