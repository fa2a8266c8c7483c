"""One call to the pipeline's model."""

from typing import Any, ClassVar, Literal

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
            schema=assignment.reply_schema,
            max_tokens=assignment.max_tokens,
            temperature=assignment.temperature,
            live=context.preview(None),
        )
        return Written(text=draft_text(context.model("", "").complete(request)), trace=assignment.opening_trace())

    def fulfil(self, assignment: Assignment, context: Context) -> Written:
        """It is asked for each passage alone, and once for the whole fields, which is quicker than a whole draft."""
        if not assignment.scope:
            return super().fulfil(assignment, context)
        due = [passage for passage in assignment.scope if passage.is_due]
        wholes = assignment.model_copy(update={"scope": tuple(each for each in due if each.is_whole_field)})
        replacements: dict[Passage, str | None] = {}
        values: dict[str, Any] = {}

        def ask(passage: Passage | None) -> None:
            if passage:
                replacements[passage] = rewrite_passage(assignment, passage, context)
            else:
                values.update(wholes.values_in(self.write(wholes, context).text))

        passages = [passage for passage in due if not passage.is_whole_field]
        context.side_by_side(ask, [*passages, None] if wholes.scope else passages, most=MOST_PASSAGES)
        return assignment.spliced(replacements, values).model_copy(update={"trace": assignment.opening_trace()})
