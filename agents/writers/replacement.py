"""Reading a passage's replacement out of a reply that may hold more, or something else."""

import re
import textwrap
from collections.abc import Collection
from itertools import pairwise

from ..passages import LIST_MARK, SOURCE, Span, units
from ..prompts import DELETE
from ..reading import Format
from ..words import count_words, similarity, words_and_signs

ASKED = "Asked: "
"""What the prompt puts before the feedback."""
COPIED = 0.8
"""A sentence this much like another is a copy of it."""
REWORDED = 0.5
"""One such sentence may be chance, and two are not."""
RETOLD = 0.6
NEARBY = 3
MOST_COMPARED = 50
DISTINCTIVE_WORDS = 4

_PREFACE = re.compile(
    r"\A\s*(?:(?:sure|certainly|of course|okay|here(?: is|'s|’s| are))\b[^\n:]{0,40}"
    r"\b(?:passage|sentence|text|version|line|code|rewrite|revision|replacement)s?\b[^\n:]{0,40}"
    r"|(?:the )?(?:new|revised|rewritten|corrected) (?:passage|sentence|text|version)(?: is)?|revised|replacement):\s+",
    re.IGNORECASE,
)
_AFTERWORD = re.compile(
    r"\n\s*\n\(?(?:I(?:'ve|’ve| have)? (?:removed|changed|replaced|rewr|reword|revised|shortened|added|kept|made)"
    r"|This (?:version|revision|rewrite)|Changes? made|Explanation:|Let me know if you(?:'d| would) like).*",
    re.DOTALL,
)
_REFUSAL = re.compile(
    r"\bI(?: can[’']?t| cannot|(?: am|[’']m) (?:unable|not able) to) (?:help|assist|comply) "
    r"with (?:that|this)(?: request)?\.|\bas an AI\b",
    re.IGNORECASE,
)
_TAGGED = re.compile(r"<(passage|replacement|draft)(?:-\w{8})?>\n?(.*?)\s*</\1(?:-\w{8})?>", re.DOTALL)
_TAG = re.compile(r"</?(?:passage|replacement|draft)\b")
_FENCED = re.compile(r"\s*```[^\n`]*\n(.*?)\n```\s*", re.DOTALL)
_QUOTES = ('""', "“”", "「」")
_MARK = re.compile(rf"[ \t]*(?:{LIST_MARK}|#{{1,6}}[ \t]+|>[ \t]*)")
_INDENT = re.compile(r"[ \t]*")


def read_replacement(reply: str, text: str, span: Span, *, feedback: Collection[str], format: Format) -> str | None:
    """Empty for a deletion. None when it is not certain which part of the reply, if any, is the replacement."""
    passage, before, after = span.of(text), text[: span.start], text[span.end :]
    reply = _unwrapped(reply, text, passage)
    if reply.strip(" .\n").casefold() == DELETE:
        return ""
    is_refusal = _REFUSAL.search(reply) and not _REFUSAL.search(passage)
    if is_refusal or (DELETE in reply.casefold() and DELETE not in text.casefold()):
        return None
    head, tail = before.strip(), after.strip()
    is_whole_draft = reply.strip().startswith(head) and reply.endswith(tail) and len(reply.strip()) >= len(head + tail)
    if (head or tail) and is_whole_draft and _key(head + tail) not in _key(passage):
        middle = reply.lstrip()[len(head) :].removesuffix(tail)
    else:
        middle = (_between_same_lines if format in SOURCE else _between_neighbours)(reply, text, span, format)
        if not middle.strip():
            return None
    if not middle.strip():
        return ""
    middle = _without_echo(middle, passage, feedback, format)
    if not middle.strip() or _retells(middle, text, span, format) or (_TAG.search(middle) and not _TAG.search(text)):
        return None
    return _fitted(middle, text, span, format)


def _unwrapped(reply: str, text: str, passage: str) -> str:
    if not (_PREFACE.match(passage) or _PREFACE.match(text)):
        reply = _PREFACE.sub("", reply)
    if "\n" not in passage:
        reply = _AFTERWORD.sub("", reply)
    if not _TAG.search(text) and len(tagged := _TAGGED.findall(reply)) == 1:
        reply = tagged[0][1]
    if "```" not in passage and (fenced := _FENCED.fullmatch(reply)):
        reply = fenced[1]
    bare = reply.strip()
    is_quoted = bare[:1] + bare[-1:] in _QUOTES and bare[0] not in bare[1:-1]
    return bare[1:-1] if is_quoted and not passage.strip().startswith(bare[0]) else reply.rstrip()


def _between_neighbours(reply: str, text: str, span: Span, format: Format) -> str:
    """Cut off the sentence before the passage with all that precedes it, and the one after with all that follows."""
    whole = units(text, format)
    own = {_key(unit.of(text)) for unit in whole if unit.overlaps(span)}
    previous = next((_key(unit.of(text)) for unit in reversed(whole) if unit.end <= span.start), "")
    following = next((_key(unit.of(text)) for unit in whole if unit.start >= span.end), "")
    parts = units(reply, format)
    keys = [_key(part.of(reply)) for part in parts]

    def only(neighbour: str) -> Span | None:
        is_certain = count_words(neighbour) and neighbour not in own and keys.count(neighbour) == 1
        return parts[keys.index(neighbour)] if is_certain else None

    first, last = only(previous), only(following)
    kept = Span(first.end if first else 0, last.start if last else len(reply))
    # Where what would be cut off is more like the passage than what is kept, the model has reordered the text.
    passage = span.of(text)
    cut_off = [part.of(reply) for part in parts if not part.overlaps(kept) and part not in (first, last)]
    is_reordered = _likeness(passage, cut_off[:MOST_COMPARED]) > max(similarity(passage, kept.of(reply)), COPIED)
    return "" if is_reordered else kept.of(reply)


def _between_same_lines(reply: str, text: str, span: Span, format: Format) -> str:
    """Code repeats its lines, so only a run that goes on exactly as the draft does is an echo."""
    lines = reply.splitlines()
    before, after = text[: span.start].splitlines(), text[span.end :].splitlines()[1:]
    own = span.of(text).splitlines()
    sizes = range(min(len(lines), MOST_COMPARED), 0, -1)
    head = next((size for size in sizes if lines[:size] == before[-size:] != own[:size]), 0)
    tail = next((size for size in sizes if lines[-size:] == after[:size] != own[-size:]), 0)
    return "\n".join(lines[head : len(lines) - tail])


def _without_echo(reply: str, passage: str, feedback: Collection[str], format: Format) -> str:
    if any(_is_dictated(reply.strip(), said, passage) for said in feedback):
        return reply
    for said in feedback:
        if similarity(reply.casefold().strip(" .\n"), said.casefold().strip(" .\n")) >= COPIED:
            return ""
    echoes = {_key(said) for said in feedback}
    kept = [part for part in units(reply, format) if _key(part.of(reply)) not in echoes]
    return reply[kept[0].start : kept[-1].end] if kept else ""


def _is_dictated(reply: str, said: str, passage: str) -> bool:
    """Whether the reviewer gave these words as the new ones: after a colon, in quotation marks, or alone."""
    lead, found, _ = said.partition(reply.rstrip(".。"))
    if lead:
        return bool(found) and lead.rstrip()[-1:] in ":：\"“'「" and not said.startswith(ASKED)
    return (
        bool(found)
        and similarity(reply, passage) >= REWORDED
        and words_and_signs(reply)[:1] == words_and_signs(passage)[:1]
    )


def _retells(reply: str, text: str, span: Span, format: Format) -> bool:
    """Whether it repeats other parts of the draft, which would then stand there twice."""
    passage, rest = span.of(text), text[: span.start] + text[span.end :]
    if format in SOURCE:
        return not (_line_pairs(reply) - _line_pairs(passage)).isdisjoint(_line_pairs(rest))
    if similarity(reply, rest) >= RETOLD > similarity(passage, rest) and len(units(reply, format)) > 1:
        return True
    outside = [unit for unit in units(text, format) if not unit.overlaps(span)]
    elsewhere = {_key(unit.of(text)) for unit in outside if count_words(unit.of(text)) >= DISTINCTIVE_WORDS}
    before = [unit.of(text) for unit in outside if unit.end <= span.start]
    nearby = before[-NEARBY:] + [unit.of(text) for unit in outside[len(before) :][:NEARBY]]
    own = [unit.of(passage) for unit in units(passage, format)][:MOST_COMPARED]
    reworded = 0
    for part in (part.of(reply) for part in units(reply, format)):
        if _key(part) in elsewhere and _key(part) not in _key(passage):
            return True
        likeness = _likeness(part, nearby)
        if count_words(part) and likeness >= REWORDED and likeness > _likeness(part, own):
            reworded += 1
            if likeness >= COPIED or reworded > 1:
                return True
    return False


def _line_pairs(code: str) -> set[tuple[str, str]]:
    return set(pairwise(line for line in code.splitlines() if count_words(line)))


def _likeness(sentence: str, others: list[str]) -> float:
    return max((similarity(sentence, other) for other in others), default=0)


def _fitted(reply: str, text: str, span: Span, format: Format) -> str:
    """With the passage's indentation or list mark, and the draft's kind of line break."""
    passage = span.of(text)
    reply = re.sub(r"\A\s*\n", "", reply.replace("\r\n", "\n")).rstrip()
    mark = None if format in SOURCE else _MARK.match(passage)
    indent = _INDENT.match(passage)
    assert indent
    if mark and not _MARK.match(reply):
        reply = mark[0] + reply.lstrip()
    elif not indent[0]:
        reply = reply.lstrip()
    elif not reply[0].isspace():
        first, _, others = reply.partition("\n")
        # Servers trim a reply, so only its first line may have lost its indentation.
        kept_theirs = all(line.startswith(indent[0]) for line in others.splitlines() if line)
        is_block = first.endswith(":") and not others.startswith(indent[0] + " ") and not others.startswith("\t\t")
        reply = indent[0] + reply if kept_theirs and not is_block else textwrap.indent(reply, indent[0])
    return reply.replace("\n", "\r\n") if "\r\n" in text else reply


def _key(text: str) -> str:
    return " ".join(words_and_signs(text.casefold().strip().rstrip(".。")))
