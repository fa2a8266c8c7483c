"""Phrases that reviewers keep deleting, quoting or adding. No model is needed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from agents.words import CJK, find_phrase, tokens
from reviews.core.text.diff import changes

from .evidence import Clue, Evidence, items_in

LONGEST = 12
"""Words in a phrase."""
PASSAGE = 400
"""Characters. A longer change is a rewrite, which says little about any one phrase."""
PRECISION = 0.8
"""Of the drafts that a new rule would fail, at least this share must be bad."""
CANDIDATES = 300

COMMON = frozenset(
    regex.findall(
        r"\S+",
        """a about again all also am an and any are as at be been but by can could did do does don't for from had has
        have he her here his how i if in into is it it's its just me more much must my no not of on or our out please
        she should so some than that the their them then there these they this to too up us very was we were what when
        which who will with would you your""",
    )
)
_QUOTED = regex.compile(r"[\"“„«「]([^\"“”„«»「」\n]+)[\"”“»」]|(?<!\w)['‘](.+?)['’](?!\w)")
_ORDERED_OUT = regex.compile(
    r"(?i)\b(?:(?:don['’]t|do not|never|stop) (?:say|use|write|saying|using|writing)|avoid|remove|drop|delete|cut)"
    r"(?: the (?:word|phrase))?:? ([^.,;:!?\n]+)"
)
_IS_CJK = regex.compile(f"(?V1){CJK}")


class Phrase(NamedTuple):
    text: str
    clues: list[Clue]


def words_of(text: str) -> list[str]:
    return [token for token in tokens(text.casefold().replace("’", "'")) if token[0].isalnum()]


def unwanted(evidence: Evidence) -> list[Phrase]:
    """The most often objected to first."""
    passages = [(passage, clue) for clue in evidence.comments for passage in _pointed_at(clue)]
    passages += [
        (old, Clue(draft, old)) for draft, edit in evidence.edits for old, _ in _changed(draft.plain_text, edit)
    ]
    edits = {draft.pk: _spaced(edit) for draft, edit in evidence.edits}
    drafts = {revision.pk: _spaced(revision.plain_text) for revision in {clue.revision for _, clue in passages}}

    def objected_to(phrase: str, clue: Clue) -> bool:
        return phrase in drafts[clue.revision.pk] and (bool(clue.comment) or phrase not in edits[clue.revision.pk])

    return _recurring(passages, evidence, objected_to, fails=lambda phrase, draft: phrase in draft)


def wanted(evidence: Evidence) -> list[Phrase]:
    """What reviewers add, and nearly every approved draft has."""
    passages = [
        (new, Clue(draft, new)) for draft, edit in evidence.edits for _, new in _changed(draft.plain_text, edit)
    ]
    drafts = {draft.pk: _spaced(draft.plain_text) for draft, _ in evidence.edits}
    return _recurring(
        passages,
        evidence,
        lambda phrase, clue: phrase not in drafts[clue.revision.pk],
        fails=lambda phrase, draft: phrase not in draft,
    )


def _recurring(
    passages: Sequence[tuple[str, Clue]],
    evidence: Evidence,
    counts: Callable[[str, Clue], bool],
    *,
    fails: Callable[[str, str], bool],
) -> list[Phrase]:
    places: dict[str, set[int]] = defaultdict(set)
    spellings: dict[str, str] = {}
    for index, (passage, clue) in enumerate(passages):
        for key, spelling in _runs(passage):
            if counts(key, clue):
                places[key].add(index)
                spellings.setdefault(key, spelling)
    support = {key: items_in(passages[index][1] for index in found) for key, found in places.items()}
    # Of phrases that recur equally often, the longest fails the fewest good drafts.
    ranked = sorted((key for key in places if support[key] >= evidence.least), key=lambda k: (-support[k], -len(k)))
    good, bad = ([_spaced(text) for text in texts] if ranked else [] for texts in (evidence.good, evidence.bad))
    phrases: list[Phrase] = []
    explained: set[int] = set()
    for key in ranked[:CANDIDATES]:
        if items_in(passages[index][1] for index in places[key] - explained) < evidence.least:
            continue
        caught, alarms = (sum(fails(key, draft) for draft in drafts) for drafts in (bad, good))
        if caught >= PRECISION * (caught + alarms):
            explained |= places[key]
            phrases.append(Phrase(spellings[key], list(dict.fromkeys(passages[i][1] for i in sorted(places[key])))))
    return phrases


def _pointed_at(clue: Clue) -> Iterable[str]:
    """The draft's words that a comment names, or else the passage that it was made on."""
    assert clue.comment
    text = clue.comment.text[: 5 * PASSAGE]
    named = [double or single for double, single in _QUOTED.findall(text)] or _ORDERED_OUT.findall(text)
    present = [
        passage for passage in named if len(passage) <= PASSAGE and find_phrase(passage, clue.revision.plain_text)
    ]
    return present or ([clue.comment.quote] if 0 < len(clue.comment.quote) <= PASSAGE else [])


def _changed(draft: str, edit: str) -> Iterator[tuple[str, str]]:
    for old, new in changes(draft, edit):
        if old != new and max(len(old), len(new)) <= PASSAGE:
            before, after = old.split(), new.split()
            # A word that only gains or loses its capital, as a sentence's opening goes or comes, was not objected to.
            if before and after and before[-1].casefold() == after[-1].casefold():
                yield old.rstrip().removesuffix(before[-1]).strip(), new.rstrip().removesuffix(after[-1]).strip()
            else:
                yield old.strip(), new.strip()


def _runs(passage: str) -> Iterator[tuple[str, str]]:
    """Each run of words within one sentence, as `_spaced` has it and as the passage spells it."""
    for sentence in regex.split(r"[.!?](?:\s|$)|[\n。！？]", passage):
        parts = tokens(sentence)
        found = [(place, words[0]) for place, part in enumerate(parts) if (words := words_of(part))]
        for start in range(len(found)):
            for end in range(start + 1, min(start + LONGEST, len(found)) + 1):
                words = [word for _, word in found[start:end]]
                if sum(map(_weight, words)) >= 2:
                    yield f" {' '.join(words)} ", "".join(parts[found[start][0] : found[end - 1][0] + 1])


def _weight(word: str) -> int:
    """A phrase needs one telling word, or two Chinese or Japanese characters."""
    if _IS_CJK.match(word):
        return 1
    return 0 if word in COMMON or len(word) < 3 or not word[0].isalpha() else 2


def _spaced(text: str) -> str:
    return f" {' '.join(words_of(text))} "
