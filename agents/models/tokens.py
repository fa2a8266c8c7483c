"""Counting tokens without a tokeniser, and noticing from a server's count that it cut the prompt."""

import math
import re
import string

import regex

from ..words import CJK

_NUMBER = re.compile(rb"[0-9]+")
_DIGITS = string.digits.encode()
_SIGNS = string.punctuation.encode()
_IDEOGRAPH = regex.compile(CJK)
# No tokeniser joins two of these into one token.
_PIECE = regex.compile(rf"(?V1)[[\p{{L}}\p{{M}}]--{CJK}]+(?:['’]\p{{L}}+)?|[0-9]{{1,3}}")
_WINDOWS = [2**power for power in range(11, 21)]
# A lower count is a stand-in, or leaves out what was cached.
_SMALLEST_CUT = 250
_SMALLEST_LIKELY_CUT = 1000


def estimate_tokens(text: str) -> int:
    """Rather too many than too few. English takes four characters to a token, but many models spend a token on each
    digit and on what follows a number, and more than one on a Chinese or Japanese character.
    """
    plain = text.encode("ascii", "ignore")
    digits = len(plain) - len(plain.translate(None, _DIGITS))
    signs = len(plain) - len(plain.translate(None, _SIGNS))
    numbers = len(_NUMBER.findall(plain))
    # One for a Cyrillic or Greek letter, two for a Chinese character and three for an emoji.
    extra_bytes = len(text.encode(errors="replace")) - len(text)
    return math.ceil((len(plain) + signs) / 4 + (digits + numbers + extra_bytes) * 3 / 4)


def was_cut(prompt: str, counted: int, *, cuts_prompts: bool, is_vendor: bool, context_size: int | None) -> bool:
    """Whether a server that says it read `counted` tokens left out part of the prompt.

    A vendor refuses a prompt that is too long, so there a count that is exactly a window's size is chance.
    """
    if cuts_prompts and context_size and counted >= context_size:
        return True
    if counted < (_SMALLEST_CUT if cuts_prompts else _SMALLEST_LIKELY_CUT):
        return False
    estimate = estimate_tokens(prompt)
    if not is_vendor and counted in _WINDOWS and estimate > counted:
        return True
    if cuts_prompts:
        # Ollama keeps half its window and a few tokens more. Its older versions keep the whole window.
        windows = [*_WINDOWS, context_size] if context_size else _WINDOWS
        is_half_a_window = any(abs(counted - window / 2) <= 8 for window in windows)
        if counted in windows or (is_half_a_window and estimate > 1.5 * counted):
            return True
    return counted < estimate and counted < _fewest_tokens(prompt)


def _fewest_tokens(text: str) -> float:
    """What even the thriftiest tokeniser needs, less a tenth to be safe."""
    return 0.9 * (len(_PIECE.findall(text)) + len(_IDEOGRAPH.findall(text)) / 2.5)
