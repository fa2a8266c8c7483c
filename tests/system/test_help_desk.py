"""From ticket to posted reply with a config file, and no code between Redraft and the help desk."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest

from tests.support.processes import wait_for
from tests.support.sources import SOURCE, signed, ticket


class HelpDesk(ThreadingHTTPServer):
    """Takes replies with its own token and format, and reports every new comment, replies too, twice."""

    def __init__(self, redraft):
        super().__init__(("127.0.0.1", 0), Handler)
        self.redraft, self.comments, self.answers = redraft, [], threading.Event()
        self.answers.set()

    def add(self, text):
        self.comments.append(text)
        body = json.dumps(ticket(*self.comments, id="a/7")).encode()
        options = {"content": body, "headers": signed("hmac", body)["headers"], "trust_env": False}
        return [httpx2.post(f"{self.redraft}/api/v1/sources/desk", **options) for _ in range(2)][-1]


class Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        is_right = (self.path, self.headers["authorization"]) == ("/tickets/a%2F7", "Bearer desk-token")
        if is_right:
            self.server.add(body["ticket"]["comment"]["body"])
            self.server.answers.wait()
        with suppress(ConnectionError):
            self.send_response(204 if is_right else 401)
            self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def desk(embedded):
    with HelpDesk(embedded.url) as desk:
        threading.Thread(target=desk.serve_forever, daemon=True).start()
        yield desk
        desk.answers.set()
        desk.shutdown()


def test_a_follow_up_and_a_timeout_post_no_reply_twice(embedded, desk):
    webhook = {"method": "PUT", "auth_secret": "desk", "body": {"ticket": {"comment": {"body": "{{ text }}"}}}}
    embedded.apply(
        secrets=[{"name": "desk", "value": "desk-token"}],
        pipelines=[{"slug": "support", "provider": "sample", "task": "Answer: {{ ticket }}"}],
        sources=[SOURCE | {"auth": "hmac"}],
        webhooks=[{"url": f"http://127.0.0.1:{desk.server_port}/tickets/{{{{ thread }}}}", **webhook}],
    )
    api = embedded.api()
    embedded.serve()

    def approve(item, text):
        api.get(f"/items/{item}", params={"wait": 30})
        return api.post(f"/items/{item}/decisions", json={"revision": 1, "action": "approve", "text": text})

    def wait_until(item, state):
        wait_for(lambda: api.get(f"/items/{item}").json()["deliveries"][0]["state"] == state, state)

    stale, follow_up = (desk.add(text).json()["id"] for text in ("Where is it?", "Found it, but it is broken."))
    assert approve(stale, "On its way.").status_code == 409
    approve(follow_up, 'Sorry! We send a "new" one.\n{{ soon }}')
    wait_until(follow_up, "delivered")

    desk.answers.clear()
    last = desk.add("When?").json()["id"]
    approve(last, "On Monday.")
    wait_until(last, "unsure")
    assert desk.comments[2:] == ['Sorry! We send a "new" one.\n{{ soon }}', "When?", "On Monday."]
    assert [each["state"] for each in api.get("/items").json()["results"]] == ["approved", "approved", "cancelled"]
