from decimal import Decimal

import pytest

from agents import LastingFault, OpenAIModel, Outbound, PassingFault, ProviderFault, ProviderSettings, Request
from agents.faults import Fault
from agents.models.prices import price
from agents.models.settings import PRESETS, guess_preset
from agents.outbound import Blocked
from tests.support.model_server import Completion, Disconnect, Hang, Status, Trickle, cut_off, out_of_quota, refuses

HELLO = [{"role": "user", "content": "Hello"}]


def error(status, message, **more):
    return Status(status, {"error": {"message": message, **more}})


def test_a_reply_carries_its_tokens_and_cost(server, model):
    server.script("writer", "Hi")
    reply = model(prices={"writer": {"input": 2, "output": 10}}).complete(Request(HELLO))
    assert (reply.text, reply.input_tokens, reply.output_tokens, reply.cost) == ("Hi", 100, 20, Decimal("0.0004"))
    assert server.requests == [{"model": "writer", "messages": HELLO}]


def test_missing_counts_are_estimated_and_an_unknown_price_is_none(server, model):
    server.script("writer", Completion("Hi there", usage=None))
    reply = model().complete(Request(HELLO))
    assert (reply.input_tokens > 0, reply.output_tokens, reply.cost) == (True, 2, None)


def test_the_cost_that_a_server_bills_is_used(server, model):
    server.script("writer", Completion("Hi", usage={"prompt_tokens": 1, "completion_tokens": 1, "cost": 0.25}))
    assert model().complete(Request(HELLO)).cost == Decimal("0.25")


def test_list_prices_apply_to_hosted_models_only():
    hosted = ProviderSettings()
    assert 0 < price(hosted, "gpt-4o", 1000, 10, cached_tokens=900) < price(hosted, "gpt-4o", 1000, 10)
    assert price(ProviderSettings(preset="vllm"), "gpt-4o", 1000, 10) is None


@pytest.mark.parametrize("name", sorted(PRESETS.keys() - {"vllm", "llama.cpp"}))
def test_a_preset_is_guessed_from_its_address(name):
    assert guess_preset(PRESETS[name].base_url) == name
    assert guess_preset("https://notopenai.com/v1") == "other"


@pytest.mark.parametrize(
    ("settings", "parameter", "response_format"),
    [
        ({"preset": "openai"}, "max_completion_tokens", "json_schema"),
        ({"preset": "ollama"}, "max_tokens", "json_schema"),
        ({"preset": "anthropic"}, "max_tokens", None),
        ({"preset": "openai", "token_parameter": "max_tokens", "json_mode": "object"}, "max_tokens", "json_object"),
    ],
)
def test_the_request_follows_the_preset_and_its_overrides(server, model, settings, parameter, response_format):
    server.script("writer", "{}")
    model(**settings).complete(Request(HELLO, schema={"type": "object"}, max_tokens=9))
    (body,) = server.requests
    assert (body[parameter], body.get("response_format", {}).get("type")) == (9, response_format)


def test_parameters_that_a_reasoning_model_refuses_are_dropped_or_renamed(server, model):
    server.script(
        "writer",
        error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."),
        error(400, "Unsupported value: 'temperature' does not support 0 with this model."),
        "Hi",
    )
    assert model().complete(Request(HELLO, max_tokens=9, temperature=0)).text == "Hi"
    assert server.requests[-1] == {"model": "writer", "messages": HELLO, "max_completion_tokens": 9}


@pytest.mark.parametrize(
    ("reply", "fault", "words"),
    [
        (Status(429), PassingFault, "rate limit"),
        (Status(502, "<html>Bad gateway</html>"), PassingFault, r"HTTP 502\)\.$"),
        (Status(200, "<html>Sign in</html>"), PassingFault, "not a chat completion"),
        (Status(200, '{"choices": [{"mess'), PassingFault, "not a chat completion"),
        (Status(200, {"choices": [{"message": None}]}), PassingFault, "not a well-formed"),
        (Status(200, {"choices": [{"message": {"content": "Ha"}, "error": {"code": 502}}]}), PassingFault, "502"),
        (error(200, "Slow down", code=429), PassingFault, "rate limit"),
        (Disconnect(), PassingFault, "connection"),
        (out_of_quota(), ProviderFault, "quota"),
        (error(429, "No", type="insufficient_quota"), ProviderFault, "quota"),
        (error(200, "No credit", code=402), ProviderFault, "credit"),
        (Status(401), ProviderFault, "API key"),
        (Status(400, [{"error": {"message": "API key not valid."}}]), ProviderFault, "API key"),
        (error(400, "Too big", type="exceed_context_size_error"), LastingFault, "too long"),
        (error(400, "This model's maximum context length is 4096 tokens", code=400), LastingFault, "too long"),
        (error(400, "Filtered", code="content_filter"), LastingFault, "content filter"),
        (error(400, "Unsupported: max_tokens, max_completion_tokens"), LastingFault, "refused the request"),
        (Status(404), LastingFault, "no model “writer”"),
        (Status(422, {"detail": "Bad role"}), LastingFault, "Bad role"),
        (Status(307, "", {"Location": "/elsewhere"}), LastingFault, "redirect"),
    ],
)
def test_each_server_error_is_the_right_fault_in_plain_words(server, model, reply, fault, words):
    server.script("writer", reply)
    with pytest.raises(fault, match=words):
        model().complete(Request(HELLO, max_tokens=9))


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (error(400, "Your API usage limits are reached"), "quota"),
        (error(400, "The workspace is frozen"), "http-400"),
        (Status(401), "key"),
        (error(403, "API key expired"), "key"),
        (Status(403, "<html>Blocked</html>"), "http-403"),
        (Status(404), "http-404"),
        (Status(429), "http-429"),
        (out_of_quota(), "quota"),
        (Status(500), "http-5xx"),
        (Status(503), "http-5xx"),
        (Status(200, "<html>Sign in</html>"), "not-a-completion"),
        (Disconnect(), "connection"),
        (Hang(), "timeout"),
        (error(400, "Too big", type="exceed_context_size_error"), ""),
        (error(403, "Flagged by moderation"), ""),
    ],
)
def test_a_fault_has_a_kind_unless_its_prompt_is_the_cause(server, model, reply, kind):
    server.script("writer", reply)
    with pytest.raises(Fault) as raised:
        model(timeout=0.2 if kind == "timeout" else 60).complete(Request(HELLO))
    assert raised.value.kind == kind


@pytest.mark.parametrize(
    ("reply", "seconds"),
    [
        (Status(429, headers={"retry-after-ms": "1500", "Retry-After": "2"}), 2),
        (Status(503, headers={"x-ms-retry-after-ms": "1500"}), 1.5),
        (error(429, "Slow down", details=[{"@type": "google.rpc.RetryInfo", "retryDelay": "53.5s"}]), 53.5),
        (error(429, "Rate limit reached. Please try again in 1m12.5s. Need more?"), 72.5),
        (error(429, "Please try again in 250ms."), 0.25),
        (error(429, "Please retry after 20 seconds."), 20),
        (Status(429, headers={"x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "6m0s"}), 360),
        (Status(429, headers={"x-ratelimit-remaining-tokens": "9", "x-ratelimit-reset-tokens": "6m0s"}), None),
        (Status(429, headers={"retry-after-ms": "9" * 400}), 86_400),
        (Status(429, headers={"retry-after-ms": "nan"}), None),
    ],
)
def test_a_wait_is_read_from_each_of_its_forms(server, model, reply, seconds):
    server.script("writer", reply)
    with pytest.raises(PassingFault) as raised:
        model().complete(Request(HELLO))
    assert raised.value.retry_after == seconds


def test_a_rate_limit_is_not_retried_here_and_carries_its_wait(server, model):
    server.script("writer", Status(429, headers={"Retry-After": "7"}))
    with pytest.raises(PassingFault) as raised:
        model().complete(Request(HELLO))
    assert (raised.value.retry_after, len(server.requests)) == (7, 1)


@pytest.mark.parametrize("reply", [Hang(), Trickle(gap=0.02)])
def test_the_timeout_covers_the_whole_call(server, model, reply):
    server.script("writer", reply)
    with pytest.raises(PassingFault, match="timed out"):
        model(timeout=0.2).complete(Request(HELLO))


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (cut_off(), "cut off"),
        (cut_off("<think>Let me"), "before it answered"),
        (Completion("Half", "MAX_TOKENS"), "cut off"),
        (Completion("Half", "abort"), "cut off"),
        (refuses("No."), "refused: No."),
        (Completion(None), "empty"),
    ],
)
def test_an_incomplete_reply_is_returned_with_its_flaw(server, model, reply, words):
    server.script("writer", reply)
    assert words in model().complete(Request(HELLO)).flaw


def test_a_reply_in_parts_is_joined_and_cleaned(server, model):
    server.script("writer", Completion([{"type": "text", "text": "a\0b\ud800"}, {"type": "thinking"}], None))
    reply = model().complete(Request(HELLO))
    assert (reply.text, reply.flaw) == ("ab\ufffd", "")


def test_a_prompt_that_does_not_fit_is_not_sent(server, model):
    with pytest.raises(LastingFault, match="too long"):
        model(context_size=100).complete(Request([{"role": "user", "content": "好" * 60}], max_tokens=50))
    assert server.requests == []


def test_a_prompt_that_ollama_may_have_cut_is_a_fault(server, model):
    server.script("writer", "Hi")
    with pytest.raises(LastingFault, match="may have cut"):
        model(preset="ollama", context_size=100).complete(Request(HELLO))


@pytest.mark.parametrize("api_key", ["", "own-key"])
def test_nothing_from_the_environment_is_sent(server, model, monkeypatch, api_key):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: ambient\nAUTHORIZATION: Bearer ambient\nUser-Agent: ambient")
    server.script("writer", "Hi")
    model(api_key=api_key).complete(Request(HELLO))
    assert "ambient" not in str(server.headers)
    assert server.headers[0]["authorization"] == f"Bearer {api_key or 'none'}"


def test_the_key_stays_out_of_messages(server, model):
    server.script("writer", error(400, "Bad header: Bearer sk-test-0123456789"))
    with pytest.raises(LastingFault, match=r"Bearer \[key\]$"):
        model().complete(Request(HELLO))


def test_a_private_address_that_is_not_allowed_is_never_reached(server):
    with pytest.raises(Blocked):
        OpenAIModel(ProviderSettings(base_url=server.url), "writer", outbound=Outbound(())).complete(Request(HELLO))
    assert server.requests == []


@pytest.mark.parametrize(
    ("refusal", "options", "parameter"),
    [
        ("temperature must be between 0 and 1", {"temperature": 1.5}, "temperature"),
        ("Invalid schema for response_format 'reply'", {"schema": {"type": "object"}}, "response_format"),
    ],
)
def test_a_refusal_of_one_value_is_not_remembered(server, model, refusal, options, parameter):
    server.script("writer", error(400, refusal), "Hi")
    for _ in range(2):
        model().complete(Request(HELLO, **options))
    assert [parameter in body for body in server.requests] == [True, False, True]


def test_a_token_limit_that_is_too_high_is_not_renamed(server, model):
    server.script("writer", error(400, "max_tokens is too large"), "Hi")
    with pytest.raises(LastingFault, match="too large"):
        model().complete(Request(HELLO, max_tokens=10**6))


def test_extra_fields_are_sent_and_a_request_s_own_win(server, model):
    server.script("writer", "Hi")
    model(extra_body={"reasoning_effort": "low", "temperature": 1}).complete(Request(HELLO, temperature=0))
    assert server.requests == [{"model": "writer", "messages": HELLO, "reasoning_effort": "low", "temperature": 0}]


@pytest.mark.parametrize("extra", [{"stream": True}, {"messages": []}, {"temperature": "hot"}, {"x": float("nan")}])
def test_extra_fields_that_would_break_every_call_are_refused(extra):
    with pytest.raises(ValueError, match="extra_body"):
        ProviderSettings(extra_body=extra)


def test_headers_are_sent_and_stay_out_of_messages(server):
    server.script("writer", error(400, "Unknown token t0ps3cret for acme"))
    headers = {"X-Workspace": "acme", "Authorization": "Token t0ps3cret"}
    with pytest.raises(LastingFault, match=r"Unknown token \[key\] for \[key\]$"):
        OpenAIModel(ProviderSettings(base_url=server.url), "writer", headers=headers).complete(Request(HELLO))
    assert (server.headers[0]["x-workspace"], server.headers[0]["authorization"]) == ("acme", "Token t0ps3cret")


def test_the_server_s_models_are_listed(server, model):
    server.script("b", "Hi").script("A", "Hi")
    assert model().served_models() == ["A", "b"]


@pytest.mark.parametrize(
    ("reply", "words"), [(Status(404), "does not list"), (Status(200, "<html>"), "does not list"), (Status(401), "key")]
)
def test_a_server_that_lists_no_models_is_a_fault(server, model, reply, words):
    server.script("/v1/models", reply)
    with pytest.raises(Fault, match=words):
        model().served_models()


@pytest.mark.parametrize("address", ["http://127.0.0.1:9000/v1", "http://localhost/v1", "https://llm.example.com/v1"])
def test_a_vendor_s_price_is_not_applied_at_another_address(address):
    assert price(ProviderSettings(base_url=address), "gpt-4o", 1000, 10) is None


@pytest.mark.parametrize(
    ("address", "name"),
    [
        (PRESETS["deepseek"].base_url, "deepseek-chat"),
        (PRESETS["groq"].base_url, "llama-3.3-70b-versatile"),
        (PRESETS["mistral"].base_url, "mistral-large-latest"),
        ("https://api.x.ai/v1", "grok-3"),
    ],
)
def test_a_price_is_found_by_the_provider_s_address(address, name):
    assert price(ProviderSettings(base_url=address), name, 1000, 10) > 0


def test_tokens_written_to_a_cache_cost_more(server, model):
    usage = {"prompt_tokens": 1000, "completion_tokens": 1}
    written = {**usage, "prompt_tokens_details": {"cache_write_tokens": 900}}
    server.script("*", Completion("Hi", usage=usage), Completion("Hi", usage=written))
    plain, cached = (model("claude-sonnet-4-5", preset="anthropic").complete(Request(HELLO)).cost for _ in range(2))
    assert cached > plain
