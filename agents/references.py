"""A pipeline's reference documents: given whole where they fit, and otherwise searched."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
from pydantic import Field

from .models.tokens import estimate_tokens
from .prompts import enclosed, paragraphs
from .search import Scores, WordIndex, best
from .values import Value

PASSAGE_CHARACTERS = 900
DOCUMENT_CHARACTERS = 1_000_000
BUDGET = 8000

# Where a long text may be cut, best first: paragraphs, sentences, words, anywhere.
_CUTS = [regex.compile(cut) for cut in (r"(?<=\n\r?\n)", r"(?<=[.!?]\s|[。！？\n])", r"(?<=\s)", r"(?<=\G.{100})")]


class Document(Value):
    title: str = Field(
        min_length=1, max_length=200, title="Title", description="Shown with each passage taken from it."
    )
    text: str = Field(
        pattern=r"\S", max_length=DOCUMENT_CHARACTERS, title="Text", description="Plain text or Markdown."
    )
    rules: bool = Field(
        False,
        exclude_if=lambda rules: not rules,
        title="Rules",
        description="Model critics check every draft against all of it, however long it is.",
    )


class References(Value):
    documents: tuple[Document, ...] = ()
    limit: int = 4
    budget: int = BUDGET
    """The most tokens of documents that one prompt has whole."""

    @cached_property
    def corpus(self) -> "Corpus":
        return _corpus(self.documents)

    @property
    def fit(self) -> bool:
        return self.corpus.tokens <= self.budget

    @property
    def whole(self) -> tuple[Document, ...]:
        """What a writer is given in full: all of them, or else the rules, if those fit."""
        if self.fit:
            return self.documents
        return self.corpus.rules if self.corpus.rule_tokens <= self.budget else ()

    def parts(self) -> list[tuple[Document, ...]]:
        """What a critic is given in full, in each of its calls. Together they have every rule."""
        if self.whole or not self.corpus.rules:
            return [self.whole]
        parts: list[list[Document]] = []
        room = 0
        for passage in (each for each in self.corpus.passages if each.rules):
            if (size := estimate_tokens(passage.text)) > room:
                parts.append([])
                room = self.budget
            parts[-1].append(passage)
            room -= size
        return list(map(tuple, parts))

    def search(self, query: str) -> tuple[Document, ...]:
        """The passages that fit best by their words, best first."""
        return tuple(self.corpus.passages[place] for place in best(self.corpus.index.scores(query), self.limit))

    def best_of(self, scores: Scores) -> tuple[Document, ...]:
        """Given a score for each passage. Rules that are given whole take no other passage's place."""
        scores = scores * ~self.corpus.is_rule if self.whole else scores
        return tuple(self.corpus.passages[place] for place in best(scores, self.limit))

    def beside_whole(self, found: Iterable[Document]) -> tuple[Document, ...]:
        """Those of some passages that a prompt does not have already."""
        has_rules = bool(self.whole)
        return () if self.fit else tuple(each for each in dict.fromkeys(found) if not (each.rules and has_rules))

    def coverage(self, passages: Iterable[Document]) -> dict[str, Any]:
        """For a critique's evidence: what its critic saw, when that was these passages and what it gets in full."""
        if not self.documents:
            return {}
        whole = self.documents if self.fit else self.corpus.rules
        searched = {"passages": [each.model_dump() for each in passages]}
        others = 0 if self.fit else int((~self.corpus.is_rule).sum())
        return {"in_full": titles_of(whole), **searched, "of_passages": others}


class Corpus:
    """What is worked out once for a set of documents."""

    def __init__(self, documents: tuple[Document, ...]) -> None:
        self.documents = documents
        self.rules = tuple(document for document in documents if document.rules)
        self.tokens = sum(estimate_tokens(document.text) for document in documents)
        self.rule_tokens = sum(estimate_tokens(document.text) for document in self.rules)

    @cached_property
    def passages(self) -> list[Document]:
        return [each.model_copy(update={"text": text}) for each in self.documents for text in _passages(each.text)]

    @cached_property
    def is_rule(self) -> NDArray[np.bool_]:
        return np.array([passage.rules for passage in self.passages], dtype=np.bool_)

    @cached_property
    def index(self) -> WordIndex:
        return WordIndex(map(with_title, self.passages))


_corpus = lru_cache(maxsize=32)(Corpus)


def with_title(document: Document) -> str:
    return f"{document.title}\n{document.text}"


def titles_of(documents: Iterable[Document]) -> list[str]:
    return list(dict.fromkeys(document.title for document in documents))


def quote_passages(passages: Iterable[Document]) -> str:
    """Passages as a part of a prompt."""
    return _quote("Passages from the reference documents:", passages)


def quote_whole(documents: tuple[Document, ...]) -> str:
    """The opening of a prompt. It is the same for every item, so providers cache it."""
    return paragraphs(
        _quote("Rules, each of which a draft must keep:", (each for each in documents if each.rules)),
        _quote("Reference documents:", (each for each in documents if not each.rules)),
    )


def _quote(heading: str, documents: Iterable[Document]) -> str:
    quoted = "\n".join(enclosed("reference", with_title(document)) for document in documents)
    return quoted and f"{heading}\n{quoted}"


def _passages(text: str) -> list[str]:
    passages = [""]
    for piece in _pieces(text, 0):
        if piece.startswith("#") or len(passages[-1]) + len(piece) > PASSAGE_CHARACTERS:
            passages.append("")
        passages[-1] += piece
    return [passage.strip() for passage in passages if passage.strip()]


def _pieces(text: str, level: int) -> Iterator[str]:
    for piece in _CUTS[level].split(text):
        yield from _pieces(piece, level + 1) if len(piece) > PASSAGE_CHARACTERS else [piece]
