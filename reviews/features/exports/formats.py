"""The formats that the command and the page offer."""

from collections.abc import Callable, Iterator
from io import BufferedRandom
from typing import NamedTuple

from django.db.models import QuerySet

from reviews.models import Item
from reviews.web.downloads import CSV
from reviews.web.sheets import XLSX

from . import items, training
from .sheet import sheet_of

JSON_LINES = "application/jsonl"


class Format(NamedTuple):
    label: str
    description: str
    file_name: str
    media_type: str
    write: Callable[[QuerySet[Item]], Iterator[str] | BufferedRandom]
    for_training: bool = False


FORMATS = {
    "xlsx": Format(
        "Your sheet, with the results (Excel)",
        "The imported columns under their own headings, then what was approved, then the state. Text is exact.",
        "sheet.xlsx",
        XLSX,
        lambda items: sheet_of(items).as_workbook(),
    ),
    "sheet-csv": Format(
        "Your sheet, with the results (CSV)",
        "The same columns. Text that a spreadsheet would run as a formula gets an apostrophe in front.",
        "sheet.csv",
        CSV,
        lambda items: sheet_of(items).as_csv(),
    ),
    "csv": Format(
        "All details (CSV)",
        "One row an item. Approved text and unapproved drafts are in separate columns. Text that starts with =, +, - "
        "or @ gets an apostrophe in front, so that no spreadsheet runs it as a formula.",
        "items.csv",
        CSV,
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
