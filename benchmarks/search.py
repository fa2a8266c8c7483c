"""How often an example has the new ticket's intent, and the CPU that finding passages and examples costs.

python -m benchmarks.search banking77/test.csv [--embeddings http://127.0.0.1:18081/v1] [--postgres]
"""

import argparse
import csv
import random
import time
from collections.abc import Sequence
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any

from tests.support.processes import Postgres

from .throwaway import throwaway_database

APPROVED, MANY, DOCUMENTS, TRIES = 2000, 100_000, 2000, 200


def add_pipeline(slug: str, provider: dict[str, str], articles: Sequence[Any] = (), **settings: Any) -> Any:
    from reviews.engine.config import file
    from reviews.models import Team

    pipeline = {"slug": slug, "provider": slug, "model": "unused", "task": "Answer: {{ ticket }}", **settings}
    references = [{"slug": "help", "documents": articles}] if articles else []
    config = {"providers": [{"slug": slug, **provider}], "references": references, "pipelines": [pipeline]}
    return file.apply(Team.default(), config)[-1][1].entry


def add_approved(pipeline: Any, rows: Sequence[dict[str, str]]) -> None:
    """Each one's approved text is its intent."""
    from django.db import connection
    from django.db.models import OuterRef, Subquery
    from django.utils import timezone

    from reviews.models import Decision, Item, Revision, User

    reviewer, _ = User.objects.get_or_create(email="reviewer@example.com")
    common = {"team": pipeline.team, "pipeline": pipeline, "version": pipeline.version, "state": "approved"}
    now = timezone.now()
    items = Item.objects.bulk_create(
        Item(inputs={"ticket": row["text"]}, closed_at=now - timedelta(minutes=age), **common)
        for age, row in enumerate(rows)
    )
    drafts = Revision.objects.bulk_create(
        Revision(item=item, number=1, origin="model", text=row["category"])
        for item, row in zip(items, rows, strict=True)
    )
    Decision.objects.bulk_create(
        Decision(item_id=each.item_id, seen=each, result=each, latest=1, action="approve", reviewer=reviewer)
        for each in drafts
    )
    pipeline.items.update(shown=Subquery(Revision.objects.filter(item=OuterRef("pk")).values("pk")))
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")


def search(pipeline: Any, questions: Sequence[str]) -> tuple[list[Any], str]:
    """What each finds, and what that cost once the index was ready."""
    from reviews.engine.knowledge.looking_up import Search
    from reviews.engine.providers.calls import Calls
    from reviews.engine.steps.runner import Runner
    from reviews.tasks import job_for

    version = pipeline.version
    searching = Search(Calls(pipeline.team, provider=pipeline.slug, model=""), version.spec, version.recipe, pipeline)
    started = time.process_time()
    searching.for_question(questions[0])
    Runner(job_for).drain_all()
    searching.for_question(questions[0])
    ready, clock = time.process_time(), time.monotonic()
    found = [searching.for_question(question) for question in questions]
    assert not any(each.fallback for each in found)
    cpu, wall = (
        (end - start) / len(found) * 1000 for start, end in ((ready, time.process_time()), (clock, time.monotonic()))
    )
    return found, f"{cpu:.1f} ms of CPU and {wall:.0f} ms in all for an item, after {ready - started:.1f} s of indexing"


def measure(way: str, provider: dict[str, str], rows: list[dict[str, str]]) -> None:
    chance, new = random.Random(0), rows[APPROVED:]
    questions = [row["text"] for row in new]
    add_approved(pipeline := add_pipeline(way, provider, examples=3), rows[:APPROVED])
    found, _ = search(pipeline, questions)
    intents = [[each.approved for each in one.examples.values()] for one in found]
    hits = sum(row["category"] in shown for row, shown in zip(new, intents, strict=True))
    print(f"By {way}: a same-intent example among three for {hits / len(new):.1%} of {len(new):,} tickets", flush=True)

    def text(sentences: int) -> str:
        return " ".join(row["text"] for row in chance.sample(rows, sentences))

    articles = [{"title": f"Article {number}", "text": text(30)} for number in range(DOCUMENTS)]
    pipeline = add_pipeline(f"{way}-documents", provider, articles, references=["help"])
    print(f"By {way}, {DOCUMENTS:,} documents: {search(pipeline, questions[:TRIES])[1]}", flush=True)
    pipeline = add_pipeline(f"{way}-many", provider, examples=3)
    add_approved(pipeline, [{"text": text(2), "category": "any"} for _ in range(MANY)])
    print(f"By {way}, {MANY:,} approved items: {search(pipeline, questions[:TRIES])[1]}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tickets", type=Path)
    parser.add_argument("--embeddings", metavar="URL", help="search by meaning, with this server's model")
    parser.add_argument("--postgres", action="store_true")
    options = parser.parse_args()
    with options.tickets.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    random.Random(0).shuffle(rows)
    with (
        Postgres() if options.postgres else nullcontext() as server,
        throwaway_database(server.new_database() if server else ""),
    ):
        if options.embeddings:
            measure("meaning", {"base_url": options.embeddings, "embedding_model": "any"}, rows)
        else:
            measure("words", {"base_url": "http://127.0.0.1:9/v1"}, rows)


if __name__ == "__main__":
    main()
