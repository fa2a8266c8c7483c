"""A writer's work on one draft over several calls: its trace, its spending and the tool loop."""

from typing import Any

from ..context import Context
from ..models.base import Reply, Request, ToolCall
from ..prompts import enclosed
from ..transcript import Usage
from .base import Assignment
from .toolbox import Search, Tool

MAX_TOOL_CALLS_A_STEP = 8


class Work:
    def __init__(self, assignment: Assignment, context: Context, tools: tuple[Tool, ...]) -> None:
        self.assignment, self.context = assignment, context
        self.tools = {
            tool.definition()["name"]: tool
            for tool in tools
            if assignment.references.documents or not isinstance(tool, Search)
        }
        self.trace = assignment.opening_trace()
        self._usage = Usage()

    @property
    def spent(self) -> bool:
        return self.assignment.budget.after(self._usage).spent

    def record(self, kind: str, title: str, text: str = "", **details: Any) -> None:
        self.trace.append({"kind": kind, "title": title, "text": text, **details})

    def ask(self, messages: list[dict[str, Any]], **options: Any) -> Reply:
        limits: dict[str, Any] = self.assignment.model_dump(include={"max_tokens", "temperature"})
        reply = self.context.model("", "").complete(Request(messages, **limits, **options))
        self._usage = self._usage.plus(reply.input_tokens, reply.output_tokens, reply.cost)
        return reply

    def solve(self, *instructions: str, max_steps: int) -> Reply:
        """Reason, act and observe until the model answers. At a limit it must answer with what it has."""
        messages = self.assignment.messages(*instructions)
        offered = [{"type": "function", "function": tool.definition()} for tool in self.tools.values()]
        observed: list[str] = []
        for _ in range(max_steps if offered else 0):
            if self.spent:
                break
            reply = self.ask(messages, tools=offered)
            if reply.flaw or not reply.tool_calls:
                return reply
            if reply.answer:
                self.record("thought", "Thought", reply.answer)
            calls = reply.tool_calls[:MAX_TOOL_CALLS_A_STEP]
            messages = [*messages, {"role": "assistant", "content": reply.answer, "tool_calls": [*map(_echo, calls)]}]
            for call in calls:
                result = self._use(call)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
                observed.append(enclosed("result", f"{call.name} {call.arguments}\n{result}"))
        if offered:
            self.record("note", "The budget is spent" if self.spent else "The step limit is reached", "No more tools.")
        # Results go as plain text, since some servers refuse tool messages in a request that offers no tools.
        closing = ["Your tools gave the results above. Answer now, without them."] if observed else []
        return self.ask(self.assignment.messages(*instructions, *observed, *closing))

    def _use(self, call: ToolCall) -> str:
        if tool := self.tools.get(call.name):
            result = tool.use(call.arguments, self.assignment, self.context)
        else:
            result = f"Error: there is no such tool. Use one of: {', '.join(self.tools)}."
        self.record("tool", call.name, result, arguments=call.arguments)
        return result


def _echo(call: ToolCall) -> dict[str, Any]:
    return {
        **call.extra,
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": call.arguments},
    }
