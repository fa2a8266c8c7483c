"""What drafting many items is likely to cost, before anything is spent."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from statistics import fmean
from typing import Any

from django.db.models import QuerySet

from agents.actions import Write
from agents.critics.base import CriticSpec
from agents.faults import Fault
from agents.loop import worst_case_calls
from agents.models.tokens import estimate_tokens
from agents.recipe import Recipe
from agents.transcript import Transcript
from reviews.core.specs import SAMPLE_PROVIDER, PipelineSpec
from reviews.core.values import canonical_text
from reviews.engine.providers.estimates import CRITIC_PROMPT_TOKENS, CRITIQUE_TOKENS, Estimate
from reviews.engine.providers.pricing import PriceList
from reviews.models import Item, Pipeline, Revision

from .transcripts import inputs_for

SAMPLE = 20
DRAFT_TOKENS = 300
"""Assumed until the pipeline has drafts to measure."""


def estimate(
    pipeline: Pipeline,
    sample: Sequence[dict[str, Any]],
    *,
    items: int,
    drafts: Sequence[int] = (),
    candidate: tuple[PipelineSpec, Recipe] | None = None,
) -> Estimate:
    """`sample` has the inputs of some of the `items`, and `drafts` the tokens of each draft that they bring along.

    A `candidate` stands in for the pipeline's current version.
    """
    spec, recipe = candidate or (pipeline.version.spec, pipeline.version.recipe)
    prices = PriceList(pipeline.team, spec)

    def cost(critic: CriticSpec | None, input_tokens: int, output_tokens: int) -> Decimal:
        return prices.cost(critic, input_tokens, output_tokens) or Decimal(0)

    prompt = round(fmean(_prompt_tokens(recipe, inputs) for inputs in sample))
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
    return Estimate.of((least_calls, most_calls), (least_cost, most_cost), prices.unpriced)


def estimate_redo(pipeline: Pipeline, items: QuerySet[Item]) -> Estimate:
    sample = list(items.order_by().values_list("inputs", flat=True)[:SAMPLE])
    return estimate(pipeline, sample, items=items.count()) if sample else Estimate()


def _prompt_tokens(recipe: Recipe, inputs: dict[str, Any]) -> int:
    if recipe.writer:
        with suppress(Fault):
            assignment = recipe.assignment(Transcript(inputs=inputs_for(recipe, inputs)), Write("first"))
            return estimate_tokens("".join(message["content"] for message in assignment.messages()))
    return estimate_tokens(canonical_text(inputs))


def _draft_tokens(pipeline: Pipeline) -> int:
    recent = pipeline.items.exclude(shown=None).order_by("-id").values_list("shown", flat=True)[:50]
    texts = (
        Revision.objects.filter(pk__in=list(recent)).exclude(provider=SAMPLE_PROVIDER).values_list("text", flat=True)
    )
    if texts:
        return round(fmean(map(estimate_tokens, texts)))
    return min(DRAFT_TOKENS, pipeline.version.spec.max_tokens or DRAFT_TOKENS)
