"""Models that call `refund` once for each order, all in one turn, and then say "Done"."""

from agents.testing import ScriptedModel, assistant_message, function_call
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage


class ToolCallingModel(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


def langchain_model(*orders):
    calls = [
        {"name": "refund", "args": {"order": order, "amount": 49}, "id": f"call_{index}"}
        for index, order in enumerate(orders)
    ]
    return ToolCallingModel(messages=iter([AIMessage("", tool_calls=calls), "Done"]))


def openai_model(*orders):
    calls = [
        function_call("refund", {"order": order, "amount": 49}, call_id=f"call_{index}")
        for index, order in enumerate(orders)
    ]
    return ScriptedModel([calls, [assistant_message("Done")]])
