"""What deserves attention, in plain words. Each warning needs its whole 95% interval on the bad side of a line."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from reviews.core.formatting import money
from reviews.core.statistics import Rate
from reviews.models import Pipeline

from .figures import CriticRecord, Figures, Round, estimate

FEW_CAUGHT = 0.25
FEW_FIXED = 0.2
MOST = 0.5


class Advice(NamedTuple):
    pipeline: Pipeline
    headline: str
    reason: str


def advise(pipeline: Pipeline, figures: Figures, names: Mapping[str, str]) -> Iterator[Advice]:
    """Only of what the pipeline still has. A critic that only advises passes everything by design."""
    recipe = pipeline.version.recipe
    blocking = {critic.slug for critic in recipe.critics if critic.blocking}
    found = [_of_critic(each, names[each.slug]) for each in figures.critics if each.slug in blocking]
    found += [_of_round(each) for each in figures.rounds if each.is_rewrite and int(each.key) <= recipe.max_rewrites]
    return (Advice(pipeline, *words) for words in found if words)


def _of_critic(critic: CriticRecord, name: str) -> tuple[str, str] | None:
    seen, alarms = critic.against_people, critic.false_alarms
    if _surely_above(alarms, MOST):
        return (
            f"“{name}” mostly raises false alarms.",
            f"People approved, unedited, {alarms.hits:,} of the {alarms.total:,} drafts that it failed and they saw. "
            "Loosen it, or let it only advise.",
        )
    if _surely_below(critic.best_catch_rate, FEW_CAUGHT):
        return (
            f"“{name}” passes nearly everything that people reject.",
            f"It passed {seen.missed:,} of the {seen.bad:,} drafts that they changed or refused, and failed only "
            f"{critic.failed:,} of all {critic.checks:,} that it checked. Their comments show what it overlooks.",
        )
    return None


def _of_round(round: Round) -> tuple[str, str] | None:
    does_harm = _surely_above(Rate(round.broke, round.broke + round.fixed), MOST)
    if not (does_harm or _surely_below(round.fix_rate, FEW_FIXED)):
        return None
    spent = money(round.dollars) if round.dollars and not round.unpriced else f"{round.tokens:,} tokens"
    return (
        f"{round.name} is not worth its cost.",
        f"For {spent} it fixed {round.fixed:,} of {round.drafts:,} drafts and broke {round.broke:,}. "
        "Allow fewer rewrites, or tell the writer what the critics keep finding.",
    )


def _surely_below(rate: Rate, line: float) -> bool:
    found = estimate(rate)
    return found is not None and found.high < line


def _surely_above(rate: Rate, line: float) -> bool:
    found = estimate(rate)
    return found is not None and found.low > line
