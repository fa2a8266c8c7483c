"""What writers and critics may reach. The host (the Django app or `reflect()`) supplies it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .models.base import Model
from .outbound import Outbound


@dataclass(frozen=True)
class Context:
    model: Callable[[str, str], Model]
    """Takes a provider's slug and a model's name. An empty string means the pipeline's own."""
    outbound: Outbound = field(default_factory=Outbound)
