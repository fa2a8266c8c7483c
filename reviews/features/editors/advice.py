"""Warnings about set-ups that are valid but known to work badly. None of them stops a save."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from agents.critics.base import CriticSpec
from agents.critics.llm import LlmCritic
from reviews.core.specs import SAMPLE_PROVIDER, PipelineSpec
from reviews.engine.config import inputs
from reviews.engine.config.store import reviewer_shortage
from reviews.models import Provider, Team

MOST_USEFUL_REWRITES = 3
FEWEST_WORDS = 20
_FORCED = re.compile(
    r"(?i)\b(find|list|name|identify|give)\s+(at least\s+|exactly\s+)?(\d+|two|three|four|five|ten)\s+(\w+\s+)?"
    r"(problems|issues|flaws|errors|mistakes|weaknesses|improvements)"
)


def for_critic(team: Team, critic: CriticSpec) -> list[str]:
    pipelines = [each.version.spec for each in team.pipelines.filter(archived=False).select_related("current")]
    return [*_about_critic(critic, pipelines), *_missing_secrets(team, critic.model_dump())]


def for_pipeline(team: Team, spec: PipelineSpec, critics: Sequence[CriticSpec]) -> list[str]:
    found = [f"{critic.name or critic.slug}: {text}" for critic in critics for text in _about_critic(critic, [spec])]
    if spec.writer and critics and spec.max_rewrites > MOST_USEFUL_REWRITES:
        found.append("More than three rewrites seldom help: later ones cost as much and can make a draft worse.")
    if spec.provider == SAMPLE_PROVIDER:
        found.append("The sample model is scripted and understands nothing. Choose a real provider for real work.")
    return [*found, *obstacles(team, spec, critics), *inputs.warnings(spec, critics)]


def obstacles(team: Team, spec: PipelineSpec, critics: Sequence[CriticSpec]) -> list[str]:
    """What would keep its items from being written, checked or decided."""
    used = {slug for part in (spec.writer, *critics) if part for slug in part.providers()}
    if any(part and part.max_calls() and not part.providers() for part in (spec.writer, *critics)):
        used.add(spec.provider)
    providers = Provider.objects.by_slug(team)
    unready = [_why_unready(slug, providers.get(slug)) for slug in sorted(used - {SAMPLE_PROVIDER, ""})]
    settings = [part.model_dump() for part in (spec, *critics)]
    return [*filter(None, [*unready, reviewer_shortage(team, spec)]), *_missing_secrets(team, settings)]


def _why_unready(slug: str, provider: Provider | None) -> str:
    if not (provider and provider.spec):
        return f"No provider “{slug}” is set up, so its items will wait."
    if provider.spec.quirks.hosts and not provider.has_credentials:
        return f"The provider “{provider}” has no API key, so its items will wait."
    return ""


def secrets_named(value: Any) -> Iterator[str]:
    """The secrets that a dumped spec refers to."""
    if isinstance(value, dict):
        name = value.get("auth_secret")
        if isinstance(name, str) and name:
            yield name
        value = list(value.values())
    if isinstance(value, list | tuple):
        for each in value:
            yield from secrets_named(each)


def _about_critic(critic: CriticSpec, pipelines: Sequence[PipelineSpec]) -> Iterator[str]:
    if not isinstance(critic, LlmCritic):
        return
    for pipeline in pipelines:
        if any(_repeats(critic.prompt, prompt) for prompt in (pipeline.system, pipeline.task)):
            yield (
                f"The instructions repeat the writer's prompt in “{pipeline.name or pipeline.slug}”. A critic that is "
                "told the same shares the writer's blind spots. Say what a bad draft looks like instead."
            )
    if not critic.checklist and len(_words(critic.prompt)) < FEWEST_WORDS:
        yield "There are no concrete criteria, so nearly any draft will pass. Add a checklist of points to meet."
    if critic.blocking and (critic.min_improvements or _FORCED.search(critic.prompt)):
        yield (
            "A critic that must find a number of problems invents them in a good draft, so it makes a poor gate. "
            "Turn Blocking off, or drop the number."
        )


def _repeats(critic: str, writer: str) -> bool:
    """Whether most of the critic's prompt is also in the writer's."""
    ours, theirs = (set(pairwise(_words(text))) for text in (critic, writer))
    return len(ours) >= 3 and len(ours & theirs) >= 0.7 * len(ours)


def _words(text: str) -> list[str]:
    return re.findall(r"[\u3040-\u9fff]|\w+", text.casefold())


def _missing_secrets(team: Team, config: Any) -> list[str]:
    missing = set(secrets_named(config)) - set(team.secrets.values_list("name", flat=True))
    return [f"The secret “{name}” is not set. Add it under Settings, Secrets." for name in sorted(missing)]
