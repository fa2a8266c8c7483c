"""Knowing Redraft's own reply when the other system reports it as a new message."""

import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from reviews.core.values import leaves
from reviews.engine.workflow import Submission
from reviews.models import Item, Pipeline, State, WebhookDelivery

RECENT = 10
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")


def echoed(pipeline: Pipeline, submission: Submission, last: Item | None) -> Item | None:
    """The item whose reply is all that a new value says. A message that quotes a reply and adds to it is no echo.

    `last` is the newest item of the submission's thread.
    """
    new = set(_messages(submission.inputs)) - set(_messages(last.inputs if last else {})) - {""}
    items = pipeline.items.order_by("-id")
    if submission.thread:
        items = Item.objects.in_thread(pipeline.pk, submission.thread)
    for item in items.filter(state=State.APPROVED).select_related("shown").defer("metadata", "shown__trace")[:RECENT]:
        own_words = _replies(item) - set(_messages(item.inputs))
        if new & own_words:
            return item
    return None


def has_moved_on(payload: Any, last: Item) -> bool:
    """Whether the payload has the reply to the thread's newest item, with another message after it."""
    replies = _replies(last) - {""} if last.state == State.APPROVED else set()
    return not replies.isdisjoint(map(_words, leaves(payload))) and replies.isdisjoint(_messages(payload))


def _messages(value: Any) -> Iterator[str]:
    """Each text in it. Of a list only the ends count, since one of those is the newest message."""
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value[:1] + value[-1:]:
            yield from _messages(each)
    elif isinstance(value, str):
        yield _words(value)


def _replies(item: Item) -> set[str]:
    """The longest text of its draft, and of each body that was shaped from that."""
    assert item.shown
    bodies = WebhookDelivery.objects.filter(event__item=item).exclude(shaped="").values_list("shaped", flat=True)
    sent = [item.shown.fields or item.shown.text, *(_decoded(each.partition("\n")[2]) for each in bodies)]
    return {_words(max(leaves(each), key=len, default="")) for each in sent}


def _decoded(body: str) -> Any:
    with suppress(ValueError):
        return json.loads(body)
    return dict(parse_qsl(body))


def _words(text: str) -> str:
    """Help desks turn text into HTML and back, and change its spacing and its Markdown."""
    return "".join(each for each in html.unescape(_TAG.sub("", text)) if each.isalnum() or each == "?").casefold()
