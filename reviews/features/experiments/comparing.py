"""The same inputs through several pipelines, in this process. No item is made; only the model calls are stored."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from django.db import transaction

from agents.transcript import Usage
from reviews.core.errors import Conflict
from reviews.engine.providers.calls import Calls
from reviews.engine.providers.textless import log_without_text
from reviews.engine.steps.job import Hold
from reviews.engine.studies.batches import side_by_side
from reviews.engine.studies.rehearsal import Rehearsal
from reviews.engine.workflow import Submission
from reviews.models import Item


@dataclass
class Attempt:
    """One row through one pipeline. Its item is never saved."""

    row: int
    item: Item
    submission: Submission
    reason: str = ""
    """Why the loop stopped, or `failed`."""
    cause: str = ""
    drafts: int = 0
    usage: Usage = field(default_factory=Usage)
    unpriced: bool = False
    seconds: float = 0


def run_all(attempts: Sequence[Attempt], *, concurrency: int) -> Iterator[Attempt]:
    """Yields each as it ends. A provider that is paused or missing raises `Conflict`."""
    return side_by_side(_run, attempts, concurrency)


def summary(attempts: Sequence[Attempt]) -> dict[str, Any]:
    """One pipeline's totals. A failure or a critic's error counts as not passed."""
    reasons = Counter(attempt.reason for attempt in attempts)
    cost = sum((attempt.usage.cost or 0 for attempt in attempts), Decimal(0))
    return {
        "rows": len(attempts),
        "passed": reasons["passed"],
        "pass_rate": reasons["passed"] / len(attempts) if attempts[0].item.pinned.recipe.critics else None,
        "passed_first_draft": sum(attempt.reason == "passed" and attempt.drafts == 1 for attempt in attempts),
        "errors": reasons["failed"] + reasons["critic_error"],
        "reasons": dict(reasons),
        "drafts": sum(attempt.drafts for attempt in attempts),
        "calls": sum(attempt.usage.calls for attempt in attempts),
        "input_tokens": sum(attempt.usage.input_tokens for attempt in attempts),
        "output_tokens": sum(attempt.usage.output_tokens for attempt in attempts),
        "cost": None if any(attempt.unpriced for attempt in attempts) else float(cost),
        "seconds": round(sum(attempt.seconds for attempt in attempts), 3),
    }


def _run(attempt: Attempt) -> None:
    item, submission = attempt.item, attempt.submission
    calls = Calls(item.team, provider=item.spec.provider, model=item.spec.model)
    run = Rehearsal(item.pinned.recipe, item.inputs, calls, "compare")
    if submission.has_draft:
        run.add(submission.content(item.spec), origin="submitted")
    try:
        run.look_up(item.spec, item.pipeline)
        run.play()
    except Hold as hold:
        raise Conflict(f"The comparison stopped. {hold.cause}") from None
    finally:
        for call in calls.log:
            call.pipeline_id = item.pipeline_id
        with transaction.atomic():
            log_without_text(calls)
    attempt.reason, attempt.cause, attempt.seconds = run.reason, run.cause, run.seconds
    attempt.drafts, attempt.usage = len(run.drafts), run.transcript.usage
    attempt.unpriced = any(call.cost is None and not call.error for call in run.calls)
