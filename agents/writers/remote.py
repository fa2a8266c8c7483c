"""Any agent that answers over HTTP."""

import json
from decimal import Decimal
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from ..context import Context
from ..endpoint import Endpoint
from ..faults import LastingFault
from ..prompts import paragraphs
from ..references import quote_whole
from ..transcript import Content, Usage
from .base import Assignment, WriterSpec, Written

MAX_STEPS = 200


class _Step(BaseModel):
    title: str = "Step"
    text: str = ""


class _Usage(BaseModel):
    input_tokens: int = Field(0, ge=0, lt=100_000_000)
    output_tokens: int = Field(0, ge=0, lt=100_000_000)
    cost: Decimal | None = Field(None, ge=0, lt=10_000)


class _Answer(BaseModel):
    text: str = ""
    fields: Any = None
    files: dict[str, str] = {}
    report: dict[str, Any] = {}
    steps: list[_Step] = []
    usage: _Usage | None = None


class RemoteWriter(Endpoint, WriterSpec):
    """Your own agent writes. It gets the task, the last draft and the feedback in a signed call."""

    kind: Literal["remote"] = "remote"
    timeout: float = Field(300, gt=0, le=3600, title="Timeout", description="Seconds that one draft may take in all.")

    def max_calls(self) -> int:
        return 0

    def write(self, assignment: Assignment, context: Context) -> Written:
        base = assignment.base
        data = {
            **assignment.model_dump(mode="json", exclude={"base", "references", "scope", "shape", "kept"}),
            "draft": base and base.model_dump(mode="json", include={"number", "text", "files"}),
            "scope": [
                each.span._asdict() | ({"field": each.field} if each.field else {})
                for each in assignment.scope
                if each.is_due
            ],
            "passages": [each.model_dump() for each in (*assignment.references.whole, *assignment.passages)],
            "prompt": paragraphs(quote_whole(assignment.references.whole), assignment.prompt),
        }
        if assignment.shape.fields:
            data["fields"] = [field.model_dump(mode="json") for field in assignment.wanted]
            data["draft"] = base and data["draft"] | {"fields": base.fields}
        try:
            answer = _Answer.model_validate(self.ask("draft.write", data, context))
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise LastingFault(f"The answer of {self.host} is not valid at {field}: {first['msg']}.") from None
        text = json.dumps(answer.fields) if assignment.shape.fields and answer.fields else answer.text
        content = Content(text=text, files=answer.files, report=answer.report)
        if content.is_empty:
            raise LastingFault(f"The answer of {self.host} has no text and no files.")
        steps = [{"kind": "step", **step.model_dump()} for step in answer.steps[:MAX_STEPS]]
        return Written(
            **dict(content),
            trace=assignment.opening_trace() + steps,
            usage=Usage(calls=1, **answer.usage.model_dump()) if answer.usage else None,
        )
