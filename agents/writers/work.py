"""A writer's work on one draft over several calls: its trace, its spending and the tool loop."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any, Literal

from ..context import Context
from ..models.base import Reply, Request, ToolCall
from ..prompts import enclosed
from ..schemas import json_object, strict_object
from ..templates import as_text
from ..transcript import Usage
from .base import Assignment
from .toolbox import Search, Tool

ToolCalling = Literal["native", "prompt"]

MAX_TOOL_CALLS_A_STEP = 8
_USE_TOOLS = "Use your tools for every figure or fact that they can give. When you are done, reply with {} alone."
_CHOOSE = (
    'Do not answer yet. Reply with a JSON object: "thought" (what you still need, in a sentence), "tool" (the name of '
    'the tool to use next, or "none" when you have all you need) and "input" (the value of its one parameter, or a '
    "JSON object of several)."
)


class Work:
    def __init__(self, assignment: Assignment, context: Context, tools: tuple[Tool, ...], calling: ToolCalling) -> None:
        self.assignment, self.context, self.calling = assignment, context, calling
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

    def solve(self, *instructions: str, max_steps: int, is_draft: bool = False) -> Reply:
        """Reason, act and observe until the model answers. At a limit it must answer with what it has."""
        observed: list[str] = []
        wants_fields = is_draft and bool(self.assignment.shape.fields)
        what = self.assignment.answer if is_draft else "the text"
        if self.tools and self.calling == "prompt":
            self._call_by_prompt(instructions, observed, max_steps)
        elif self.tools:
            # Few servers take tools and a schema together, so an answer without the fields is asked for again.
            answer = self._call_natively((*instructions, _USE_TOOLS.format(what)), observed, max_steps)
            if answer and (answer.flaw or not wants_fields or self.assignment.values_in(answer.answer)):
                return answer
        # Results go as plain text, since some servers refuse tool messages in a request that offers no tools.
        closing = f"Your tools gave the results above. Now reply with {what} alone." if observed else ""
        schema = self.assignment.reply_schema if is_draft else None
        return self.ask(self.assignment.messages(*instructions, *observed, closing), schema=schema)

    def _call_natively(self, instructions: tuple[str, ...], observed: list[str], max_steps: int) -> Reply | None:
        messages = self.assignment.messages(*instructions)
        offered = [{"type": "function", "function": tool.definition()} for tool in self.tools.values()]
        for _ in self._steps(max_steps):
            reply = self.ask(messages, tools=offered)
            if reply.flaw or not reply.tool_calls:
                return reply
            if reply.answer:
                self.record("thought", "Thought", reply.answer)
            calls = reply.tool_calls[:MAX_TOOL_CALLS_A_STEP]
            echoed = [_echo(call) for call in calls]
            messages = [
                *messages,
                {"role": "assistant", "content": reply.answer, "tool_calls": echoed, **reply.reasoning},
                *(
                    {"role": "tool", "tool_call_id": call.id, "content": self._use(call.name, call.arguments, observed)}
                    for call in calls
                ),
            ]
        return None

    def _call_by_prompt(self, instructions: tuple[str, ...], observed: list[str], max_steps: int) -> None:
        """For models and servers that ignore the `tools` parameter."""
        menu = enclosed("tools", "\n".join(as_text(tool.definition()) for tool in self.tools.values()))
        text = {"type": "string"}
        schema = strict_object(thought=text, tool={**text, "enum": [*self.tools, "none"]}, input=text)
        for _ in self._steps(max_steps):
            reply = self.ask(self.assignment.messages(*instructions, menu, *observed, _CHOOSE), schema=schema)
            if reply.flaw or not (choice := json_object(reply.answer)):
                self.record("note", "No tool was chosen", reply.flaw or "The reply is not in the format asked for.")
                return
            if thought := as_text(choice.get("thought")):
                self.record("thought", "Thought", thought)
            if (name := as_text(choice.get("tool"))) in ("", "none"):
                return
            given = as_text(choice.get("input"))
            names = self.tools[name].definition()["parameters"].get("properties", {}) if name in self.tools else {}
            if len(names) == 1 and not given.lstrip().startswith("{"):
                given = json.dumps(dict.fromkeys(names, given), ensure_ascii=False)
            self._use(name, given, observed)

    def _steps(self, limit: int) -> Iterator[int]:
        """Counts the rounds of tool use, and notes it when a limit ends them."""
        yield from takewhile(lambda _: not self.spent, range(limit))
        self.record("note", "The budget is spent" if self.spent else "The step limit is reached", "No more tools.")

    def _use(self, name: str, arguments: str, observed: list[str]) -> str:
        if tool := self.tools.get(name):
            result = tool.use(arguments, self.assignment, self.context)
        else:
            result = f"Error: there is no such tool. Use one of: {', '.join(self.tools)}."
        self.record("tool", name, result, arguments=arguments)
        observed.append(enclosed("result", f"{name} {arguments}\n{result}"))
        return result


def _echo(call: ToolCall) -> dict[str, Any]:
    function = {"name": call.name, "arguments": call.arguments}
    return {**call.extra, "id": call.id, "type": "function", "function": function}
