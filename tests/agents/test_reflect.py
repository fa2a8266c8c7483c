import threading
from decimal import Decimal
from types import SimpleNamespace

import pytest

from agents import Approve, Decline, Failed, Reject, ScriptedModel, reflect
from agents.library import calls
from tests.support.model_server import Status, cut_off, fails, out_of_quota, passes, refuses

JUDGE = {"kind": "llm", "model": "judge", "prompt": "Judge the tone."}


@pytest.fixture
def run(model):
    def run(**options):
        writer = model(prices={"writer": {"input": 1, "output": 0}})
        defaults = {"writer": writer, "critics": [JUDGE], "models": {"judge": model("judge")}, "backoff": 0}
        return reflect("Reply to Ann.", **defaults | options)

    return run


def test_a_finding_reaches_the_writer_and_every_call_is_logged(server, run):
    server.script("writer", "No.", "Gladly.").script("judge", fails("Curt", "No.", "Be warm"), passes())
    result = run()
    assert (result.text, result.passed, result.state) == ("Gladly.", True, "in_review")
    assert "On “No.”: Curt Fix: Be warm" in server.prompts("writer")[1]
    assert [(call.by, call.model) for call in result.calls] == [("writer", "writer"), ("llm-1", "judge")] * 2
    assert (result.usage.tokens, result.usage.cost) == (480, Decimal("0.0002"))
    assert all(call.seconds > 0 for call in result.calls)


def test_self_reflection_uses_the_writers_model_in_a_fresh_context(server, run):
    server.script("writer", "Hello", passes())
    assert run(critics=[{"kind": "llm", "prompt": "Judge."}], system="You sell lamps.").passed
    assert "You sell lamps." not in server.prompts("writer")[1]


def test_paid_critics_run_at_the_same_time(server, run):
    both = threading.Barrier(2, timeout=20)
    server.script("writer", "Hello").script("judge", lambda body: (both.wait(), passes())[1])
    assert run(critics=[JUDGE, JUDGE], retries=0).passed


def test_functions_serve_as_writer_and_critics():
    def write(prompt):
        return "Hello, Ann" if "Name her" in prompt else "Hello"

    result = reflect("Greet.", writer=write, critics=[lambda text: None if "Ann" in text else "Name her", str.istitle])
    assert (result.text, result.passed) == ("Hello, Ann", True)


def test_a_function_critic_that_returns_false_fails_and_one_that_raises_is_an_error():
    assert reflect(writer=None, draft="x", critics=[str.isupper]).reason == "checks_failed"
    assert reflect(writer=None, draft="x", critics=[float]).reason == "critic_error"


def test_a_task_is_a_template_only_when_there_are_inputs():
    assert reflect("{{ a }} {% raw", writer=str).text == "{{ a }} {% raw"
    assert reflect("{{ a }}", writer=str, inputs={"a": "{{ b }}"}).text == "{{ b }}"


def test_the_prompt_does_not_grow_with_the_rounds(server, run):
    server.script("writer", *(f"Draft{n}" for n in range(7))).script("judge", *(fails(f"Flaw{n}") for n in range(7)))
    assert run(max_rewrites=6).reason == "rewrites_used"
    assert len({len(prompt) for prompt in server.prompts("writer")[1:]}) == 1


def test_a_rejection_is_redrafted_checked_and_brought_back(server, run):
    server.script("writer", "Hello", "Hello, Ann").script("judge", passes())
    decisions = iter([Reject("Use her name"), Approve()])
    result = run(review=lambda result: next(decisions))
    assert (result.state, result.text) == ("approved", "Hello, Ann")
    assert "Use her name" in server.prompts("writer")[1]
    assert "Use her name" in server.prompts("judge")[1]


@pytest.mark.parametrize(
    ("decision", "state", "text", "passed"),
    [
        (Approve("Edited"), "approved", "Edited", False),
        (Decline(), "declined", "Sent", True),
        (Reject("No"), "awaiting_revision", "Sent", True),
    ],
)
def test_each_decision_ends_as_it_should(decision, state, text, passed):
    result = reflect(writer=None, draft="Sent", critics=[str.istitle], review=lambda result: decision)
    assert (result.state, result.text, result.passed) == (state, text, passed)


def test_a_review_that_decides_nothing_approves_nothing():
    with pytest.raises(TypeError, match="review must return"):
        reflect("Write.", writer=str, review=lambda result: None)


def test_passing_faults_are_retried_with_growing_gaps_or_as_the_server_asks(server, run, monkeypatch):
    gaps = []
    monkeypatch.setattr(calls, "time", SimpleNamespace(sleep=gaps.append, monotonic=calls.time.monotonic))
    server.script("writer", Status(500), Status(500), Status(429, headers={"Retry-After": "30"}), "Hello")
    result = run(critics=[], backoff=1)
    assert gaps[0] < gaps[1] < gaps[2] == 30
    assert [bool(call.error) for call in result.calls] == [True, True, True, False]


def test_a_critic_that_stays_down_is_an_error_and_spends_no_rewrite(server, run):
    server.script("writer", "Hello").script("judge", Status(503))
    assert run(retries=2).reason == "critic_error"
    assert (len(server.requests_to("writer")), len(server.requests_to("judge"))) == (1, 3)


@pytest.mark.parametrize(
    ("reply", "cause"), [(cut_off(), "cut off"), (refuses(), "refused"), (" ", "empty"), (out_of_quota(), "quota")]
)
def test_a_writer_that_fails_raises_with_the_work_so_far(server, run, reply, cause):
    server.script("writer", "Hello", reply).script("judge", fails("Curt"))
    with pytest.raises(Failed, match=cause) as raised:
        run()
    assert [draft.text for draft in raised.value.transcript.drafts] == ["Hello"]
    assert cause in raised.value.calls[-1].error


def test_the_budget_stops_the_loop(server, run):
    server.script("writer", "Hello").script("judge", fails("Curt"))
    assert (run(token_budget=200).reason, len(server.requests)) == ("budget", 2)


def test_thinking_and_copied_tags_are_not_part_of_a_draft():
    assert reflect("Write.", writer=ScriptedModel("<think>Hm</think>\n<draft>\nHello\n</draft>")).text == "Hello"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"models": {}}, "“judge” in models"),
        ({"writer": "chat"}, "Pass a model"),
        ({"writer": None}, "a draft to check"),
        ({"max_rewrite": 1}, "max_rewrite"),
        ({"system": "{{ shop }}", "inputs": {}}, "missing: shop"),
    ],
)
def test_bad_settings_are_refused_before_any_call(server, run, options, words):
    with pytest.raises(ValueError, match=words):
        run(**options)
    assert server.requests == []
