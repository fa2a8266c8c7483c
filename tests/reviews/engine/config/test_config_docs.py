"""docs/configuration.md lists every key of the config file with its default."""

import json
import re

import pytest
from pydantic_core import to_jsonable_python

from agents import critics, writers
from agents.critics.base import CriticSpec
from agents.critics.rules import RULES
from agents.endpoint import Endpoint
from agents.fields import FieldSpec
from agents.models.settings import Price
from agents.references import Document
from agents.triage.routes import Argument
from agents.writers.toolbox import TOOLS
from reviews.core import yaml_text
from reviews.core.connection_specs import SourceSpec, WebhookSpec
from reviews.core.router_specs import GroupedAction, RouterSpec, RouteSpec, WindowSpec
from reviews.core.specs import InputSpec, PipelineSpec, ProviderSpec, ReferenceSpec, SecretSpec, StageSpec
from reviews.engine.config import file
from reviews.models import Team
from tests.support.environment import ROOT


def keys_of(model, *bases):
    """A model's fields, without those that it has unchanged from `bases`, which have tables of their own."""
    inherited = {(key, str(field.default)) for base in bases for key, field in base.model_fields.items()}
    own = {key: field for key, field in model.model_fields.items() if (key, str(field.default)) not in inherited}
    return {key: field for key, field in own.items() if not (bases and key == "kind")}


def default_of(field):
    if field.is_required():
        return "required"
    value = to_jsonable_python(field.get_default(call_default_factory=True))
    if value in (None, "", [], {}):
        return ""
    if isinstance(value, float):
        return f"`{value:g}`"
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"


TABLES = {
    "secrets": keys_of(SecretSpec),
    "providers": keys_of(ProviderSpec),
    "prices": keys_of(Price),
    "critics": keys_of(CriticSpec),
    **{f"{name} critic": keys_of(kind, CriticSpec, Endpoint) for name, kind in critics.KINDS.items()},
    "pipelines": keys_of(PipelineSpec),
    "inputs": keys_of(InputSpec),
    "fields": keys_of(FieldSpec),
    "stages": keys_of(StageSpec),
    "references": keys_of(ReferenceSpec),
    "documents": keys_of(Document),
    **{f"{name} writer": keys_of(kind, Endpoint) for name, kind in writers.KINDS.items()},
    **{f"{name} tool": keys_of(kind, Endpoint) for name, kind in TOOLS.items()},
    "endpoint": keys_of(Endpoint),
    "routers": keys_of(RouterSpec),
    "action": keys_of(GroupedAction),
    "routes": keys_of(RouteSpec, GroupedAction),
    "arguments": keys_of(Argument),
    "window": keys_of(WindowSpec, GroupedAction),
    "sources": keys_of(SourceSpec),
    "webhooks": keys_of(WebhookSpec),
}


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


@pytest.mark.parametrize("heading", TABLES)
def test_a_table_has_each_key_with_its_default_and_no_other(heading):
    section = page("configuration").partition(f"# {heading}\n")[2].partition("\n#")[0]
    rows = re.findall(r"(?m)^\| `(\w+)` \|(.*?)\|", section)
    listed = {key: default.strip() for key, default in rows}
    assert listed == {key: default_of(field) for key, field in TABLES[heading].items()}


def test_every_section_and_rule_is_described():
    assert set(file.SECTIONS) <= set(TABLES)
    assert not {key for rule in RULES.values() for key in rule.model_fields if f"`{key}`" not in page("critics")}


def test_the_example_applies(db):
    example = re.search(r"(?s)```yaml\n(.*?)```", page("configuration"))[1]
    assert [saved.change for _, saved in file.apply(Team.default(), yaml_text.load(example.encode()))] == ["added"] * 6
