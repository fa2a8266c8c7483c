"""A pipeline's reference documents, searched with BM25 in SQLite's full-text engine."""

import sqlite3
import threading
import unicodedata
import weakref
from collections.abc import Iterable, Iterator
from functools import lru_cache

import regex
from pydantic import Field

from .prompts import enclosed
from .values import Value
from .words import CJK

PASSAGE_CHARACTERS = 900
MAX_QUERY_TERMS = 400

_UNSPACED = rf"[{CJK}\p{{Hangul}}\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}]"
_TERM = regex.compile(rf"(?V1)({_UNSPACED}+)|[[\p{{L}}\p{{N}}\p{{M}}]--{_UNSPACED}]+")
# Where a long text may be cut, best first: paragraphs, sentences, words, anywhere.
_CUTS = [regex.compile(cut) for cut in (r"(?<=\n\r?\n)", r"(?<=[.!?]\s|[。！？\n])", r"(?<=\s)", r"(?<=\G.{100})")]
_COMMON = regex.compile(r"an?|and|are|as|at|be|by|for|from|i|in|is|it|my|of|on|or|that|the|this|to|was|we|with|your?")


class Document(Value):
    title: str = Field(
        min_length=1, max_length=200, title="Title", description="Shown with each passage taken from it."
    )
    text: str = Field(pattern=r"\S", max_length=1_000_000, title="Text", description="Plain text or Markdown.")


class References(Value):
    documents: tuple[Document, ...] = ()
    limit: int = 4

    def search(self, query: str) -> tuple[Document, ...]:
        """The passages that fit best, best first. When there are no more than the limit, all of them."""
        return _index(self.documents).search(query, self.limit) if self.documents else ()


def quote_passages(passages: Iterable[Document]) -> str:
    """Passages as a part of a prompt."""
    quoted = "\n".join(enclosed("reference", f"{passage.title}\n{passage.text}") for passage in passages)
    return quoted and f"Passages from the reference documents:\n{quoted}"


class _Index:
    def __init__(self, documents: tuple[Document, ...]) -> None:
        self.passages = [
            Document(title=document.title, text=text) for document in documents for text in _passages(document.text)
        ]
        self.lock = threading.Lock()
        self.database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, self.database.close)
        self.database.execute(
            """CREATE VIRTUAL TABLE passage USING fts5(
                terms, content='', tokenize="porter unicode61 remove_diacritics 2 categories 'L* N* M*'"
            )"""
        )
        rows = [" ".join(_terms(f"{passage.title}\n{passage.text}")) for passage in self.passages]
        self.database.executemany("INSERT INTO passage (rowid, terms) VALUES (?, ?)", enumerate(rows))

    def search(self, query: str, limit: int) -> tuple[Document, ...]:
        terms = list(dict.fromkeys(_terms(query)))
        if len(terms) > MAX_QUERY_TERMS:
            terms = terms[: MAX_QUERY_TERMS // 2] + terms[-MAX_QUERY_TERMS // 2 :]
        with self.lock:
            rows = self.database.execute(
                "SELECT rowid FROM passage WHERE passage MATCH ? ORDER BY rank LIMIT ?",
                (" OR ".join(f'"{term}"' for term in terms) or '""', limit),
            ).fetchall()
        found = [self.passages[row] for (row,) in rows]
        return tuple(dict.fromkeys(found + self.passages if len(self.passages) <= limit else found))


_index = lru_cache(maxsize=32)(_Index)


def _terms(text: str) -> Iterator[str]:
    """Words. A script without spaces gives its characters and their pairs, which needs no dictionary."""
    for match in _TERM.finditer(unicodedata.normalize("NFKC", text).casefold()):
        if run := match[1]:
            yield from run
            yield from (run[index : index + 2] for index in range(len(run) - 1))
        elif not _COMMON.fullmatch(match[0]):
            yield match[0]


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
