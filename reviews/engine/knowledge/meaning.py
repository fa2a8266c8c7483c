"""Vectors from a provider's `/embeddings`. Each text is sent once, and its vector stored."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

from agents.faults import Fault, LastingFault
from agents.models.prices import price
from agents.search import Scores, unit
from reviews.engine.providers import throttle
from reviews.engine.providers.calls import Calls, cause_of
from reviews.engine.steps.connections import release_connection
from reviews.models import Item, Provider
from reviews.models.knowledge import Embedding

BATCH = 64
SECONDS = 20
"""An item waits no longer for a vector, since words will do."""


def key_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def space_of(provider: Provider | None) -> str:
    """Empty for a provider with no embedding model."""
    spec = provider and provider.spec
    return key_of(f"{spec.base_url} {spec.embedding_model}")[:16] if spec and spec.embedding_model else ""


class Embedder:
    """Its calls join `calls.log`. A failure pauses nothing, and raises a `Fault`."""

    def __init__(self, calls: Calls, provider: Provider) -> None:
        assert provider.spec
        self.calls, self.provider, self.space = calls, provider, space_of(provider)
        self.settings = provider.spec
        self.rows = Embedding.objects.filter(team=calls.team, space=self.space)

    def embed(self, texts: list[str]) -> list[Scores]:
        name = self.settings.embedding_model
        client = self.calls.client(self.provider, name, timeout=SECONDS)
        with throttle.turn(self.provider, patient=True):
            release_connection()
            started = time.monotonic()
            call = self.calls.add(purpose="embed", provider=self.provider.slug, model=name, messages=[])
            try:
                vectors, call.input_tokens = client.embed([text or " " for text in texts])
            except Fault as fault:
                call.error = cause_of(fault)
                raise
            finally:
                call.latency_ms = round((time.monotonic() - started) * 1000)
        call.cost = price(self.settings, name, call.input_tokens, 0)
        return list(map(unit, vectors))

    def stored(self, keys: Sequence[str]) -> dict[str, Scores]:
        found, remaining = {}, iter(keys)
        while some := list(islice(remaining, 900)):
            for key, vector in self.rows.filter(key__in=some).values_list("key", "vector"):
                found[key] = np.frombuffer(vector, np.float16).astype(np.float32)
        return found

    def store(self, vectors: Mapping[str, Scores], *, of_items: bool = False) -> None:
        """An item's key is its id. One that has been erased meanwhile is left out."""
        if of_items:
            alive = Item.objects.filter(pk__in=map(int, vectors)).values_list("pk", flat=True)
            vectors = {str(pk): vectors[str(pk)] for pk in alive}
        rows = [
            Embedding(
                team=self.calls.team,
                space=self.space,
                key=key,
                item_id=int(key) if of_items else None,
                vector=vector.astype(np.float16).tobytes(),
            )
            for key, vector in vectors.items()
        ]
        Embedding.objects.bulk_create(rows, ignore_conflicts=True)

    def add(self, texts: Mapping[str, str], *, of_items: bool = False) -> None:
        """The first batch of these, which are given by their keys."""
        if batch := dict(islice(texts.items(), BATCH)):
            self.store(dict(zip(batch, self.embed(list(batch.values())), strict=True)), of_items=of_items)


def cosines(vectors: Scores, asked: Scores) -> Scores:
    if vectors.shape[1] != len(asked):
        raise LastingFault("The model’s vectors have changed their size. Give the new model a name of its own.")
    # A matrix product would start a thread on every core, which costs more than it saves.
    return np.einsum("ij,j->i", vectors, asked)
