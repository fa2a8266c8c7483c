import hashlib
import json
from functools import cached_property

from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.models.settings import PRESETS, guess_preset
from reviews.core.specs import DEFAULT_PROVIDER, ONE_SLOT_LIMITS, OPENAI_MODEL, ProviderSpec

from .base import Encrypted, HoldsSecrets
from .statements import rows_where
from .teams import Team


def environment_spec() -> ProviderSpec | None:
    """The provider that OPENAI_API_KEY, OPENAI_BASE_URL and REDRAFT_MODEL define, if they are set."""
    if not (settings.OPENAI_API_KEY or settings.OPENAI_BASE_URL):
        return None
    base_url = settings.OPENAI_BASE_URL or PRESETS["openai"].base_url
    usual = ONE_SLOT_LIMITS if PRESETS[guess_preset(base_url)].one_slot else {}
    given = {"max_concurrency": settings.REDRAFT_MODEL_CONCURRENCY, "timeout": settings.REDRAFT_MODEL_TIMEOUT}
    named = {"slug": DEFAULT_PROVIDER, "base_url": base_url, "model": settings.REDRAFT_MODEL or OPENAI_MODEL}
    return ProviderSpec.model_validate({**named, **usual, **{key: value for key, value in given.items() if value}})


class ProviderManager(models.Manager["Provider"]):
    def by_slug(self, team: Team) -> dict[str, "Provider"]:
        """A team's providers. `default` is always there, if need be unsaved: the environment can define it."""
        providers = [Provider(slug=DEFAULT_PROVIDER), *rows_where(Provider, "team_id", team.pk)]
        for provider in providers:
            provider.team = team
        return {provider.slug: provider for provider in providers}


class Provider(HoldsSecrets, models.Model):
    team = models.ForeignKey(Team, models.CASCADE, related_name="providers")
    slug = models.SlugField(max_length=64)
    config = models.JSONField(default=dict)
    """Empty for a provider that only the environment defines; its row is there to hold the pause."""
    stored_key_encrypted = models.TextField(blank=True)
    stored_headers_encrypted = models.TextField(blank=True)
    served_models = models.JSONField(default=list)
    """The names that the server listed at its last test."""
    first_address = models.CharField(max_length=64, blank=True)
    """A hash of the first address that it was seen with, by which auto-approval tells that it has moved."""
    next_call_at = models.DateTimeField(null=True)
    """The earliest start of a call that keeps within its requests per minute."""

    objects = ProviderManager()

    stored_key = Encrypted()
    stored_headers = Encrypted()

    class Meta:
        ordering = ["slug"]
        constraints = [models.UniqueConstraint(fields=["team", "slug"], name="provider_slug_is_unique")]

    def __str__(self) -> str:
        return self.config.get("name") or self.slug

    @cached_property
    def from_environment(self) -> bool:
        """The environment wins over a stored `default`, as a whole, so that its key never goes to another address."""
        is_set = bool(settings.OPENAI_API_KEY or settings.OPENAI_BASE_URL)
        return is_set and self.slug == DEFAULT_PROVIDER and self.team.is_default

    @cached_property
    def spec(self) -> ProviderSpec | None:
        if self.from_environment:
            return environment_spec()
        return ProviderSpec.model_validate(self.config) if self.config else None

    @property
    def api_key(self) -> str:
        return settings.OPENAI_API_KEY if self.from_environment else self.stored_key

    @property
    def has_credentials(self) -> bool:
        if self.from_environment:
            return bool(settings.OPENAI_API_KEY)
        return bool(self.stored_key_encrypted or self.stored_headers_encrypted)

    @property
    def headers(self) -> dict[str, str]:
        return {} if self.from_environment else json.loads(self.stored_headers or "{}")

    @property
    def address_hash(self) -> str:
        """A hash, since an address may hold a key."""
        return hashlib.sha256(self.spec.base_url.rstrip("/").encode()).hexdigest() if self.spec else ""

    def note_first_address(self) -> None:
        """The environment can change an address with no save, so this is called wherever the address matters."""
        if self.spec and not self.first_address:
            self.first_address = self.address_hash
            values = {"first_address": self.first_address}
            Provider.objects.update_or_create(team=self.team, slug=self.slug, defaults=values)


class Pause(models.Model):
    """A provider, or one of its models, is not called. Work waits, and one call now and then tests it."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="pauses")
    model = models.CharField(max_length=200, blank=True)
    """Empty when all of its models are paused."""
    reason = models.TextField()
    """The newest cause."""
    created_at = models.DateTimeField(default=timezone.now)
    probed_at = models.DateTimeField(default=timezone.now)
    probe_at = models.DateTimeField()
    """When one call may try again."""

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["provider", "model"], name="pause_is_unique")]

    def __str__(self) -> str:
        which = f" for the model {self.model}" if self.model else ""
        return f"The provider “{self.provider}” is paused{which}"

    def covers(self, model: str) -> bool:
        return self.model in ("", model[:200])


class Ticket(models.Model):
    """A call's place at a provider that limits concurrency. The oldest tickets, up to the limit, may call."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="tickets")
    expires_at = models.DateTimeField()
    """Renewed while the call lasts, so that a killed worker's ticket lapses."""


class Secret(HoldsSecrets, models.Model):
    """A value for an authorisation header, which settings refer to by name."""

    SIGNING = ""
    """The name under which a team's signing secret is kept. No setting can refer to it."""

    team = models.ForeignKey(Team, models.CASCADE, related_name="secrets")
    name = models.CharField(max_length=64, blank=True)
    value_encrypted = models.TextField()
    changed_at = models.DateTimeField(default=timezone.now)

    value = Encrypted()

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["team", "name"], name="secret_name_is_unique")]

    def __str__(self) -> str:
        return self.name
