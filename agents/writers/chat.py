"""One call to the pipeline's model."""

from typing import Literal

from ..context import Context
from ..models.base import Request
from .base import Assignment, WriterSpec, Written, draft_text


class ChatWriter(WriterSpec):
    """The model writes each draft in one call."""

    kind: Literal["chat"] = "chat"

    def write(self, assignment: Assignment, context: Context) -> Written:
        request = Request(assignment.messages(), max_tokens=assignment.max_tokens, temperature=assignment.temperature)
        return Written(text=draft_text(context.model("", "").complete(request)), trace=assignment.opening_trace())
