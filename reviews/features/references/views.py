"""The team's references, one of them, and the progress of an upload."""

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from reviews.core.errors import Refused
from reviews.core.text import drafts
from reviews.engine.config import references
from reviews.engine.steps.workers import live_workers
from reviews.models import Role
from reviews.models.references import Drop, Reference
from reviews.web.access import MemberRequest, requires
from reviews.web.editor import announce, entry_named

from . import drops

PAGE = 100
RENDERED_CHARACTERS = 200_000


class SettingsForm(forms.Form):
    title = forms.CharField(max_length=200)
    rules = forms.BooleanField(required=False)


@requires(Role.ADMIN)
def index(request: MemberRequest) -> HttpResponse:
    team = request.member.team
    pipelines = team.pipelines.filter(archived=False).select_related("current")
    if request.method == "POST":
        if not (files := request.FILES.getlist("files")):
            messages.error(request, "Choose one or more files first.")
            return redirect("references")
        pipeline = entry_named(pipelines, slug) if (slug := request.POST.get("pipeline")) else None
        return redirect("reference_drop", drops.receive(request.member, files, pipeline=pipeline).public_id)
    listed = team.references.select_related("current").defer("current__config").order_by("archived", "name")
    page = Paginator(listed, PAGE).get_page(request.GET.get("page"))
    rows = [(each, [one for one in pipelines if each.slug in one.version.spec.team_references]) for each in page]
    return render(request, "references/index.html", {"page": page, "rows": rows, "pipelines": pipelines})


@requires(Role.ADMIN)
@require_safe
def drop(request: MemberRequest, public_id: str) -> HttpResponse:
    found = get_object_or_404(Drop, team=request.member.team, public_id=public_id)
    files = found.files.defer("content").select_related("reference")
    context = {
        "drop": found,
        "files": files,
        "any_read": any(file.reference for file in files),
        "no_worker": not (found.done or live_workers().exists()),
    }
    return render(request, "references/drop.html", context)


@requires(Role.VIEWER)
def detail(request: MemberRequest, slug: str) -> HttpResponse:
    """Anyone in the team may read what drafts are written from."""
    reference = get_object_or_404(request.member.team.references, slug=slug)
    if request.method == "POST":
        if not request.member.is_admin:
            raise PermissionDenied("Only an admin can change a reference.")
        return _change(request, reference)
    versions = list(reference.versions.defer("config").select_related("author").order_by("-number"))
    version = next((each for each in versions if str(each.number) == request.GET.get("version")), versions[0])
    page = Paginator(version.spec.documents, 20).get_page(request.GET.get("page"))
    context = {
        "reference": reference,
        "version": version,
        "versions": versions,
        "page": page,
        "documents": [(each, drafts.render(each.text, _format_of(each.text))) for each in page],
        "pipelines": references.users_of(reference),
    }
    return render(request, "references/reference.html", context)


def _format_of(text: str) -> str:
    return "markdown" if len(text) <= RENDERED_CHARACTERS else "text"


def _change(request: MemberRequest, reference: Reference) -> HttpResponse:
    member, action = request.member, request.POST.get("do")
    form = SettingsForm(request.POST)
    try:
        if action == "replace" and (files := request.FILES.getlist("files")[:1]):
            return redirect("reference_drop", drops.receive(member, files, replaces=reference).public_id)
        if action in ("archive", "unarchive"):
            references.set_archived(reference, action == "archive", actor=member.user)
        elif action == "save" and form.is_valid():
            config = reference.version.spec.model_dump(mode="json") | form.cleaned_data
            if len(config["documents"]) == 1:
                config["documents"][0]["title"] = config["title"]
            announce(request, references.save_reference(member.team, config, actor=member.user))
        elif action == "replace":
            messages.error(request, "Choose a file first.")
        else:
            messages.error(request, "Give it a title of up to 200 characters.")
    except Refused as refusal:
        messages.error(request, refusal.message)
    return redirect("reference", reference.slug)
