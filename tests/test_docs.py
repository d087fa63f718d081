import re
import tomllib

import pytest

from app.web.pages.menu import TABS
from osce.exam.choices.settings import Settings
from tests.support import ROOT, read, upload

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_layouts_shown_are_one_exam():
    plain, form, history, suturing, *others = (
        upload(text, f"{n}.csv") for n, text in enumerate(examples("reference/files.md", "csv"))
    )
    expected = read(plain).scores.to_numpy().tolist()
    assert len(expected) == 8
    for files in ([form], [history, suturing], *([other] for other in others)):
        assert read(*files).scores.to_numpy().tolist() == expected


def test_the_example_settings_are_valid_and_show_every_setting():
    (text,) = examples("reference/settings.md", "toml")
    settings = Settings(**tomllib.loads(text))
    sections = (
        settings,
        settings.sheets,
        settings.standard,
        settings.rule,
        settings.reporting,
        settings.linking,
        settings.model,
    )
    # The server fills in the signed standard.
    assert [section.model_fields_set for section in sections] == [
        set(type(section).model_fields) - {"signed_standard"} for section in sections
    ]


def test_every_page_in_the_menu_is_named_in_the_manual():
    """In bold, since a title such as "Items" is also an everyday word."""
    manual = "".join(path.read_text() for path in (ROOT / "docs").rglob("*.md"))
    assert [page.title for page in TABS.values() if f"**{page.title}**" not in manual] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
