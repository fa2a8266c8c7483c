"""The kinds of writer."""

from typing import Any

from ..values import invalid, parse_kind
from .base import WriterSpec
from .chat import ChatWriter
from .plan import PlanWriter
from .remote import RemoteWriter
from .tools import ToolsWriter

KINDS: dict[str, type[WriterSpec]] = {
    "chat": ChatWriter,
    "tools": ToolsWriter,
    "plan": PlanWriter,
    "remote": RemoteWriter,
}


def parse_writer(data: Any) -> WriterSpec | None:
    """A writer from a kind's name or a mapping with `kind`. "none" and null mean no writer."""
    if isinstance(data, WriterSpec):
        return data
    if data in (None, "none", {"kind": "none"}):
        return None
    if isinstance(data, str) and data not in KINDS:
        raise invalid((), f"Choose one of: {', '.join(KINDS)}, none.", data)
    return parse_kind(KINDS, {"kind": data} if isinstance(data, str) else data)
