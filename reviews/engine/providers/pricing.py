"""What calls would cost, for the estimates that are shown before any is made."""

from decimal import Decimal

from agents.critics.base import CriticSpec
from agents.models.prices import price
from reviews.core.specs import SAMPLE_PROVIDER, PipelineSpec
from reviews.models import Provider, Team

from .calls import resolve


class PriceList:
    """The prices of one pipeline's writer and critics. It stores nothing."""

    def __init__(self, team: Team, spec: PipelineSpec) -> None:
        self._providers = Provider.objects.by_slug(team)
        self._defaults = spec.provider, spec.model
        self.unpriced: list[str] = []
        """The models that were asked for and have no price, each once."""

    def model(self, critic: CriticSpec | None) -> str:
        """The name of a critic's model, or with None the writer's."""
        return self._resolve(critic)[1]

    def cost(self, critic: CriticSpec | None, input_tokens: int, output_tokens: int) -> Decimal | None:
        """Of one call by a critic, or with None by the writer. None when its model has no price."""
        slug, name = self._resolve(critic)
        if slug == SAMPLE_PROVIDER:
            return Decimal(0)
        settings = self._providers[slug].spec if slug in self._providers else None
        amount = price(settings, name, input_tokens, output_tokens) if settings else None
        if amount is None and (name or slug) not in self.unpriced:
            self.unpriced.append(name or slug)
        return amount

    def _resolve(self, critic: CriticSpec | None) -> tuple[str, str]:
        return resolve(self._providers, self._defaults, getattr(critic, "provider", ""), getattr(critic, "model", ""))
