"""The docs name what the code offers, and their links lead somewhere."""

import re

import pytest
from django.core.management import get_commands

from tests.support.environment import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
SETTINGS = (ROOT / "docs/settings.md").read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_paths_that_a_page_names_exist(page):
    paths = re.findall(r"`((?:agents|reviews|reflection_site|templates|static|tests)/[a-z_/.]*)`", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_index_lists_every_page():
    index = (ROOT / "docs/README.md").read_text()
    pages = {page.relative_to(ROOT / "docs").as_posix() for page in (ROOT / "docs").rglob("*.md")} - {"README.md"}
    assert [page for page in sorted(pages) if f"]({page})" not in index] == []
    assert "(docs/README.md)" in (ROOT / "README.md").read_text()


def test_every_command_is_listed():
    ours = [name for name, app in get_commands().items() if app in ("reviews", "reflection_site")]
    assert [name for name in ours if not re.search(rf"`{name}\b", SETTINGS)] == []


def test_the_listed_variables_are_those_that_the_code_reads():
    sources = [file for package in ("agents", "reviews", "reflection_site") for file in (ROOT / package).rglob("*.py")]
    name = r"(?:REDRAFT|OPENAI)_[A-Z_]+|[A-Z]+_URL"
    read = {found for file in sources for found in re.findall(rf'[(\[]"({name})"', file.read_text())}
    assert read == set(re.findall(rf"`({name})`", SETTINGS))
