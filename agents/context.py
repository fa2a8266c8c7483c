"""What writers and critics may reach. The host (the Django app or `reflect()`) supplies it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .faults import LastingFault
from .models.base import Model
from .outbound import Outbound


def _no_secret(name: str) -> str:
    raise LastingFault(f"The secret “{name}” is not set.")


@dataclass(frozen=True)
class Context:
    model: Callable[[str, str], Model]
    """Takes a provider's slug and a model's name. An empty string means the pipeline's own."""
    outbound: Outbound = field(default_factory=Outbound)
    signing_secret: str = field(default="", repr=False)
    """A `whsec_` secret that signs calls to HTTP critics, HTTP tools and remote agents."""
    secret: Callable[[str], str] = _no_secret
    """Looks up a named secret for an authorisation header. An unknown name gives "" or raises `LastingFault`."""
    false_claim_rate: float | None = None
    """The share of this writer's earlier reports that held a false claim, when known."""
