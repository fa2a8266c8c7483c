import json
import uuid

import httpx2
import pytest

from redraft_client import AsyncRedraft, Redraft, RedraftError, Refused, Unavailable
from support import call, wait_for

REFUND = {"order": "1182", "amount": 49}


def test_an_approval_has_the_fields_as_the_person_left_them(redraft, reviewer, start):
    result = start(redraft.review, "refunds", fields=REFUND, metadata={"shop": "lamps"})
    item = reviewer.decide("approve", fields={"amount": 20})
    review = result()
    assert review
    assert (review.id, review.approved, review.fields) == (item["id"], True, {"order": "1182", "amount": 20})
    assert item["metadata"] == {"shop": "lamps"}


def test_a_pipeline_writes_the_draft_from_inputs(redraft, reviewer, start):
    result = start(redraft.review, "replies", inputs={"ticket": "Where is my lamp?"})
    item = reviewer.decide("approve")
    assert (result().text, result().fields) == (item["text"], None)


@pytest.mark.parametrize(("action", "state"), [("decline", "declined"), ("reject", "awaiting_revision")])
def test_a_refusal_has_comments_and_no_draft(redraft, reviewer, start, action, state):
    result = start(redraft.review, "refunds", fields=REFUND)
    reviewer.decide(action, comment="Ask first.")
    review = result()
    assert not review
    assert (review.state, review.text, review.fields, review.comments) == (state, None, None, ["Ask first."])


def test_a_comment_names_its_field_and_passage(redraft, reviewer, start):
    result = start(redraft.review, "refunds", fields=REFUND)
    reviewer.decide("reject", comments=[{"field": "order", "quote": "82", "text": "A typo?"}])
    assert result().comments == ["order: “82”: A typo?"]


def test_after_a_timeout_the_item_stays_open_and_can_be_waited_for(redraft, reviewer):
    review = call(redraft.review, "refunds", draft="Refund it.", timeout=0.5)
    assert (review.approved, review.text) == (False, None)
    reviewer.decide("approve")
    assert call(redraft.wait, review.id).text == "Refund it."


def test_another_client_resumes_by_external_id(connect, reviewer):
    request = {"fields": REFUND, "external_id": str(uuid.uuid4())}
    call(connect().review, "refunds", **request, timeout=0)
    reviewer.decide("approve")
    assert call(connect().review, "refunds", **request).fields == REFUND
    assert reviewer.states() == ["approved"]


def test_an_item_can_be_cancelled_once(redraft):
    review = call(redraft.review, "refunds", fields=REFUND, timeout=0)
    assert call(redraft.cancel, review.id).state == "cancelled"
    with pytest.raises(Refused) as refusal:
        call(redraft.cancel, review.id)
    assert refusal.value.code == "conflict"


def test_waiting_and_submitting_outlast_a_restart_of_the_server(server, reviewer, start, caplog):
    clients = [each(server.url, server.key, retry_seconds=120) for each in (Redraft, AsyncRedraft)]
    results = [start(client.review, "refunds", draft="Before") for client in clients]
    reviewer.queue(2)
    server.kill()
    try:
        results += [start(client.review, "refunds", draft="Meanwhile") for client in clients]
        wait_for(lambda: "GET" in caplog.text and "POST" in caplog.text, "both kinds of request to fail")
    finally:
        server.start()
    for item in reviewer.queue(4):
        reviewer.decide("approve", item)
    assert [result().text for result in results] == ["Before", "Before", "Meanwhile", "Meanwhile"]
    assert reviewer.states() == ["approved"] * 4


@pytest.mark.parametrize("failure", [httpx2.ReadError("Connection reset"), 429, 502])
def test_a_submission_whose_answer_is_lost_makes_one_item(connect, network, reviewer, start, failure):
    def lose_the_first_answer(request):
        network.forward(request)
        network.relay = network.forward
        if isinstance(failure, Exception):
            raise failure
        return httpx2.Response(failure)

    network.relay = lose_the_first_answer
    result = start(connect(http_options={"transport": network}).review, "refunds", fields=REFUND)
    reviewer.decide("approve")
    assert result().approved
    assert reviewer.states() == ["approved"]
    assert [request.method for request in network.requests[:2]] == ["POST", "POST"]


def test_a_submission_gives_up_though_the_wait_has_no_timeout(connect, network):
    network.relay = lambda request: httpx2.Response(503)
    with pytest.raises(Unavailable, match="503"):
        call(connect(retry_seconds=0.1, http_options={"transport": network}).review, "refunds", fields=REFUND)


def test_nothing_is_retried_sooner_than_the_server_asks(connect, network):
    network.relay = lambda request: httpx2.Response(429, headers={"Retry-After": "3600"})
    with pytest.raises(Unavailable, match="429"):
        call(connect(http_options={"transport": network}).review, "refunds", fields=REFUND)
    assert len(network.requests) == 1


def test_a_refused_request_says_why_and_is_not_repeated(connect, network):
    with pytest.raises(Refused, match=r"inputs\.ticket: This is required") as refusal:
        call(connect(http_options={"transport": network}).review, "replies")
    assert (refusal.value.status, refusal.value.code, refusal.value.field) == (422, "invalid", "inputs.ticket")
    assert len(network.requests) == 1


@pytest.mark.parametrize("status", [200, 302, 404])
def test_an_answer_that_is_not_from_redraft_points_to_the_address(connect, network, status):
    network.relay = lambda request: httpx2.Response(status, html="<h1>Sign in</h1>")
    with pytest.raises(RedraftError, match="Check the address"):
        call(connect(http_options={"transport": network}).review, "refunds", fields=REFUND)


@pytest.mark.parametrize("mistake", [{"url": "127.0.0.1:8000"}, {"api_key": ""}, {"api_key": "two\nlines"}])
def test_a_malformed_address_or_key_is_refused_at_once(connect, mistake):
    with pytest.raises(ValueError, match=r"address|API key"):
        connect(**mistake)


def test_unknown_keys_and_states_are_waited_through(connect, network):
    item = {"id": "1", "text": "Hello", "fields": None, "detail": None, "decisions": [], "novelty": 1}
    states = iter(["escalated", "escalated", "approved"])
    network.relay = lambda request: httpx2.Response(200, json={**item, "state": next(states)})
    review = call(connect(http_options={"transport": network}).review, "refunds", draft="Hello", thread="T-1")
    assert review.text == "Hello"
    assert json.loads(network.requests[0].content) == {"pipeline": "refunds", "draft": "Hello", "thread": "T-1"}
