"""The formats that the command and the page offer."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from django.db.models import QuerySet

from reviews.models import Item

from . import items, training

JSON_LINES = "application/jsonl"


class Format(NamedTuple):
    label: str
    description: str
    file_name: str
    media_type: str
    lines: Callable[[QuerySet[Item]], Iterator[str]]
    for_training: bool = False


FORMATS = {
    "csv": Format(
        "Spreadsheet (CSV)",
        "One row an item. Approved text and unapproved drafts are in separate columns. Text that starts with =, +, - "
        "or @ gets an apostrophe in front, so that no spreadsheet runs it as a formula.",
        "items.csv",
        "text/csv",
        items.as_csv,
    ),
    "jsonl": Format(
        "JSON Lines",
        "One line an item, as the API gives it, with every value exactly as stored.",
        "items.jsonl",
        JSON_LINES,
        items.as_json_lines,
    ),
    "chat": Format(
        "Chat fine-tuning",
        "Each prompt with the text that a person approved.",
        "chat.jsonl",
        JSON_LINES,
        training.as_chats,
        for_training=True,
    ),
    "preference": Format(
        "Preference pairs",
        "Each approved text beside a draft that a person rejected or edited on the way.",
        "preference.jsonl",
        JSON_LINES,
        training.as_preferences,
        for_training=True,
    ),
}
