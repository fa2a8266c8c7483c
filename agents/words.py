"""Words in any script. Chinese and Japanese have no spaces, so each of their characters is a word."""

import math
import re
import unicodedata
from typing import Any

import regex
from rapidfuzz.distance import Indel, LCSseq

CJK = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰ]"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}_]--{CJK}]"
# Scripts in which a word may touch the next word or a particle, so that a phrase needs no boundary.
_BOUNDED = rf"[{_LETTER}--[\p{{Thai}}\p{{Lao}}\p{{Khmer}}\p{{Myanmar}}\p{{Tibetan}}\p{{Hangul}}_]]"
_JOINER = r"(?:['’\u200c\u200d]|(?<=\d)[.,](?=\d))"

_TOKEN = regex.compile(rf"(?V1){CJK}\p{{M}}*|{_LETTER}+(?:{_JOINER}{_LETTER}+)*|\s+|\X")
_WORD = regex.compile(rf"(?V1){CJK}|[[\p{{L}}\p{{N}}]--{CJK}][^\s—–…，。、；：！？（）「」{CJK}]*")
_IS_BOUNDED = regex.compile(rf"(?V1){_BOUNDED}")
_SENTENCE_END = regex.compile(
    r"(?<!\b(?:Mrs?|Ms|Dr|Prof|St|vs|e\.g|i\.e|\p{Lu})|^[ \t]*\d+)\.[\"'”’)*_]*(?=\s+[^\s\p{Ll}]|\s*\n)"
    r"|(?<=\p{Ll}{2})\.(?=\s)(?<!\b(?:Mrs|Prof|vs|etc)\.)|[!?؟।][\"'”’)*_]*(?=\s)|[。！？]+[」』”）]*",
    regex.MULTILINE,
)
_WINDOW = 2000
_GRAPHEME = regex.compile(r"\X")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")  # `regex` would give up the interpreter lock on every call.
_ALIKE = {"'": "['’‘]", "’": "['’‘]", '"': '["“”]', "“": '["“”]', "”": '["“”]', "-": "[-‐‑]"}


def tokens(text: str) -> list[str]:
    """Words, runs of white space and single signs. Joined, they give the text back."""
    return _TOKEN.findall(text)


def count_words(text: str) -> int:
    """Count as a word processor does: "well-known", "3.50" and an address are one word each, and a lone dash none."""
    return len(_WORD.findall(text))


def count_characters(text: str) -> int:
    """Characters as a reader sees them: a letter with its accents, or a composed emoji, is one."""
    return len(_GRAPHEME.findall(text))


def count_sentences(text: str) -> int:
    """A full stop after a title, an initial or a list's number ends no sentence."""
    return sum(1 for part in _SENTENCE_END.split(text) if _WORD.search(part))


def sentence_ends(text: str) -> list[int]:
    """Where each sentence ends, after its closing quotation marks and brackets."""
    return [found.end() for found in _SENTENCE_END.finditer(text)]


def count_paragraphs(text: str) -> int:
    return sum(1 for part in regex.split(r"\n\s*\n", text) if _WORD.search(part))


def counted(number: int, noun: str) -> str:
    """As in "1 word" and "2 words"."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def similarity(first: str, second: str) -> float:
    """From 0 to 1: the share of words and signs that two texts have in the same order.

    Long texts are aligned a window at a time, which takes linear time and can only give less than the exact share.
    """
    old, new = words_and_signs(first), words_and_signs(second)
    shared = old_start = new_start = 0
    while min(len(old) - old_start, len(new) - new_start) > _WINDOW:
        old_window, new_window = old[old_start : old_start + _WINDOW], new[new_start : new_start + _WINDOW]
        # Matches near the windows' ends may be false, so only the first half is settled.
        for step in Indel.opcodes(old_window, new_window):
            if step.tag == "equal":
                shared += step.src_end - step.src_start
            if max(step.src_end, step.dest_end) >= _WINDOW // 2:
                old_start, new_start = old_start + step.src_end, new_start + step.dest_end
                break
    shared += LCSseq.similarity(old[old_start:], new[new_start:])
    return 2 * shared / (len(old) + len(new)) if old or new else 1


def words_and_signs(text: str) -> list[str]:
    return [token for token in tokens(text) if not token.isspace()]


def find_phrase(phrase: str, text: str, *, whole_words: bool = True) -> list[str]:
    """Each occurrence as the text spells it, whatever its letter case, spacing, quotation marks or accent encoding."""
    return phrase_pattern(phrase, whole_words=whole_words).findall(text) if phrase.strip() else []


def phrase_pattern(phrase: str, *, whole_words: bool = True) -> regex.Pattern[str]:
    """What `find_phrase` looks for. The phrase is not blank."""
    phrase = phrase.strip()
    forms = dict.fromkeys((phrase, unicodedata.normalize("NFC", phrase), unicodedata.normalize("NFD", phrase)))
    body = "|".join(
        r"\s+".join("".join(_ALIKE.get(sign) or regex.escape(sign) for sign in word) for word in form.split())
        for form in forms
    )
    before = f"(?<!{_BOUNDED})" if whole_words and _IS_BOUNDED.match(phrase[0]) else ""
    after = f"(?!{_BOUNDED})" if whole_words and _IS_BOUNDED.match(phrase[-1]) else ""
    return regex.compile(f"(?V1){before}(?i:{body}){after}")


def storable(text: str) -> str:
    """Without NUL, which PostgreSQL refuses, and lone surrogates, which UTF-8 cannot hold."""
    return _UNSTORABLE.sub(lambda match: "" if match[0] == "\0" else "\ufffd", text)


def storable_json(value: Any) -> Any:
    """The same for every string inside a JSON value. NaN and infinity, which JSON lacks, become null."""
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, dict):
        return {storable_json(key): storable_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [storable_json(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
