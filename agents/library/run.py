"""`reflect()`: do what the loop says until a person is due."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .. import edits
from ..actions import AskHuman, Criticise, Write
from ..background import Background
from ..context import Context
from ..critics import parse_critic, run_critic
from ..critics.base import CriticSpec
from ..critics.modelled import ModelCritic
from ..faults import Fault, LastingFault
from ..loop import next_action
from ..models.base import Model
from ..outbound import Outbound
from ..recipe import Recipe
from ..scope import commented, locked_fields, with_place
from ..templates import literal
from ..transcript import Comment, Content, Critique, Draft, Rejection, Transcript, Usage
from ..writers.base import Assignment, WriterSpec
from .calls import LoggedModel, Retries
from .functions import CriticFunction, FunctionCritic, FunctionWriter, WriterFunction
from .results import Approve, Call, Decline, Failed, Reject, Result

Review = Callable[[Result], Approve | Reject | Decline]


def reflect(
    task: str = "",
    *,
    writer: Model | WriterFunction | WriterSpec | Mapping[str, Any] | str | None = "chat",
    critics: Iterable[CriticSpec | Mapping[str, Any] | CriticFunction] = (),
    model: Model | None = None,
    models: Mapping[str, Model] | None = None,
    system: str = "",
    inputs: Mapping[str, Any] | None = None,
    draft: str | Mapping[str, Any] | None = None,
    review: Review | None = None,
    retries: int = 3,
    backoff: float = 1.0,
    outbound: Outbound | None = None,
    signing_secret: str = "",
    secrets: Mapping[str, str] | None = None,
    **settings: Any,
) -> Result:
    """Write, check and rewrite until the critics pass the draft or the loop stops, and return the best draft.

    `writer` is a model, a function from the prompt to the text, a kind of writer that uses `model`, or None to
    check `draft` only. A critic is a spec, its mapping, or a function from the text to its problems; one that names
    a model gets it from `models`. `task` and `system` are templates when `inputs` is given, and plain text otherwise.
    `review` is the person's step. `settings` are a pipeline's other keys, such as `max_rewrites`, or `fields`,
    with which a draft is a mapping.

    Bad settings raise `ValueError` before any call. A writer or provider that fails for good raises `Failed`.
    """
    if isinstance(writer, Model):
        if model not in (None, writer):
            raise ValueError("The writer is a model already. Pass a critic's own model in models.")
        model, writer = writer, "chat"
    elif callable(writer):
        writer = FunctionWriter(function=writer)
    if inputs is None:
        task, system = literal(task), literal(system)
    specs = [_critic(critic, number) for number, critic in enumerate(critics, 1)]
    recipe = Recipe.model_validate({"task": task, "system": system, "writer": writer, "critics": specs, **settings})
    if missing := [name for name, required in recipe.inputs.items() if required and name not in (inputs or {})]:
        raise ValueError(f"These inputs are missing: {', '.join(missing)}.")
    if draft is None and not recipe.writer:
        raise ValueError("Give a writer, or a draft to check.")

    def find_model(provider: str, name: str) -> Model:
        found = (models or {}).get(name or provider) if name or provider else model
        if found is None:
            raise ValueError(f"Pass “{name or provider}” in models." if name or provider else "Pass a model.")
        return found

    if recipe.writer and recipe.writer.max_calls():
        find_model("", "")
    for spec in specs:
        if isinstance(spec, ModelCritic):
            find_model(spec.provider, spec.model)
    context = Context(find_model, outbound or Outbound(), signing_secret, lambda name: (secrets or {}).get(name, ""))
    run = Run(recipe, dict(inputs or {}), context, Retries(retries, backoff))
    if isinstance(draft, str) and recipe.fields:
        raise ValueError("With fields, give the draft as a mapping.")
    if draft is not None:
        content = Content(text=draft) if isinstance(draft, str) else edits.submitted(draft, recipe.shape)
        run.add(content, origin="submitted")
    try:
        return run.until_decided(review)
    except Failed:
        raise
    except Fault as fault:
        raise Failed(str(fault), run.transcript, tuple(run.calls)) from fault


def _critic(critic: CriticSpec | Mapping[str, Any] | CriticFunction, number: int) -> CriticSpec:
    if callable(critic):
        return FunctionCritic(slug=f"function-{number}", name=getattr(critic, "__name__", ""), function=critic)
    if isinstance(critic, Mapping):
        return parse_critic({"slug": f"{critic.get('kind')}-{number}", **critic})
    return parse_critic(critic)


def _placed(comment: Comment, draft: Draft) -> Comment:
    with suppress(ValueError):
        return with_place(comment, draft) if draft.has_fields else comment
    return comment


class Run:
    def __init__(self, recipe: Recipe, inputs: dict[str, Any], context: Context, retries: Retries) -> None:
        self.recipe, self.inputs, self.context, self.retries = recipe, inputs, context, retries
        self.drafts: dict[int, Draft] = {}
        self.traces: dict[int, list[dict[str, Any]]] = {}
        self.rejections: list[Rejection] = []
        self.calls: list[Call] = []
        self.background = Background()

    @property
    def transcript(self) -> Transcript:
        usage = Usage()
        for call in self.calls:
            usage = usage.plus(call.input_tokens, call.output_tokens, call.cost)
        drafts, rejections = tuple(self.drafts.values()), tuple(self.rejections)
        return Transcript(
            inputs=self.inputs, drafts=drafts, rejections=rejections, usage=usage, background=self.background
        )

    def add(self, content: Content, **fields: Any) -> Draft:
        draft = Draft(number=len(self.drafts) + 1, **dict(content), **fields)
        self.drafts[draft.number] = draft
        return draft

    def until_decided(self, review: Review | None) -> Result:
        while True:
            ask = self._until_person()
            result = Result("in_review", ask.reason, ask.draft, self.transcript, tuple(self.calls), dict(self.traces))
            if review is None:
                return result
            match review(result):
                case Approve() as approve:
                    draft = self._edit(ask.draft, approve.text, approve.fields)
                    edits.require_valid(draft, self.recipe.shape)
                    reason = ask.reason if draft == ask.draft else "unchecked"
                    return replace(result, state="approved", reason=reason, draft=draft, transcript=self.transcript)
                case Decline():
                    return replace(result, state="declined")
                case Reject() as reject:
                    self._reject(self._edit(ask.draft, None, reject.fields), reject)
                    if not self.recipe.writer:
                        return replace(result, state="awaiting_revision", transcript=self.transcript)
                case other:
                    raise TypeError(f"review must return Approve(), Reject(comment) or Decline(), not {other!r}.")

    def writing_context(self, assignment: Assignment) -> Context:
        return self._context("writer")

    def _edit(self, draft: Draft, text: str | None, fields: Mapping[str, Any] | None) -> Draft:
        """The person's edit as a new draft, or the draft itself when they changed nothing."""
        if draft.has_fields and text not in (None, draft.text):
            raise ValueError("This draft has fields. Edit it with fields={...}.")
        edit = edits.edited(draft, fields, self.recipe.shape) if fields else draft.edited(text or draft.text)
        return draft if edit.text == draft.text else self.add(edit, origin="human", parent=draft.number)

    def _reject(self, draft: Draft, reject: Reject) -> None:
        locked = sorted(locked_fields(self.transcript)) if reject.locked is None else reject.locked
        comments = tuple(_placed(comment, draft) for comment in reject.all_comments)
        if unknown := {*locked, *(comment.field for comment in comments)} - {"", *draft.parts}:
            raise ValueError(f"The draft has no field “{min(unknown)}”.")
        scoped = reject.scope != "all" and bool(commented(draft, comments, self.recipe.shape))
        rejection = Rejection(
            draft=draft.number, latest=len(self.drafts), comments=comments, scoped=scoped, locked=tuple(locked)
        )
        self.rejections.append(rejection)

    def _until_person(self) -> AskHuman:
        while not isinstance(action := next_action(self.recipe, self.transcript), AskHuman):
            if isinstance(action, Criticise):
                self._criticise(action)
            else:
                assert isinstance(action, Write)
                self._write(action)
        return action

    def _write(self, action: Write) -> None:
        writer, assignment = self.recipe.writer, self.recipe.assignment(self.transcript, action)
        assert writer
        start = time.monotonic()
        written = self.retries.run(lambda: writer.fulfil(assignment, self.writing_context(assignment)))
        if used := written.usage:
            seconds = time.monotonic() - start
            self.calls.append(Call("writer", writer.kind, seconds, used.input_tokens, used.output_tokens, used.cost))
        parent = action.base.number if action.base else None
        draft = self.add(written.content, purpose=action.purpose, parent=parent, scope=written.scope)
        self.traces[draft.number] = written.trace

    def _criticise(self, action: Criticise) -> None:
        case = self.recipe.case(self.transcript, action.draft)

        def check(spec: CriticSpec) -> Critique:
            try:
                return self.retries.run(lambda: run_critic(spec, case, self._context(spec.slug)))
            except LastingFault as fault:
                return spec.error(str(fault))

        if action.critics[0].free:
            critiques = tuple(map(check, action.critics))
        else:
            critiques = tuple(self.context.side_by_side(check, action.critics))
        draft = action.draft
        self.drafts[draft.number] = draft.model_copy(update={"critiques": draft.critiques + critiques})

    def _context(self, by: str) -> Context:
        def model(provider: str, name: str) -> Model:
            return LoggedModel(self.context.model(provider, name), by, self.calls, self.retries)

        return replace(self.context, model=model)
