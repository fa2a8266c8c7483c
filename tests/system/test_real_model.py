"""Opt in with TEST_MODEL_URL, and TEST_MODEL for the model's name. See CONTRIBUTING.md."""

import csv
import os
from pathlib import Path

import pytest

from tests.support.processes import wait_for

URL, QUERIES = os.environ.get("TEST_MODEL_URL"), os.environ.get("TEST_QUERIES")


def queries():
    if not QUERIES:
        return ["My parcel is late. Where is it?", "How do I return a lamp?"]
    with Path(QUERIES).open(newline="", encoding="utf-8") as file:
        texts = [row["text"] for row in csv.DictReader(file)]
    return texts[:: max(len(texts) // 10, 1)][:10]


@pytest.mark.skipif(not URL, reason="TEST_MODEL_URL is not set")
def test_a_real_model_gets_through_the_loop(embedded, config, receiver):
    """Asserts structure only: a small model cannot be relied on for its verdicts."""
    embedded.environment["REDRAFT_CONCURRENCY"] = "1"
    embedded.apply(
        providers=[
            {"slug": "local", "base_url": URL, "model": os.environ.get("TEST_MODEL", "default"), "timeout": 600}
        ],
        critics=[
            {"slug": "length", "kind": "rules", "rules": [{"max_words": 80}]},
            {"slug": "tone", "kind": "llm", "prompt": "Is the reply courteous and on topic?", "max_tokens": 250},
        ],
        pipelines=[
            {
                "slug": "support",
                "provider": "local",
                "system": "You are a support agent. Reply in two short sentences.",
                "task": "Reply to this customer: {{ ticket }}",
                "critics": ["length", "tone"],
                "max_rewrites": 1,
                "max_tokens": 250,
            }
        ],
        webhooks=config["webhooks"],
    )
    embedded.serve()
    api = embedded.api()
    items = [api.settled(id, timeout=1800) for id in [api.submit(ticket=query) for query in queries()]]
    for item in items:
        outcomes = [[critique["outcome"] for critique in revision["critiques"]] for revision in item["revisions"]]
        print(item["inputs"]["ticket"], item["state"], item["reason"] or item["detail"], outcomes, repr(item["text"]))
        assert item["state"] in ("in_review", "failed")
        assert item["usage"]["output_tokens"] > 0
        if item["state"] == "in_review":
            assert (item["reason"] == "passed") == (outcomes[item["revision"] - 1] == ["pass", "pass"])

    rejected = next(item for item in items if item["state"] == "in_review")
    api.decide(rejected, "reject", comment="Start with the word Hello.").raise_for_status()
    redraft = api.settled(rejected["id"], timeout=1800)
    print("Redraft:", redraft["reason"], repr(redraft["text"]))
    assert redraft["revision"] > rejected["revision"]
    api.decide(redraft, "approve").raise_for_status()
    assert wait_for(lambda: receiver.payloads, "the webhook")[0]["data"]["text"] == redraft["text"]
