import json
import re
from pathlib import Path

import pytest
import yaml

import agents
from agents import critics, writers
from agents.critics.rules import RULES
from agents.recipe import Brief
from tests.support.model_server import Status

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


@pytest.mark.parametrize("code", blocks("library.md", "python"), ids=lambda code: code.splitlines()[0])
def test_the_librarys_examples_run(code):
    exec(code, {"__name__": __name__})


def test_the_example_settings_are_valid():
    entries = [yaml.safe_load(block) for block in blocks("critics.md", "yaml") + blocks("writers.md", "yaml")]
    specs = [critics.parse_critic(critic) for entry in entries for critic in entry.get("critics", ())]
    pipelines = [pipeline for entry in entries for pipeline in entry.get("pipelines", ())]
    names = ("slug", "critics")
    briefs = [Brief(**{key: value for key, value in each.items() if key not in names}) for each in pipelines]
    assert {spec.kind for spec in specs} >= {"llm", "rules", "consensus", "http"}
    assert {brief.writer.kind for brief in briefs} == set(writers.KINDS)


def test_the_documented_calls_and_answers_are_the_real_ones(server, context):
    (check, verdict), (write, written) = (
        map(json.loads, blocks(page, "json")) for page in ("critics.md", "writers.md")
    )
    server.script("/write", Status(200, written)).script("/check", Status(200, verdict))
    result = agents.reflect(
        "Write.",
        writer={"kind": "remote", "url": f"{server.origin}/write"},
        critics=[{"kind": "http", "url": f"{server.origin}/check"}],
        max_rewrites=0,
        signing_secret=context.signing_secret,
    )
    assert [finding.fix for finding in result.findings] == ["Say 14 days."]
    assert [(each["type"], set(each["data"])) for each in server.requests] == [
        (each["type"], set(each["data"])) for each in (write, check)
    ]


@pytest.mark.parametrize(("page", "names"), [("library.md", agents.__all__), ("critics.md", [*RULES, *critics.KINDS])])
def test_every_public_name_is_documented(page, names):
    text = (DOCS / page).read_text()
    assert [name for name in names if f"`{name}`" not in text] == []
