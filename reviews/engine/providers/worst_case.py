"""The most that one item can cost before a person sees it."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from agents.critics.base import CriticSpec
from agents.loop import worst_case_calls
from agents.models.tokens import estimate_tokens
from agents.references import PASSAGE_CHARACTERS
from agents.transcript import budget_cost
from reviews.core.specs import PipelineSpec
from reviews.models import Team
from reviews.models.pipelines import newest_references, recipe_of
from reviews.models.references import ReferenceVersion

from .pricing import PriceList

INPUT_TOKENS = 1000
DRAFT_TOKENS = 1000
"""A draft's length where the pipeline sets no limit."""
CRITIQUE_TOKENS = 500
FRAME_TOKENS = 400
"""Redraft's own instructions and the feedback in a prompt."""


class Line(NamedTuple):
    who: str
    model: str
    calls: int
    cost: Decimal | None
    tokens: int


class WorstCase(NamedTuple):
    lines: list[Line]
    draft_tokens: int
    input_tokens: int

    @property
    def calls(self) -> int:
        return sum(line.calls for line in self.lines)

    @property
    def cost(self) -> Decimal | None:
        costs = [line.cost for line in self.lines if line.cost is not None]
        return sum(costs, Decimal(0)) if len(costs) == len(self.lines) else None

    @property
    def budget_cost(self) -> Decimal:
        unpriced = sum(line.tokens for line in self.lines if line.cost is None)
        return budget_cost(sum((line.cost for line in self.lines if line.cost), Decimal(0)), unpriced)


def worst_case(
    team: Team,
    spec: PipelineSpec,
    critics: Sequence[CriticSpec],
    input_tokens: int = INPUT_TOKENS,
    pinned: Sequence[ReferenceVersion] | None = None,
) -> WorstCase:
    """Every rewrite is used, every critic is asked twice, and every reply is as long as allowed."""
    prices = PriceList(team, spec)
    writing = spec.writer.max_calls() if spec.writer else 0
    a_draft = writing + sum(critic.max_calls() for critic in critics)
    drafts = worst_case_calls(recipe_of(spec, list(critics))) // max(a_draft, 1)
    draft = spec.max_tokens or DRAFT_TOKENS
    references = recipe_of(spec, [], newest_references(team, spec) if pinned is None else pinned).references_within()
    whole = min(references.corpus.tokens if references.fit else references.corpus.rule_tokens, references.budget)
    passages = 0 if references.fit else spec.max_passages * PASSAGE_CHARACTERS // 4
    examples = spec.examples * (input_tokens + draft)
    shared = estimate_tokens(spec.task) + input_tokens + FRAME_TOKENS + draft

    def line(who: str, critic: CriticSpec | None, calls: int, prompt: int, reply: int) -> Line:
        cost = prices.cost(critic, prompt, reply)
        times = drafts * calls
        return Line(who, prices.model(critic), times, None if cost is None else cost * times, (prompt + reply) * times)

    # Each call of a writer with tools also reads what the earlier ones gave.
    history = (writing - 1) * draft // 2
    writers_prompt = shared + whole + passages + examples + estimate_tokens(spec.system) + history
    lines = [line("Writer", None, writing, writers_prompt, draft)]
    for critic in critics:
        calls = critic.max_calls() * len(references.parts())
        prompt = shared + whole + 2 * passages + estimate_tokens(" ".join(critic.templates()))
        reply = getattr(critic, "max_tokens", None) or CRITIQUE_TOKENS
        lines.append(line(critic.name or critic.slug, critic, calls, prompt, reply))
    return WorstCase([each for each in lines if each.calls], draft, input_tokens)
