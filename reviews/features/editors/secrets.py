"""The page of a team's signing secret and named secrets."""

from collections import defaultdict

from django.contrib import messages
from django.core.exceptions import ImproperlyConfigured
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from reviews.core.errors import Invalid
from reviews.core.event_types import EventType
from reviews.core.specs import SecretSpec
from reviews.engine import events
from reviews.engine.config import lifecycle, store
from reviews.engine.providers.secrets import rotate_signing_secret, signing_secret
from reviews.models import Critic, Pipeline, Role
from reviews.web.access import MemberRequest, requires
from reviews.web.editor import announce
from reviews.web.spec_forms import REST, Section, SpecForm

from .advice import secrets_named


def _form() -> SpecForm:
    return SpecForm(SecretSpec, {}, [Section("", [REST])])


@sensitive_post_parameters()
@requires(Role.ADMIN)
def secrets(request: MemberRequest) -> HttpResponse:
    form = _form()
    if request.method == "POST":
        form.read(request.POST)
        try:
            announce(request, store.save_secret(request.member.team, form.data(), actor=request.member.user))
        except Invalid as invalid:
            form.refuse(invalid)
        else:
            return redirect("secrets")
    return _page(request, form)


@requires(Role.ADMIN)
@require_POST
def secret_delete(request: MemberRequest, name: str) -> HttpResponse:
    lifecycle.delete_secret(get_object_or_404(request.member.team.secrets, name=name), actor=request.member.user)
    messages.success(request, f"Deleted “{name}”.")
    return redirect("secrets")


@requires(Role.ADMIN)
@require_POST
def signing_secret_reveal(request: MemberRequest) -> HttpResponse:
    try:
        revealed = signing_secret(request.member.team).value
    except ImproperlyConfigured:
        messages.error(request, "The signing secret cannot be decrypted. Restore the encryption key, or rotate it.")
        return redirect("secrets")
    events.audit(EventType.SIGNING_SECRET_REVEALED, request.member.team, actor=request.member.user)
    return _page(request, _form(), revealed=revealed)


@requires(Role.ADMIN)
@require_POST
def signing_secret_rotate(request: MemberRequest) -> HttpResponse:
    rotate_signing_secret(request.member.team, actor=request.member.user)
    messages.success(request, "There is a new signing secret. Reveal it and give it to your services.")
    return redirect("secrets")


def _page(request: MemberRequest, form: SpecForm, revealed: str = "") -> HttpResponse:
    team = request.member.team
    users: dict[str, list[str]] = defaultdict(list)
    entries: list[Pipeline | Critic] = [
        *team.pipelines.select_related("current"),
        *team.critics.select_related("current"),
    ]
    for entry in entries:
        for name in set(secrets_named(entry.version.config)):
            users[name].append(str(entry))
    for endpoint in team.endpoints.all():
        if name := endpoint.shape.auth_secret:
            users[name].append(f"The webhook to {endpoint.host}")
    stored = {secret.name: secret for secret in team.secrets.exclude(name="")}
    context = {
        "form": form,
        "rows": [(name, stored.get(name), users[name]) for name in sorted({*stored, *users})],
        "signing": signing_secret(team),
        "revealed": revealed,
    }
    return render(request, "editors/secrets.html", context, status=422 if form.faulty else 200)
