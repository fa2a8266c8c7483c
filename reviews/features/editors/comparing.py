"""The same inputs through several pipelines, in this process. No item is made; only the model calls are stored."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from django.db import connection, transaction

from agents.faults import Fault
from agents.library.calls import Retries
from agents.library.run import Run
from agents.models.base import Model, Reply, Request
from agents.transcript import Usage
from reviews.core.errors import Conflict
from reviews.engine.providers import throttle
from reviews.engine.providers.calls import Calls
from reviews.engine.providers.textless import log_without_text
from reviews.engine.steps.job import Hold
from reviews.engine.workflow import Submission
from reviews.engine.workflow.transcripts import inputs_of
from reviews.models import Item, ModelCall

PURPOSE = "compare"
RETRIES = Retries(limit=3, backoff=1)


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
    with ThreadPoolExecutor(concurrency) as pool:
        try:
            for done in as_completed([pool.submit(_run, attempt) for attempt in attempts]):
                yield done.result()
        finally:
            pool.shutdown(cancel_futures=True)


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


def _run(attempt: Attempt) -> Attempt:
    item, submission = attempt.item, attempt.submission
    try:
        calls = Calls(item.team, provider=item.spec.provider, model=item.spec.model)
        context = calls.context(PURPOSE)
        waiting = replace(context, model=lambda provider, name: _Waiting(context.model(provider, name)))
        run = Run(item.pinned.recipe, inputs_of(item), waiting, RETRIES)
        if submission.has_draft:
            run.add(submission.content(item.spec), origin="submitted")
        try:
            _loop(attempt, run)
        finally:
            _log(attempt, run, calls)
    finally:
        connection.close()
    return attempt


def _loop(attempt: Attempt, run: Run) -> None:
    start = time.monotonic()
    try:
        result = run.until_decided(None)
    except Fault as fault:
        attempt.reason, attempt.cause = "failed", str(fault)
    except Hold as hold:
        raise Conflict(f"The comparison stopped. {hold.cause}") from None
    else:
        attempt.reason = result.reason
        attempt.cause = " ".join(critique.error for critique in result.draft.critiques if critique.error)
    attempt.seconds, attempt.drafts, attempt.usage = time.monotonic() - start, len(run.drafts), run.transcript.usage
    attempt.unpriced = any(call.cost is None and not call.error for call in run.calls)


def _log(attempt: Attempt, run: Run, calls: Calls) -> None:
    writer = run.recipe.writer
    if writer and not writer.max_calls():
        # A remote agent calls its own models, and says what they cost.
        for used in (call for call in run.calls if call.by == "writer"):
            spent = {"input_tokens": used.input_tokens, "output_tokens": used.output_tokens, "cost": used.cost}
            calls.log.append(ModelCall(team=calls.team, purpose=PURPOSE, model=writer.kind, messages=[], **spent))
    for call in calls.log:
        call.pipeline_id = attempt.item.pipeline_id
    with transaction.atomic():
        log_without_text(calls)


@dataclass(frozen=True)
class _Waiting:
    """Waits for its turn within a provider's limits, where a step would be put off."""

    model: Model

    def complete(self, request: Request) -> Reply:
        while True:
            try:
                return self.model.complete(request)
            except throttle.NoRoom:
                time.sleep(throttle.RECHECK_SECONDS)
