"""What auto-approval is earned for: a pipeline's version, and the servers, models and settings behind it."""

from typing import NamedTuple

from reviews.core.values import canonical_text
from reviews.engine.knowledge import looking_up
from reviews.models import PipelineVersion, Provider, Team


class EarnedFor(NamedTuple):
    """Its fields are those of `AutoApproval` and `Candidate`."""

    version_id: int
    default_models: str
    """Followed by the providers' other settings that shape a draft, where any is set."""
    addresses: str
    """Only those that differ from their provider's first, so that it is empty for what was earned before any move."""


def earned_for(version: PipelineVersion, team: Team | None = None) -> EarnedFor:
    """A caller that has the version's `team` saves reading it."""
    used = _providers(version, team or version.pipeline.team)
    leave_the_choice = provider_slugs(version) - ({version.spec.provider} if version.spec.model else set())
    models = [f"{each.slug}: {each.spec.model}" for each in used if each.spec and each.slug in leave_the_choice]
    settings = [f"{each.slug}: {text}" for each in used if (text := _shaping_settings(each, version))]
    moved = [f"{each.slug}: {each.address_hash}" for each in used if each.first_address not in ("", each.address_hash)]
    for provider in used:
        provider.note_first_address()
    return EarnedFor(version.substance_id, ", ".join(models + settings), ", ".join(moved))


def provider_slugs(version: PipelineVersion) -> set[str]:
    """Those that write or judge its drafts."""
    critics, writer = version.recipe.critics, version.spec.writer
    uses_own = version.spec.writer_asks_model or any(c.max_calls() and not c.providers() for c in critics)
    named = {slug for part in (writer, *critics) if part for slug in part.providers()}
    return named | {version.spec.provider} if uses_own else named


def _shaping_settings(provider: Provider, version: PipelineVersion) -> str:
    """Those that change how its models answer, or which references and examples they are given."""
    names = {"extra_body"}
    if looking_up.is_needed(version.spec):
        names |= {"embedding_model", "context_size"}
    values = provider.spec.model_dump(include=names, exclude_defaults=True) if provider.spec else {}
    return canonical_text(values) if values else ""


def _providers(version: PipelineVersion, team: Team) -> list[Provider]:
    slugs = provider_slugs(version)
    if not slugs:
        return []
    providers = Provider.objects.by_slug(team)
    return [providers[slug] for slug in sorted(slugs & providers.keys())]
