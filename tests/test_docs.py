import re
import tomllib

import pytest

from osce.settings import Settings
from tests.support import ROOT, read

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def test_the_layouts_shown_are_one_exam():
    layouts = [read(text).scores[["candidate", "item", "score", "max"]] for text in examples("files.md", "csv")]
    expected = [["004217", "Q1", 2, 2], ["004217", "Q2", 1, 2], ["005530", "Q1", 0, 2], ["005530", "Q2", 1, 2]]
    assert [layout.to_numpy().tolist() for layout in layouts] == [expected] * 3


def test_the_example_settings_are_valid_and_show_every_setting():
    (text,) = examples("settings.md", "toml")
    settings = Settings(**tomllib.loads(text))
    assert settings.model_dump(exclude_unset=True) == settings.model_dump()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"]\((?!https:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
