"""Submitting an item and waiting for its decision."""

import math
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import httpx2

from .errors import RedraftError
from .flows import ANSWER_SECONDS, Deadline, Flow, Pause, Request, send

# In any other state, also one that a newer server adds, a decision may still come.
SETTLED = ("approved", "declined", "cancelled", "failed", "awaiting_revision")
# Well under the 60 seconds after which many proxies drop a silent connection.
POLL_SECONDS = 30


@dataclass(frozen=True)
class Review:
    """An item as it last stood. `text` and `fields` are None unless it is approved."""

    id: str
    state: str
    text: str | None
    fields: dict[str, Any] | None
    comments: list[str]
    """Those of the latest decision, each after the field or passage that it is about."""
    detail: str | None
    """Why the item failed or is held up."""

    @property
    def approved(self) -> bool:
        return self.state == "approved"

    def __bool__(self) -> bool:
        """Otherwise `if review:` would take a refusal for an approval."""
        return self.approved


@dataclass(frozen=True)
class Items:
    retry_seconds: float

    def review(
        self,
        pipeline: str,
        *,
        inputs: Mapping[str, Any] | None = None,
        draft: str | None = None,
        fields: Mapping[str, Any] | None = None,
        external_id: str | None = None,
        thread: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        timeout: float | None = None,
    ) -> Flow[Review]:
        """Submit an item and wait for its decision. After `timeout` seconds it is returned undecided, and stays open.

        Repeating an `external_id` waits for the first item, or returns its decision again.
        """
        deadline = Deadline(timeout)
        given = {
            "pipeline": pipeline,
            "inputs": inputs,
            "draft": draft,
            "fields": fields,
            "external_id": external_id,
            "thread": thread,
            "metadata": metadata,
        }
        body = {name: value for name, value in given.items() if value is not None}
        review = yield from self.submit(body, deadline)
        if review.state in SETTLED or not deadline.remaining:
            return review
        return (yield from self.wait(review.id, timeout=deadline.remaining))

    def wait(self, id: str, *, timeout: float | None = None) -> Flow[Review]:
        """Wait for an item's decision, also while the server is away. With `timeout=0`, only look."""
        deadline = Deadline(timeout)
        while True:
            seconds = math.ceil(min(deadline.remaining, POLL_SECONDS))
            query: dict[str, str | int] = {"wait": seconds, "until": "decided"}
            poll = Request("GET", _path(id), params=query, timeout=seconds + ANSWER_SECONDS)
            review = _review_in((yield from send(poll, deadline)))
            if review.state in SETTLED or not deadline.remaining:
                return review
            # A server with no thread to spare answers at once, and asks for this second.
            yield Pause(min(1, deadline.remaining))

    def cancel(self, id: str) -> Flow[Review]:
        """Withdraw an open item. One that is closed already is refused, with the code `conflict`."""
        return (yield from self._post(f"{_path(id)}/cancel", None, self.retry_seconds))

    def submit(self, body: Mapping[str, Any], deadline: Deadline) -> Flow[Review]:
        # A wait without a timeout outlasts any outage, but a wrong address should fail.
        return (yield from self._post("items", body, min(self.retry_seconds, deadline.remaining)))

    def _post(self, path: str, body: Mapping[str, Any] | None, retry_seconds: float) -> Flow[Review]:
        # Every attempt has the same key, so the server does the work once even if an answer is lost.
        request = Request("POST", path, json=body, headers={"Idempotency-Key": str(uuid.uuid4())})
        return _review_in((yield from send(request, Deadline(retry_seconds))))


def _path(id: str) -> str:
    return f"items/{quote(id, safe='')}"


def _review_in(response: httpx2.Response) -> Review:
    try:
        item = response.json()
        approved = item["state"] == "approved"
        comments = item["decisions"][-1]["comments"] if item["decisions"] else []
        return Review(
            id=item["id"],
            state=item["state"],
            text=item["text"] if approved else None,
            fields=item["fields"] if approved else None,
            comments=[_comment(comment) for comment in comments],
            detail=item["detail"],
        )
    except (ValueError, LookupError, TypeError) as error:
        raise RedraftError(f"{response.url} did not answer with an item. Check the address.") from error


def _comment(comment: Mapping[str, Any]) -> str:
    passage = f"“{comment['quote']}”" if comment["quote"] else None
    return ": ".join(filter(None, [comment.get("field"), passage, comment["text"]]))
