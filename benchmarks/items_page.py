"""Server CPU for the Items page with 10,000 items, on a throwaway SQLite database."""

import random
import statistics
import time

from .throwaway import throwaway_database

ITEMS, REPEATS = 10_000, 40
SENTENCES = [
    "My desk lamp arrived with a cracked shade.",
    "I was charged twice for one order.",
    "Could you tell me when the parcel will ship?",
    "The bulb flickers after a few minutes.",
    "I would like to return it and get a refund.",
    "Thank you for writing, and sorry for the trouble.",
]


def prose(sentences: int) -> str:
    return " ".join(random.choices(SENTENCES, k=sentences))


def measure() -> None:
    from django.db.models import OuterRef, Subquery, Value
    from django.db.models.functions import Concat
    from django.test import Client

    from reviews.engine import workflow
    from reviews.engine.config import file
    from reviews.features.people import memberships
    from reviews.models import Item, Revision, Role, SearchText, Team

    team = Team.default()
    members = [memberships.add_member(team, f"person{number}@example.com", Role.REVIEWER) for number in range(10)]
    file.apply(team, {"pipelines": [{"slug": f"pipeline-{number}"} for number in range(5)]})
    random.seed(1)
    for pipeline in team.pipelines.all():
        batch = [
            workflow.Submission(inputs={"ticket": prose(6)}, draft=prose(10), external_id=f"T-{pipeline.pk}{number:04}")
            for number in range(ITEMS // 5)
        ]
        workflow.submit_all(None, pipeline, batch)
    # The states are written directly: only reading them is measured.
    draft = Subquery(Revision.objects.filter(item=OuterRef("pk")).values("pk"))
    Item.objects.update(state="in_review", reason="passed", shown=draft)
    SearchText.objects.update(text=Concat("text", Value(prose(10).casefold())))
    Item.objects.filter(pk__lte=ITEMS * 0.7).update(state="approved")

    client = Client(headers={"host": "localhost", "accept-encoding": "gzip"})
    client.force_login(members[0].user)
    cases = {
        "First page": "/items/",
        "A page near the end": f"/items/?after={Item.objects.get(pk=100).public_id}",
        "Pipeline and state": "/items/?pipeline=pipeline-4&state=in_review",
        "Reason and assignee": "/items/?reason=passed&assignee=none",
        "Live counts": "/items/counts/",
        "Search: an external id": "/items/?q=T-30042",
        "Search: a common word": "/items/?q=refund",
        "Search: no match": "/items/?q=chandelier",
        "Search: no match, Cyrillic": "/items/?q=люстра",
    }
    for name, url in cases.items():
        times = []
        for _ in range(REPEATS):
            start = time.process_time()
            assert client.get(url).status_code == 200
            times.append((time.process_time() - start) * 1000)
        print(f"{name:<28}{statistics.median(times):6.1f} ms")


def main() -> None:
    with throwaway_database():
        measure()


if __name__ == "__main__":
    main()
