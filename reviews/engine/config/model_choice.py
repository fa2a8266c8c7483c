"""Whether a pipeline or a router has a provider and a model to ask."""

from collections.abc import Sequence

from agents.critics.base import CriticSpec
from reviews.core.errors import Invalid
from reviews.core.specs import DEFAULT_PROVIDER, SAMPLE_PROVIDER, PipelineSpec, ProviderSpec
from reviews.engine.steps.workers import live_workers
from reviews.models import Pipeline, Provider, Team
from reviews.models.routers import Router


def find_provider(team: Team, slug: str) -> ProviderSpec | None:
    """None for the sample model, and for `default` while it is not set: a worker's environment may yet define it."""
    provider = team.providers.filter(slug=slug).first() or Provider(team=team, slug=slug)
    if provider.spec is None and slug not in (DEFAULT_PROVIDER, SAMPLE_PROVIDER):
        raise Invalid(f"There is no provider “{slug}”.", field="provider")
    return provider.spec


def check_model(team: Team, spec: PipelineSpec, critics: Sequence[CriticSpec]) -> str:
    """Refuse a pipeline whose writer has no model. Returns a notice if its items would wait for a provider."""
    provider = find_provider(team, spec.provider)
    if spec.writer_asks_model:
        require_model(spec.provider, provider, spec.model)
    is_called = spec.writer_asks_model or any(critic.max_calls() and not critic.providers() for critic in critics)
    if is_called and is_missing_default(team, spec.provider, provider):
        return "No provider `default` is set up here. Its items wait until there is one."
    return ""


def require_model(slug: str, provider: ProviderSpec | None, model: str) -> None:
    if provider and not (model or provider.model):
        raise Invalid(f"Name a model: the provider “{slug}” has no default one.", field="model")


def is_missing_default(team: Team, slug: str, provider: ProviderSpec | None) -> bool:
    """Whether this is `default`, and neither this process nor a running worker is known to have it."""
    if slug != DEFAULT_PROVIDER or provider:
        return False
    # A worker whose environment defines it gives it a row as it starts. A command's own environment may lack it.
    return not (team.providers.filter(slug=slug).exists() and live_workers().exists())


def require_default_model(provider: Provider) -> None:
    """Refuse to leave a pipeline or a router with no model to ask."""
    if provider.from_environment or provider.config.get("model"):
        return
    team = provider.team
    pipelines = [each for each in team.pipelines.select_related("current") if each.version.spec.writer_asks_model]
    routers = [each for each in team.routers.select_related("current") if each.version.spec.asks_model]
    users: list[Pipeline | Router] = [*pipelines, *routers]
    relying = [each for each in users if each.version.spec.provider == provider.slug and not each.version.spec.model]
    if relying:
        names = ", ".join(f"“{each}”" for each in relying)
        raise Invalid(f"The default model is used by {names}. Name a model there first.", field="model")
