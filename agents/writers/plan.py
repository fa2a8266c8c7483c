"""Plan and solve: make a plan, carry out each step with tools, and combine the results."""

import re
from typing import Literal

from pydantic import Field

from ..context import Context
from ..prompts import enclosed
from ..schemas import json_object, strict_object
from ..templates import as_text
from .base import Assignment, Written, draft_text
from .tools import ToolUser
from .work import Work

_NUMBERING = re.compile(r"^\s*(?:Step )?\d+[.):] ")
_COMBINE = "Now write the finished text that the task asks for. Reply with {} and nothing else."


class PlanWriter(ToolUser):
    """The model makes a plan, carries out each step with its tools, and combines the results."""

    kind: Literal["plan"] = "plan"
    max_steps: int = Field(5, ge=1, le=12, title="Most steps", description="The longest plan that is carried out.")
    max_tool_steps: int = Field(
        3, ge=1, le=10, title="Tool rounds in a step", description="Rounds of tool use within one step of the plan."
    )

    def max_calls(self) -> int:
        return 2 + self.max_steps * (self.max_tool_steps + 1 if self.tools else 1)

    def write(self, assignment: Assignment, context: Context) -> Written:
        work = Work(assignment, context, self.tools, self.tool_calling)
        steps = [] if work.spent else self._plan(work)
        done: list[str] = []
        for number, step in enumerate(steps, 1):
            if work.spent:
                break
            order = f"Do not write the finished text yet. Do only this step, and give its result briefly: {step}"
            reply = work.solve(*done, order, max_steps=self.max_tool_steps)
            result = f"This step failed. {reply.flaw}" if reply.flaw else reply.answer
            work.record("step", f"Step {number}: {step}", result)
            done.append(enclosed("step", f"{step}\nResult: {result}"))
        if work.spent:
            work.record("note", "The budget is spent", f"The draft is written after {len(done)} of {len(steps)} steps.")
        reply = work.ask(assignment.messages(*done, _COMBINE.format(assignment.answer)), schema=assignment.reply_schema)
        return Written(text=draft_text(reply), trace=work.trace)

    def _plan(self, work: Work) -> list[str]:
        order = (
            f"Do not write it yet. First break the work into at most {self.max_steps} short steps. "
            + (f"Each step can use these tools: {', '.join(work.tools)}. " if work.tools else "")
            + 'Reply with a JSON object whose key "steps" is a list of strings.'
        )
        schema = strict_object(steps={"type": "array", "items": {"type": "string"}, "maxItems": self.max_steps})
        reply = work.ask(work.assignment.messages(order), schema=schema)
        steps = [] if reply.flaw else _read_steps(reply.answer)[: self.max_steps]
        if steps:
            work.record("plan", "Plan", "\n".join(f"{number}. {step}" for number, step in enumerate(steps, 1)))
        else:
            work.record("note", "No usable plan", f"{reply.flaw} The draft is written in one go.".strip())
        return steps


def _read_steps(text: str) -> list[str]:
    """From the JSON asked for, or from the list that a model writes instead."""
    if not isinstance(steps := json_object(text).get("steps"), list):
        steps = re.findall(r"(?m)^[ \t]*(?:\d+[.)、]|[-*] )[ \t]*(.+)", text)
    return list(dict.fromkeys(filter(None, (_NUMBERING.sub("", as_text(step)).strip() for step in steps))))
