import json
from decimal import Decimal

import pytest
from standardwebhooks import Webhook

from agents import Failed, reflect
from agents.recipe import Brief
from tests.support.model_server import Completion, Status, calls_tool, cut_off

SUM = calls_tool("calculator", expression="3 * 4.5")
PLAN = json.dumps({"steps": ["1. Find the price", "Add it up"]})


@pytest.fixture
def write(model, context):
    def write(writer, **options):
        secrets = {"signing_secret": context.signing_secret, "secrets": {"crm": "token-of-the-crm"}}
        return reflect("Bill Ann.", writer=writer, model=model(), backoff=0, **secrets, **options)

    return write


@pytest.fixture
def orders(server):
    parameters = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}
    return {
        "name": "order",
        "description": "Finds an order.",
        "url": f"{server.origin}/orders",
        "parameters": parameters,
    }


def steps(result):
    return [(step["kind"], step["text"]) for step in result.traces[1]]


def test_the_tool_loop_observes_each_result_before_it_writes(server, write):
    thinking = Completion("I need the policy.", "tool_calls", tool_calls=calls_tool("search", query="VAT").tool_calls)
    server.script("writer", thinking, SUM, "You owe $13.50.")
    result = write("tools", references=[{"title": "VAT", "text": "Prices include it."}])
    assert result.text == "You owe $13.50."
    assert [kind for kind, _ in steps(result)] == ["references", "thought", "tool", "tool"]
    assert "Prices include it." in server.requests[1]["messages"][-1]["content"]
    assert server.requests[2]["messages"][-1] == {"role": "tool", "tool_call_id": "call_calculator", "content": "13.5"}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (calls_tool("search", query="no references here"), "no such tool"),
        (calls_tool("calculator", sum="1"), "'expression' is a required"),
        (calls_tool("calculator", expression="1/0"), "divides by zero"),
        (Completion(None, tool_calls=[{"function": {"name": "calculator", "arguments": "{"}}]), "Error"),
    ],
)
def test_a_mistaken_tool_call_is_explained_to_the_model(server, write, call, words):
    server.script("writer", call, "Done")
    assert write("tools").text == "Done"
    assert words in server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("given", ["3 * 4.5", "3 * $4.5 = 12", {"expression": "3 * 4.5"}])
@pytest.mark.parametrize(("last", "kinds"), [('{"tool": "none"}', []), ("Hm", ["note"])])
def test_a_model_without_tool_calls_uses_tools_through_the_prompt(server, write, given, last, kinds):
    server.script("writer", json.dumps({"thought": "Add up", "tool": "calculator", "input": given}), last, "Done")
    result = write({"kind": "tools", "tool_calling": "prompt"})
    assert (result.text, [kind for kind, _ in steps(result)]) == ("Done", ["thought", "tool", *kinds])
    assert "13.5" in server.prompts("writer")[-1]
    assert not any("tools" in body for body in server.requests)


@pytest.mark.parametrize(("writer", "budget"), [({"kind": "tools", "max_steps": 2}, None), ("tools", 200)])
def test_at_the_step_limit_or_the_budget_the_model_must_write(server, write, writer, budget):
    server.script("writer", lambda body: SUM if "tools" in body else "Done")
    result = write(writer, token_budget=budget)
    assert (result.text, result.usage.calls, steps(result)[-1][0]) == ("Done", 3, "note")
    assert "13.5" in server.prompts("writer")[-1]


@pytest.mark.parametrize("writer", ["tools", "plan"])
@pytest.mark.parametrize("reply", [cut_off(), SUM])
def test_a_writer_that_never_finishes_gives_no_draft(server, write, writer, reply):
    server.script("writer", reply)
    with pytest.raises(Failed):
        write(writer)


@pytest.mark.parametrize(
    ("method", "path", "body"), [("POST", "/orders", {"id": "7&a=b"}), ("GET", "/orders?id=7%26a%3Db", {})]
)
def test_an_http_tool_gets_a_signed_call_whose_secret_the_model_never_sees(
    server, context, write, orders, method, path, body
):
    server.script("writer", calls_tool("order", id="7&a=b"), "Done").script("/orders", Status(200, "Shipped"))
    tool = {**orders, "method": method, "auth_secret": "crm", "auth_header": "X-Key"}
    assert steps(write({"kind": "tools", "tools": [tool]})) == [("tool", "Shipped")]
    assert (server.paths[1], server.requests[1], server.headers[1]["x-key"]) == (path, body, "token-of-the-crm")
    Webhook(context.signing_secret).verify(server.bodies[1], server.headers[1], json_parse=False)
    assert "token-of-the-crm" not in str(server.requests)


def test_an_http_tool_gets_only_the_arguments_it_declares(server, write, orders):
    server.script("writer", calls_tool("order", id="7", admin=True), "Done")
    assert "'admin' was unexpected" in steps(write({"kind": "tools", "tools": [orders]}))[0][1]
    assert "/orders" not in server.paths


def test_a_tools_refusal_is_observed_but_its_outage_fails_the_draft(server, write, orders):
    server.script("writer", lambda body: "Done" if len(body["messages"]) > 1 else calls_tool("order", id="7"))
    server.script("/orders", Status(404, "No such order"), Status(503))
    assert steps(write({"kind": "tools", "tools": [orders]})) == [("tool", "Error: HTTP 404. No such order")]
    with pytest.raises(Failed, match="HTTP 503"):
        write({"kind": "tools", "tools": [orders]})


@pytest.mark.parametrize("plan", [PLAN, f"```json\n{PLAN}\n```", "1. Find the price\n2. Add it up"])
def test_a_plan_is_carried_out_step_by_step_and_combined(server, write, plan):
    server.script("writer", plan, "It is $4.50", SUM, "It makes $13.50", "You owe $13.50.")
    result = write("plan")
    assert result.text == "You owe $13.50."
    assert [kind for kind, _ in steps(result)] == ["plan", "step", "tool", "step"]
    assert steps(result)[0] == ("plan", "1. Find the price\n2. Add it up")
    assert "It is $4.50" in server.prompts("writer")[2]
    assert "It makes $13.50" in server.prompts("writer")[4]


def test_without_a_usable_plan_the_draft_is_written_in_one_go(server, write):
    server.script("writer", "Sure!", "Done")
    assert [kind for kind, _ in steps(write("plan"))] == ["note"]


def test_a_plan_stops_at_the_budget(server, write):
    server.script("writer", PLAN, "It is $4.50", "Done")
    result = write("plan", token_budget=200)
    assert (result.text, steps(result)[-1]) == ("Done", ("note", "The draft is written after 1 of 2 steps."))


def test_a_plan_makes_no_more_calls_than_it_says(server, write):
    server.script("writer", json.dumps({"steps": list("abcdefgh")}), lambda body: SUM if "tools" in body else "Done")
    writer = {"kind": "plan", "max_steps": 2, "max_tool_steps": 2}
    assert write(writer).usage.calls == Brief(task="x", writer=writer).writer.max_calls() == 8


def test_a_remote_agent_gets_the_last_draft_and_the_feedback_and_its_usage_counts(server, context, write):
    first = {"text": "pay", "steps": [{"title": "Lookup", "text": "Found"}], "usage": {"input_tokens": 7, "cost": 0.5}}
    second = {"text": "Pay", "files": {"a.txt": "A"}, "report": {"confidence": 1}}
    server.script("/agent", Status(200, first), Status(503), Status(200, second))
    result = write({"kind": "remote", "url": f"{server.origin}/agent"}, critics=[str.istitle], token_budget=10)
    assert (result.text, result.draft.files, result.draft.report) == tuple(second.values())
    assert (steps(result), result.usage.tokens, result.usage.cost) == ([("step", "Found")], 7, Decimal("0.5"))
    data = Webhook(context.signing_secret).verify(server.bodies[-1], server.headers[-1])["data"]
    assert (data["task"], data["purpose"], data["draft"]["text"]) == ("Bill Ann.", "rewrite", "pay")
    assert (data["findings"][0]["problem"], data["budget"]["tokens"]) == ("The check “istitle” fails.", 3)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ({"text": " "}, "no text"),
        ({"text": 5}, "at text"),
        ({"text": "a", "usage": {"cost": -1}}, "usage.cost"),
        ({"error": "Stuck"}, "Stuck"),
    ],
)
def test_a_remote_agents_bad_answer_says_what_is_wrong(server, write, answer, words):
    server.script("/agent", Status(200, answer))
    with pytest.raises(Failed, match=words):
        write({"kind": "remote", "url": f"{server.origin}/agent"})
