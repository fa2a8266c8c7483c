import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from agents import ProviderSettings, critics, writers
from agents.critics.rules import RULES
from agents.recipe import Brief, Recipe
from agents.writers.toolbox import TOOLS

RULES_CRITIC = {"slug": "house", "kind": "rules", "rules": [{"max_words": "{{ limit }}"}, {"forbid": ["guarantee"]}]}
TOOL = {"name": "order", "description": "Finds an order.", "url": "https://example.com/orders"}
LLM_CRITIC = {"slug": "tone", "kind": "llm", "provider": "local", "prompt": "{{ task }} {{ output }} {{ tier }}"}


def locations(build, data):
    with pytest.raises(ValidationError) as raised:
        build(data)
    return [error["loc"] for error in raised.value.errors()]


@pytest.mark.parametrize("entry", [RULES_CRITIC, LLM_CRITIC])
def test_a_critic_dumps_to_its_entry_in_the_config_file(entry):
    assert critics.parse_critic(entry).model_dump(mode="json", exclude_defaults=True) == entry


@pytest.mark.parametrize(
    "writer", ["chat", {"kind": "chat"}, "none", None, "tools", {"kind": "plan", "tools": ["search", TOOL]}]
)
@pytest.mark.parametrize("exclude_defaults", [True, False])
def test_a_brief_survives_a_dump(writer, exclude_defaults):
    brief = Brief(task="x", writer=writer, cost_budget=0.1)
    assert Brief(**brief.model_dump(mode="json", exclude_defaults=exclude_defaults)) == brief


@pytest.mark.parametrize(
    ("entry", "location"),
    [
        ({"slug": "a"}, ("kind",)),
        ({"slug": "a", "kind": ["llm"]}, ("kind",)),
        ({"slug": "a", "kind": "llm"}, ("prompt",)),
        ({**LLM_CRITIC, "prompt": "{{ a"}, ("prompt",)),
        ({**LLM_CRITIC, "promt": "x"}, ("promt",)),
        ({**LLM_CRITIC, "checklist": ["a", " "]}, ("checklist", 1)),
        ({**RULES_CRITIC, "rules": []}, ("rules",)),
        ({**RULES_CRITIC, "rules": [{"grounded": ["names"]}]}, ("rules", 0, "grounded")),
        ({**RULES_CRITIC, "rules": [7]}, ("rules", 0)),
        ({**RULES_CRITIC, "rules": [{"max_wrods": 1}]}, ("rules", 0, "max_wrods")),
        ({**RULES_CRITIC, "rules": [{"max_words": -1}]}, ("rules", 0, "max_words")),
        ({**RULES_CRITIC, "rules": [{"max_words": True}]}, ("rules", 0, "max_words")),
        ({**RULES_CRITIC, "rules": [{"max_words": 1, "min_words": 1}]}, ("rules", 0, "min_words")),
        ({**RULES_CRITIC, "rules": [{"forbid": [False]}]}, ("rules", 0, "forbid")),
        ({**RULES_CRITIC, "rules": [{"forbid_pattern": "("}]}, ("rules", 0, "forbid_pattern")),
        ({**RULES_CRITIC, "rules": [{"forbid_pattern": "(" * 2000}]}, ("rules", 0, "forbid_pattern")),
        ({**RULES_CRITIC, "rules": [{"json_schema": {"type": "x"}}]}, ("rules", 0, "json_schema")),
    ],
)
def test_a_bad_critic_names_the_field(entry, location):
    assert locations(critics.parse_critic, entry) == [location]


@pytest.mark.parametrize(
    ("data", "location"),
    [
        ({}, ("task",)),
        ({"task": "x", "writer": "poet"}, ("writer",)),
        ({"task": "x", "writer": {"kind": "chat", "x": 1}}, ("writer", "x")),
        ({"task": "x", "writer": {"kind": "tools", "tools": [TOOL, TOOL]}}, ("writer", "tools", 1)),
        ({"task": "x", "writer": {"kind": "tools", "tools": [{**TOOL, "url": "x"}]}}, ("writer", "tools", 0, "url")),
        ({"task": "x", "references": [{"title": "Empty", "text": " "}]}, ("references", 0, "text")),
        ({"task": "x", "critics": [LLM_CRITIC, LLM_CRITIC]}, ("critics", 1)),
    ],
)
def test_a_bad_recipe_names_the_field(data, location):
    assert locations(Recipe.model_validate, data) == [location]


@pytest.mark.parametrize("url", ["example.com", "ftp://example.com", "http://", "http://a:b@example.com", "http://a:x"])
def test_a_base_url_is_a_plain_http_address(url):
    assert locations(ProviderSettings.model_validate, {"base_url": url}) == [("base_url",)]


def test_inputs_come_from_the_task_the_system_prompt_and_the_critics():
    recipe = Recipe(
        task="{{ ticket }} {{ tier | default: '' }}",
        system="{{ shop | default: '' }}",
        critics=[RULES_CRITIC, LLM_CRITIC],
    )
    assert list(recipe.inputs.items()) == [("ticket", True), ("tier", True), ("shop", False), ("limit", True)]


@pytest.mark.parametrize(
    "spec",
    [Brief, ProviderSettings, *critics.KINDS.values(), *writers.KINDS.values(), *RULES.values(), *TOOLS.values()],
)
def test_every_setting_has_a_title_and_a_description_for_forms(spec):
    fields = {name: field for name, field in spec.model_fields.items() if name != "kind"}
    assert [name for name, field in fields.items() if not (field.title and field.description)] == []


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, agents; print({'openai', 'genai_prices', 'jsonschema', 'django'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).strip() == b"set()"
