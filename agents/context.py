"""What writers and critics may reach. The host (the Django app or `reflect()`) supplies it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TypeVar

from .models.base import Model
from .models.streams import LiveText
from .outbound import Outbound
from .passages import Region

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Context:
    model: Callable[[str, str], Model]
    """Takes a provider's slug and a model's name. An empty string means the pipeline's own."""
    outbound: Outbound = field(default_factory=Outbound)
    signing_secret: str = field(default="", repr=False)
    """A `whsec_` secret that signs calls to HTTP critics, HTTP tools and remote agents."""
    secret: Callable[[str], str] = lambda name: ""
    """Looks up a named secret for an authorisation header. An unknown name gives "" or raises `LastingFault`."""
    false_claim_rate: float | None = None
    """The share of this writer's earlier reports that held a false claim, when known."""
    preview: Callable[[Region | None], LiveText | None] = lambda region: None
    """Where a passage, or with None a whole draft, is shown as it is written. With no such place it is not streamed."""
    end_thread: Callable[[], None] = lambda: None
    """Frees what the host's models keep for each thread."""

    def side_by_side(self, work: Callable[[T], R], tasks: Sequence[T], *, most: int = 32) -> list[R]:
        """The results in order. The first task runs in the caller's thread."""

        def in_thread(task: T) -> R:
            try:
                return work(task)
            finally:
                self.end_thread()

        with ThreadPoolExecutor(most - 1) as pool:
            others = pool.map(in_thread, tasks[1:])
            return [work(tasks[0]), *others]
