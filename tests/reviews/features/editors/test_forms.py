"""The generated forms, over every kind of setting."""

import pytest
from django.http import QueryDict
from pydantic import Field

from agents import writers
from agents.critics import KINDS
from agents.critics.rules import RULES
from agents.values import Value
from agents.writers.toolbox import TOOLS
from reviews.core import yaml_text
from reviews.core.specs import PipelineSpec, ProviderSpec, as_config
from reviews.engine.config import file
from reviews.features.editors import library
from reviews.web.spec_forms import SpecForm

URL = "https://example.com/check"
AWKWARD = "\n  Starts with a break,\r\nhas CRLF,\ra lone CR, </textarea> &amp; a space at the end "
RULE_VALUES = {
    **dict.fromkeys((name for name in RULES if name.startswith(("max_", "min_"))), 12),
    **{name: [" padded ", "two\nlines"] for name in ("forbid", "require", "starts_with", "ends_with")},
    **dict.fromkeys(("forbid_pattern", "require_pattern"), r" \d+ "),
    **dict.fromkeys(("valid_json", "arithmetic"), True),
    "grounded": ["urls", "numbers"],
    "json_schema": {"type": "object", "title": "Größe"},
}
CRITICS = {
    "llm": {"prompt": AWKWARD, "checklist": [AWKWARD], "temperature": 0.0, "provider": "default", "blocking": False},
    "rules": {"rules": [{name: value, "message": AWKWARD} for name, value in RULE_VALUES.items()] + ["grounded"]},
    "consensus": {"method": AWKWARD, "samples": 3},
    "http": {"url": URL, "auth_secret": "unset", "timeout": 2.5},
    "code": {"tests": "{{ tests }}"},
}
TOOL = {"name": "stock", "description": AWKWARD, "url": URL, "parameters": {"type": "object"}, "method": "GET"}
WRITERS = {
    "chat": {},
    "tools": {"tools": ["search", TOOL, "calculator"]},
    "plan": {"tools": [], "max_steps": 2},
    "remote": {"url": URL},
    "none": {},
}


@pytest.fixture
def everything(world):
    common = {
        "provider": "local",
        "model": "writer",
        "task": AWKWARD,
        "description": AWKWARD,
        "critics": list(CRITICS)[::-1],
        "inputs": [{"name": "ticket", "required": False, "help": AWKWARD, "multiline": False}],
        "references": [{"title": "007", "text": AWKWARD}],
        "reviewers": ["has-left@example.com"],
        "daily_budget": "1.50",
    }
    starters = [as_config(each.spec) | {"slug": f"library-{slug}"} for slug, each in library.critics().items()]
    world.apply(
        providers=[{"slug": "priced", "base_url": URL, "prices": {"gpt-4.1": {"input": "0.10", "output": 2}}}],
        critics=[{"slug": kind, "kind": kind, **settings} for kind, settings in CRITICS.items()] + starters,
        pipelines=[{"slug": kind, "writer": {"kind": kind, **own}, **common} for kind, own in WRITERS.items()]
        + [
            as_config(each.spec) | {"critics": [f"library-{slug}" for slug in each.spec.critics]}
            for each in library.templates().values()
        ],
    )
    return world


def test_these_tests_cover_every_kind():
    assert (set(CRITICS), set(RULE_VALUES), set(WRITERS)) == (set(KINDS), set(RULES), {*writers.KINDS, "none"})


def test_dump_then_apply_changes_nothing_for_any_kind_or_library_entry(everything):
    team = everything.team
    text, events = yaml_text.dump(file.dump(team)), team.events.count()
    assert {saved.change for _, saved in file.apply(team, yaml_text.load(text.encode()))} == {"unchanged"}
    assert (yaml_text.dump(file.dump(team)), team.events.count()) == (text, events)


def test_an_untouched_form_changes_nothing(everything, open_form):
    team, events = everything.team, everything.team.events.count()
    paths = [f"/critics/{slug}/" for slug in CRITICS] + [f"/pipelines/{slug}/" for slug in WRITERS]
    for path in [*paths, "/settings/providers/priced/", "/settings/providers/local/"]:
        assert open_form(path).send().status == 302, path
        assert team.events.count() == events, path


def test_changing_one_setting_leaves_all_others_exactly_as_they_were(everything, open_form):
    before = everything.team.pipelines.get(slug="tools").version.config
    open_form("/pipelines/tools/").send({"writer-tools-tools-1-timeout": "9"})
    before["writer"]["tools"][1]["timeout"] = 9
    assert everything.team.pipelines.get(slug="tools").version.config == before


@pytest.mark.parametrize(
    "model", [PipelineSpec, ProviderSpec, *KINDS.values(), *RULES.values(), *writers.KINDS.values(), *TOOLS.values()]
)
def test_every_setting_has_a_control(model):
    assert set(SpecForm(model, {}, []).root.controls) == set(model.model_fields)


def test_a_key_that_has_no_control_is_kept():
    class Odd(Value):
        name: str = ""
        pair: tuple[int, int] = Field((1, 2))

    form = SpecForm(Odd, {"name": "a", "pair": [3, 4]}, [])
    form.read(QueryDict("name=b"))
    assert form.data() == {"name": "b", "pair": [3, 4]}


def test_rules_are_added_moved_and_removed_without_losing_what_was_typed(world, open_form):
    form = open_form("/critics/house-rules/").press("rules:add:max_words", {"name": "Typed"})
    form = form.press("rules:add:grounded", {"rules-n1-max_words": "80"}).press("rules:add:arithmetic")
    form = form.press("rules:up:n3").press("rules:remove:0")
    assert form.send({"rules-n2-grounded": ["numbers"], "rules-n3-severity": "suggestion"}).status == 302
    assert as_config(world.team.critics.get(slug="house-rules").version.spec) == {
        "slug": "house-rules",
        "name": "Typed",
        "kind": "rules",
        "rules": [{"max_words": 80}, {"severity": "suggestion", "arithmetic": True}, {"grounded": ["numbers"]}],
    }


def test_a_writer_with_an_http_tool_and_a_reference_is_built_without_json(world, open_form):
    form = open_form("/pipelines/support/").press("writer-plan-tools:add:http", {"writer": "plan"})
    form = form.press("references:add:entry")
    tool = {f"writer-plan-tools-n1-{key}": value for key, value in [("name", "stock"), ("description", "In stock?")]}
    form = form.send({**tool, "references-n1-title": "Policy", "references-n1-text": "One\nTwo"})
    assert form.errors == {"writer-plan-tools-n1-url": "This is required."}
    assert form.send({"writer-plan-tools-n1-url": URL}).status == 302
    spec = world.team.pipelines.get().version.spec
    assert [tool.definition()["name"] for tool in spec.writer.tools] == ["calculator", "search", "stock"]
    assert (spec.writer.kind, spec.references[0].text) == ("plan", "One\nTwo")


@pytest.mark.parametrize(
    ("path", "name", "typed", "error"),
    [
        ("/pipelines/support/", "max_rewrites", "two", "whole number"),
        ("/pipelines/support/", "max_rewrites", "21", "must be less than or equal to 20"),
        ("/pipelines/support/", "daily_budget", "1,50", "Give a number"),
        ("/pipelines/support/", "task", "Hi\n{{ ticket | shout }}", "line 2, column 13"),
        ("/pipelines/support/", "model", "", "Name a model"),
        ("/pipelines/support/", "system", "a\0b", "U+0000"),
        ("/critics/house-rules/", "rules-0-max_count", "-1", "not negative"),
        ("/critics/tone/", "prompt", "Judge\nthis: {{ ouptut }}", "“ouptut” at line 2, column 10 is not known"),
        ("/critics/tone/", "checklist", "Fine\nAnswers {{ tickt }}", "Entry 2: The variable “tickt”"),
        ("/critics/-/new/?library=tone", "slug", "tone", "already"),
        ("/critics/-/new/?library=tone", "slug", "my tone", "only letters, digits"),
        ("/critics/-/new/?library=tone", "slug", "reviewer-comments", "built-in"),
        ("/settings/providers/local/", "base_url", "https://YOUR-RESOURCE.example/v1", "in place of"),
        ("/settings/providers/local/", "base_url", "localhost", "full address"),
    ],
)
def test_a_mistake_is_shown_at_its_field_with_the_text_kept(world, open_form, path, name, typed, error):
    form, before = open_form(path), file.dump(world.team)
    form = form.send({name: typed})
    assert (form.status, form[name], list(form.errors)) == (422, typed, [name])
    assert error in form.errors[name]
    assert file.dump(world.team) == before


def test_a_bad_pattern_is_refused_at_its_rule_after_rules_were_reordered(open_form):
    form = open_form("/critics/house-rules/").press("rules:add:forbid_pattern").press("rules:up:n1")
    (error,) = form.send({"rules-n1-forbid_pattern": "ab(c"}).errors.items()
    assert error[0] == "rules-n1-forbid_pattern"
    assert "position 4" in error[1]


@pytest.mark.parametrize("rule", [name for name in RULES if name not in ("valid_json", "arithmetic")])
def test_a_rule_that_is_left_empty_says_so_at_its_own_field(open_form, rule):
    form = open_form("/critics/house-rules/").press(f"rules:add:{rule}")
    ((field, message),) = form.send({f"rules-n1-{rule}": None if rule == "grounded" else ""}).errors.items()
    assert field == f"rules-n1-{rule}"
    assert message.startswith(("Give ", "Choose "))
    assert not any(word in message for word in ("_", "YAML", "true"))


def test_two_prices_for_one_model_are_refused(world, open_form):
    form = open_form("/settings/providers/local/").press("prices:add:entry").press("prices:add:entry")
    row = {"_key": "gpt-4.1", "input": "1", "output": "2"}
    form = form.send({f"prices-{key}-{name}": value for key in ("n1", "n2") for name, value in row.items()})
    assert form.errors == {"prices-n2-_key": "This is listed twice."}
    form = form.send({"prices-n2-_key": "gpt-4.1.b", "prices-n2-input": "free"})
    assert list(form.errors) == ["prices-n2-input"]
    form.press("prices:remove:n2").send()
    assert world.team.providers.get().spec.prices["gpt-4.1"].output == 2


def test_a_form_of_another_entry_or_team_is_refused(world, open_form):
    form = open_form("/critics/tone/")
    assert form.send({"name": "Moved"}, to="/critics/house-rules/").status == 400
    form.client = world.browser(world.outsider)
    assert form.send(to="/critics/-/try/").status == 403
