import base64
import json
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from redraft_client import InvalidWebhook, Redraft, verify_webhook
from support import LIMIT, documented_example

# Sixteen bytes, so that its base64 has padding.
SECRET = "whsec_" + base64.b64encode(b"0123456789abcdef").decode()


@pytest.fixture(scope="module")
def delivery(server):
    """The body and headers of an approval, as the server sent them."""
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.rfile.read(int(self.headers["Content-Length"])), self.headers))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        webhook = {"url": f"http://127.0.0.1:{receiver.server_port}/", "secret": SECRET, "pipeline": "hooked"}
        server.run("apply", "-", input=json.dumps({"pipelines": [{"slug": "hooked"}], "webhooks": [webhook]}))
        Redraft(server.url, server.key).review("hooked", draft="Grüße", timeout=0)
        server.reviewer.decide("approve")
        receiver.timeout = LIMIT
        receiver.handle_request()
    server.reviewer.clear_queue()
    return received[0]


@pytest.mark.parametrize("secret", [SECRET, SECRET.rstrip("="), SECRET.removeprefix("whsec_")])
def test_a_delivery_from_the_server_is_verified(delivery, secret):
    body, headers = delivery
    event = verify_webhook(body, headers, secret)
    assert (event.id, event.type, event.data["text"]) == (headers["webhook-id"], "item.approved", "Grüße")


def test_one_of_several_signatures_is_enough_and_names_have_any_case(delivery):
    body, headers = delivery
    rotated = {name.upper(): value for name, value in headers.items()}
    rotated["WEBHOOK-SIGNATURE"] = f"v1,b2xk {headers['webhook-signature']}"
    assert verify_webhook(body, rotated, SECRET).type == "item.approved"


@pytest.mark.parametrize("name", ["webhook-id", "webhook-timestamp", "webhook-signature"])
@pytest.mark.parametrize("value", ["", "1", "é"])
def test_a_changed_header_is_refused(delivery, name, value):
    body, headers = delivery
    with pytest.raises(InvalidWebhook):
        verify_webhook(body, {**dict(headers), name: value}, SECRET)


def test_a_changed_body_or_another_secret_is_refused(delivery):
    body, headers = delivery
    with pytest.raises(InvalidWebhook, match="No signature matches"):
        verify_webhook(body + b" ", headers, SECRET)
    with pytest.raises(InvalidWebhook, match="No signature matches"):
        verify_webhook(body, headers, "whsec_b3RoZXI=")


@pytest.mark.parametrize("seconds", [-301, 301])
def test_a_message_from_another_time_is_refused(delivery, monkeypatch, seconds):
    body, headers = delivery
    monkeypatch.setattr(time, "time", lambda: int(headers["webhook-timestamp"]) + seconds)
    with pytest.raises(InvalidWebhook, match="five minutes"):
        verify_webhook(body, headers, SECRET)


def test_an_empty_secret_verifies_nothing(delivery):
    with pytest.raises(ValueError, match="empty"):
        verify_webhook(*delivery, "")


def test_the_documented_receiver_takes_only_what_is_signed(delivery, capsys):
    body, headers = delivery
    names = {"secret": SECRET}
    exec(documented_example("Webhooks"), names)
    assert (names["receive"](body, headers), names["receive"](b"{}", headers)) == (204, 401)
    assert capsys.readouterr().out == f"{headers['webhook-id']} Grüße\n"
