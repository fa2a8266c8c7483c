"""What an import is likely to cost, before anything is spent."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from statistics import fmean

from agents.actions import Write
from agents.critics.base import CriticSpec
from agents.faults import Fault
from agents.loop import worst_case_calls
from agents.models.tokens import estimate_tokens
from agents.transcript import Transcript
from reviews.core.specs import SAMPLE_PROVIDER
from reviews.core.values import canonical_text
from reviews.engine.providers.estimates import CRITIC_PROMPT_TOKENS, CRITIQUE_TOKENS, Estimate
from reviews.engine.providers.pricing import PriceList
from reviews.engine.workflow import Submission, prepare
from reviews.engine.workflow.transcripts import inputs_of
from reviews.models import Item, Pipeline, Revision

DRAFT_TOKENS = 300
"""Assumed until the pipeline has drafts to measure."""


def estimate(pipeline: Pipeline, sample: Sequence[Submission], *, items: int, drafts: Sequence[int]) -> Estimate:
    """`sample` holds some of the `items`. `drafts` has the tokens of each draft that the file brings."""
    recipe = pipeline.version.recipe
    prices = PriceList(pipeline.team, pipeline.version.spec)

    def cost(critic: CriticSpec | None, input_tokens: int, output_tokens: int) -> Decimal:
        return prices.cost(critic, input_tokens, output_tokens) or Decimal(0)

    prompt = round(fmean(_prompt_tokens(prepare(pipeline, submission)) for submission in sample))
    draft = round(fmean(drafts)) if drafts else _draft_tokens(pipeline)

    # What it takes to check one draft with every critic.
    least_check_calls = most_check_calls = 0
    least_check_cost = most_check_cost = Decimal(0)
    for critic in recipe.critics:
        most = critic.max_calls()
        if not most:
            continue
        # Half of a critic's calls are there to ask again after an unreadable reply.
        least = max(1, most // 2)
        instructions = CRITIC_PROMPT_TOKENS + estimate_tokens(" ".join(critic.templates()))
        call_cost = cost(critic, instructions + prompt + draft, CRITIQUE_TOKENS)
        least_check_calls += least
        least_check_cost += least * call_cost
        most_check_calls += most
        most_check_cost += most * call_cost

    # At best, every first draft passes. At worst, every item uses all its rounds.
    writer_calls = recipe.writer.max_calls() if recipe.writer else 0
    least_calls = items * least_check_calls
    least_cost = items * least_check_cost
    most_calls = items * worst_case_calls(recipe)
    rounds = most_calls // max(1, writer_calls + most_check_calls)
    most_cost = rounds * most_check_cost
    if writer_calls:
        unwritten = items - len(drafts)
        first_draft_cost = cost(None, prompt, draft)
        rewrite_cost = cost(None, prompt + draft + CRITIQUE_TOKENS, draft)
        least_calls += unwritten
        least_cost += unwritten * first_draft_cost
        most_calls -= len(drafts) * writer_calls
        most_cost += writer_calls * (unwritten * first_draft_cost + (rounds - items) * rewrite_cost)
    return Estimate(
        least_calls=least_calls,
        most_calls=most_calls,
        least_cost=None if prices.unpriced else least_cost,
        most_cost=None if prices.unpriced else most_cost,
        unpriced=prices.unpriced,
    )


def _prompt_tokens(item: Item) -> int:
    recipe = item.pinned.recipe
    if recipe.writer:
        with suppress(Fault):
            assignment = recipe.assignment(Transcript(inputs=inputs_of(item)), Write("first"))
            return estimate_tokens(assignment.system + assignment.prompt)
    return estimate_tokens(canonical_text(item.inputs))


def _draft_tokens(pipeline: Pipeline) -> int:
    recent = pipeline.items.exclude(shown=None).order_by("-id").values_list("shown", flat=True)[:50]
    texts = (
        Revision.objects.filter(pk__in=list(recent)).exclude(provider=SAMPLE_PROVIDER).values_list("text", flat=True)
    )
    if texts:
        return round(fmean(map(estimate_tokens, texts)))
    return min(DRAFT_TOKENS, pipeline.version.spec.max_tokens or DRAFT_TOKENS)
