"""Ranking texts by their words (BM25), by their meaning, or by both."""

import math
import unicodedata
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import numpy as np
import regex
import snowballstemmer
from numpy.typing import NDArray

from .words import CJK

Scores = NDArray[np.float32]

MAX_QUERY_TERMS = 400
WORDS_BESIDE_MEANING = 0.1
"""What the best match by words adds to a cosine. It settles near ties, and finds codes that no model knows."""
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75

_UNSPACED = rf"[{CJK}\p{{Hangul}}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}]"
_TERM = regex.compile(rf"(?V1)({_UNSPACED}+)|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+")
_COMMON = regex.compile(
    r"an?|am|and|are|as|at|be|been|but|by|can|could|do|does|for|from|has|have|how|i|if|in|is|it|just|m|me|my|of|on|or"
    r"|please|s|so|t|that|the|there|this|to|ve|was|we|what|will|with|would|your?"
)
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_LONGEST_WORD = 40


class WordIndex:
    """Texts are known by the order in which they were added. Adding and asking must not overlap."""

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._lengths = array("f")
        self._places: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))
        """For each term: a text's number and how often it has the term, then the next text's."""
        for text in texts:
            self.add(text)

    def add(self, text: str) -> None:
        counts = Counter(_terms(text))
        for term, count in counts.items():
            self._places[term].extend((len(self._lengths), count))
        self._lengths.append(counts.total())

    def scores(self, query: str) -> Scores:
        """For each text. It is 0 for one that shares no term with the query."""
        lengths = np.array(self._lengths)
        scores = np.zeros_like(lengths)
        terms = [term for term in dict.fromkeys(_terms(query)) if term in self._places]
        # The rarest say the most, and cost the least.
        terms = sorted(terms, key=lambda term: len(self._places[term]))[:MAX_QUERY_TERMS]
        if terms:
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / lengths.mean())
        for term in terms:
            texts, counts = np.array(self._places[term]).reshape(-1, 2).T
            rarity = math.log(1 + (len(lengths) - len(texts) + 0.5) / (len(texts) + 0.5))
            scores[texts] += rarity * counts / (counts + damping[texts])
        return scores


def with_meaning(by_words: Scores, cosines: Scores) -> Scores:
    return cosines + WORDS_BESIDE_MEANING * by_words / (by_words.max(initial=0) or 1)


def best(scores: Scores, limit: int) -> list[int]:
    """The places of the highest scores above 0, best first. Of equal ones, the later."""
    floor = np.partition(scores, -limit)[-limit] if len(scores) > limit else 0
    places = np.flatnonzero((scores >= floor) & (scores > 0))
    return places[np.argsort(scores[places], kind="stable")[::-1][:limit]].tolist()


def unit(vector: Sequence[float]) -> Scores:
    found = np.asarray(vector, dtype=np.float32)
    return found / (np.linalg.norm(found) or 1)


def _terms(text: str) -> Iterator[str]:
    """Words. A script without spaces gives its characters and their pairs, which needs no dictionary."""
    for match in _TERM.finditer(unicodedata.normalize("NFKC", text).casefold()):
        if run := match[1]:
            yield from run
            yield from (run[index : index + 2] for index in range(len(run) - 1))
        elif stem := _stem(match[0][:_LONGEST_WORD]):
            yield stem


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    # A stemmer keeps state, so threads cannot share one.
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    return "" if _COMMON.fullmatch(word) else snowballstemmer.stemmer("english").stemWord(plain)
