"""Server CPU for the Insights page on a throwaway SQLite database, and a simulation of auto-approval's rules."""

import argparse
import random
import statistics
import time
from collections import deque
from datetime import timedelta
from typing import Any

from .throwaway import throwaway_database

PIPELINES, ORIGINALS, DAYS, REPEATS = 5, 1000, 365, 15
TOLERANCE, SAMPLE_RATE = 0.05, 0.1


def fill(size: int) -> Any:
    """Make up 1,000 items with all their records, and copy them in SQL to random days of the last year."""
    from django.db import connection, transaction
    from django.utils import timezone

    from reviews.demo.history import History, stand_in
    from reviews.engine.config import file
    from reviews.models import Critique, Decision, Event, Item, ModelCall, Revision, Role, Team

    team, slugs = Team.default(), ["history-facts", "history-manner"]
    critics = [{"slug": slug, "kind": "rules", "rules": [{"max_words": 100}]} for slug in slugs]
    pipelines = [{"slug": f"pipeline-{number}", "critics": slugs} for number in range(PIPELINES)]
    file.apply(team, {"critics": critics, "pipelines": pipelines})
    versions = [pipeline.version for pipeline in team.pipelines.all()]
    history = History(team, stand_in(team, "Sample reviewer", Role.REVIEWER).user, random.Random(1))
    for number in range(ORIGINALS):
        history.reply(versions[number % PIPELINES], timezone.now() - timedelta(days=2), miss_rate=0.2)
    history.store()

    models: list[Any] = [Item, Revision, Critique, ModelCall, Decision, Event]
    last = {model: model.objects.order_by("-pk")[0].pk for model in models}

    def copied(field: Any, copy: int) -> str:
        owner = field.model if field.primary_key else field.related_model
        if owner in last:
            return f'"{field.column}" + {copy * last[owner]}'
        return f"{field.column} || '-{copy}'" if field.name in ("public_id", "external_id") else f'"{field.column}"'

    with transaction.atomic(), connection.cursor() as cursor:
        for copy in range(1, size // ORIGINALS):
            for model in models:
                table, fields = model._meta.db_table, model._meta.concrete_fields
                names = ", ".join(f'"{field.column}"' for field in fields)
                values = ", ".join(copied(field, copy) for field in fields)
                cursor.execute(f"INSERT INTO {table} ({names}) SELECT {values} FROM {table} WHERE id <= {last[model]}")
        cursor.execute(f"UPDATE reviews_item SET created_at = datetime('now', -(abs(random()) % {DAYS}) || ' days')")
    return team


def measure(size: int) -> None:
    from django.test import Client

    from reviews.features.insights import tallies
    from reviews.features.insights.report import Report
    from reviews.features.people import memberships
    from reviews.models import Item, Role

    team = fill(size)
    start = time.process_time()
    tallies.catch_up(team, seconds=86400)
    spent, items = time.process_time() - start, Item.objects.count()
    assert Report(team).total.items == items
    print(f"{items:,} items, counted at {spent / items * 1000:.2f} ms each")

    client = Client(headers={"host": "localhost", "accept-encoding": "gzip"})
    client.force_login(memberships.add_member(team, "admin@example.com", Role.ADMIN).user)
    cases = {
        "All pipelines, 90 days": "/insights/",
        "All pipelines, all time": "/insights/?period=all",
        "One pipeline, all time": "/insights/?period=all&pipeline=pipeline-1",
    }
    for name, url in cases.items():
        cpu, wall = [], []
        for _ in range(REPEATS):
            start, clock = time.process_time(), time.perf_counter()
            assert client.get(url).status_code == 200
            cpu.append((time.process_time() - start) * 1000)
            wall.append((time.perf_counter() - clock) * 1000)
        print(f"{name:<26}{statistics.median(cpu):6.1f} ms of CPU{statistics.median(wall):8.1f} ms in all")


def simulate(runs: int) -> None:
    """The rules alone, with reviewers who decide at once."""
    from reviews.core.miss_rate import CLOSER_LOOK, Evidence, relapse, window
    from reviews.core.statistics import Rate

    chance = random.Random(1)

    def past(miss_rate: float, size: int) -> list[bool]:
        return [chance.random() < miss_rate for _ in range(size)]

    def earns(misses: list[bool]) -> bool:
        return not Evidence(Rate(sum(misses), len(misses)), misses[: window(TOLERANCE)], TOLERANCE).objection

    def until_suspended(miss_rate: float, most: int) -> tuple[int, int] | None:
        """The items that it takes, and the bad drafts approved meanwhile, after a full window at 1% misses."""
        misses, closer_look, escaped = deque(past(0.01, window(TOLERANCE)), window(TOLERANCE)), 0, 0
        for number in range(1, most + 1):
            missed = chance.random() < miss_rate
            if not closer_look and chance.random() >= SAMPLE_RATE:
                escaped += missed
                continue
            misses.appendleft(missed)
            closer_look = CLOSER_LOOK if missed else max(closer_look - 1, 0)
            if relapse(list(misses), TOLERANCE):
                return number, escaped
        return None

    print(f"\nTolerance {TOLERANCE:.0%}, spot checks {SAMPLE_RATE:.0%}, {runs} runs each")
    for miss_rate in (0.01, 0.05, 0.1):
        pasts = [past(miss_rate, 400) for _ in range(runs)]
        once = sum(map(earns, pasts))
        ever = sum(any(earns(each[-n:]) for n in range(1, 401)) for each in pasts)
        print(f"At {miss_rate:.0%} misses: granted {once} times after 400 decisions, {ever} if tried after every one")
    for miss_rate in (0.01, 0.1, 0.3):
        ends = [end for _ in range(runs) if (end := until_suspended(miss_rate, 2000))]
        line = f"From 1% to {miss_rate:.0%}: suspended {len(ends)} times within 2,000 items"
        if ends:
            items, escaped = (statistics.median(column) for column in zip(*ends, strict=True))
            line += f", after a median of {items:.0f} items and {escaped:.0f} bad approvals"
        print(line)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000, help="in whole thousands")
    parser.add_argument("--runs", type=int, default=100, help="of each simulation")
    options = parser.parse_args()
    with throwaway_database():
        if options.items:
            measure(options.items)
        if options.runs:
            simulate(options.runs)


if __name__ == "__main__":
    main()
