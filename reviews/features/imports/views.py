"""The import pages. Once an import is started, the whole team can follow it."""

from datetime import timedelta
from pathlib import PurePosixPath
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_safe
from django_htmx.http import HttpResponseClientRefresh

from reviews.core.errors import Conflict, Invalid, Refused
from reviews.core.tables.table import MAX_ROWS
from reviews.models import Role, State, Worker
from reviews.models.imports import Import
from reviews.web.access import MemberRequest, requires
from reviews.web.downloads import CSV, download
from reviews.web.sheets import XLSX

from . import sheet, uploads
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
    recent = Import.objects.seen_by(request.member).recent(30)
    return render(request, "imports/upload.html", {"form": form, "recent": recent}, status=422 if data else 200)


@requires(Role.VIEWER)
@require_http_methods(["GET", "HEAD", "POST"])
def import_detail(request: MemberRequest, public_id: str) -> HttpResponse:
    member = request.member
    upload = get_object_or_404(Import.objects.seen_by(member).select_related("pipeline__current"), public_id=public_id)
    report = Report(**upload.report)
    is_theirs = member.is_admin or (member.can_submit and upload.member_id == member.pk)
    if request.method == "POST":
        if not is_theirs:
            raise PermissionDenied("Only the person who imported this file, or an admin, can change the import.")
        return _act(request, upload, report)
    context = {"upload": upload, "report": report, "is_theirs": is_theirs}
    is_poll = request.htmx and "stage" in request.GET
    if is_poll:
        if request.GET["stage"] != upload.stage:
            return HttpResponseClientRefresh()
        return render(request, "imports/progress.html", context | _progress(upload, report))
    context["cancelled"] = upload.items().filter(state=State.CANCELLED).count()
    if upload.stage == Import.Stage.READY:
        return render(request, "imports/preview.html", context | {"form": OptionsForm(upload, report)})
    return render(request, "imports/status.html", context | _progress(upload, report))


@requires(Role.VIEWER)
@require_safe
def import_download(request: MemberRequest, public_id: str) -> HttpResponseBase:
    upload = get_object_or_404(Import.objects.seen_by(request.member), public_id=public_id)
    name = f"{PurePosixPath(upload.name).stem}-reviewed"
    try:
        if upload.stage not in (Import.Stage.STOPPED, Import.Stage.DONE):
            raise Conflict("The sheet can be downloaded once the rows are imported.")
        if request.GET.get("format") == "csv":
            return download(sheet.sheet_of(upload).as_csv(), f"{name}.csv", CSV)
        return download(sheet.sheet_of(upload).as_workbook(), f"{name}.xlsx", XLSX)
    except Refused as refusal:
        messages.error(request, refusal.message)
        return redirect("import_detail", upload.public_id)


def _progress(upload: Import, report: Report) -> dict[str, Any]:
    shares = sheet.shares(upload)
    numbers = {share.state: share.number for share in shares}
    waiting = 0 if upload.stage == Import.Stage.DONE else report.new - upload.created
    return {
        "unattended": _unattended(upload),
        "shares": shares,
        "numbers": numbers,
        "waiting": waiting,
        "total": sum(numbers.values()) + waiting,
    }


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
                uploads.resume(request.member, upload, first=_first(request))
            case "drop_rest":
                uploads.drop_rest(upload)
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
        uploads.start(upload, skip_bad_rows="skip_bad_rows" in request.POST, first=_first(request))
        return
    uploads.change(upload, form.options())
    if starting:
        messages.info(request, "Nothing is imported yet. Look at the preview with your changes first.")


def _first(request: MemberRequest) -> int | None:
    """How many rows to import for now, if not all."""
    try:
        return forms.IntegerField(min_value=1, max_value=MAX_ROWS, required=False).clean(request.POST.get("first"))
    except forms.ValidationError:
        raise Invalid("Say how many rows as a whole number, or leave it empty for all.") from None
