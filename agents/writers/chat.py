"""One call to the pipeline's model."""

from typing import ClassVar, Literal

from ..context import Context
from ..models.base import Request
from ..scope import MOST_PASSAGES, Passage
from .base import Assignment, WriterSpec, Written, draft_text
from .passage import rewrite_passage


class ChatWriter(WriterSpec):
    """The model writes each draft in one call."""

    only_writes: ClassVar[bool] = True

    kind: Literal["chat"] = "chat"

    def write(self, assignment: Assignment, context: Context) -> Written:
        request = Request(
            assignment.messages(),
            max_tokens=assignment.max_tokens,
            temperature=assignment.temperature,
            live=context.preview(None),
        )
        return Written(text=draft_text(context.model("", "").complete(request)), trace=assignment.opening_trace())

    def fulfil(self, assignment: Assignment, context: Context) -> Written:
        """It is asked for each passage alone, which is many times quicker than a whole draft."""
        if not assignment.scope:
            return self.write(assignment, context)

        def rewrite(passage: Passage) -> str | None:
            return rewrite_passage(assignment, passage, context) if passage.is_due else None

        written = assignment.spliced(context.side_by_side(rewrite, assignment.scope, most=MOST_PASSAGES))
        return written.model_copy(update={"trace": assignment.opening_trace()})
