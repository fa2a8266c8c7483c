"""What every kind of writer has in common."""

from abc import abstractmethod
from typing import Any

from ..context import Context
from ..faults import LastingFault
from ..models.base import Reply
from ..prompts import enclosed, list_comments, list_findings, paragraphs
from ..references import Document, References, quote_passages
from ..transcript import Budget, Comment, Content, Draft, Finding, Purpose, Usage
from ..values import Kind, Value

_ONLY_THE_TEXT = "Reply with the complete new text and nothing else: no preface, and no word about the feedback."
_ORDERS: dict[Purpose, str] = {
    "first": "",
    "redraft": f"Revise the draft as the reviewer asks, and keep the rest. {_ONLY_THE_TEXT}",
    "rewrite": f"Revise the draft so that these problems are gone, and keep the rest. {_ONLY_THE_TEXT}",
    "resample": f"The last attempt did not fix these problems. Write it afresh, in other words. {_ONLY_THE_TEXT}",
    "polish": f"The draft is acceptable. Polish it with the suggestions that make it better. {_ONLY_THE_TEXT}",
}


class Assignment(Value):
    """What a writer is asked to do. It holds one draft at most, so it does not grow with the rounds."""

    system: str = ""
    task: str
    inputs: dict[str, Any] = {}
    base: Draft | None = None
    findings: tuple[Finding, ...] = ()
    comments: tuple[Comment, ...] = ()
    purpose: Purpose = "first"
    max_tokens: int | None = None
    temperature: float | None = None
    budget: Budget = Budget()
    """What the item has left. A writer that makes several calls wraps up when it is spent."""
    references: References = References()
    passages: tuple[Document, ...] = ()
    """The parts of the references that fit the task."""

    @property
    def prompt(self) -> str:
        """The task, then the draft and its feedback. What never changes comes first, for providers' caches."""
        blocking = list_findings(each for each in self.findings if each.severity == "blocking")
        suggestions = list_findings(each for each in self.findings if each.severity == "suggestion")
        comments = list_comments(self.comments)
        files = self.base.files if self.base else {}
        return paragraphs(
            self.task,
            quote_passages(self.passages),
            f"The current draft:\n{enclosed('draft', self.base.text)}" if self.base else "",
            *(enclosed("file", f"{path}\n{content}") for path, content in files.items()),
            comments and f"The reviewer's comments, oldest first. They outrank all other feedback:\n{comments}",
            blocking and f"Problems to fix:\n{blocking}",
            suggestions and f"Optional suggestions:\n{suggestions}",
            _ORDERS[self.purpose],
        )

    def messages(self, *more: str) -> list[dict[str, Any]]:
        """The prompt as chat messages, with any further paragraphs after it."""
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": paragraphs(self.prompt, *more)}]

    def opening_trace(self) -> list[dict[str, Any]]:
        """The step that shows which passages the writer was given, if any."""
        titles = ", ".join(dict.fromkeys(passage.title for passage in self.passages))
        passages = [passage.model_dump() for passage in self.passages]
        return [{"kind": "references", "title": "References", "text": titles, "passages": passages}] if passages else []


class Written(Content):
    trace: list[dict[str, Any]] = []
    """The steps that led to it, for the timeline. Each has `kind`, `title` and `text`."""
    usage: Usage | None = None
    """What it spent on models of its own, which the host cannot see. The host logs it as one call."""


class WriterSpec(Kind):
    """A writer's settings and its work."""

    @abstractmethod
    def write(self, assignment: Assignment, context: Context) -> Written:
        """Write one complete draft, or raise a `Fault`."""

    def providers(self) -> list[str]:
        """The slugs of the providers that it names, besides the pipeline's own."""
        return []

    def max_calls(self) -> int:
        """The most model calls for one draft. A writer that makes none needs no provider."""
        return 1


def draft_text(reply: Reply) -> str:
    """The draft in a reply. A cut-off, refused or empty one raises `LastingFault`."""
    if reply.flaw or not reply.answer:
        raise LastingFault(reply.flaw or "The model asked for a tool instead of writing the draft.")
    # Models sometimes copy the tags in which they were shown the last draft.
    text = reply.answer
    if text.startswith("<draft>") and text.endswith("</draft>"):
        return draft_text(Reply(text.removeprefix("<draft>").removesuffix("</draft>")))
    return text
