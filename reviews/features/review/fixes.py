"""Whether a finding is still about the reviewer's text, and where its replacement words go."""

from agents.passages import LONGEST_LOOSE_QUOTE, Span, occurrences
from agents.transcript import Finding
from agents.words import phrase_pattern


def unmended(finding: Finding, text: str) -> list[Span]:
    """Where the text has the very words that were quoted. A part of another word, or another case, is not them."""
    quote, words = finding.quote.strip(), finding.replacement
    if 0 < len(quote) <= LONGEST_LOOSE_QUOTE:
        matches = phrase_pattern(quote).finditer(text)
        found = [Span(*match.span()) for match in matches if _cases(match[0]) == _cases(quote)]
    else:
        found = occurrences(quote, text)
    made = occurrences(words, text) if words and quote in words and words in text else []
    return [span for span in found if not any(each.holds(span) for each in made)]


def place_of_fix(finding: Finding, text: str, *, is_rule: bool) -> Span | None:
    """None when there is no fix, its place is uncertain, or it is already made.

    A rule has just read this text, objects to every occurrence, and reports the next once one is mended. A model meant
    one of them.
    """
    if finding.replacement is None:
        return None
    found = unmended(finding, text)
    if is_rule:
        return next(iter(found or occurrences(finding.quote, text)), None)
    return found[0] if len(found) == 1 else None


def _cases(text: str) -> list[bool]:
    return [letter.isupper() for letter in text if letter.isalpha()]
