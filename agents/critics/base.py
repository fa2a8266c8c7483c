"""What every kind of critic has in common."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from pydantic import Field

from ..background import Example
from ..context import Context
from ..faults import LastingFault
from ..fields import FieldName, Shape, text_of
from ..reading import Format, Reading, read
from ..references import Document, References
from ..templates import requirements
from ..transcript import Comment, Content, Critique, Draft, Finding
from ..values import Kind, Slug, Value


class Case(Value):
    """What a critic is shown."""

    task: str = ""
    inputs: dict[str, Any] = {}
    draft: Draft
    comments: tuple[Comment, ...] = ()
    in_task: tuple[str, ...] = ()
    """The inputs that the task already shows."""
    system: str = ""
    """The writer's system prompt: a source of facts, but not shown to a model that judges."""
    references: References = References()
    found: tuple[Document, ...] = ()
    """The passages that bear on what was asked."""
    examples: tuple[Example, ...] = ()
    """Those that the writer was shown. No model that judges sees them."""
    erased_examples: int = 0
    format: Format = "text"
    shape: Shape = Shape()
    field: str = ""
    """Set when the draft's text is that of this field alone."""
    language: str = ""
    """The one that findings are to be written in, if the pipeline names one."""

    def only(self, names: Sequence[str]) -> "Case":
        """With just these fields of the draft, or with no names all of it. A single field is read as a plain draft."""
        if not names:
            return self
        values = self.draft.fields or {}
        if missing := [name for name in names if name not in values]:
            raise LastingFault(f"It is set to judge the field “{missing[0]}”, which this draft does not have.")
        field = names[0] if len(names) == 1 else ""
        content = Content(text=text_of(values[field])) if field else Content.of_fields({n: values[n] for n in names})
        format = self.shape.format_of(field).replace("code", "text") if field else self.format
        draft = self.draft.model_copy(update={"text": content.text, "has_fields": content.has_fields})
        return self.model_copy(update={"draft": draft, "field": field, "format": format})

    @property
    def subject(self) -> str:
        """What findings call the text."""
        return "field" if self.field else "draft"

    @property
    def reading(self) -> Reading:
        return read(self.draft.text, self.format)

    @property
    def passages(self) -> tuple[Document, ...]:
        """Of references too long to be given whole: what bears on the question, and then what bears on the draft."""
        references = self.references
        return () if references.fit else references.beside_whole(self.found + references.search(self.draft.plain_text))

    @property
    def values(self) -> dict[str, Any]:
        """What a critic's templates may use."""
        return {**self.inputs, "task": self.task, "output": self.draft.labelled_text}


class CriticSpec(Kind):
    """A critic's settings and its check."""

    free: ClassVar[bool] = False
    """It is quick and makes no outside call, so it runs before the others."""
    verifier: ClassVar[bool] = False
    """It checks facts, so its findings outweigh a model's opinion."""
    checks_reports: ClassVar[bool] = False
    """It tests what the writer reports, and so wants `Context.false_claim_rate`."""

    slug: Slug = Field(title="Slug", description="The short name by which pipelines refer to this critic.")
    name: str = Field("", max_length=200, title="Name", description="What reviewers see; the slug when empty.")
    blocking: bool = Field(
        True, title="Blocking", description="When off, the critic only advises: all its findings are suggestions."
    )
    fields: tuple[FieldName, ...] = Field(
        (), title="Only these fields", description="For drafts with fields. It judges all of the draft when empty."
    )

    @abstractmethod
    def check(self, case: Case, context: Context) -> Critique:
        """Judge one draft, or raise a `Fault`. Call it through `run_critic`."""

    def view(self, case: Case) -> Case:
        """The part of the case that `check` is given."""
        return case.only(self.fields)

    def named_fields(self) -> list[str]:
        """Those that a draft must have for this critic to run."""
        return list(self.fields)

    def templates(self) -> list[str]:
        """The settings that are filled in from the item."""
        return []

    def requirements(self) -> dict[str, bool]:
        """The item's inputs that it reads, and whether each is required."""
        found = requirements(*self.templates())
        return {name: required for name, required in found.items() if name not in ("task", "output")}

    def variables(self) -> list[str]:
        return list(self.requirements())

    def providers(self) -> list[str]:
        """The slugs of the providers that it names."""
        return []

    def max_calls(self) -> int:
        """The most model calls in one check. A critic that makes none still runs when the budget is spent."""
        return 0

    def wants_polish(self) -> bool:
        """Whether its suggestions earn a polishing round in any pipeline."""
        return False

    def critique(self, findings: Iterable[Finding], **details: Any) -> Critique:
        """The critique that these findings amount to."""
        findings = tuple(findings)
        fails = any(finding.severity == "blocking" for finding in findings)
        return Critique(critic=self.slug, outcome="fail" if fails else "pass", findings=findings, **details)

    def error(self, cause: str, **details: Any) -> Critique:
        return Critique(critic=self.slug, outcome="error", error=cause, **details)
