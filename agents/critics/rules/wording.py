"""Phrases and patterns that a draft must or must not have."""

import time
from collections.abc import Iterator
from itertools import islice
from typing import Annotated

import regex
from pydantic import AfterValidator, Field

from ...faults import LastingFault
from ...templates import Template, is_template, render
from ...transcript import Finding
from ...values import valid_pattern
from ...words import phrase_pattern
from ..base import Case
from .base import Count, Phrases, Rule, count, phrases

PATTERN_SECONDS = 1.0
_ONE_INPUT = regex.compile(r"\{\{[^{}]*\}\}")


class _PhraseRule(Rule):
    whole_words: bool = Field(True, title="Whole words", description="When off, “refund” also matches “refunded”.")

    def occurrences(self, phrase: str, case: Case) -> list[str]:
        pattern = phrase_pattern(phrase, whole_words=self.whole_words)
        views = case.reading.views(phrase)
        return max(([found for part in view for found in pattern.findall(part)] for view in views), key=len)


class _Forbidding(Rule):
    max_count: Count = Field(0, title="Times allowed", description="How often it may appear all the same.")
    replace_with: str = Field("", title="Replace with", description="Words that a reviewer can put in with one key.")

    def replacement(self, found: str) -> str | None:
        if not self.replace_with:
            return None
        return self.replace_with[0].upper() + self.replace_with[1:] if found[:1].isupper() else self.replace_with

    def too_often(self, found: int, case: Case) -> str:
        """The end of a sentence that says what is wrong, or nothing."""
        allowed = count(self.max_count, case) or 0
        if found <= allowed:
            return ""
        return f"appears {found} times; the limit is {allowed}." if allowed else "is not allowed."


class _Requiring(Rule):
    min_count: Count = Field(1, title="Times needed", description="How often it must appear.")

    def too_seldom(self, found: int, case: Case) -> str:
        needed = count(self.min_count, case)
        if needed is None:
            needed = 1
        if found >= needed:
            return ""
        return f"must appear {needed} times; the {case.subject} has {found}." if needed > 1 else "is missing."


class Forbid(_PhraseRule, _Forbidding):
    forbid: Phrases = Field(title="Forbidden phrases", description="None of these may appear, in any letter case.")

    def check(self, case: Case) -> Iterator[Finding]:
        for phrase in phrases(self.forbid, case):
            found = self.occurrences(phrase, case)
            if wrong := self.too_often(len(found), case):
                advice = f"Say “{self.replace_with}”." if self.replace_with else "Remove it or say it another way."
                yield self.finding(f"“{phrase}” {wrong}", advice, found[0], self.replacement(found[0]))


class Require(_PhraseRule, _Requiring):
    require: Phrases = Field(title="Required phrases", description="Each of these must appear, in any letter case.")

    def check(self, case: Case) -> Iterator[Finding]:
        for phrase in phrases(self.require, case):
            if wrong := self.too_seldom(len(self.occurrences(phrase, case)), case):
                yield self.finding(f"“{phrase}” {wrong}", f"Include “{phrase}”.")


class StartsWith(Rule):
    starts_with: Phrases = Field(title="Opening", description="The draft must begin with one of these phrases.")

    def check(self, case: Case) -> Iterator[Finding]:
        choices = phrases(self.starts_with, case)
        if choices and not any(text.startswith(found) for text, found in _in_whole_texts(choices, case)):
            problem = f"The {case.subject} does not begin with “{'” or “'.join(choices)}”."
            yield self.finding(problem, "Begin with those words.")


class EndsWith(Rule):
    ends_with: Phrases = Field(title="Ending", description="The draft must end with one of these phrases.")

    def check(self, case: Case) -> Iterator[Finding]:
        choices = phrases(self.ends_with, case)
        if choices and not any(text.endswith(found) for text, found in _in_whole_texts(choices, case)):
            problem = f"The {case.subject} does not end with “{'” or “'.join(choices)}”."
            yield self.finding(problem, "End with those words.")


def _in_whole_texts(choices: list[str], case: Case) -> Iterator[tuple[str, str]]:
    """Each form of the draft, with each occurrence in it. JSON's keys have no order, so any value may be the text."""
    for choice in choices:
        pattern = phrase_pattern(choice)
        for view in ([case.draft.text], *case.reading.views(choice)):
            for text in map(str.strip, view):
                yield from ((text, found) for found in pattern.findall(text))


def _pattern(pattern: str) -> str:
    if not pattern:
        raise ValueError("Give a regular expression.")
    return pattern if is_template(pattern) else valid_pattern(pattern)


Pattern = Annotated[Template, AfterValidator(_pattern)]


class ForbidPattern(_Forbidding):
    forbid_pattern: Pattern = Field(title="Forbidden pattern", description="A regular expression that must not match.")

    def check(self, case: Case) -> Iterator[Finding]:
        pattern = _fill(self.forbid_pattern, case)
        found = _matches(pattern, case) if pattern else []
        if wrong := self.too_often(len(found), case):
            for quote in islice(dict.fromkeys(found), 1 if self.max_count else 10):
                what = "Text like this" if self.message else f"Text that matches {pattern}"
                yield self.finding(f"{what} {wrong}", "Remove or replace it.", quote, self.replacement(quote))


class RequirePattern(_Requiring):
    require_pattern: Pattern = Field(title="Required pattern", description="A regular expression that must match.")

    def check(self, case: Case) -> Iterator[Finding]:
        pattern = _fill(self.require_pattern, case)
        if pattern and (wrong := self.too_seldom(len(_matches(pattern, case)), case)):
            yield self.finding(f"Text that matches {pattern} {wrong}", "Add text that matches it.")


def _fill(pattern: str, case: Case) -> str:
    """An input that is the whole pattern is a pattern; inside a longer one it is plain text."""
    if not is_template(pattern):
        return pattern
    if _ONE_INPUT.fullmatch(pattern):
        return render(pattern, case.values)
    return render(pattern, case.values, escape=regex.escape)


def _matches(pattern: str, case: Case) -> list[str]:
    views = case.reading.views(pattern)
    try:
        compiled = regex.compile(pattern)
        return max((list(_timed_matches(compiled, view)) for view in views), key=len)
    except TimeoutError:
        raise LastingFault(f"The pattern {pattern} takes too long on this draft. Simplify it.") from None
    except regex.error as error:
        raise LastingFault(f"{pattern} is not a valid regular expression: {error}.") from None


def _timed_matches(pattern: regex.Pattern[str], parts: list[str]) -> Iterator[str]:
    deadline = time.thread_time() + PATTERN_SECONDS
    for part in parts:
        seconds_left = deadline - time.thread_time()
        if seconds_left <= 0:
            raise TimeoutError
        yield from (match[0] for match in pattern.finditer(part, timeout=seconds_left))
