import re
import tomllib

import pytest
from pydantic import BaseModel

from app.config import Config
from app.web.manual import chapters
from app.web.pages.menu import TABS
from osce.exam.choices.settings import Settings
from tests.support import ROOT, read, upload

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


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
    text, _ = examples("reference/settings.md", "toml")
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


def names_of_settings():
    for name, field in Settings.model_fields.items():
        is_section = isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)
        yield from (f"{name}.{each}" for each in field.annotation.model_fields) if is_section else [name]


def test_every_setting_is_explained():
    text = "".join((ROOT / "docs/reference" / page).read_text() for page in ("settings.md", "pass-rule.md"))
    assert [name for name in names_of_settings() if f"`{name}`" not in text] == []


def test_every_variable_of_the_environment_is_explained():
    text = (ROOT / "docs/hosting.md").read_text()
    assert [name for name in Config.model_fields if f"`OSCE_{name.upper()}`" not in text] == []


def test_every_page_in_the_menu_has_an_entry():
    """It is a heading in docs/reference/pages.md, and Help leads to it."""
    assert [page.title for page in TABS.values() if "#" not in chapters.help_for(page.title)] == []


def test_the_contents_list_every_chapter_and_every_picture_is_shown():
    listed = {address for part in chapters.contents().values() for address in part}
    shown = re.findall(r'src="([^"]+)"', chapters.chapter("tutorial.md").html)
    assert {"/manual", *listed, *shown} == set(chapters.files())


def test_the_image_is_given_every_folder_that_the_wheel_takes():
    wheel = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert {f"!{folder}" for folder in wheel["only-include"]} <= set((ROOT / ".dockerignore").read_text().split())


def leads_somewhere(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not (anchor and target.exists()):
        return target.exists()
    return anchor in map(chapters.anchor, re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_on_a_git_host(page):
    links = re.findall(r"]\((?!https:)([^)]+)", page.read_text())
    assert [link for link in links if not leads_somewhere(link, page)] == []
