"""Finding text alike on SQLite and PostgreSQL, in any script and letter case."""

import re
import unicodedata

from django.db.models import Q

MAX_TERMS = 10

_TERM = re.compile(r'["“]([^"”]+)["”]|(\S+)')


def matching(query: str) -> Q:
    """Items that hold every word and "quoted phrase" in their inputs, external id or shown draft."""
    condition = Q()
    for term in terms(query):
        anywhere = Q(public_id=term)
        for form in dict.fromkeys(unicodedata.normalize(name, term) for name in ("NFC", "NFD")):
            anywhere |= Q(search_text__contains=form.casefold())
            anywhere |= _in_any_case("external_id", form) | _in_any_case("shown__text", form)
        condition &= anywhere
    return condition


def terms(query: str) -> list[str]:
    return [phrase or word for phrase, word in _TERM.findall(query)]


def _in_any_case(column: str, term: str) -> Q:
    """SQLite folds the case of ASCII only, and PostgreSQL as its locale says, so other letters are spelt out."""
    if all(letter.isascii() or len(_cases(letter)) == 1 for letter in term):
        return Q(**{f"{column}__icontains": term})
    classes = ("".join(re.escape(case) for case in _cases(letter)) for letter in term)
    return Q(**{f"{column}__regex": "".join(f"[{cases}]" for cases in classes)})


def _cases(letter: str) -> list[str]:
    cases = {letter, letter.lower(), letter.upper(), letter.upper().lower()}
    if "σ" in cases:
        cases.add("ς")
    return sorted(case for case in cases if len(case) == 1)
