"""Separating a model's answer from its reasoning and its control tokens, where the server has not done so.

Many chat templates put the opening marker in the prompt, so a closing marker alone also ends reasoning. A marker
is only text when it stands in code, in quotation marks, in JSON or in the middle of a sentence.
"""

import json
import re

_MARKERS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "<mm:think>": "</mm:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|inner_prefix|>": "<|inner_suffix|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
    # gpt-oss, from a server that drops its special tokens.
    "assistantanalysis": "assistantfinal",
    "Here are my reasoning steps:": "[BEGIN FINAL RESPONSE]",
}
# A draft in XML may well have these as elements of its own.
_ORDINARY = ("<thought>", "<reasoning>")
_ANSWER_OPENERS = ("<|START_RESPONSE|>", "<|begin_of_solution|>")
_END_TOKENS = (
    *("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|end|>", "<|endoftext|>", "<|end_of_text|>", "<|return|>"),
    *("<end_of_turn>", "<turn|>", "<eos>", "<｜end▁of▁sentence｜>", "<|END_OF_TURN_TOKEN|>", "<|END_RESPONSE|>"),
    *("<|end_of_solution|>", "[END FINAL RESPONSE]"),
)

_ANY_MARKER = re.compile("|".join(map(re.escape, [*_MARKERS, *_MARKERS.values()])))
_FENCED = r"^[ \t]*```[^`\n]*\n(?:(?![ \t]*```).*\n)*[ \t]*```[ \t\r]*$"
_INLINE_CODE = r"(?<![A-Za-z0-9])`[^`\n]+`(?![A-Za-z0-9])"
_CODE_OR_MARKER = re.compile(rf"{_FENCED}|{_INLINE_CODE}|(?P<marker>{_ANY_MARKER.pattern})", re.MULTILINE)
_QUOTES = ('""', "''", "“”", "‘’", "()", "「」", "**", "``")
# After a word or a sentence, such a mark closes something of the reasoning's own, or stands for inches.
_OPEN_STRING = re.compile(r'(?<![A-Za-z0-9.!?])"[^"]*\Z')
_CLOSED_QUOTE = re.compile(r"""[A-Za-z0-9.!?]["'*`]+\Z""")
_UNFINISHED_TAG = re.compile(r"<[^<>\s]{0,24}\Z")
_NEARBY = 200
_SENTENCE_SO_FAR = re.compile(r"[\w,:] \Z")
_BETWEEN_NAMES = re.compile(r" (?:and|or|to) | ?(?:…|\.\.\.|/) ?")
_SENTENCE_GOES_ON = re.compile(r"[.,;:!?)]| [a-z(]|\Z")


def answer_in(text: str) -> str:
    """What is left of a reply without its reasoning. Empty when the reasoning never ended."""
    answer = _without_end_tokens(text)
    if mentions_markers(answer):
        answer = _after_opening_block(answer)
        if not _is_json_container(answer):
            answer = _without_later_reasoning(answer)
        answer = _unwrapped(answer.strip()) if answer != text.rstrip() else answer
    for opener in _ANSWER_OPENERS:
        answer = answer.removeprefix(opener)
    return answer.lstrip("\r\n")


def answer_so_far(text: str, *, opens_in_reasoning: bool) -> str:
    """The same for a reply that is still being written. Whatever may yet turn out to be a marker is held back."""
    start = text.lstrip()
    if any(opener.startswith(start) for opener in (*_MARKERS, *_ANSWER_OPENERS, "<answer>", "analysis")):
        return ""
    if (opens_in_reasoning or start.startswith("analysis")) and not any(end in text for end in _MARKERS.values()):
        return ""
    return _UNFINISHED_TAG.sub("", answer_in(text).removeprefix("<answer>"))


def opens_in_reasoning(text: str) -> bool:
    """Whether a whole reply began with reasoning that no marker announced."""
    first = _ANY_MARKER.search(text)
    return bool(first and first[0] not in _MARKERS and first[0] not in answer_in(text))


def mentions_markers(text: str) -> bool:
    return bool(_ANY_MARKER.search(text))


def _after_opening_block(text: str) -> str:
    start = text.lstrip()
    opener = next((opener for opener in _MARKERS if start.startswith(opener)), None)
    if opener is None:
        return text
    closers = list(re.finditer(re.escape(_MARKERS[opener]), start))
    if not closers:
        return ""
    if _only_names_the_pair(len(opener), closers[0]):
        return text
    closer = next((each for each in closers if not _is_mentioned(each)), closers[0])
    return start[closer.end() :]


def _without_later_reasoning(text: str) -> str:
    """Drop each block of reasoning that begins a line, and all that precedes a closing marker without such a block."""
    kept: list[str] = []
    position = 0
    opener: re.Match[str] | None = None
    # Without its ">", an element is found whatever attributes it has.
    element_starts = {_MARKERS[tag]: text.find(tag.removesuffix(">")) for tag in _ORDINARY}
    for found in _CODE_OR_MARKER.finditer(text):
        marker = found["marker"]
        if not marker:
            continue
        if marker in _MARKERS:
            opener = found
            continue
        paired = opener if opener and _MARKERS[opener[0]] == marker else None
        opener = None
        closes_an_element = 0 <= element_starts.get(marker, -1) < found.start()
        if closes_an_element:
            continue
        if paired and _is_mentioned(paired) and _ends_a_thought(found):
            paired = None
        if paired and _only_names_the_pair(paired.end(), found):
            continue
        is_pair_within_a_line = paired and "\n" not in text[paired.end() : found.start()]
        if paired and _starts_a_line(paired):
            kept.append(text[position : paired.start()])
            position = found.end()
        elif not (is_pair_within_a_line or _is_mentioned(found)):
            kept, position = [], found.end()
    never_closed = opener and opener[0] not in _ORDINARY and _starts_a_line(opener) and not _goes_on(opener)
    end = opener.start() if opener and never_closed else len(text)
    return "".join([*kept, text[position:end]])


def _only_names_the_pair(opener_end: int, closer: re.Match[str]) -> bool:
    return bool(_BETWEEN_NAMES.fullmatch(closer.string, opener_end, closer.start())) and _goes_on(closer)


def _starts_a_line(marker: re.Match[str]) -> bool:
    return marker.start() == 0 or marker.string[marker.start() - 1] == "\n"


def _is_mentioned(marker: re.Match[str]) -> bool:
    before = marker.string[max(0, marker.start() - _NEARBY) : marker.start()].rpartition("\n")[2]
    after = marker.string[marker.end() : marker.end() + _NEARBY].partition("\n")[0]
    in_a_string = before.count('"') % 2 == after.count('"') % 2 == 1 and _OPEN_STRING.search(before)
    if in_a_string or (before[-1:] + after[:1] in _QUOTES and not _CLOSED_QUOTE.search(before)):
        return True
    return bool(_SENTENCE_SO_FAR.search(before[-2:])) and _goes_on(marker)


def _ends_a_thought(closer: re.Match[str]) -> bool:
    return closer.string[closer.start() - 1] in ".!?" and closer.string[closer.end() : closer.end() + 1].isupper()


def _goes_on(marker: re.Match[str]) -> bool:
    return bool(_SENTENCE_GOES_ON.match(marker.string, marker.end()))


def _is_json_container(text: str) -> bool:
    try:
        return isinstance(json.loads(text, strict=False), dict | list)
    except (ValueError, RecursionError):
        return False


def _unwrapped(answer: str) -> str:
    """Some models follow their reasoning with the answer in tags of its own."""
    if answer.startswith("<answer>") and answer.endswith("</answer>"):
        return answer.removeprefix("<answer>").removesuffix("</answer>").strip()
    return answer


def _without_end_tokens(text: str) -> str:
    # The same token closes struck-out text in HTML.
    tokens = _END_TOKENS if "<s>" in text else (*_END_TOKENS, "</s>")
    text = text.rstrip()
    for _ in range(3):
        token = next((token for token in tokens if text.endswith(token)), "")
        rest = text.removesuffix(token)
        if not token or _SENTENCE_SO_FAR.search(rest[-2:]):
            break
        text = rest.rstrip()
    return text
