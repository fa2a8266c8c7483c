"""A JSON value, such as an item's input, laid out for a person: a conversation, a table, a link, names and values."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from . import unseen

IN_VIEW = 600
"""The message before the newest stays in view if the two have no more characters than this."""
MOST_COLUMNS = 12

_WORDS = ("content", "text", "body", "message", "plain_body")
_SPEAKER = ("role", "author", "from", "sender", "speaker", "user", "author_name", "author_id")
_TIME = ("created_at", "sent_at", "timestamp", "time", "date", "at")
_LINK = re.compile(r"""(https?://[^\s<>"]*[^\s<>"'.,;:!?)\]])""")


class Message(NamedTuple):
    speaker: str
    words: Any
    time: datetime | None
    others: dict[str, Any]


def readable(value: Any) -> SafeString:
    if messages := conversation(value):
        return _conversation(messages)
    if columns := _columns(value):
        return _table(value, columns)
    if isinstance(value, dict) and any(map(_needs_room, value.values())):
        parts = ((unseen.reveal(name), _frame(each), readable(each)) for name, each in value.items())
        stacked = format_html_join("", '<p class="label">{}</p><div class="{}">{}</div>', parts)
        return format_html('<div class="stack tight">{}</div>', stacked)
    if isinstance(value, dict) and value:
        rows = ((unseen.reveal(name), readable(each)) for name, each in value.items())
        return format_html('<dl class="facts">{}</dl>', format_html_join("", "<dt>{}</dt><dd>{}</dd>", rows))
    if isinstance(value, list) and value:
        return format_html("<ul>{}</ul>", format_html_join("", "<li>{}</li>", ((readable(each),) for each in value)))
    text = value if isinstance(value, str) else json.dumps(value)
    is_indented = "\n    " in text or "\n\t" in text
    body = format_html_join("", "{}", ((part,) for part in _with_links(text)))
    return format_html('<div class="{}">{}</div>', "text mono small" if is_indented else "text", body)


def conversation(value: Any) -> list[Message]:
    """Its messages, oldest first. None unless it is a list in which each entry has a speaker and words."""
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        return []
    messages = list(filter(None, map(_message, value)))
    if len(messages) < len(value):
        return []
    times = [each.time.timestamp() for each in messages if each.time]
    is_newest_first = len(times) == len(messages) > 1 and times[0] > times[-1]
    return messages[::-1] if is_newest_first else messages


def _message(entry: dict[str, Any]) -> Message | None:
    keys = {key.lower(): key for key in entry}
    speaker, words, time = (next((keys[k] for k in names if k in keys), "") for names in (_SPEAKER, _WORDS, _TIME))
    if not (speaker and words):
        return None
    sent = None
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        (parsed := datetime.fromisoformat(entry[time])).timestamp()
        sent = parsed
    name, shown = entry[speaker], {speaker, words, time if sent else words}
    if isinstance(name, dict):
        shown -= {speaker} if len(name) > 1 else set()
        name = name.get("name") or name.get("email")
    return Message(str(name or "Unknown"), entry[words], sent, {k: v for k, v in entry.items() if k not in shown})


def _conversation(messages: list[Message]) -> SafeString:
    in_view = 2 if sum(len(str(each.words)) for each in messages[-2:]) <= IN_VIEW else 1
    earlier, newest = messages[:-in_view], messages[-1].speaker
    folded = SafeString()
    if earlier:
        folded = format_html(
            '<details><summary>{} earlier message{}</summary><div class="conversation">{}</div></details>',
            *(len(earlier), "" if len(earlier) == 1 else "s", _bubbles(earlier, newest)),
        )
    return format_html('<div class="conversation">{}{}</div>', folded, _bubbles(messages[-in_view:], newest))


def _bubbles(messages: list[Message], newest: str) -> SafeString:
    """Those by whoever spoke last stand out, since that is who gets the answer."""
    rows = (
        (
            " theirs" if each.speaker == newest else "",
            unseen.reveal(
                each.speaker.capitalize() if each.speaker.isalpha() and each.speaker.islower() else each.speaker
            ),
            f" · {each.time.day} {each.time:%b %Y, %H:%M}".removesuffix(", 00:00") if each.time else "",
            readable(each.words),
            format_html('<div class="small">{}</div>', readable(each.others)) if each.others else "",
        )
        for each in messages
    )
    return format_html_join("", '<div class="message{}"><p class="muted small">{}{}</p>{}{}</div>', rows)


def _columns(value: Any) -> list[str]:
    """The keys of a list of flat records. None for anything else."""
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        return []
    columns = list(dict.fromkeys(key for record in value for key in record))
    is_flat = not any(isinstance(cell, dict | list) for record in value for cell in record.values())
    return columns if is_flat and len(columns) <= MOST_COLUMNS else []


def _table(records: list[dict[str, Any]], columns: list[str]) -> SafeString:
    head = format_html_join("", '<th scope="col">{}</th>', ((unseen.reveal(name),) for name in columns))
    cells = ((("" if each.get(name) is None else readable(each[name]),) for name in columns) for each in records)
    rows = format_html_join("", "<tr>{}</tr>", ((format_html_join("", "<td>{}</td>", row),) for row in cells))
    table = '<table class="table records"><thead><tr>{}</tr></thead><tbody>{}</tbody></table>'
    return format_html(f'<div class="table-wrap" tabindex="0">{table}</div>', head, rows)


def _needs_room(value: Any) -> bool:
    return "\n" in value if isinstance(value, str) else isinstance(value, list) and dict in map(type, value)


def _frame(value: Any) -> str:
    return "" if isinstance(value, list) else "sunken"


def _with_links(text: str) -> Iterator[SafeString]:
    """A link shows its own address, so that it cannot pass for another."""
    for index, part in enumerate([text] if unseen.count(text) else _LINK.split(text)):
        link = '<a href="{0}" target="_blank" rel="noopener noreferrer">{0}</a>'
        yield format_html(link, part) if index % 2 else unseen.reveal(part)
