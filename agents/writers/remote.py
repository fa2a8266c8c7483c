"""Any agent that answers over HTTP."""

from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..context import Context
from ..endpoint import Endpoint
from ..faults import LastingFault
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


class _Answer(Content):
    model_config = ConfigDict(extra="ignore")

    text: str = ""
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
            **assignment.model_dump(mode="json", exclude={"base", "references", "scope", "format"}),
            "draft": base and base.model_dump(mode="json", include={"number", "text", "files"}),
            "scope": [each.span._asdict() for each in assignment.scope if each.is_due],
            "prompt": assignment.prompt,
        }
        try:
            answer = _Answer.model_validate(self.ask("draft.write", data, context))
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise LastingFault(f"The answer of {self.host} is not valid at {field}: {first['msg']}.") from None
        if answer.is_empty:
            raise LastingFault(f"The answer of {self.host} has no text and no files.")
        steps = [{"kind": "step", **step.model_dump()} for step in answer.steps[:MAX_STEPS]]
        return Written(
            **dict(answer.content),
            trace=assignment.opening_trace() + steps,
            usage=Usage(calls=1, **answer.usage.model_dump()) if answer.usage else None,
        )
