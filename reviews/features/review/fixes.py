"""A critic's replacement words, and where they go in the reviewer's text."""

from agents.passages import Span, occurrences
from agents.transcript import Finding


def place_of_fix(finding: Finding, text: str, *, is_rule: bool) -> Span | None:
    """None when there is no fix, its place is uncertain, or it is already made.

    A rule objects to every occurrence, and reports the next once one is mended. A model meant one of them.
    """
    words = finding.replacement
    if words is None:
        return None
    made = occurrences(words, text) if finding.quote in words else []
    found = [span for span in occurrences(finding.quote, text) if not any(each.holds(span) for each in made)]
    return found[0] if len(found) == 1 or (found and is_rule) else None
