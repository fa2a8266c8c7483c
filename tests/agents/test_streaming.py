"""However a server streams, or fails to, the reply is right. What is shown meanwhile holds no reasoning."""

import json
import threading

import pytest

from agents import LastingFault, PassingFault, Request
from agents.models.streams import LiveText
from agents.outbound import stopped_by
from tests.support.model_server import Completion, Disconnect, Hang, Status, Streamed, Trickle
from tests.support.processes import wait_for

WHOLE = Status(200, {"choices": [{"message": {"content": "Dear Ann"}, "finish_reason": "stop"}]})


def ask(model, live=None):
    return model.complete(Request([{"role": "user", "content": "Write."}], live=live or LiveText()))


def events(*data, gap="\n\n"):
    return Status(200, "".join(f"data: {each if isinstance(each, str) else json.dumps(each)}{gap}" for each in data))


def delta(**fields):
    return {"choices": [{"delta": fields}]}


@pytest.mark.parametrize(
    "replies",
    [
        [Streamed("Dear", " Ann")],
        [WHOLE],
        [Trickle("Dear Ann", gap=0.001)],
        [Completion("Dear Ann", usage=None)],
        [events(delta(reasoning_content="Hm."), delta(content="Dear Ann"), "[DONE]", gap="\r\n\r\n")],
        [Status(200, ": keep-alive\n\n" + events(delta(content="Dear Ann"), "[DONE]").body.rstrip())],
        [Streamed("Dear Bob, your", Disconnect()), "Dear Ann"],
        [events(delta(content="Dear Bob"), "{broken", "[DONE]"), "Dear Ann"],
    ],
    ids=["stream", "plain", "slow plain", "no usage", "reasoning", "comments", "broken off", "garbled"],
)
def test_the_reply_is_whole_and_counted(server, model, replies):
    server.script("writer", *replies)
    reply = ask(model())
    assert (reply.answer, reply.flaw) == ("Dear Ann", "")
    assert reply.input_tokens > 0 < reply.output_tokens
    assert ["stream" in body for body in server.requests] == [True, False][: len(replies)]


@pytest.mark.parametrize(
    ("refused", "message", "kept"),
    [
        ("stream", "Your organization must be verified to stream this model.", []),
        ("stream", "Nicht unterstützt.", []),
        ("stream_options", "Unknown parameter: stream_options", ["stream"]),
    ],
)
def test_what_a_server_refuses_is_left_out_from_then_on(server, model, refused, message, kept):
    server.script("writer", lambda body: Status(400, {"error": {"message": message}}) if refused in body else "Hi")
    assert [ask(model()).answer for _ in range(2)] == ["Hi", "Hi"]
    assert len(server.requests) == 3
    assert [key for key in server.requests[-1] if key.startswith("stream")] == kept


def test_an_error_or_a_limit_in_mid_stream_gives_no_draft(server, model):
    server.script("writer", events(delta(content="Dear"), {"error": {"message": "Overloaded", "code": 503}}))
    with pytest.raises(PassingFault, match="Overloaded"):
        ask(model())
    server.script("writer", Completion("Dear", finish_reason="length"))
    assert "cut off" in ask(model()).flaw


@pytest.mark.parametrize(
    ("reply", "opens_in_reasoning"),
    [
        ("<think>The secret.</think>Dear Ann<|im_end|>", False),
        ("[THINK]The secret.[/THINK]Dear Ann", False),
        ("analysisThe secret.assistantfinalDear Ann", False),
        ("The secret.</think>Dear Ann", True),
    ],
)
def test_no_part_of_the_reasoning_is_ever_shown(reply, opens_in_reasoning):
    live = LiveText()
    live.restart(opens_in_reasoning=opens_in_reasoning)
    for character in reply:
        live.pieces.append(character)
        assert "Dear Ann".startswith(live.text)
    assert live.text == "Dear Ann"


def test_a_model_that_began_in_its_reasoning_once_is_expected_to_again(server, model):
    server.script("writer", "The secret.</think>Dear Ann")
    first, second = LiveText(), LiveText()
    ask(model(), first)
    ask(model(), second)
    assert (first.opens_in_reasoning, second.opens_in_reasoning) == (False, True)


def test_a_call_that_is_stopped_hangs_up_and_says_what_it_used(server, model):
    stream, live, stop = Streamed("Dear", Hang()), LiveText(), threading.Event()
    server.script("writer", stream)
    threading.Thread(target=lambda: wait_for(lambda: live.text, "text") and stop.set()).start()
    with stopped_by(stop), pytest.raises(LastingFault, match="no longer wanted") as ended:
        ask(model(), live)
    assert stream.dropped.wait(10)
    assert (ended.value.kind, ended.value.reply.output_tokens) == ("", 1)
