import pytest
from agents import Agent, Runner, RunState, ShellTool, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

from redraft_client import AsyncRedraft
from scripted import openai_model
from support import call


class Run:
    """An agent's run, interrupted by the model's first turn."""

    def __init__(self, model):
        self.ran = []

        @function_tool(needs_approval=True)
        def refund(order: str, amount: int) -> str:
            self.ran.append((order, amount))
            return "Refunded"

        shell = ShellTool(executor=self.ran.append, needs_approval=True)
        self.agent = Agent(name="Support", model=model, tools=[refund, shell])
        self.state = call(Runner.run, self.agent, "Refund these.").to_state()

    def resume(self):
        """Returns what the model is told."""
        self.state = call(Runner.run, self.agent, self.state).to_state()
        return " ".join(str(entry["output"]) for entry in self.agent.model.last_call.input if "output" in entry)


def test_each_call_of_a_turn_gets_its_own_decision(redraft, reviewer, start):
    run = Run(openai_model("A", "B"))
    answered = start(redraft.answer_openai_agents, "tools", run.state)
    first, second = reviewer.queue(2)
    assert (first["inputs"], first["fields"]) == ({"tool": "refund"}, {"order": "A", "amount": 49})
    reviewer.decide("decline", second, comment="Not delivered yet.")
    reviewer.decide("approve", first)
    answered()
    assert "Not delivered yet." in run.resume()
    assert run.ran == [("A", 49)]


def test_an_edited_call_runs_only_when_the_model_repeats_it_and_that_is_approved(redraft, reviewer, start):
    calls = [function_call("refund", {"order": "A", "amount": amount}, call_id=f"call_{amount}") for amount in (49, 20)]
    run = Run(ScriptedModel([[calls[0]], [calls[1]], [assistant_message("Done")]]))
    answered = start(redraft.answer_openai_agents, "tools", run.state)
    reviewer.decide("approve", fields={"amount": 20})
    answered()
    assert '{"order": "A", "amount": 20}' in run.resume()
    assert run.ran == []

    answered = start(redraft.answer_openai_agents, "tools", run.state)
    reviewer.decide("approve")
    answered()
    run.resume()
    assert run.ran == [("A", 20)]


def test_a_later_run_with_the_same_call_id_needs_its_own_approval(connect, reviewer, start, tmp_path):
    redraft = connect(journal=tmp_path / "journal")
    first, second = Run(openai_model("A")), Run(openai_model("A"))
    answered = start(redraft.answer_openai_agents, "tools", first.state)
    reviewer.decide("approve")
    answered()
    call(redraft.answer_openai_agents, "tools", second.state, timeout=0)
    assert "Nobody decided in time" in second.resume()
    assert (second.ran, reviewer.states()) == ([], ["approved", "cancelled"])


def test_a_stored_run_resumes_its_review(connect, network, reviewer, tmp_path):
    def crash_while_waiting(request):
        if request.method == "GET":
            raise SystemExit
        return network.forward(request)

    run = Run(openai_model("A"))
    stored = run.state.to_string()
    network.relay = crash_while_waiting
    crashing = connect(journal=tmp_path / "journal", http_options={"transport": network})
    with pytest.raises(SystemExit):
        call(crashing.answer_openai_agents, "tools", run.state)
    reviewer.decide("approve")

    run.state = call(RunState.from_string, run.agent, stored)
    call(connect(journal=tmp_path / "journal").answer_openai_agents, "tools", run.state, timeout=0)
    run.resume()
    assert (run.ran, reviewer.states()) == ([("A", 49)], ["approved"])


def test_a_held_function_is_a_tool_whose_edit_runs_at_once(server, reviewer, start):
    @function_tool
    @AsyncRedraft(server.url, server.key).requires_approval("tools")
    async def refund(order: str, amount: int) -> str:
        return f"Refunded {amount}"

    agent = Agent(name="Support", model=openai_model("A"), tools=[refund])
    finished = start(Runner.run, agent, "Refund it.")
    reviewer.decide("approve", fields={"amount": 20})
    finished()
    assert agent.model.last_call.input[-1]["output"] == "Refunded 20"


@pytest.mark.parametrize(
    "tool_call",
    [
        {"type": "shell_call", "id": "1", "call_id": "1", "status": "completed", "action": {"commands": ["true"]}},
        function_call("refund", '{"order": ', call_id="1"),
        function_call("refund", '["A", 49]', call_id="1"),
    ],
    ids=["shell", "broken JSON", "a list"],
)
def test_a_call_that_cannot_be_shown_as_fields_is_rejected(redraft, reviewer, tool_call):
    run = Run(ScriptedModel([[tool_call], [assistant_message("Done")]]))
    call(redraft.answer_openai_agents, "tools", run.state)
    assert "Only a function call" in run.resume()
    assert (run.ran, reviewer.items()) == ([], [])
