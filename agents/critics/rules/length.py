"""Limits on a draft's length."""

from collections.abc import Iterator

from pydantic import Field

from ...transcript import Finding
from ...words import count_characters, count_paragraphs, count_sentences, count_words
from ..base import Case
from .base import Count, Rule, count


class _Limit(Rule):
    def at_most(self, limit: int | None, found: int, unit: str) -> Iterator[Finding]:
        if limit is not None and found > limit:
            problem = f"The draft has {_many(found, unit)}; the limit is {limit}."
            yield self.finding(problem, f"Cut at least {_many(found - limit, unit)}.")

    def at_least(self, limit: int | None, found: int, unit: str) -> Iterator[Finding]:
        if limit is not None and found < limit:
            problem = f"The draft has {_many(found, unit)}; it needs at least {limit}."
            yield self.finding(problem, f"Add at least {_many(limit - found, unit)}.")


class MaxWords(_Limit):
    max_words: Count = Field(title="Most words", description="Each Chinese or Japanese character counts as a word.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_most(count(self.max_words, case), count_words(case.reading.text), "word")


class MinWords(_Limit):
    min_words: Count = Field(title="Fewest words", description="Each Chinese or Japanese character counts as a word.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_least(count(self.min_words, case), count_words(case.reading.text), "word")


class MaxChars(_Limit):
    max_chars: Count = Field(title="Most characters", description="Characters as a reader sees them, with spaces.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_most(count(self.max_chars, case), _characters(case), "character")


class MinChars(_Limit):
    min_chars: Count = Field(title="Fewest characters", description="Characters as a reader sees them, with spaces.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_least(count(self.min_chars, case), _characters(case), "character")


class MaxSentences(_Limit):
    max_sentences: Count = Field(
        title="Most sentences", description="A sentence ends with a full stop, ? or !, in any script."
    )

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_most(count(self.max_sentences, case), count_sentences(case.reading.text), "sentence")


class MinSentences(_Limit):
    min_sentences: Count = Field(
        title="Fewest sentences", description="A sentence ends with a full stop, ? or !, in any script."
    )

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_least(count(self.min_sentences, case), count_sentences(case.reading.text), "sentence")


class MaxParagraphs(_Limit):
    max_paragraphs: Count = Field(title="Most paragraphs", description="Paragraphs are separated by an empty line.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_most(count(self.max_paragraphs, case), count_paragraphs(case.reading.text), "paragraph")


class MinParagraphs(_Limit):
    min_paragraphs: Count = Field(title="Fewest paragraphs", description="Paragraphs are separated by an empty line.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_least(count(self.min_paragraphs, case), count_paragraphs(case.reading.text), "paragraph")


def _characters(case: Case) -> int:
    return sum(map(count_characters, case.reading.parts))


def _many(number: int, unit: str) -> str:
    return f"{number} {unit}{'' if number == 1 else 's'}"
