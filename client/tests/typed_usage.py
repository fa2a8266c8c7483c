"""What a user's type checker sees. mypy checks this file, and fails on an `ignore` that is not needed."""

from email.message import Message
from typing import Any, assert_type

from agents import RunResult
from langgraph.types import StateSnapshot

from redraft_client import AsyncRedraft, Event, Redraft, Review, verify_webhook


def blocking(redraft: Redraft, snapshot: StateSnapshot) -> None:
    @redraft.requires_approval("tools")
    def refund(amount: int) -> str:
        return f"Refunded {amount}"

    assert_type(refund(49), str)
    refund("49")  # type: ignore[arg-type]
    assert_type(redraft.review(pipeline="refunds", fields={"amount": 49}), Review)
    redraft.review("refunds", timeout="600")  # type: ignore[arg-type]
    assert_type(redraft.answer_langchain("tools", snapshot.interrupts), dict[str, Any])
    assert_type(verify_webhook(b"", Message(), ""), Event)


async def awaiting(redraft: AsyncRedraft, result: RunResult) -> None:
    @redraft.requires_approval("tools")
    async def refund(amount: int) -> str:
        return f"Refunded {amount}"

    assert_type(await refund(49), str)
    await refund("49")  # type: ignore[arg-type]
    assert_type(await redraft.wait("id"), Review)
    await redraft.answer_openai_agents("tools", result.to_state())
    await redraft.answer_openai_agents("tools", result)  # type: ignore[arg-type]
