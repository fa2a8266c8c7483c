"""The new-item form, built from a pipeline's inputs."""

import hashlib
import json
import secrets
from typing import Any

from django import forms
from django.contrib import messages
from django.core.cache import cache
from django.db import transaction
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from reviews.core import limits
from reviews.core.errors import Refused, path
from reviews.engine import workflow
from reviews.models import Membership, Pipeline, Role
from reviews.web.access import MemberRequest, requires

REMEMBERED_SECONDS = 24 * 60 * 60


class TextField(forms.CharField):
    """Keeps the text as typed. Browsers send each line break as CRLF, which nobody typed."""

    def __init__(self, *, rows: int, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"}) if rows > 1 else forms.TextInput({"dir": "auto"})
        super().__init__(strip=False, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class NewItemForm(forms.Form):
    once = forms.RegexField(r"\A[0-9a-f]{64}\Z", widget=forms.HiddenInput, required=False, initial=secrets.token_hex)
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
        super().__init__(data, label_suffix="")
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
        self.fields["draft"] = TextField(
            label="Your own draft" if self.has_writer else "Draft to review",
            help_text="It is checked in place of the writer's first draft." if self.has_writer else "",
            required=not self.has_writer,
            rows=10,
        )
        # An admin may have removed an input while the form was open.
        self.dropped = [
            value for name, value in (data or {}).items() if name.startswith("inputs.") and name not in self.fields
        ]

    def input_fields(self) -> list[forms.BoundField]:
        return [self[f"inputs.{entry.name}"] for entry in self.entries]

    def clean(self) -> None:
        if any(self.dropped):
            raise forms.ValidationError("The pipeline's inputs changed while you typed. Check them and submit again.")

    def submission(self) -> workflow.Submission:
        data = self.cleaned_data
        inputs = {entry.name: data[f"inputs.{entry.name}"] for entry in self.entries}
        return workflow.Submission(
            inputs={name: text for name, text in inputs.items() if text},
            external_id=data["external_id"] or None,
            priority=data["priority"] or 0,
            draft=data["draft"] if data["draft"].strip() or not self.has_writer else None,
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
            public_id, known = _submit_once(request.member, form)
        except Refused as refusal:
            form.refuse(refusal)
        else:
            return _accepted(request, form, public_id, known=known)
    context = {"form": form, "pipeline": pipeline, "has_others": offered != [pipeline]}
    return render(request, "items/new.html", context, status=422 if form.errors else 200)


def _accepted(request: MemberRequest, form: NewItemForm, public_id: str, *, known: bool) -> HttpResponse:
    slug = form.pipeline.slug
    another = "another" in request.POST
    if known:
        messages.info(request, "That was submitted before under the same external id, so no new item was made.")
    elif another:
        messages.success(request, "Submitted. Here is the form for the next one.")
    response = redirect(f"{request.path}?pipeline={slug}") if another else redirect("item", public_id)
    # The form's script keeps a copy of the typed text in the browser. This cookie tells it to drop that copy.
    response.set_cookie(f"redraft_sent_{slug}", form.cleaned_data["once"], path=request.path, samesite="Lax")
    return response


@transaction.atomic
def _submit_once(member: Membership, form: NewItemForm) -> tuple[str, bool]:
    """The item's id, and whether its external id was known. The same form sent twice gives the same item."""
    submission = form.submission()
    sent = [member.pk, form.pipeline.pk, form.cleaned_data["once"] or secrets.token_hex(), submission.model_dump()]
    key = f"item-form:{hashlib.sha256(json.dumps(sent).encode()).hexdigest()}"
    # On a double click, the second request waits at this lock and then finds the first one's key.
    # The cache is a database table, so that key commits together with the item.
    Membership.objects.select_for_update(no_key=True).get(pk=member.pk)
    if public_id := cache.get(key):
        return public_id, False
    item, created = workflow.submit(member, form.pipeline, submission)
    cache.set(key, item.public_id, REMEMBERED_SECONDS)
    return item.public_id, not created
