"""The work of `benchmarks.loop cpu` done without Redraft. Each function returns one that runs some tickets."""

import json
import operator
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypedDict

import openai

CRITICS, REWRITES, THREADS = 3, 2, 16


class Models:
    def __init__(self, url: str) -> None:
        self.client = openai.OpenAI(base_url=url, api_key="none", max_retries=0)

    def ask(self, model: str, prompt: str) -> str:
        reply = self.client.chat.completions.create(model=model, messages=[{"role": "user", "content": prompt}])
        return reply.choices[0].message.content or ""

    def write(self, ticket: int, draft: str) -> str:
        return self.ask("writer", f"Ticket {ticket}\n{draft}")

    def passes(self, critic: int, ticket: int, draft: str) -> bool:
        return bool(json.loads(self.ask("judge", f"Critic {critic}\nTicket {ticket}\n{draft}"))["verdict"] == "pass")


def _each(work: Callable[[int], None], tickets: range) -> None:
    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(work, tickets))


def bare(url: str) -> Callable[[range], None]:
    """A thread pool over the SDK, with nothing stored."""
    models = Models(url)

    def work(ticket: int) -> None:
        draft = ""
        for _ in range(2 if ticket % 10 == 0 else 1):
            for _ in range(1 + REWRITES):
                draft = models.write(ticket, draft)
                verdicts = [models.passes(critic, ticket, draft) for critic in range(CRITICS)]
                if all(verdicts):
                    break

    return partial(_each, work)


class State(TypedDict, total=False):
    ticket: int
    draft: str
    drafts: int
    verdicts: Annotated[list[bool], operator.add]
    decision: str


def langgraph(url: str, file: Path) -> Callable[[range], None]:
    """A graph with SQLite checkpoints that stops for the human decision."""
    from langgraph.checkpoint.sqlite import SqliteSaver
    from langgraph.graph import END, START, StateGraph
    from langgraph.types import Command, interrupt

    models, graph = Models(url), StateGraph(State)

    def judge(critic: int, state: State) -> State:
        return {"verdicts": [models.passes(critic, state["ticket"], state["draft"])]}

    def after_critics(state: State) -> str:
        return "review" if all(state["verdicts"][-CRITICS:]) or state["drafts"] > REWRITES else "write"

    critics = [f"critic{number}" for number in range(CRITICS)]
    graph.add_node("write", lambda s: {"draft": models.write(s["ticket"], s["draft"]), "drafts": s["drafts"] + 1})
    graph.add_node("merge", lambda state: {})
    graph.add_node("review", lambda state: {"decision": interrupt(state["draft"]), "drafts": 0})
    for number, name in enumerate(critics):
        graph.add_node(name, partial(judge, number))
        graph.add_edge("write", name)
    graph.add_edge(START, "write")
    graph.add_edge(critics, "merge")
    graph.add_conditional_edges("merge", after_critics)
    graph.add_conditional_edges("review", lambda state: END if state["decision"] == "approve" else "write")
    app = graph.compile(checkpointer=SqliteSaver(sqlite3.connect(file, check_same_thread=False)))

    def work(ticket: int) -> None:
        thread: Any = {"configurable": {"thread_id": str(ticket)}}
        app.invoke({"ticket": ticket, "draft": "", "drafts": 0}, thread)
        for decision in ["reject", "approve"] if ticket % 10 == 0 else ["approve"]:
            app.invoke(Command(resume=decision), thread)

    return partial(_each, work)
