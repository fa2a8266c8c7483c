"""What a critic or a pipeline is tried on: typed text, or a past item."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import QueryDict

from agents.critics.base import Case, CriticSpec
from agents.faults import LastingFault
from agents.transcript import Content, Draft
from reviews.core import limits
from reviews.core.errors import Invalid
from reviews.core.specs import InputSpec
from reviews.core.values import normalize_newlines
from reviews.engine.workflow.submitting import missing_inputs
from reviews.engine.workflow.transcripts import transcript_of
from reviews.models import Item, Pipeline, Team
from reviews.web.forms import PlainForm
from reviews.web.hints import provider_choices

from .trials import Subject

RECENT_ITEMS = 30


def _text(label: str, rows: int) -> forms.CharField:
    widget = forms.Textarea({"rows": rows, "class": "grows", "dir": "auto"})
    return forms.CharField(label=label, required=False, max_length=limits.TEXT, widget=widget)


def _recent(items: QuerySet[Item]) -> list[tuple[str, str]]:
    return list(items.values_list("public_id", "title")[:RECENT_ITEMS])


def _item_choices(typed: str, items: list[tuple[str, str]]) -> list[Any]:
    return [("", typed), ("A past item", items)] if items else [("", typed)]


class TryForm(PlainForm):
    use_required_attribute = False

    try_item = forms.ChoiceField(label="Try it on", required=False)
    try_draft = _text("Draft", 4)
    try_task = _text("Its task (optional)", 1)
    try_using = forms.ChoiceField(label="Pipeline or provider", required=False)

    def __init__(self, team: Team, critic: CriticSpec | None, data: QueryDict | None = None, **options: Any) -> None:
        super().__init__(data, **options)
        self.inputs = critic.requirements() if critic else {}
        self.items = team.items.filter(kind=Item.Kind.DRAFT).exclude(shown=None).order_by("-id")
        self.pipelines = {each.slug: each for each in team.pipelines.filter(archived=False).select_related("current")}
        asked = str((data or self.initial).get("try_item", ""))
        named = self.items.filter(public_id=asked) if limits.is_storable(asked) else self.items.none()
        listed = dict([*named.values_list("public_id", "title"), *_recent(self.items)])
        self.offer("try_item", _item_choices("Text that I paste", list(listed.items())))
        users_first = sorted(
            self.pipelines.values(), key=lambda each: not (critic and critic.slug in each.version.spec.critics)
        )
        groups = {
            "A pipeline, with its references": [(f"pipeline:{each.slug}", each.name) for each in users_first],
            "A provider": [(f"provider:{each.value}", each.label) for each in provider_choices(team)],
        }
        self.offer("try_using", [group for group in groups.items() if group[1]])
        self.drafted = {f"try_field-{name}": name for name in (critic.named_fields() if critic else ())}
        for key, name in self.drafted.items():
            self.fields[key] = _text(f"The field “{name}”", 2)
        for name in self.inputs:
            self.fields[f"try_input-{name}"] = _text(f"The input “{name}”", 1)

    @property
    def source(self) -> forms.BoundField:
        return self["try_item"]

    @property
    def pasted(self) -> list[forms.BoundField]:
        inputs = (f"try_input-{name}" for name in self.inputs)
        return [self[name] for name in (*(self.drafted or ["try_draft"]), "try_task", *inputs, "try_using")]

    def clean(self) -> None:
        given = self.cleaned_data
        if given.get("try_item") != "":
            return
        for name, required in self.inputs.items():
            if required and given.get(f"try_input-{name}") == "":
                self.add_error(f"try_input-{name}", "The critic needs this input.")
        if not self.drafted and given.get("try_draft") == "":
            self.add_error("try_draft", "Paste a draft to check.")

    def subject(self) -> Subject:
        given = {name: normalize_newlines(text) for name, text in self.cleaned_data.items()}
        if item := self.items.filter(public_id=given["try_item"]).first():
            return _subject_of(item)
        inputs = {name: given[f"try_input-{name}"] for name in self.inputs}
        fields = {name: given[key] for key, name in self.drafted.items()}
        content = Content.of_fields(fields) if fields else Content(text=given["try_draft"])
        case = Case(task=given["try_task"], inputs=inputs, draft=Draft(number=1, **dict(content)))
        what, _, slug = given["try_using"].partition(":")
        if what != "pipeline":
            return Subject(case, slug, "")
        version = self.pipelines[slug].version
        spec, references = version.spec, version.recipe.references_within()
        case = case.model_copy(update={"found": () if references.fit else references.search(case.task)})
        case = case.model_copy(update={"references": references, "format": spec.format, "shape": spec.shape})
        return Subject(case, spec.provider, spec.model)


class InputsForm(forms.Form):
    """For a pipeline. It is never bound, since what it asks for changes with the form around it."""

    use_required_attribute = False

    def __init__(self, pipeline: Pipeline | None, inputs: Sequence[InputSpec], sent: QueryDict | None = None) -> None:
        super().__init__(initial=sent.dict() if sent else {})
        self.inputs = inputs
        self.items = pipeline.items.order_by("-id") if pipeline else Item.objects.none()
        choices = _item_choices("Inputs that I type", _recent(self.items))
        self.fields["try_item"] = forms.ChoiceField(label="Try it on", required=False, choices=choices)
        self.fields |= {f"try_input-{entry.name}": _text(entry.label, 2) for entry in inputs}

    @property
    def boxes(self) -> list[forms.BoundField]:
        return [self[f"try_input-{entry.name}"] for entry in self.inputs]

    def subject(self) -> tuple[dict[str, Any], Item | None]:
        """The inputs, and the item that they are from."""
        typed = {
            entry.name: normalize_newlines(self.initial.get(f"try_input-{entry.name}", "")) for entry in self.inputs
        }
        chosen = self.initial.get("try_item", "")
        item = self.items.filter(public_id=chosen).first() if chosen.isalnum() else None
        inputs = item.inputs if item else typed
        limits.check(inputs, field="inputs")
        if missing := missing_inputs(self.inputs, inputs):
            raise Invalid(f"{'That item lacks' if item else 'Type'} the input “{missing[0]}”.")
        return inputs, item


def _subject_of(item: Item) -> Subject:
    """The draft that the item's reviewer was shown, with the model that its pipeline uses now."""
    assert item.shown
    assert item.pipeline
    transcript, spec = transcript_of(item), item.pipeline.version.spec
    draft = next(draft for draft in transcript.drafts if draft.number == item.shown.number)
    try:
        case = item.pinned.recipe.case(transcript, draft.model_copy(update={"critiques": ()}))
    except LastingFault as fault:
        raise Invalid(str(fault)) from None
    return Subject(case, spec.provider, spec.model, item)
