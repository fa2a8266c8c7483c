"""The settings of every critic that calls a model."""

from pydantic import Field

from ..values import OptionalSlug
from .base import CriticSpec


class ModelCritic(CriticSpec):
    provider: OptionalSlug = Field("", title="Provider", description="Who runs the model; the pipeline's when empty.")
    model: str = Field("", title="Model", description="The model that judges; the pipeline's when empty.")
    temperature: float | None = Field(
        None, ge=0, le=2, title="Temperature", description="Lower is steadier; the provider's default when empty."
    )
    max_tokens: int | None = Field(
        None, ge=1, title="Longest reply", description="In tokens; the provider's limit when empty."
    )

    def providers(self) -> list[str]:
        return [self.provider] if self.provider else []
