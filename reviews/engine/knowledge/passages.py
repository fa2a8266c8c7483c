"""The vectors of a set of references. A process reads them once."""

import threading
from functools import lru_cache

import numpy as np

from agents.references import Corpus, with_title
from agents.search import Scores

from .meaning import Embedder, key_of


class PassageVectors:
    def __init__(self, corpus: Corpus) -> None:
        texts = list(map(with_title, corpus.passages))
        self._keys = list(map(key_of, texts))
        self._found: dict[str, Scores] = {}
        self._lock = threading.Lock()
        self.missing = dict(zip(self._keys, texts, strict=True))
        self.matrix: Scores | None = None
        """A row for each passage. None while any is missing."""

    def catch_up(self, embedder: Embedder) -> None:
        with self._lock:
            if self.matrix is not None:
                return
            self._found |= embedder.stored(list(self.missing))
            self.missing = {key: text for key, text in self.missing.items() if key not in self._found}
            if not self.missing:
                self.matrix, self._found = np.stack([self._found[key] for key in self._keys]), {}


@lru_cache(maxsize=16)
def vectors_of(corpus: Corpus, team: str, space: str) -> PassageVectors:
    return PassageVectors(corpus)
