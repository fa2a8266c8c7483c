"""A help desk's payload, the source that takes it, and ways to sign it."""

import base64
import hmac
import json
import time
from datetime import UTC, datetime

from django.test import Client
from standardwebhooks import Webhook

from tests.support.receiver import SECRET

SOURCE = {
    "slug": "desk",
    "pipeline": "support",
    "when": "ticket.status == 'open'",
    "thread": "{{ ticket.id }}",
    "inputs": {"ticket": "{{ ticket.comments.last.body }}"},
    "metadata": {"number": "{{ ticket.id }}"},
    "auth": "token",
    "secret": SECRET,
}


def ticket(*messages, id=7, status="open", **more):
    return {"ticket": {"id": id, "status": status, "comments": [{"body": text} for text in messages], **more}}


def signed(auth, body, secret=SECRET, age=0):
    """The query and the headers that prove a body."""
    now = int(time.time()) - age
    mac = hmac.digest(secret.encode(), b"v0:%d:%b" % (now, body) if auth == "slack" else body, "sha256")
    standard = Webhook(secret).sign("1", datetime.fromtimestamp(now, UTC), body.decode(errors="replace"))
    headers = {
        "token": {},
        "hmac": {"X-Hub-Signature-256": f"sha256={mac.hex()}"},
        "shopify": {"X-Shopify-Hmac-Sha256": base64.b64encode(mac).decode()},
        "standard": {"webhook-id": "1", "webhook-timestamp": str(now), "webhook-signature": standard},
        "slack": {"X-Slack-Request-Timestamp": str(now), "X-Slack-Signature": f"v0={mac.hex()}"},
    }
    return {"query_params": {"token": secret} if auth == "token" else {}, "headers": headers[auth]}


def send(payload, auth="token", **options):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    return Client().post("/api/v1/sources/desk", body, "application/json", **signed(auth, body, **options))
