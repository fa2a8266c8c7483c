import httpx2
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, Interrupt

from redraft_client import Refused
from scripted import langchain_model
from support import call


class Run:
    """An agent's run, interrupted by one call of `refund` for each order."""

    def __init__(self, mode, *orders, allowed=("approve", "edit", "reject")):
        self.ran = []

        def refund(order: str, amount: int) -> str:
            """Refund an order."""
            self.ran.append((order, amount))
            return "Refunded"

        middleware = HumanInTheLoopMiddleware({"refund": {"allowed_decisions": list(allowed)}}, interrupt_mode=mode)
        self.agent = create_agent(
            langchain_model(*orders), [refund], middleware=[middleware], checkpointer=InMemorySaver()
        )
        self.config = {"configurable": {"thread_id": "1"}}
        self.agent.invoke({"messages": ["Refund these."]}, self.config)

    @property
    def interrupts(self):
        return self.agent.get_state(self.config).interrupts

    def resume(self, answer):
        """Returns what the model is told."""
        messages = self.agent.invoke(Command(resume=answer), self.config)["messages"]
        assert messages[-1].content == "Done"
        return " ".join(message.content for message in messages if message.type == "tool")


@pytest.fixture(params=["batched", "per_call"])
def mode(request):
    return request.param


def test_each_call_of_a_turn_gets_its_own_decision(redraft, reviewer, start, mode):
    run = Run(mode, "A", "B", "C")
    answer = start(redraft.answer_langchain, "tools", run.interrupts)
    items = {item["fields"]["order"]: item for item in reviewer.queue(3)}
    assert (items["A"]["inputs"], items["A"]["fields"]) == ({"tool": "refund"}, {"order": "A", "amount": 49})
    reviewer.decide("decline", items["C"], comment="Not delivered yet.")
    reviewer.decide("approve", items["B"], fields={"amount": 20})
    reviewer.decide("approve", items["A"])
    assert "Not delivered yet." in run.resume(answer())
    assert sorted(run.ran) == [("A", 49), ("B", 20)]


def test_an_edit_of_a_tool_that_takes_none_runs_nothing(redraft, reviewer, start, mode):
    run = Run(mode, "A", allowed=["approve", "reject"])
    answer = start(redraft.answer_langchain, "tools", run.interrupts)
    reviewer.decide("approve", fields={"amount": 20})
    assert '{"order": "A", "amount": 20}' in run.resume(answer())
    assert run.ran == []


def test_a_timeout_rejects_the_call(redraft, reviewer, mode):
    run = Run(mode, "A")
    assert "Nobody decided in time" in run.resume(call(redraft.answer_langchain, "tools", run.interrupts, timeout=0))
    assert (run.ran, reviewer.states()) == ([], ["cancelled"])


def test_a_new_client_resumes_a_turn_that_was_partly_decided(connect, network, reviewer, start, mode, tmp_path):
    def fail_on_the_second_item(request):
        is_second = request.method == "GET" and request.url.path.endswith(reviewer.items()[1]["id"])
        return httpx2.Response(401) if is_second else network.forward(request)

    run = Run(mode, "A", "A")
    network.relay = fail_on_the_second_item
    broken = connect(journal=tmp_path / "journal", http_options={"transport": network})
    answer = start(broken.answer_langchain, "tools", run.interrupts)
    first, second = reviewer.queue(2)
    reviewer.decide("approve", first)
    with pytest.raises(Refused):
        answer()
    reviewer.decide("decline", second)
    run.resume(call(connect(journal=tmp_path / "journal").answer_langchain, "tools", run.interrupts, timeout=0))
    assert (run.ran, reviewer.states()) == ([("A", 49)], ["approved", "declined"])


def test_an_interrupt_of_another_kind_is_refused(redraft, reviewer):
    with pytest.raises(ValueError, match="not from HumanInTheLoopMiddleware"):
        call(redraft.answer_langchain, "tools", [*Run("batched", "A").interrupts, Interrupt("What is your name?")])
    assert reviewer.items() == []
