from dataclasses import replace

import pytest
from standardwebhooks import Webhook

from agents import Case, Draft, Outbound, PassingFault
from agents.critics import parse_critic, run_critic
from tests.support.model_server import Hang, Status, cut_off


def check(context, text="It is 18.\nAnswer: $18", **settings):
    case = Case(task="What is 9 times 2?", inputs={"n": 9}, draft=Draft(number=1, text=text))
    return run_critic(parse_critic({"slug": "verify", **settings}), case, context)


@pytest.fixture
def http(server, context):
    def http(answer, context=context, **settings):
        server.script("/verify", answer if isinstance(answer, Status | Hang) else Status(200, answer))
        return check(context, kind="http", url=f"{server.origin}/verify", **settings)

    return http


def test_an_http_critic_gets_a_signed_call_with_the_draft(server, context, http):
    critique = http({"verdict": "pass", "score": 0.9, "evidence": {"metric": "faithfulness"}}, auth_secret="crm")
    assert (critique.outcome, critique.score, critique.evidence["details"]) == ("pass", 0.9, {"metric": "faithfulness"})
    event = Webhook(context.signing_secret).verify(server.bodies[0], server.headers[0])
    assert (event["type"], event["data"]["inputs"], event["data"]["draft"]["number"]) == ("draft.check", {"n": 9}, 1)
    assert server.headers[0]["authorization"] == "Bearer token-of-the-crm"


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ({"verdict": "fail", "findings": [{"problem": "Wrong", "quote": "18"}]}, "fail"),
        ({"verdict": "pass", "findings": ["Wrong"]}, "fail"),
        ({"verdict": "pass", "findings": [{"problem": "Terse", "severity": "suggestion"}]}, "pass"),
        ({"approved": True, "blockingIssues": []}, "pass"),
        ({"verdict": "fail"}, "error"),
        ({"verdict": "pass", "error": "Ran out of time"}, "error"),
        ({"verdict": "pass", "checklist": [False]}, "error"),
        ({}, "error"),
        ([], "error"),
        ("OK", "error"),
        (Status(404, {"verdict": "pass"}), "error"),
        (Status(401), "error"),
        (Status(302, {"verdict": "pass"}, {"Location": "/verify"}), "error"),
    ],
)
def test_an_http_critics_answer_decides_the_outcome(http, answer, outcome):
    critique = http(answer)
    assert critique.outcome == outcome
    assert "broke" not in critique.error


@pytest.mark.parametrize("answer", [Status(503), Status(429), Hang()])
def test_a_verifier_that_is_down_is_tried_again(http, answer):
    with pytest.raises(PassingFault):
        http(answer, timeout=0.2)


def test_no_call_goes_out_unsigned_without_its_secret_or_to_a_blocked_address(server, context, http):
    assert "signing secret" in http({}, replace(context, signing_secret="")).error
    assert "“erp” is not set" in http({}, auth_secret="erp").error
    assert "private address" in http({}, replace(context, outbound=Outbound(()))).error
    assert server.requests == []


def test_consensus_solves_the_task_without_seeing_the_draft(server, context):
    server.script("solver", "9 + 9\n**ANSWER:** 18.00")
    critique = check(context, kind="consensus", model="solver", method="Add {{ n }} twice. {{ output }}")
    assert (critique.outcome, critique.evidence["solutions"][0]["answer"]) == ("pass", "18.00")
    (prompt,) = server.prompts("solver")
    assert ("Add 9 twice." in prompt, "18" in prompt) == (True, False)


@pytest.mark.parametrize(
    ("replies", "samples", "outcome", "calls"),
    [
        (["ANSWER: 20"], 1, "fail", 1),
        (["ANSWER: 18.4"], 1, "fail", 1),
        (["ANSWER: -18"], 1, "fail", 1),
        (["ANSWER: 20", "ANSWER: 18"], 3, "pass", 3),
        (["ANSWER: 18"], 3, "pass", 2),
        (["ANSWER: 18", "ANSWER: 20"], 2, "fail", 2),
        (["ANSWER: eighteen dollars", "SAME"], 1, "pass", 2),
        (["ANSWER: twenty", "**Different.**"], 1, "fail", 2),
        (["ANSWER: twenty", "Not the same"], 1, "error", 2),
        (["Hard to say", r"\boxed{18}"], 1, "pass", 2),
        ([cut_off("ANSWER: 18")], 1, "error", 2),
    ],
)
def test_consensus_needs_most_solutions_to_agree(server, context, replies, samples, outcome, calls):
    server.script("writer", *replies)
    assert (check(context, kind="consensus", samples=samples).outcome, len(server.requests)) == (outcome, calls)
