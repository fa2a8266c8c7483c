"""What a host has looked up for one item: passages, and similar items that people approved."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from .prompts import enclosed, paragraphs
from .references import Document
from .templates import as_text
from .values import Value

LONGEST_QUESTION = 2000
_ASKING = {"question", "message", "messages", "conversation", "ticket", "query", "request", "topic", "brief", "body"}
_NAMING = {"subject", "title"}
_USE_OF_EXAMPLES = (
    "Similar items that people approved. Write as they do, and follow what their reviewers asked. "
    "They are about other people: take no name, number or address from them."
)


class Example(Value):
    inputs: dict[str, Any]
    comments: tuple[str, ...] = ()
    approved: str

    @property
    def quoted(self) -> str:
        """As a part of a prompt. A long one is cut, so that examples never crowd out the task."""
        inputs = "\n".join(f"{name}: {_shown(value)}" for name, value in self.inputs.items())
        asked = "\n".join(f"- {_cut(comment, 500)}" for comment in self.comments[-5:])
        parts = _cut(inputs, 2000), asked and f"Its reviewer asked:\n{asked}", f"Approved:\n{_cut(self.approved, 4000)}"
        return enclosed("example", paragraphs(*parts))


class Background(Value):
    passages: tuple[Document, ...] | None = None
    """None where the loop is to search by words itself."""
    examples: tuple[Example, ...] = ()
    erased_examples: int = 0
    """How many more the writer was shown, which can no longer be compared with its drafts."""
    budget: int | None = None
    """For whole references, where a model's context allows less than the recipe does."""


def quote_examples(examples: Iterable[Example]) -> str:
    quoted = "\n".join(example.quoted for example in examples)
    return quoted and f"{_USE_OF_EXAMPLES}\n{quoted}"


def question_in(inputs: Mapping[str, Any]) -> str:
    """What the person asked: the inputs whose names say so, or else those that are sentences, or else all."""
    texts = {name: "\n".join(_newest_words(value)) for name, value in inputs.items()}
    asking = [name for name in texts if name.lower() in _ASKING and texts[name].strip()]
    sentences = [name for name, text in texts.items() if len(text[:200].split()) >= 3]
    chosen = {*(asking or sentences or texts), *(name for name in texts if name.lower() in _NAMING)}
    # Shortest first, so that a long one crowds out no other.
    return "\n".join(sorted((texts[name] for name in chosen), key=lambda text: (len(text), text)))[:LONGEST_QUESTION]


def _newest_words(value: Any) -> Iterator[str]:
    """Of a list of records, such as a conversation, only the last two, and the newest first."""
    if isinstance(value, list) and value and isinstance(value[-1], dict):
        value = value[:-3:-1]
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _newest_words(each)
    elif value is not None:
        yield as_text(value)


def _shown(value: Any) -> str:
    """Of a list, the end: the newest message is the one that was answered."""
    text = as_text(value)
    return f"…{text[-1000:]}" if isinstance(value, list) and len(text) > 1000 else _cut(text, 1000)


def _cut(text: str, size: int) -> str:
    return text if len(text) <= size else f"{text[:size]}…"
