"""The conditions that a form can build and a page can put in words: a value, a comparison, and a constant."""

import re
from typing import NamedTuple, Self

OPERATORS = {
    ">": "is over",
    ">=": "is at least",
    "<": "is under",
    "<=": "is at most",
    "==": "is",
    "!=": "is not",
    "contains": "contains",
}
_BARE = r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|true|false"
_SUBJECT = r"""\w+(?:\.[\w-]+|\["[^"]+"\])*"""
_COMPARISON = re.compile(rf"""({_SUBJECT})\s*({"|".join(OPERATORS)})\s*(?:({_BARE})|'([^']*)'|"([^"]*)")""")


class Comparison(NamedTuple):
    subject: str
    operator: str
    value: str

    @classmethod
    def parse(cls, condition: str) -> Self | None:
        """None for a condition that is more than one comparison."""
        found = _COMPARISON.fullmatch(condition)
        return cls(found[1], found[2], found[3] or found[4] or found[5] or "") if found else None

    @property
    def condition(self) -> str:
        quote = "" if re.fullmatch(_BARE, self.value) else '"' if "'" in self.value else "'"
        return f"{self.subject} {self.operator} {quote}{self.value}{quote}"

    @property
    def has_number(self) -> bool:
        return bool(re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", self.value))

    def __str__(self) -> str:
        name = re.findall(r"[^.\[\]\"]+", self.subject)[-1].replace("_", " ")
        return f"the {name} {OPERATORS[self.operator]} {self.value or 'empty'}"


def subject_for(root: str, name: str) -> str:
    return f"{root}.{name}" if name.isascii() and name.isidentifier() else f'{root}["{name}"]'
