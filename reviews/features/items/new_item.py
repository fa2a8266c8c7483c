"""The new-item form, built from a pipeline's inputs."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.text import slugify

from agents.fields import FieldSpec
from reviews.core import limits
from reviews.core.errors import Refused, path
from reviews.engine import workflow
from reviews.models import Pipeline, Role
from reviews.web.access import MemberRequest, requires
from reviews.web.once import TOKEN_FIELD


class TextField(forms.CharField):
    """Keeps the text as typed. Browsers send each line break as CRLF, which nobody typed."""

    def __init__(self, *, rows: int, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"}) if rows > 1 else forms.TextInput({"dir": "auto"})
        super().__init__(strip=False, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def _control(field: FieldSpec, *, required: bool) -> forms.Field:
    """Its value is text, which `FieldSpec.read` takes."""
    choices = ("Yes", "No") if field.type == "boolean" else field.choices
    if choices:
        options = [(choice, choice) for choice in ("", *choices)]
        return forms.ChoiceField(label=field.title, help_text=field.description, required=required, choices=options)
    hint = "One entry on each line." if field.type == "list" else ""
    rows = 1 if field.type == "number" else 4
    return TextField(label=field.title, help_text=field.description or hint, required=required, rows=rows)


class NewItemForm(forms.Form):
    external_id = forms.CharField(
        label="External id",
        required=False,
        max_length=limits.EXTERNAL_ID,
        help_text="Your own name for it, such as a ticket number. It can be searched and is sent with the webhook.",
    )
    priority = forms.IntegerField(
        required=False,
        min_value=-limits.PRIORITY,
        max_value=limits.PRIORITY,
        help_text="Higher is drafted and reviewed first. The usual is 0.",
    )

    def __init__(self, pipeline: Pipeline, data: QueryDict | None) -> None:
        super().__init__(data)
        self.pipeline = pipeline
        self.entries = pipeline.version.inputs
        self.has_writer = pipeline.version.spec.writer is not None
        rows = 8 if len(self.entries) == 1 else 3
        for entry in self.entries:
            self.fields[f"inputs.{entry.name}"] = TextField(
                label=entry.label if entry.required else f"{entry.label} (optional)",
                help_text=entry.help,
                required=entry.required,
                rows=rows if entry.multiline else 1,
            )
        self.declared = pipeline.version.spec.fields
        for field in self.declared:
            self.fields[f"fields.{field.name}"] = _control(field, required=not (self.has_writer or field.optional))
        if not self.declared:
            self.fields["draft"] = TextField(
                label="Your own draft" if self.has_writer else "Draft to review",
                help_text="It is checked in place of the writer's first draft." if self.has_writer else "",
                required=not self.has_writer,
                rows=10,
            )
        # An admin may have removed an input while the form was open.
        self.dropped = [
            value
            for name, value in (data or {}).items()
            if name.startswith(("inputs.", "fields.", "draft")) and name not in self.fields
        ]

    def input_fields(self) -> list[forms.BoundField]:
        return [self[f"inputs.{entry.name}"] for entry in self.entries]

    def draft_fields(self) -> list[forms.BoundField]:
        return [self[f"fields.{field.name}"] for field in self.declared] or [self["draft"]]

    def has_draft(self) -> bool:
        return any(field.value() for field in self.draft_fields())

    def clean(self) -> None:
        if any(self.dropped):
            raise forms.ValidationError("The pipeline's inputs changed while you typed. Check them and submit again.")

    def submission(self) -> workflow.Submission:
        data = self.cleaned_data
        inputs = {entry.name: data[f"inputs.{entry.name}"] for entry in self.entries}
        typed = ((field, data[f"fields.{field.name}"]) for field in self.declared)
        draft = data.get("draft")
        return workflow.Submission(
            inputs={name: text for name, text in inputs.items() if text},
            external_id=data["external_id"] or None,
            priority=data["priority"] or 0,
            draft=draft if draft is None or draft.strip() or not self.has_writer else None,
            fields={field.name: field.read(text) for field, text in typed if text.strip()} or None,
        )

    def refuse(self, refusal: Refused) -> None:
        names = {path([name]): name for name in self.fields}
        for field, message in refusal.problems:
            self.add_error(names.get(field), message)


@requires(Role.SUBMITTER)
def item_new(request: MemberRequest) -> HttpResponse:
    pipelines = list(request.member.team.pipelines.select_related("current"))
    offered = [pipeline for pipeline in pipelines if not pipeline.archived]
    if slug := request.GET.get("pipeline"):
        pipeline = next((pipeline for pipeline in pipelines if pipeline.slug == slug), None)
        if pipeline is None:
            raise Http404
    elif len(offered) == 1:
        pipeline = offered[0]
    else:
        return render(request, "items/choose_pipeline.html", {"pipelines": offered})

    form = NewItemForm(pipeline, request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            item, created = workflow.submit(request.member, pipeline, form.submission())
        except Refused as refusal:
            form.refuse(refusal)
        else:
            return _accepted(request, form, item.public_id, known=not created)
    context = {"form": form, "pipeline": pipeline, "has_others": offered != [pipeline]}
    return render(request, "items/new.html", context, status=422 if form.errors else 200)


def _accepted(request: MemberRequest, form: NewItemForm, public_id: str, *, known: bool) -> HttpResponse:
    slug = form.pipeline.slug
    another = "another" in request.GET
    if known:
        messages.info(request, "That was submitted before under the same external id, so no new item was made.")
    elif another:
        messages.success(request, "Submitted. Here is the form for the next one.")
    response = redirect(f"{request.path}?pipeline={slug}") if another else redirect("item", public_id)
    # The form's script keeps a copy of the typed text in the browser. This cookie tells it to drop that copy.
    token = slugify(request.POST.get(TOKEN_FIELD, ""))
    response.set_cookie(f"redraft_sent_{slug}", token, path=request.path, samesite="Lax")
    return response
