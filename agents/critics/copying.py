"""The built-in check that a draft has taken no address, number or name from an example."""

from collections.abc import Iterator
from typing import Any, ClassVar, Literal

import regex

from ..background import Example
from ..context import Context
from ..facts.mentions import facts, mentions
from ..templates import as_text
from ..transcript import Critique, Finding
from .base import Case, CriticSpec
from .rules.evidence import known_facts, leaves, own_sources

SLUG = "copied-from-examples"
FEWEST_DIGITS = 3
"""A shorter number, as in "30 days", is nobody's own, unless it is an amount or a house number."""

_NAMING_KEY = regex.compile(r"(?i)(\w*name|customer|client|contact|company|requester|author|sender|recipient|from|to)")
_WORD = r"\p{Lu}[\p{L}\p{M}-]+"
_NAME = rf"({_WORD}(?:\.? {_WORD}){{0,2}})"
_GREETING = "hi|hello|hey|dear|hallo|liebe|lieber|bonjour|hola|ciao|olá|name is|mr|mrs|ms|dr|herr|frau"
_GREETED_OR_SIGNED = regex.compile(rf"(?i:\b(?:{_GREETING})\b\.?) {_NAME}|,\s*\n\s*{_NAME}\s*\Z")
_NO_NAME = regex.compile(r"(?i)the|mr|mrs|ms|dr|herr|frau|sir|madam|team|support|customer|agent|user|there|all")
_FIX = "Use only what this item’s own inputs give, or leave it out."


class CopyingCritic(CriticSpec):
    free: ClassVar[bool] = True
    verifier: ClassVar[bool] = True

    kind: Literal["copying"] = "copying"
    slug: str = SLUG

    def check(self, case: Case, context: Context) -> Critique:
        texts = [*case.draft.parts.items(), *(("", text) for text in case.draft.files.values())]
        theirs = _Theirs(case.examples)
        problem = "“{}” is from an example, which is about someone else."
        findings = [
            Finding(severity="blocking", problem=problem.format(words), quote=words, field=field, fix=_FIX)
            for field, text in (texts if case.examples else ())
            for words in dict.fromkeys([*_copied_facts(text, case, theirs), *_copied_names(text, case, theirs)])
        ]
        if case.erased_examples and not findings:
            return self.error(
                "An example that the writer saw has been erased, so the draft cannot be compared with it."
            )
        return self.critique(findings)


class _Theirs:
    """What the examples say, read once for all of a draft's fields and files."""

    def __init__(self, examples: tuple[Example, ...]) -> None:
        self.inputs = "\n".join(leaves([example.inputs for example in examples]))
        answers = (words for each in examples for words in (each.approved, *each.comments))
        self.facts = facts("\n".join([self.inputs, *answers]))
        self.names = sorted({name for each in examples for name in _names(each) if not _NO_NAME.fullmatch(name)})


def _copied_facts(text: str, case: Case, theirs: _Theirs) -> Iterator[str]:
    for mention in mentions(text):
        is_short = mention.kind == "numbers" and sum(map(str.isdigit, mention.text)) < FEWEST_DIGITS
        if is_short:
            is_amount = regex.search(r"\p{Sc}", mention.text) and mention.text in theirs.inputs
            streets = regex.findall(rf"\b{regex.escape(mention.text)} {_WORD}", text)
            is_theirs = bool(is_amount) or any(street in theirs.inputs for street in streets)
        else:
            is_theirs = mention.is_in(theirs.facts)
        if is_theirs and not mention.is_in(known_facts(case)):
            yield mention.text


def _copied_names(text: str, case: Case, theirs: _Theirs) -> Iterator[str]:
    given = [*own_sources(case), *(document.text for document in (*case.references.whole, *case.found))]
    for name in theirs.names:
        word = rf"(?<![\p{{Lu}}\p{{Ll}}]){regex.escape(name)}(?![\p{{Lu}}\p{{Ll}}])"
        if regex.search(word, text) and not any(regex.search(word, each, regex.IGNORECASE) for each in given):
            yield name


def _names(example: Example) -> Iterator[str]:
    """Values whose key says that they are names, and words of the inputs that are greeted or that sign a message."""
    texts = list(leaves(example.inputs))
    marked = ("".join(found) for text in (*texts, example.approved) for found in _GREETED_OR_SIGNED.findall(text))
    inputs = "\n".join(texts).casefold()
    yield from (word for word in regex.findall(_WORD, " ".join(marked)) if word.casefold() in inputs)
    yield from regex.findall(rf"{_WORD}|\p{{Lo}}{{2,}}", " ".join(_named_values(example.inputs)))


def _named_values(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _named_values(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _named_values(each, key)
    elif _NAMING_KEY.fullmatch(key) and len(as_text(value).split()) <= 5:
        yield as_text(value)
