"""What every kind of critic has in common."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

from pydantic import Field

from ..context import Context
from ..reading import Format, Reading, read
from ..references import Document, References
from ..templates import requirements
from ..transcript import Comment, Critique, Draft, Finding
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
    format: Format = "text"
    language: str = ""
    """The one that findings are to be written in, if the pipeline names one."""

    @property
    def reading(self) -> Reading:
        return read(self.draft.text, self.format)

    @property
    def passages(self) -> tuple[Document, ...]:
        """The parts of the references that bear on the task, and then those that bear on the draft."""
        return tuple(dict.fromkeys(self.references.search(self.task) + self.references.search(self.draft.text)))

    @property
    def values(self) -> dict[str, Any]:
        """What a critic's templates may use."""
        return {**self.inputs, "task": self.task, "output": self.draft.text}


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

    @abstractmethod
    def check(self, case: Case, context: Context) -> Critique:
        """Judge one draft, or raise a `Fault`. Call it through `run_critic`."""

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
