"""Phrases and patterns that a draft must or must not have."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated

import regex
from pydantic import AfterValidator, Field

from ...faults import LastingFault
from ...templates import Template, is_template, render
from ...transcript import Finding
from ...words import find_phrase
from ..base import Case
from .base import Phrases, Rule, phrases

PATTERN_SECONDS = 1.0
_ONE_INPUT = regex.compile(r"\{\{[^{}]*\}\}")


class _PhraseRule(Rule):
    whole_words: bool = Field(True, title="Whole words", description="When off, “refund” also matches “refunded”.")


class Forbid(_PhraseRule):
    forbid: Phrases = Field(title="Forbidden phrases", description="None of these may appear, in any letter case.")

    def check(self, case: Case) -> Iterator[Finding]:
        for phrase in phrases(self.forbid, case):
            if found := find_phrase(phrase, case.draft.text, whole_words=self.whole_words):
                yield self.finding(f"“{phrase}” is not allowed.", "Remove it or say it another way.", found[0])


class Require(_PhraseRule):
    require: Phrases = Field(title="Required phrases", description="Each of these must appear, in any letter case.")

    def check(self, case: Case) -> Iterator[Finding]:
        for phrase in phrases(self.require, case):
            if not find_phrase(phrase, case.draft.text, whole_words=self.whole_words):
                yield self.finding(f"“{phrase}” is missing.", f"Include “{phrase}”.")


def _valid_pattern(pattern: str) -> str:
    if not pattern:
        raise ValueError("Give a regular expression.")
    if not is_template(pattern):
        try:
            regex.compile(pattern)
        except regex.error as error:
            raise ValueError(f"This is not a valid regular expression: {error}.") from None
    return pattern


Pattern = Annotated[Template, AfterValidator(_valid_pattern)]


class ForbidPattern(Rule):
    forbid_pattern: Pattern = Field(title="Forbidden pattern", description="A regular expression that must not match.")

    def check(self, case: Case) -> Iterator[Finding]:
        if pattern := _fill(self.forbid_pattern, case):
            for quote in dict.fromkeys(_matches(pattern, case.draft.text)):
                yield self.finding(f"This matches the forbidden pattern {pattern}", "Remove or replace it.", quote)


class RequirePattern(Rule):
    require_pattern: Pattern = Field(title="Required pattern", description="A regular expression that must match.")

    def check(self, case: Case) -> Iterator[Finding]:
        if (pattern := _fill(self.require_pattern, case)) and not _matches(pattern, case.draft.text):
            yield self.finding(f"Nothing matches the required pattern {pattern}", "Add text that matches it.")


def _fill(pattern: str, case: Case) -> str:
    """An input that is the whole pattern is a pattern; inside a longer one it is plain text."""
    if not is_template(pattern):
        return pattern
    if _ONE_INPUT.fullmatch(pattern):
        return render(pattern, case.values)
    return render(pattern, case.values, escape=regex.escape)


def _matches(pattern: str, text: str) -> list[str]:
    try:
        return [match[0] for match in islice(regex.finditer(pattern, text, timeout=PATTERN_SECONDS), 20)]
    except TimeoutError:
        raise LastingFault(f"The pattern {pattern} takes too long on this draft. Simplify it.") from None
    except regex.error as error:
        raise LastingFault(f"{pattern} is not a valid regular expression: {error}.") from None
