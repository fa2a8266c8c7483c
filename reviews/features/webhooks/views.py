from contextlib import suppress

from django.contrib import messages
from django.core.exceptions import BadRequest, ImproperlyConfigured
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from reviews.core.errors import Refused
from reviews.core.event_types import WEBHOOK_EVENTS, EventType
from reviews.engine.events import webhooks
from reviews.models import DeliveryAttempt, Role, WebhookDelivery, WebhookEndpoint
from reviews.web.access import MemberRequest, requires
from reviews.web.recipes import recipes

from . import endpoints
from .forms import EndpointForm
from .preview import preview, readable

State = WebhookDelivery.State

PAGE = 25
TABS = {
    "": Q(),
    "waiting": Q(state__in=[State.PENDING, State.HELD]),
    "failed": Q(state__in=WebhookDelivery.GIVEN_UP) & ~Q(event__type=EventType.WEBHOOK_TEST),
}


@requires(Role.ADMIN)
@require_safe
def endpoint_list(request: MemberRequest) -> HttpResponse:
    def counted(which: Q) -> Subquery:
        deliveries = WebhookDelivery.objects.filter(which, endpoint=OuterRef("pk")).order_by()
        return Subquery(deliveries.values("endpoint").annotate(count=Count("*")).values("count"))

    found = request.member.team.endpoints.select_related("pipeline")
    found = found.annotate(waiting=counted(TABS["waiting"]), failed=counted(TABS["failed"]))
    return render(request, "webhooks/list.html", {"endpoints": [(each, _labels(each)) for each in found]})


@requires(Role.ADMIN)
def endpoint_form(request: MemberRequest, public_id: str = "") -> HttpResponse:
    stored = _endpoint(request, public_id) if public_id else None
    recipe = None if stored else recipes().get(request.GET.get("recipe", ""))
    data = request.POST if request.method == "POST" else None
    form = EndpointForm(request.member.team, stored, data, recipe.webhook if recipe else {})
    if request.htmx and request.htmx.target == "preview":
        return render(request, "webhooks/preview.html", {"preview": preview(form)})
    if instruction := request.POST.get("_edit"):
        form.shape.edit(instruction)
    elif saved := form.save(request.member.user):
        advice = "" if stored or saved.needs_item else " Give your receiver the signing secret, then send a test."
        messages.success(request, f"The endpoint is saved.{advice}")
        return redirect("webhook", saved.public_id)
    context = {"form": form, "endpoint": stored, "recipes": recipes(), "recipe": recipe, "preview": preview(form)}
    return render(request, "webhooks/form.html", context, status=422 if data and not instruction else 200)


@requires(Role.ADMIN)
@require_safe
def endpoint(request: MemberRequest, public_id: str) -> HttpResponse:
    stored = _endpoint(request, public_id)
    tab = request.GET.get("show", "")
    tab = tab if tab in TABS else ""
    last = DeliveryAttempt.objects.filter(delivery=OuterRef("pk")).order_by("-id")
    deliveries = (
        stored.deliveries.filter(TABS[tab])
        .select_related("event__item")
        .only("public_id", "state", "created_at", "endpoint", "event__type", "event__item__title")
        .annotate(last_status=Subquery(last.values("status")[:1]), last_error=Subquery(last.values("error")[:1]))
    )
    secret = ""
    with suppress(ImproperlyConfigured):
        secret = stored.secret
    context = {
        "endpoint": stored,
        "labels": _labels(stored),
        "secret": secret,
        "tab": tab,
        "counts": {name: stored.deliveries.filter(which).count() for name, which in TABS.items() if name},
        "page": Paginator(deliveries.order_by("-id"), PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "webhooks/endpoint.html", context)


@requires(Role.ADMIN)
@require_POST
def act(request: MemberRequest, public_id: str) -> HttpResponse:
    stored, actor = _endpoint(request, public_id), request.member.user
    target = reverse("webhook", args=[public_id])
    try:
        match request.POST.get("action"):
            case "test":
                return redirect("webhook_delivery", endpoints.send_test(stored, actor=actor).public_id)
            case "replay":
                count = webhooks.replay_failed(stored.team, endpoint=stored, actor=actor)
                done = f"{count:,} {pluralize(count, 'delivery is,deliveries are')} being sent again."
                if stored.deliveries.filter(state=State.UNSURE).exists():
                    done += " Those that may have arrived are not: open each, and resend or dismiss it."
            case "enable":
                endpoints.enable(stored, actor=actor)
                done = "The endpoint is enabled, and what was waiting is being sent."
            case "disable":
                endpoints.disable(stored, f"{actor} disabled it.", actor=actor)
                done = "The endpoint is disabled."
            case "rotate":
                endpoints.rotate_secret(stored, actor=actor)
                done = "There is a new secret. Give it to your receiver within 24 hours."
            case "retire":
                endpoints.retire_old_secret(stored, actor=actor)
                done = "The old secret no longer signs anything."
            case "remove":
                endpoints.remove(stored, actor=actor)
                done, target = "The endpoint is removed.", reverse("webhooks")
            case _:
                raise BadRequest
    except Refused as refusal:
        messages.error(request, refusal.message)
    else:
        messages.success(request, done)
    return redirect(target)


@requires(Role.ADMIN)
@require_safe
def delivery(request: MemberRequest, public_id: str) -> HttpResponse:
    stored = _delivery(request, public_id)
    step = webhooks.waiting_steps(stored.endpoint).filter(args__delivery=stored.pk).first()
    request_line, _, body = stored.shaped.partition("\n")
    context = {
        "delivery": stored,
        "endpoint": stored.endpoint,
        "attempts": stored.attempts.order_by("-id")[:100],
        "next_attempt": step and step.run_at,
        "sending": stored.state == State.PENDING and not step,
        "request_line": request_line,
        "body": readable(body or stored.body),
    }
    return render(request, "webhooks/delivery.html", context)


@requires(Role.ADMIN)
@require_POST
def replay(request: MemberRequest, public_id: str) -> HttpResponse:
    act = webhooks.dismiss if "dismiss" in request.POST else webhooks.redeliver
    act(_delivery(request, public_id), actor=request.member.user)
    return redirect("webhook_delivery", public_id)


def _endpoint(request: MemberRequest, public_id: str) -> WebhookEndpoint:
    return get_object_or_404(request.member.team.endpoints.select_related("pipeline"), public_id=public_id)


def _delivery(request: MemberRequest, public_id: str) -> WebhookDelivery:
    deliveries = WebhookDelivery.objects.select_related("endpoint", "event__item")
    return get_object_or_404(deliveries, endpoint__team=request.member.team, public_id=public_id)


def _labels(endpoint: WebhookEndpoint) -> list[str]:
    return [label for type, label in WEBHOOK_EVENTS.items() if type in endpoint.events]
