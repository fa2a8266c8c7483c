"""What a pipeline asks for: the part of its settings that the loop needs."""

from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from .actions import Write
from .background import LONGEST_QUESTION, question_in
from .critics import parse_critic
from .critics.base import Case, CriticSpec
from .critics.copying import CopyingCritic
from .critics.fields import FieldsCritic
from .fields import FieldSpecs, Shape
from .findings import merge
from .prompts import paragraphs, quote_inputs
from .reading import Format
from .references import BUDGET, Document, References
from .scope import kept_fields
from .templates import Template, render, requirements, variables
from .templates.mistakes import in_single_braces
from .templates.values import is_empty
from .transcript import Budget, Draft, Transcript
from .values import Value, invalid
from .writers import parse_writer
from .writers.base import Assignment, WriterSpec
from .writers.chat import ChatWriter
from .writers.remote import RemoteWriter

FRESH_TEMPERATURE = 0.9


class Brief(Value):
    system: Template = Field("", title="System prompt", description="Who the writer is and what always holds.")
    task: Template = Field(
        "", title="Task", description="What to write. Its {{ variables }} are the pipeline's inputs."
    )
    fields: FieldSpecs = Field(
        (), title="Fields", description="The parts of a draft, such as a subject and a reply. With none it is one text."
    )
    writer: Annotated[SerializeAsAny[WriterSpec] | None, BeforeValidator(parse_writer)] = Field(
        ChatWriter(), title="Writer", description="How drafts are written. With none, submitters send their own."
    )
    max_rewrites: int = Field(
        2, ge=0, le=20, title="Most rewrites", description="How often critics may send a draft back in one round."
    )
    polish: bool = Field(False, title="Polish", description="Give a passing draft one more round for suggestions.")
    max_tokens: int | None = Field(
        None, ge=1, title="Longest draft", description="In tokens; the provider's limit when empty."
    )
    temperature: float | None = Field(
        None, ge=0, le=2, title="Temperature", description="Higher is more varied; the provider's default when empty."
    )
    token_budget: int | None = Field(
        None, ge=1, title="Token budget", description="An item goes to a person once it has used this many tokens."
    )
    cost_budget: Decimal | None = Field(
        None, gt=0, title="Cost budget", description="An item goes to a person once it has cost this many US dollars."
    )
    references: tuple[Document, ...] = Field(
        (), title="References", description="Documents for the writer and the critics."
    )
    reference_budget: int = Field(
        BUDGET,
        ge=200,
        le=1_000_000,
        title="Budget for references",
        description="In tokens. References that fit are given whole; longer ones are searched.",
    )
    max_passages: int = Field(4, ge=1, le=20, title="Most passages", description="How many one search returns.")
    findings_language: str = Field(
        "",
        max_length=60,
        title="Language of findings",
        description="What model critics write in, such as German; the language of their instructions when empty.",
    )

    @model_validator(mode="after")
    def _writer_has_a_task(self) -> Self:
        if self.writer and not self.task.strip():
            raise invalid(("task",), "Say what to write, or set the writer to none.", self.task)
        return self


class Recipe(Brief):
    critics: tuple[Annotated[SerializeAsAny[CriticSpec], BeforeValidator(parse_critic)], ...] = ()
    format: Format = "text"
    shows_examples: bool = False

    @model_validator(mode="after")
    def _critics_differ(self) -> Self:
        slugs = [critic.slug for critic in self.critics]
        for index, slug in enumerate(slugs):
            if slug in slugs[:index]:
                raise invalid(("critics", index), f"The critic “{slug}” is listed twice.", slug)
        return self

    @property
    def shape(self) -> Shape:
        return Shape.model_construct(format=self.format, fields=self.fields)

    @property
    def checks(self) -> tuple[CriticSpec, ...]:
        """The critics, after the built-in checks."""
        fields = [FieldsCritic.model_construct()] if self.fields else []
        copying = [CopyingCritic.model_construct()] if self.shows_examples else []
        return (*fields, *copying, *self.critics)

    @property
    def inputs(self) -> dict[str, bool]:
        """Each input's name, and whether an item must have it."""
        found = requirements(self.task, self.system)
        for critic in self.critics:
            for name, required in critic.requirements().items():
                found[name] = found.get(name, False) or required
        return found

    def budget(self, transcript: Transcript) -> Budget:
        """What the item may still spend."""
        return Budget(tokens=self.token_budget, cost=self.cost_budget).after(transcript.usage)

    def task_for(self, inputs: dict[str, Any]) -> str:
        """The task filled in, and then the inputs that the writer would otherwise never see."""
        unplaced = {name: inputs[name] for name in self._unplaced(inputs)}
        return paragraphs(render(self.task, inputs), quote_inputs(unplaced))

    def for_writer(self, inputs: dict[str, Any]) -> dict[str, Any]:
        """Without those that only critics may see."""
        shown = {*variables(self.task), *variables(self.system), *self._unplaced(inputs)}
        is_remote = isinstance(self.writer, RemoteWriter)
        return {name: value for name, value in inputs.items() if name in shown or is_remote or not self.writer}

    def question(self, inputs: dict[str, Any]) -> str:
        """What is searched for. The task's own words count only where there is no input."""
        return question_in(self.for_writer(inputs)) or self.task[:LONGEST_QUESTION]

    def references_within(self, budget: int | None = None) -> References:
        budget = min(budget or self.reference_budget, self.reference_budget)
        return References.model_construct(documents=self.references, limit=self.max_passages, budget=budget)

    def case(self, transcript: Transcript, draft: Draft) -> Case:
        references = self.references_within(transcript.background.budget)
        return Case(
            task=self.task_for(transcript.inputs),
            inputs=transcript.inputs,
            draft=draft,
            comments=transcript.comments,
            in_task=(*variables(self.task), *self._unplaced(transcript.inputs)),
            system=render(self.system, transcript.inputs),
            references=references,
            found=self._found(transcript, references),
            examples=transcript.background.examples,
            erased_examples=transcript.background.erased_examples,
            format="json" if draft.has_fields else self.format,
            shape=self.shape.of(draft.fields),
            language=self.findings_language,
        )

    def assignment(self, transcript: Transcript, action: Write) -> Assignment:
        base, temperature = action.base, self.temperature
        findings = merge(base.critiques) if base else ()
        if action.purpose == "resample":
            temperature = None if temperature is None else max(temperature, FRESH_TEMPERATURE)
            # A model that is shown the draft copies it again. Text that a person sent or commented on must stay.
            is_untouched = not transcript.rejections and all(draft.origin == "model" for draft in transcript.drafts)
            if is_untouched and not action.scope:
                base = None
        if action.scope:
            findings = tuple(dict.fromkeys(finding for passage in action.scope for finding in passage.findings))
        task = self.task_for(transcript.inputs)
        references = self.references_within(transcript.background.budget)
        asked = "\n".join(comment.text for comment in transcript.comments)
        found = self._found(transcript, references) + (references.search(asked) if asked and not references.fit else ())
        return Assignment(
            system=render(self.system, transcript.inputs),
            task=task,
            inputs=transcript.inputs,
            base=base,
            scope=action.scope,
            shape=self.shape.of(action.base.fields if action.base else None),
            kept=tuple(kept_fields(transcript, base)) if base else (),
            findings=findings,
            comments=transcript.comments,
            purpose=action.purpose,
            max_tokens=self.max_tokens,
            temperature=temperature,
            budget=self.budget(transcript),
            references=references,
            passages=references.beside_whole(found),
            examples=transcript.background.examples,
        )

    def _unplaced(self, inputs: dict[str, Any]) -> list[str]:
        """An input that only a critic uses, such as hidden tests or the expected answer, is kept from the writer."""
        # A remote agent is sent all the inputs beside the task.
        if not self.writer or isinstance(self.writer, RemoteWriter):
            return []
        meant_for_writer = {*in_single_braces(self.task), *in_single_braces(self.system)}
        placed = {*requirements(self.task, self.system), *(self.inputs.keys() - meant_for_writer)}
        return [name for name, value in inputs.items() if name not in placed and not is_empty(value)]

    def _found(self, transcript: Transcript, references: References) -> tuple[Document, ...]:
        if transcript.background.passages is not None:
            return transcript.background.passages
        return () if references.fit else references.search(self.question(transcript.inputs))
