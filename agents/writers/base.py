"""What every kind of writer has in common."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import Field

from ..background import Example, quote_examples
from ..changes import counterparts
from ..context import Context
from ..faults import LastingFault
from ..fields import FieldSpec, Shape, has_passages, schema_of
from ..models.base import Reply
from ..passages import Region, Span, splice
from ..prompts import about, enclosed, list_comments, list_findings, paragraphs, quote_files
from ..reading import is_json
from ..references import Document, References, quote_passages, quote_whole, titles_of
from ..schemas import json_object
from ..scope import Passage
from ..transcript import Budget, Comment, Content, Draft, Finding, Purpose, Usage
from ..values import Kind, Value

_ONLY_THE_TEXT = "Reply with the complete new text and nothing else: no preface, and no word about the feedback."
_ORDERS: dict[Purpose, str] = {
    "first": "",
    "redraft": "Revise the draft as the reviewer asks, and keep the rest.",
    "rewrite": "Revise the draft so that these problems are gone, and keep the rest.",
    "resample": "The last attempt did not fix these problems. Write it afresh, in other words.",
    "polish": "The draft is acceptable. Polish it with the suggestions that make it better.",
}


class Assignment(Value):
    """What a writer is asked to do. It holds one draft at most, so it does not grow with the rounds."""

    system: str = ""
    task: str
    inputs: dict[str, Any] = {}
    base: Draft | None = None
    scope: tuple[Passage, ...] = ()
    """The only parts of `base` that may change. With none, all of it may."""
    shape: Shape = Shape()
    kept: tuple[str, ...] = ()
    """Fields of `base` that stay as they are, whatever the writer answers."""
    findings: tuple[Finding, ...] = ()
    comments: tuple[Comment, ...] = ()
    purpose: Purpose = "first"
    max_tokens: int | None = None
    temperature: float | None = None
    budget: Budget = Budget()
    """What the item has left. A writer that makes several calls wraps up when it is spent."""
    references: References = References()
    passages: tuple[Document, ...] = ()
    """The parts of the references that fit the task, besides those that it is given whole."""
    examples: tuple[Example, ...] = Field((), exclude_if=lambda examples: not examples)

    @property
    def wanted(self) -> tuple[FieldSpec, ...]:
        """The fields that the writer is asked for."""
        due = {passage.field for passage in self.scope if passage.is_due}
        names = due if self.scope else {field.name for field in self.shape.fields}.difference(self.kept)
        return tuple(field for field in self.shape.fields if field.name in names)

    @property
    def reply_schema(self) -> dict[str, Any] | None:
        return schema_of(self.wanted)

    @property
    def answer(self) -> str:
        """What prompts call the finished work."""
        return "the JSON object" if self.shape.fields else "the text"

    @property
    def prompt(self) -> str:
        """The task, then the draft and its feedback. What never changes comes first, for providers' caches."""
        blocking = list_findings(each for each in self.findings if each.severity == "blocking")
        suggestions = list_findings(each for each in self.findings if each.severity == "suggestion")
        comments = list_comments(self.comments)
        parts = self.base.parts if self.base else {}
        passages = (each for each in self.scope if each.is_due and not each.is_whole_field)
        due = "\n".join(f"- {about(each.field, '')}“{each.span.of(parts[each.field])}”" for each in passages)
        wholes = "".join(f"\n- All of {each.field}" for each in self.scope if each.is_due and each.is_whole_field)
        return paragraphs(
            self.task,
            quote_passages(self.passages),
            quote_examples(self.examples),
            f"The current draft:\n{enclosed('draft', self.base.text)}" if self.base else "",
            quote_files(self.base.files) if self.base else "",
            comments and f"The reviewer's comments, oldest first. They outrank all other feedback:\n{comments}",
            blocking and f"Problems to fix:\n{blocking}",
            suggestions and f"Optional suggestions:\n{suggestions}",
            due and f"Change only these passages; any other change is dropped:\n{due}{wholes}",
            f"{_ORDERS[self.purpose]} {self._form_of_reply}".strip(),
        )

    @property
    def _form_of_reply(self) -> str:
        if not self.shape.fields:
            return "" if self.purpose == "first" else _ONLY_THE_TEXT
        others = " The draft's other fields stay as they are." if self.wanted != self.shape.fields else ""
        keys = "\n".join(f"- {field.wording}" for field in self.wanted)
        return f"Reply with one JSON object and nothing else.{others} Its keys:\n{keys}"

    def values_in(self, reply: str) -> dict[str, Any]:
        """The wanted fields that a reply has. Asked for one text, a model often answers with that text alone."""
        given, wanted = json_object(reply), self.wanted
        is_bare_text = not (given or reply.lstrip().startswith(("{", "[", "```")) or reply.rstrip().endswith("}"))
        if is_bare_text and len(wanted) == 1 and wanted[0].type in ("text", "markdown"):
            return {wanted[0].name: reply}
        # No check follows for fields that nobody declared, so one that changes its type is left as it was.
        taken = (each for each in wanted if each.name in given)
        return {
            each.name: given[each.name] for each in taken if self.shape.is_declared or each.has_type(given[each.name])
        }

    def filled(self, values: Mapping[str, Any]) -> Content:
        """Every field: these, then those of the base, then null."""
        known = {**((self.base and self.base.fields) or {}), **values}
        return Content.of_fields({field.name: known.get(field.name) for field in self.shape.fields})

    def allows(self, field: str, text: str) -> bool:
        """Whether changed passages leave a draft or field: not an empty one, and no JSON that they broke."""
        assert self.base
        must_be_json = not field and self.shape.format == "json" and is_json(self.base.text)
        return bool(text.strip()) and (not must_be_json or is_json(text))

    def spliced(self, replacements: Mapping[Passage, str | None], values: Mapping[str, Any]) -> "Written":
        """The base with new words for passages of the scope, and new values for its whole fields. The rest stays."""
        assert self.base
        wholes = {passage.field for passage in self.scope if passage.is_whole_field}
        texts, placed = {}, dict[Passage, Span]()
        for field, text in self.base.parts.items():
            own = [passage for passage in self.scope if passage.field == field and field not in wholes]
            taken = [each.span.of(text) if (new := replacements.get(each)) is None else new for each in own]
            result, spans = splice(text, [passage.span for passage in own], taken)
            if result != text and self.allows(field, result):
                texts[field] = result
                placed.update(zip(own, spans, strict=True))
        content = self.base.with_parts(texts)
        if wholes:
            content = content.with_fields({name: value for name, value in values.items() if name in wholes})
        parts = content.parts
        placed |= {each: Span(0, len(parts[each.field])) for each in self.scope if each.is_whole_field}
        scope = tuple(Region(*placed.get(passage, passage.span), passage.field) for passage in self.scope)
        # A reviewer's scope binds later rewrites too. One that came from critics is for this rewrite alone.
        is_from_reviewer = self.purpose == "redraft" or self.base.scope
        return Written(**dict(content), scope=scope if is_from_reviewer else ())

    def messages(self, *more: str) -> list[dict[str, Any]]:
        """The prompt as chat messages, with any further paragraphs after it."""
        opening = paragraphs(quote_whole(self.references.whole), self.system)
        system = [{"role": "system", "content": opening}] if opening else []
        return [*system, {"role": "user", "content": paragraphs(self.prompt, *more)}]

    def opening_trace(self) -> list[dict[str, Any]]:
        """The step that shows which references the writer was given, if any."""
        whole = titles_of(self.references.whole)
        titles = ", ".join(dict.fromkeys([*whole, *titles_of(self.passages)]))
        passages = [passage.model_dump() for passage in self.passages]
        return [{"kind": "references", "title": "References", "text": titles, "passages": passages}] if titles else []


class Written(Content):
    scope: tuple[Region, ...] = ()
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
        if assignment.shape.fields and not assignment.wanted:
            return Written(**dict(assignment.filled({})))
        written = self.write(assignment, context)
        values = assignment.values_in(written.text) if assignment.shape.fields else {}
        if assignment.shape.fields:
            written = written.model_copy(update={"text": assignment.filled(values).text, "has_fields": True})
        if not (assignment.base and assignment.scope):
            return written.model_copy(update={"scope": ()})
        held = assignment.spliced(_counterparts(assignment, written), values)
        # A report is about the writer's own version.
        report = written.report if (held.text, held.files) == (written.text, written.files) else {}
        return held.model_copy(update={"report": report, "trace": written.trace, "usage": written.usage})

    def providers(self) -> list[str]:
        """The slugs of the providers that it names, besides the pipeline's own."""
        return []

    def max_calls(self) -> int:
        """The most model calls for one draft. A writer that makes none needs no provider."""
        return 1


def _counterparts(assignment: Assignment, written: Content) -> dict[Passage, str | None]:
    """What the passages that were due have become in the writer's own version."""
    assert assignment.base
    old, values, found = assignment.base.parts, written.fields, dict[Passage, str | None]()
    for field, text in written.parts.items():
        own = [each for each in assignment.scope if each.field == field and not each.is_whole_field]
        # An answer of files alone says nothing of the text.
        if own and text and (values is None or has_passages(values[field])):
            words = counterparts(old[field], text, [each.span for each in own], assignment.shape.format_of(field))
            found |= {each: new for each, new in zip(own, words, strict=True) if each.is_due}
    return found


def draft_text(reply: Reply) -> str:
    """The draft in a reply. A cut-off, refused or empty one raises `LastingFault`."""
    if reply.flaw or not reply.answer:
        raise LastingFault(reply.flaw or "The model asked for a tool instead of writing the draft.")
    # Models sometimes copy the tags in which they were shown the last draft.
    text = reply.answer
    if text.startswith("<draft>") and text.endswith("</draft>"):
        return draft_text(Reply(text.removeprefix("<draft>").removesuffix("</draft>")))
    return text
