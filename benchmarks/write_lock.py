"""The longest that one item at the documented limits holds SQLite's write lock, and how checks grow with a draft."""

import os
import random
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest import mock

from agents.context import Context
from agents.critics import parse_critic, run_critic
from agents.critics.base import Case
from agents.models.scripted import ScriptedModel
from agents.transcript import Draft
from agents.words import similarity
from tests.support.model_server import ModelServer, fails

from .throwaway import throwaway_database

LIMIT = 990_000
RULES: list[dict[str, Any]] = [
    {"grounded": True},
    {"arithmetic": True},
    {"forbid": ["guarantee", "rest assured"]},
    {"max_words": 100},
    {"max_sentences": 10},
    {"max_chars": 1000},
]
chance = random.Random(1)


def english(size: int) -> str:
    sentences = (
        f"Order {chance.randrange(10**6)} of {chance.randrange(1, 28)} May costs ${chance.randrange(500)}.50 in all. "
        for _ in range(size // 35)
    )
    return "".join(sentences)[:size]


def chinese(size: int) -> str:
    return "".join(chr(0x4E00 + chance.randrange(3000)) if place % 20 else "。" for place in range(size))


@contextmanager
def transaction_times() -> Iterator[list[float]]:
    """Of this thread's transactions, in seconds. Each holds the write lock from its start to its commit."""
    from django.db import connection

    marks: list[float] = []
    times: list[float] = []
    set_autocommit = connection.set_autocommit

    def timed(autocommit: bool, **options: Any) -> None:
        if autocommit:
            times.append(time.perf_counter() - marks.pop())
        else:
            marks.append(time.perf_counter())
        set_autocommit(autocommit, **options)

    with mock.patch.object(connection, "set_autocommit", timed):
        yield times


def lock_times(models: ModelServer) -> None:
    from reviews.engine import workflow
    from tests.support.world import World

    world = World(models)
    world.hook(models)
    world.apply(critics=[{"slug": "house-rules", "kind": "rules", "rules": RULES}])
    models.script("judge", fails("Too long"))
    references = [{"title": f"Page {number}", "text": english(1900)} for number in range(500)]
    cases: dict[str, tuple[dict[str, Any], str, str]] = {
        "500 references": ({"references": references}, "Where is my lamp?", english(500)),
        "An input of 990,000 characters": ({}, english(LIMIT), english(500)),
        "Drafts of 990,000 characters": ({}, "Where is my lamp?", english(LIMIT)),
        "Drafts of 330,000 Chinese characters": ({}, "Where is my lamp?", chinese(330_000)),
        "Drafts of 990,000 Chinese characters": ({}, "Where is my lamp?", chinese(LIMIT)),
    }
    submitter, reviewer = world.submitter, world.reviewer
    for name, (settings, ticket, draft) in cases.items():
        world.pipeline(check_comments=False, **settings)
        models.script("writer", *(f"{draft} {number}" for number in range(20)))
        with transaction_times() as times:
            item = world.drafted(ticket, by=submitter)
            item = world.work(world.decide(item, "reject", "Shorter."))
            item = workflow.edit(reviewer, item, revision=item.shown.number, text=f"Hello. {draft}")
            item = world.work(world.decide(item, text=f"Hi. {draft}", overrule_checks=True))
        print(f"lock: {name}: {max(times) * 1000:.0f} ms at most in {len(times)} transactions; {item.state}")


def seconds(run: Callable[[], object]) -> float:
    started = time.process_time()
    run()
    return time.process_time() - started


def growth() -> None:
    def check(rule: dict[str, Any]) -> Callable[[str, str], object]:
        critic = parse_critic({"slug": "rules", "kind": "rules", "rules": [rule]})
        context = Context(lambda *_: ScriptedModel(""))
        return lambda text, other: run_critic(critic, Case(task=other, draft=Draft(number=1, text=text)), context)

    runs = {next(iter(rule)): check(rule) for rule in RULES} | {"similarity": similarity}
    for name, run in runs.items():
        for write, bytes_each in ((english, 1), (chinese, 3)):
            small, large = (
                min(seconds(partial(run, write(size), write(size))) for _ in range(3))
                for size in (20_000 // bytes_each, 200_000 // bytes_each)
            )
            print(f"growth: {name}, {write.__name__}: {small * 1000:.1f} ms at 20 kB, {large / small:.1f} times at 200")


if __name__ == "__main__":
    growth()
    os.environ["REDRAFT_OUTBOUND_ALLOW"] = "127.0.0.1"
    with throwaway_database(), ModelServer() as server:
        lock_times(server)
