"""What real model servers answer, replayed over HTTP."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from agents import Case, Draft, LastingFault, PassingFault, ProviderFault, Request, reflect
from agents.context import Context
from agents.critics import parse_critic, run_critic
from agents.triage import Triage, ask
from tests.support.model_server import Completion, Status, passes

LINES = (Path(__file__).parent / "data/provider-replies.jsonl").read_text().splitlines()
REPLIES = {
    each["case"]: Status(each["status"], each["body"], each.get("headers", {})) for each in map(json.loads, LINES)
}
GREETING = "Hello, your lamp has shipped."
HELLO = Request([{"role": "user", "content": "Hello"}])
TRIAGE = Triage(routes=[{"name": "billing", "description": "Money"}, {"name": "other", "description": "The rest"}])
BILLING = '{"route": "billing"}'


def judge(model, text=GREETING):
    critic = parse_critic({"slug": "sums", "kind": "llm", "prompt": "Check the total."})
    return run_critic(critic, Case(task="Reply to Ann.", draft=Draft(number=1, text=text)), Context(lambda *_: model))


@pytest.mark.parametrize(
    ("case", "draft"),
    [
        ("closing tag only", GREETING),
        ("another marker", GREETING),
        ("end-of-turn token", GREETING),
        ("a draft about the tag", "Wrap reasoning in `<think>` and `</think>`."),
    ],
)
def test_a_draft_holds_the_answer_alone(server, model, case, draft):
    server.script("writer", REPLIES[case])
    assert reflect("Greet Ann.", model=model()).text == draft


@pytest.mark.parametrize(
    ("case", "outcome", "problems"),
    [
        ("an approval inside the reasoning", "error", []),
        ("invalid escape", "fail", ["$5.00"]),
        ("trailing commas", "fail", ["Wrong total"]),
        ("broken approval", "error", []),
    ],
)
def test_a_critic_s_damaged_reply_gives_its_findings_and_never_a_pass(server, model, case, outcome, problems):
    server.script("writer", REPLIES[case])
    critique = judge(model())
    assert critique.outcome == outcome
    assert all(words in finding.problem for words, finding in zip(problems, critique.blocking, strict=True))


@pytest.mark.parametrize("preset", ["ollama", "other"])
def test_a_critic_whose_prompt_was_cut_does_not_pass(server, model, preset):
    server.script("writer", REPLIES["prompt cut to half the window"])
    critique = judge(model(preset=preset), "The lamp has left our store. " * 2800)
    assert (critique.outcome, len(server.requests)) == ("error", 1)
    assert "context size" in critique.error


def test_a_refused_temperature_is_dropped_and_stays_dropped(server, model):
    server.script("writer", REPLIES["temperature refused"], BILLING)
    assert [ask(TRIAGE, model(), "Refund?").route for _ in range(2)] == ["billing", "billing"]
    assert ["temperature" in body for body in server.requests] == [True, False, False]


def test_reasoning_is_turned_off_where_tools_need_that(server, model):
    server.script("writer", REPLIES["tools need no reasoning"], GREETING)
    assert reflect("Greet Ann.", model=model(), writer={"kind": "tools"}).text == GREETING
    model().complete(HELLO)
    assert [body.get("reasoning_effort") for body in server.requests] == [None, "none", None]


def test_reasoning_goes_back_with_the_tool_s_result(server, model):
    server.script("writer", REPLIES["reasoning to send back"], "Four.")
    result = reflect("Add two and two.", model=model(), writer={"kind": "tools"})
    message = server.requests[1]["messages"][-2]
    assert message["reasoning_content"] == "Use the calculator."
    assert message["reasoning_details"] == [{"type": "reasoning.encrypted", "data": "abc"}]
    assert "Use the calculator" not in f"{result.text} {result.traces}"


def test_reasoning_is_not_sent_back_to_a_server_that_refuses_it(server, model):
    refusal = Status(400, {"error": {"message": "'messages.1': property 'reasoning_content' is unsupported"}})
    server.script("writer", REPLIES["reasoning to send back"], refusal, "Four.")
    assert reflect("Add two and two.", model=model(), writer={"kind": "tools"}).text == "Four."
    assert server.requests[2]["messages"][-2].keys() == {"role", "content", "tool_calls"}


def test_a_thinking_router_is_asked_once_more_and_has_room_from_then_on(server, model):
    server.script("writer", REPLIES["all tokens spent on thinking"], BILLING)
    assert [ask(TRIAGE, model(), "Refund?").route for _ in range(2)] == ["billing", "billing"]
    assert [body["max_tokens"] for body in server.requests] == [40, 2088, 2088]


def test_a_router_s_own_token_limit_is_kept(server, model):
    server.script("writer", REPLIES["all tokens spent on thinking"], BILLING)
    verdict = ask(TRIAGE.model_copy(update={"max_tokens": 30}), model(), "Refund?")
    assert (verdict.route, len(server.requests)) == ("unsure", 1)


@pytest.mark.parametrize(
    ("case", "fault", "kind", "words"),
    [
        ("spend cap", ProviderFault, "quota", "usage limits are reached"),
        ("daily quota", ProviderFault, "quota", "out of quota"),
        ("firewall page for one prompt", LastingFault, "http-403", "firewall"),
        ("real cause nested", LastingFault, "http-400", "The image is too large"),
    ],
)
def test_an_error_is_a_fault_of_the_right_kind_with_its_cause(server, model, case, fault, kind, words):
    server.script("writer", REPLIES[case])
    with pytest.raises(fault, match=words) as raised:
        model().complete(HELLO)
    assert raised.value.kind == kind
    assert "key" not in str(raised.value)


def test_a_wait_in_milliseconds_is_passed_on(server, model):
    server.script("writer", REPLIES["wait in milliseconds"])
    with pytest.raises(PassingFault) as raised:
        model().complete(HELLO)
    assert raised.value.retry_after == 45


def test_a_failure_in_mid_reply_is_retried(server, model):
    server.script("writer", REPLIES["failure in mid-reply"], GREETING)
    assert reflect("Greet Ann.", model=model(), backoff=0).text == GREETING


def test_thinking_that_is_only_in_the_total_is_counted_and_priced(server, model):
    server.script("writer", REPLIES["thinking only in the total"])
    reply = model(prices={"writer": {"input": 0, "output": 10}}).complete(HELLO)
    assert (reply.output_tokens, reply.cost) == (996, Decimal("0.00996"))


def test_the_cost_at_the_vendor_counts_when_the_key_is_one_s_own(server, model):
    server.script("writer", REPLIES["own upstream key"])
    assert model().complete(HELLO).cost == Decimal("0.45")


@pytest.mark.parametrize(("preset", "outcome"), [("other", "error"), ("openai", "pass")])
def test_a_count_of_exactly_a_window_is_a_cut_unless_a_vendor_gives_it(server, model, preset, outcome):
    server.script("writer", Completion(passes(), usage={"prompt_tokens": 4096, "completion_tokens": 9}))
    assert judge(model(preset=preset), "The lamp has left our store. " * 600).outcome == outcome
