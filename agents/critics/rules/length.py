"""Limits on a draft's length."""

from collections.abc import Iterator

from pydantic import Field

from ...transcript import Finding
from ...words import count_characters, count_paragraphs, count_sentences, count_words, counted
from ..base import Case
from .base import Count, Rule, count


class _Limit(Rule):
    def at_most(self, setting: int | str, found: int, unit: str, case: Case) -> Iterator[Finding]:
        limit = count(setting, case)
        if limit is not None and found > limit:
            problem = f"The {case.subject} has {counted(found, unit)}; the limit is {limit}."
            yield self.finding(problem, f"Cut at least {counted(found - limit, unit)}.")

    def at_least(self, setting: int | str, found: int, unit: str, case: Case) -> Iterator[Finding]:
        limit = count(setting, case)
        if limit is not None and found < limit:
            problem = f"The {case.subject} has {counted(found, unit)}; it needs at least {limit}."
            yield self.finding(problem, f"Add at least {counted(limit - found, unit)}.")


class MaxWords(_Limit):
    max_words: Count = Field(title="Most words", description="Each Chinese or Japanese character counts as a word.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_most(self.max_words, count_words(case.reading.text), "word", case)


class MinWords(_Limit):
    min_words: Count = Field(title="Fewest words", description="Each Chinese or Japanese character counts as a word.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_least(self.min_words, count_words(case.reading.text), "word", case)


class MaxChars(_Limit):
    max_chars: Count = Field(title="Most characters", description="Characters as a reader sees them, with spaces.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_most(self.max_chars, _characters(case), "character", case)


class MinChars(_Limit):
    min_chars: Count = Field(title="Fewest characters", description="Characters as a reader sees them, with spaces.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_least(self.min_chars, _characters(case), "character", case)


class MaxSentences(_Limit):
    max_sentences: Count = Field(
        title="Most sentences", description="A sentence ends with a full stop, ? or !, in any script."
    )

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_most(self.max_sentences, count_sentences(case.reading.text), "sentence", case)


class MinSentences(_Limit):
    min_sentences: Count = Field(
        title="Fewest sentences", description="A sentence ends with a full stop, ? or !, in any script."
    )

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_least(self.min_sentences, count_sentences(case.reading.text), "sentence", case)


class MaxParagraphs(_Limit):
    max_paragraphs: Count = Field(title="Most paragraphs", description="Paragraphs are separated by an empty line.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_most(self.max_paragraphs, count_paragraphs(case.reading.text), "paragraph", case)


class MinParagraphs(_Limit):
    min_paragraphs: Count = Field(title="Fewest paragraphs", description="Paragraphs are separated by an empty line.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.at_least(self.min_paragraphs, count_paragraphs(case.reading.text), "paragraph", case)


def _characters(case: Case) -> int:
    return sum(map(count_characters, case.reading.parts))
