"""Opt-in: set TEST_MODEL_URL and TEST_MODEL. Only structure is asserted, never a verdict."""

import os

import pytest

from agents import Failed, OpenAIModel, ProviderSettings, reflect
from agents.fields import FieldSpec
from tests.support.model_server import Status

BASE_URL = os.environ.get("TEST_MODEL_URL")
TASK = "A lamp costs $12. In one short sentence, say what 3 lamps cost."

pytestmark = pytest.mark.skipif(not BASE_URL, reason="TEST_MODEL_URL names no real model")


@pytest.fixture
def real():
    return OpenAIModel(ProviderSettings(base_url=BASE_URL, timeout=300), os.environ.get("TEST_MODEL", "model"))


@pytest.mark.parametrize(
    ("kind", "calling"), [("chat", ""), ("tools", "native"), ("tools", "prompt"), ("plan", "prompt"), ("remote", "")]
)
def test_each_writer_gives_a_draft_or_says_that_it_was_cut_off(real, server, context, kind, calling):
    def agent(event):
        return Status(200, {"text": reflect(event["data"]["prompt"], writer=real, max_tokens=150, temperature=0).text})

    server.script("/agent", agent)
    more = {"chat": {}, "remote": {"url": f"{server.origin}/agent"}}.get(
        kind, {"max_steps": 2, "tool_calling": calling}
    )
    options = {"model": real, "max_tokens": 150, "temperature": 0, "signing_secret": context.signing_secret}
    try:
        result = reflect(TASK, writer={"kind": kind, **more}, **options)
        said, complete = (result.text, result.traces), bool(result.text)
    except Failed as failed:
        said, complete = failed, "cut off" in str(failed)
    print(kind, said)
    assert complete


@pytest.mark.parametrize("critic", [{"kind": "llm", "checklist": ["The total is right"]}, {"kind": "consensus"}])
def test_each_critic_gives_a_reasoned_outcome(real, critic):
    critics = [{**critic, "max_tokens": 200, "temperature": 0}]
    result = reflect(TASK, writer=None, draft="They cost $36.", model=real, critics=critics)
    (critique,) = result.draft.critiques
    print(critique)
    assert all(call.input_tokens for call in result.calls)
    assert "broke" not in critique.error
    assert critique.error or critique.findings or critique.evidence


@pytest.mark.parametrize("json_mode", ["schema", "prompt"])
def test_fields_come_back_valid_or_with_a_finding_on_each_that_is_not(json_mode):
    settings = ProviderSettings(base_url=BASE_URL, timeout=300, json_mode=json_mode)
    fields = [
        {"name": "title", "max_chars": 30},
        {"name": "bullets", "type": "list", "min_items": 2, "max_items": 2},
        {"name": "price", "type": "number"},
        {"name": "room", "type": "choice", "choices": ["office", "garden"]},
    ]
    model = OpenAIModel(settings, os.environ.get("TEST_MODEL", "model"))
    result = reflect(
        "List a steel desk lamp that costs $12.", writer=model, fields=fields, max_tokens=300, temperature=0
    )
    print(json_mode, [draft.fields for draft in result.transcript.drafts], result.reason)
    wrong = {each["name"] for each in fields if FieldSpec(**each).problem(result.fields[each["name"]])}
    assert {finding.field for finding in result.findings} == wrong
