"""What a backtest will cost, before anything is spent."""

from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from statistics import fmean

from agents.critics.base import CriticSpec
from agents.faults import LastingFault
from agents.models.tokens import estimate_tokens
from reviews.engine.providers.estimates import CRITIC_PROMPT_TOKENS, CRITIQUE_TOKENS, Estimate
from reviews.engine.providers.pricing import PriceList
from reviews.models.learning import Backtest, Verdict

from .checking import cases_of, with_drafts

MEASURED = 30


def estimate(backtest: Backtest) -> Estimate:
    """From every reply being readable to every one being asked for twice."""
    version, verdicts = backtest.version, backtest.verdicts
    runs: list[tuple[CriticSpec, int]] = [(backtest.spec, verdicts.count())]
    if backtest.compared and backtest.current:
        runs.append((backtest.current.spec, verdicts.filter(current_outcome="").count()))
    runs = [(critic, drafts) for critic, drafts in runs if critic.max_calls() and drafts]
    prices = PriceList(version.pipeline.team, version.spec)
    tokens = _tokens(backtest, list(with_drafts(verdicts.order_by("id"))[:MEASURED])) if runs else 0
    total = Estimate()
    for critic, drafts in runs:
        prompt = CRITIC_PROMPT_TOKENS + estimate_tokens(" ".join(critic.templates())) + tokens
        price = prices.cost(critic, prompt, CRITIQUE_TOKENS) or Decimal(0)
        least = drafts * max(1, critic.max_calls() // 2)
        most = drafts * critic.max_calls()
        total += Estimate.of((least, most), (least * price, most * price), prices.unpriced)
    return total


def _tokens(backtest: Backtest, verdicts: Sequence[Verdict]) -> int:
    sizes = []
    for build in cases_of(verdicts, backtest.version):
        with suppress(LastingFault):
            case = build()
            parts = [case.task, case.draft.full_text, *(each.text for each in (*case.references.whole, *case.passages))]
            sizes.append(estimate_tokens(" ".join(parts)))
    return round(fmean(sizes or [0]))
