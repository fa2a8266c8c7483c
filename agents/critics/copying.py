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
from .rules.evidence import known_facts, leaves

SLUG = "copied-from-examples"
FEWEST_DIGITS = 3
"""A shorter number that only an approved text has, such as "30 days", is a correction to learn, and nobody's own."""

_NAMING_KEY = regex.compile(r"(?i)name|customer|client|contact|company|requester|author|sender|recipient|^(from|to)$")
_CAPITALISED = r"\p{Lu}[\p{L}\p{M}-]+|\p{Lo}{2,}"
_INTRODUCED = regex.compile(
    r"(?i:\b(?:hi|hello|hey|dear|hallo|liebe|lieber|bonjour|hola|ciao|olá|my name is|this is|i am|i['’]m|regards|thanks"
    r"|mr|mrs|ms|dr|herr|frau)\b)[\s,.]+((?:\p{Lu}[\p{L}\p{M}-]+ ?){1,3})"
)
_NO_NAME = regex.compile(r"(?i)the|mr|mrs|ms|dr|herr|frau|sir|madam|team|support|customer|agent|user|there|all")
_FIX = "Use only what this item’s own inputs give, or leave it out."


class CopyingCritic(CriticSpec):
    free: ClassVar[bool] = True
    verifier: ClassVar[bool] = True

    kind: Literal["copying"] = "copying"
    slug: str = SLUG

    def check(self, case: Case, context: Context) -> Critique:
        problem = "“{}” is from an example, which is about someone else."
        return self.critique(
            Finding(severity="blocking", problem=problem.format(words), quote=words, field=field, fix=_FIX)
            for field, text in (case.draft.parts.items() if case.examples else ())
            for words in dict.fromkeys([*_copied_facts(text, case), *_copied_names(text, case)])
        )


def _copied_facts(text: str, case: Case) -> Iterator[str]:
    theirs = facts("\n".join(leaves([example.inputs for example in case.examples])))
    approved = facts("\n".join(words for each in case.examples for words in (each.approved, *each.comments)))
    for mention in mentions(text):
        is_particular = mention.kind != "numbers" or sum(map(str.isdigit, mention.text)) >= FEWEST_DIGITS
        is_theirs = mention.is_in(theirs) or (is_particular and mention.is_in(approved))
        if is_theirs and not mention.is_in(known_facts(case)):
            yield mention.text


def _copied_names(text: str, case: Case) -> Iterator[str]:
    names = {name for example in case.examples for name in _names(example) if not _NO_NAME.fullmatch(name)}
    given = [case.system, case.task, *leaves(case.inputs), *(comment.text for comment in case.comments)]
    given += [document.text for document in (*case.references.whole, *case.found)]
    for name in sorted(names):
        word = rf"(?<![\p{{Lu}}\p{{Ll}}]){regex.escape(name)}(?![\p{{Lu}}\p{{Ll}}])"
        if regex.search(word, text) and not any(regex.search(word, each, regex.IGNORECASE) for each in given):
            yield name


def _names(example: Example) -> Iterator[str]:
    """Values whose key says that they are names, and words of the inputs that a greeting marks as one."""
    inputs = "\n".join(leaves(example.inputs))
    introduced = " ".join(_INTRODUCED.findall(f"{inputs}\n.\n{example.approved}"))
    yield from (word for word in regex.findall(_CAPITALISED, introduced) if word.casefold() in inputs.casefold())
    yield from regex.findall(_CAPITALISED, " ".join(_named_values(example.inputs)))


def _named_values(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _named_values(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _named_values(each, key)
    elif _NAMING_KEY.search(key) and len(as_text(value).split()) <= 5:
        yield as_text(value)
