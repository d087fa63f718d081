"""A simulated exam's sheet and letter, 390 pixels wide."""

from tests.finals import finals
from tests.support import NO_MODEL
from tests.system.browsing import drawn

COMMENT = "Read this first: https://example.org/" + "explaining_medicines_to_patients_" * 3
SCROLLING = "[...document.querySelectorAll('html, .scroll')].filter(each => each.scrollWidth > each.clientWidth).length"


def test_no_table_scrolls_sideways_and_a_long_name_leaves_room_for_the_chart(page, server):
    marks = finals(candidates=30).replace({"S1": "Taking a focused cardiovascular history from a breathless patient"})
    number = server.post(marks.assign(Comments=COMMENT), settings=NO_MODEL)
    server.result(number)
    everything = {"revision": 1, "approve_unread": True}
    server.api.post(f"/exams/{number}/feedback/comments", json=everything).raise_for_status()
    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("feedback/preview", "sending/sheet?to=candidates"):
        page.goto(f"/exams/{number}/{path}")
        drawn(page)
        assert COMMENT in page.inner_text("main")
        assert page.evaluate(SCROLLING) == 0
        assert page.locator(".nsewdrag").first.bounding_box()["width"] > 140
