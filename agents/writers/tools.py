"""The model reasons, uses a tool and observes the result, until it can write."""

from typing import Literal

from pydantic import Field

from ..context import Context
from .base import Assignment, WriterSpec, Written, draft_text
from .toolbox import Calculator, Search, Tools
from .work import ToolCalling, Work


class ToolUser(WriterSpec):
    tools: Tools = Field(
        (Calculator(), Search()), title="Tools", description="Any of calculator, search and your own HTTP tools."
    )
    tool_calling: ToolCalling = Field(
        "native", title="Tool calling", description="Choose prompt for a model or server without tool calls."
    )


class ToolsWriter(ToolUser):
    """The model may calculate, search the references and call your services before it writes."""

    kind: Literal["tools"] = "tools"
    max_steps: int = Field(
        6, ge=1, le=30, title="Most steps", description="Rounds of tool use, after which the model must write."
    )

    def max_calls(self) -> int:
        return self.max_steps + 1

    def write(self, assignment: Assignment, context: Context) -> Written:
        work = Work(assignment, context, self.tools, self.tool_calling)
        reply = work.solve(max_steps=self.max_steps, is_draft=True)
        return Written(text=draft_text(reply), trace=work.trace)
