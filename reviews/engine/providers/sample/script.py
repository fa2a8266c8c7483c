"""The sample files: configuration, items, and the lines that the scripted model says about them."""

from functools import cache
from pathlib import Path
from typing import Any, Literal

from agents.transcript import Severity
from agents.values import Value
from reviews.core import yaml_text
from reviews.core.values import leaves
from reviews.models import Action


class Objection(Value):
    """What a critic whose instructions contain `critic_says` finds in a draft that contains `quote`."""

    critic_says: str
    quote: str
    problem: str
    fix: str = ""
    replacement: str = ""
    severity: Severity = "blocking"


class Move(Value):
    action: Action
    comments: tuple[str, ...] = ()
    quote: str = ""
    """The passage that the comments are about, if not the whole draft."""
    text: str | None = None


class ToolUse(Value):
    """One use of a tool by a `tools` writer."""

    aim: str
    tool: str
    arguments: dict[str, Any]


class SampleItem(Value):
    pipeline: str
    submission: dict[str, Any]
    """As the API takes it."""
    drafts: tuple[str, ...] = ()
    """In the order written."""
    fields: tuple[dict[str, Any], ...] = ()
    """The same, in a pipeline with fields. Each later one has only the fields that change."""
    steps: tuple[ToolUse, ...] = ()
    """What leads to the first draft."""
    answers: tuple[dict[str, Any], ...] = ()
    """What the sample agent sends, in order, when the writer is remote."""
    decisions: tuple[Move, ...] = ()
    fault: Literal["writer", "critic"] | None = None
    """Who is cut off while the demo is being set up."""

    @property
    def cue(self) -> str:
        """The text by which the model recognises this item in a prompt."""
        inputs = self.submission.get("inputs", {})
        return max([each for each in inputs.values() if isinstance(each, str)] or leaves(inputs), key=len, default="")


class Sample(Value):
    config: dict[str, list[dict[str, Any]]]
    objections: tuple[Objection, ...] = ()
    items: tuple[SampleItem, ...] = ()
    passages: dict[str, str] = {}
    """For a scripted comment: words of the sentence that answers it."""
    stock_drafts: dict[str, str] = {}
    """For items that people type in: the draft for a prompt that contains the key."""


@cache
def samples() -> list[Sample]:
    files = sorted((Path(__file__).parent / "scripts").glob("*.yaml"))
    return [Sample.model_validate(yaml_text.load(file.read_bytes())) for file in files]
