"""The import pages. An upload is seen only by the person who made it."""

from datetime import timedelta

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from reviews.core.errors import Conflict, Invalid, Refused
from reviews.models import Role, Worker
from reviews.models.imports import Import
from reviews.web.access import MemberRequest, requires

from . import uploads
from .checking import Report
from .forms import OptionsForm, UploadForm


@requires(Role.SUBMITTER)
@require_http_methods(["GET", "HEAD", "POST"])
def item_import(request: MemberRequest) -> HttpResponse:
    data = (request.POST, request.FILES) if request.method == "POST" else ()
    form = UploadForm(request.member.team, *data, initial={"pipeline": request.GET.get("pipeline")})
    if form.is_valid():
        upload = uploads.receive(request.member, form.cleaned_data["pipeline"], form.cleaned_data["file"])
        return redirect("import_detail", upload.public_id)
    recent = request.member.imports.select_related("pipeline").defer("report").order_by("-id")[:10]
    return render(request, "imports/upload.html", {"form": form, "recent": recent}, status=422 if data else 200)


@requires(Role.SUBMITTER)
@require_http_methods(["GET", "HEAD", "POST"])
def import_detail(request: MemberRequest, public_id: str) -> HttpResponse:
    upload = get_object_or_404(request.member.imports.select_related("pipeline__current"), public_id=public_id)
    report = Report(**upload.report)
    if request.method == "POST":
        return _act(request, upload, report)
    context = {"upload": upload, "report": report, "unattended": _unattended(upload)}
    if request.htmx and "stage" in request.GET:
        if request.GET["stage"] != upload.stage:
            return HttpResponseClientRefresh()
        return render(request, "imports/progress.html", context)
    if upload.stage == Import.Stage.READY:
        return render(request, "imports/preview.html", {**context, "form": OptionsForm(upload, report)})
    return render(request, "imports/status.html", context)


def _unattended(upload: Import) -> bool:
    """Whether it waits for a worker, and none has shown a sign of life for a minute."""
    waiting = upload.stage in (Import.Stage.CHECKING, Import.Stage.IMPORTING)
    return waiting and not Worker.objects.filter(seen_at__gt=timezone.now() - timedelta(minutes=1)).exists()


def _act(request: MemberRequest, upload: Import, report: Report) -> HttpResponse:
    try:
        match request.POST.get("action"):
            case "stop":
                uploads.stop(upload)
            case "resume":
                uploads.resume(upload)
            case "discard":
                uploads.discard(upload)
                return redirect("item_import")
            case _:
                _change_or_start(request, upload, OptionsForm(upload, report, request.POST))
    except Refused as refusal:
        messages.error(request, refusal.message)
    return redirect("import_detail", upload.public_id)


def _change_or_start(request: MemberRequest, upload: Import, form: OptionsForm) -> None:
    """Only what the preview showed is imported: changed choices get a new preview first."""
    starting = request.POST.get("action") == "start"
    if request.POST.get("check") != upload.check_id:
        raise Conflict("The preview has changed meanwhile. Look at it again.")
    if not form.is_valid():
        raise Invalid(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in form.errors.items()))
    if starting and not form.has_changed():
        uploads.start(upload, skip_bad_rows="skip_bad_rows" in request.POST)
        return
    uploads.change(upload, form.options())
    if starting:
        messages.info(request, "Nothing is imported yet. Look at the preview with your changes first.")
