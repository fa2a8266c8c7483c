"""What every kind of writer has in common."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from ..changes import counterparts
from ..context import Context
from ..faults import LastingFault
from ..models.base import Reply
from ..passages import Span, splice
from ..prompts import enclosed, list_comments, list_findings, paragraphs
from ..reading import Format, is_json
from ..references import Document, References, quote_passages
from ..scope import Passage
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
    scope: tuple[Passage, ...] = ()
    """The only parts of `base` that may change. With none, all of it may."""
    format: Format = "text"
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
        due = "\n".join(f"- “{each.span.of(self.base.text)}”" for each in self.scope if self.base and each.is_due)
        return paragraphs(
            self.task,
            quote_passages(self.passages),
            f"The current draft:\n{enclosed('draft', self.base.text)}" if self.base else "",
            *(enclosed("file", f"{path}\n{content}") for path, content in files.items()),
            comments and f"The reviewer's comments, oldest first. They outrank all other feedback:\n{comments}",
            blocking and f"Problems to fix:\n{blocking}",
            suggestions and f"Optional suggestions:\n{suggestions}",
            due and f"Change only these passages; any other change is dropped:\n{due}",
            _ORDERS[self.purpose],
        )

    def allows(self, text: str) -> bool:
        """Whether changed passages leave a draft: not an empty one, and no JSON that they broke."""
        assert self.base
        return bool(text.strip()) and (self.format != "json" or is_json(text) or not is_json(self.base.text))

    def spliced(self, replacements: Sequence[str | None]) -> "Written":
        """The base with a replacement for each passage of the scope. None keeps a passage."""
        assert self.base
        text, spans = self.base.text, [passage.span for passage in self.scope]
        kept = [span.of(text) for span in spans]
        taken = [old if new is None else new for old, new in zip(kept, replacements, strict=True)]
        result, placed = splice(text, spans, taken)
        if not self.allows(result):
            result, placed = text, tuple(spans)
        is_reviewers = self.purpose == "redraft" or self.base.scope
        return Written(text=result, files=self.base.files, scope=placed if is_reviewers else ())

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
    scope: tuple[Span, ...] = ()
    """As in `Draft`."""
    trace: list[dict[str, Any]] = []
    """The steps that led to it, for the timeline. Each has `kind`, `title` and `text`."""
    usage: Usage | None = None
    """What it spent on models of its own, which the host cannot see. The host logs it as one call."""


class WriterSpec(Kind):
    """A writer's settings and its work."""

    only_writes: ClassVar[bool] = False
    """It does nothing but ask the model, so its work can be begun early and thrown away."""

    @abstractmethod
    def write(self, assignment: Assignment, context: Context) -> Written:
        """Write one complete draft, or raise a `Fault`."""

    def fulfil(self, assignment: Assignment, context: Context) -> Written:
        """What hosts call. Whatever `write` answers, nothing outside the assignment's scope changes."""
        written = self.write(assignment, context)
        if not (assignment.base and assignment.scope):
            return written.model_copy(update={"scope": ()})
        spans = [passage.span for passage in assignment.scope]
        found = counterparts(assignment.base.text, written.text, spans, assignment.format)
        # An answer of files alone says nothing of the text.
        taken = [
            new if each.is_due and written.text else None for each, new in zip(assignment.scope, found, strict=True)
        ]
        held = assignment.spliced(taken)
        # A report is about the writer's own version.
        report = written.report if (held.text, held.files) == (written.text, written.files) else {}
        return held.model_copy(update={"report": report, "trace": written.trace, "usage": written.usage})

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
