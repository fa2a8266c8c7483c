import pytest

from agents import LastingFault, Request
from agents.models.tokens import estimate_tokens
from tests.support.model_server import Completion

SENTENCE = "The lamp has left our store. "
"""Seven tokens."""


def read(server, model, text, counted, **settings):
    server.script("writer", Completion("Hi", usage={"prompt_tokens": counted, "completion_tokens": 1}))
    return model(**settings).complete(Request([{"role": "user", "content": text}]))


@pytest.mark.parametrize("text", ["4815162342" * 10, "1 2 3 4 5 " * 10, "你好世界" * 25, "こんにちは" * 20])
def test_a_digit_or_an_ideograph_is_estimated_at_a_token_or_more(text):
    assert estimate_tokens(text) >= len(text)


def test_a_long_prompt_goes_to_an_ollama_that_has_room_for_it(server, model):
    assert read(server, model, SENTENCE * 715, 5020, preset="ollama").text == "Hi"


@pytest.mark.parametrize(
    ("text", "counted"),
    [(SENTENCE * 715, 2050), (SENTENCE * 715, 4096), ("4815162342 " * 400, 2050), ("你好世界" * 1100, 2050)],
    ids=["half", "whole", "digits", "chinese"],
)
def test_a_count_that_is_ollama_s_window_shows_a_cut(server, model, text, counted):
    with pytest.raises(LastingFault, match="OLLAMA_CONTEXT_LENGTH") as raised:
        read(server, model, text, counted, preset="ollama")
    assert not raised.value.kind


@pytest.mark.parametrize(
    ("text", "counted"),
    [("4815162342" * 900, 3000), ("你好世界" * 1500, 3000), ("word" + " " * 60_000, 1000), ("-" * 90_000, 1400)],
    ids=["digits", "chinese", "spaces", "rule"],
)
def test_a_thrifty_tokeniser_is_not_taken_for_a_cut(server, model, text, counted):
    assert read(server, model, text, counted).text == "Hi"


def test_the_reply_s_limit_is_lowered_to_what_the_context_has_left(server, model):
    server.script("writer", "Hi")
    model(context_size=1000).complete(Request([{"role": "user", "content": "abcd" * 196}], max_tokens=2000))
    assert server.requests[0]["max_tokens"] == 800
