from contextlib import suppress

from django.contrib import messages
from django.core.exceptions import BadRequest, ImproperlyConfigured
from django.core.paginator import Paginator
from django.db.models import Count, Max, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from reviews.core.errors import Refused
from reviews.engine.config.sources import remove_source
from reviews.models import Role, Source, SourceRequest
from reviews.web.access import MemberRequest, requires
from reviews.web.mail import public_url
from reviews.web.recipes import recipes

from . import receiving
from .editor import SourceEditor

PAGE = 25
MOST_REPLAYED = 200
REFUSED = SourceRequest.Outcome.REFUSED


@requires(Role.ADMIN)
@require_safe
def sources(request: MemberRequest) -> HttpResponse:
    found = request.member.team.sources.select_related("pipeline")
    found = found.annotate(last=Max("requests__created_at"), refused=Count("requests", Q(requests__outcome=REFUSED)))
    return render(request, "sources/list.html", {"sources": found.order_by("slug")})


@requires(Role.ADMIN)
@sensitive_post_parameters("secret")
def source_new(request: MemberRequest) -> HttpResponse:
    pipelines = request.member.team.pipelines.filter(archived=False)
    pipeline = next((each for each in pipelines if each.slug == request.GET.get("pipeline")), pipelines.first())
    inputs = {each.name: "" for each in pipeline.version.inputs} if pipeline else {}
    config = {"pipeline": pipeline.slug if pipeline else "", "auth": "token", "inputs": inputs}
    if recipe := recipes().get(request.GET.get("recipe", "")):
        config |= recipe.source | {"name": recipe.name, "inputs": inputs | recipe.source["inputs"]}
    return SourceEditor.add(request, config)


@requires(Role.ADMIN)
@sensitive_post_parameters("secret")
def source_edit(request: MemberRequest, slug: str) -> HttpResponse:
    return SourceEditor.edit(request, _source(request, slug))


@requires(Role.ADMIN)
@require_POST
def source_preview(request: MemberRequest) -> HttpResponse:
    editor = SourceEditor.posted(request)
    return render(request, "sources/preview.html", {"editor": editor, **editor.preview()})


@requires(Role.ADMIN)
@require_safe
def source(request: MemberRequest, slug: str) -> HttpResponse:
    found, secret = _source(request, slug), ""
    with suppress(ImproperlyConfigured):
        secret = found.secret
    address = public_url(request, reverse("api:send_to_source", args=[slug]))
    requests = found.requests.select_related("item").only(
        "source", "public_id", "outcome", "detail", "thread", "created_at", "item__title", "item__public_id"
    )
    context = {
        "source": found,
        "secret": secret,
        "address": f"{address}?{urlencode({'token': secret})}" if found.spec.auth == "token" else address,
        "page": Paginator(requests.order_by("-id"), PAGE).get_page(request.GET.get("page")),
        "refused": found.requests.filter(outcome=REFUSED).count(),
        "replayable": receiving.REPLAYABLE,
    }
    return render(request, "sources/source.html", context)


@requires(Role.ADMIN)
@require_POST
def source_act(request: MemberRequest, slug: str) -> HttpResponse:
    found, chosen = _source(request, slug), request.POST.get("replay", "")
    if "remove" in request.POST:
        remove_source(found, actor=request.member.user)
        messages.success(request, f"“{found}” is removed. Its items stay.")
        return redirect("sources")
    if not chosen.isalnum():
        raise BadRequest
    requests = found.requests.filter(Q(outcome=REFUSED) if chosen == "refused" else Q(public_id=chosen))
    ids = list(requests.order_by("id").values_list("pk", flat=True)[:MOST_REPLAYED])
    made = 0
    # Read one at a time, since a payload can be megabytes.
    for each in filter(None, (found.requests.filter(pk=pk).first() for pk in ids)):
        with suppress(Refused):
            receiving.replay(each)
            made += each.outcome == SourceRequest.Outcome.CREATED
    messages.info(request, f"{made} of {len(ids)} replayed made an item. The list says what became of each.")
    return redirect("source", slug)


def _source(request: MemberRequest, slug: str) -> Source:
    return get_object_or_404(request.member.team.sources.select_related("pipeline"), slug=slug)
