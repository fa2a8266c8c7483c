"""The one page that a guest sees. Of the item it has only the draft: even its title comes from the inputs."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from agents.fields import FieldSpec
from reviews.core import limits
from reviews.core.errors import Invalid, Refused
from reviews.core.text import diff, drafts, unseen
from reviews.core.values import normalize_newlines
from reviews.engine.workflow import guests
from reviews.models import Action, Comment, GuestLink, Item, Revision

from . import codes

HEADERS = {"Referrer-Policy": "no-referrer", "X-Robots-Tag": "noindex, nofollow"}


class AnswerForm(forms.Form):
    revision = forms.IntegerField(min_value=1)
    action = forms.ChoiceField(choices=[(each, each) for each in (Action.APPROVE.value, Action.REJECT.value)])
    comment = forms.CharField(required=False, max_length=limits.COMMENT)
    code = forms.CharField(required=False)

    def __init__(self, data: Any, fields: tuple[FieldSpec, ...]) -> None:
        super().__init__(data)
        self.specs = {f"on_{field.name}": field for field in fields}
        self.fields |= {name: forms.CharField(required=False, max_length=limits.COMMENT) for name in self.specs}

    @property
    def on_fields(self) -> list[tuple[str, FieldSpec, str]]:
        """Each box's name, its field, and what is typed in it."""
        return [(name, spec, self.data.get(name, "")) for name, spec in self.specs.items()]

    @property
    def has_field_comments(self) -> bool:
        return any(text for _, _, text in self.on_fields)

    def comments(self) -> list[Comment]:
        boxes = {**{name: spec.name for name, spec in self.specs.items()}, "comment": ""}
        texts = ((field, self.cleaned_data[name]) for name, field in boxes.items())
        return [Comment(text=normalize_newlines(text), field=field) for field, text in texts if text]


# The token is the only credential, so another site has no cookie to ride on. With no referrer, the check would fail.
@csrf_exempt
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def guest(request: HttpRequest, token: str) -> HttpResponse:
    link = guests.find(token)
    if link is None:
        response = render(
            request, "signoff/guest.html", {"closed": "This link is not complete, or no longer works."}, status=404
        )
    else:
        response = _respond(request, link)
    for name, value in HEADERS.items():
        response[name] = value
    return response


def _respond(request: HttpRequest, link: GuestLink) -> HttpResponse:
    item = _item(link)
    fields = item.spec.shape.of(item.shown.fields if item.shown else None).fields
    form = AnswerForm(request.POST if request.method == "POST" else None, fields)
    if not form.is_bound:
        return _page(request, link, form)
    if guests.why_closed(link, item):
        return _page(request, link, form, status=409)
    try:
        is_recorded = _answer(link, form)
    except Refused as refusal:
        return _page(request, link, form, status=refusal.status, refusal=refusal, asks_for_code=refusal.field == "code")
    return HttpResponseRedirect(request.path) if is_recorded else _page(request, link, form, asks_for_code=True)


def _answer(link: GuestLink, form: AnswerForm) -> bool:
    """False when a code was sent, and must come back first."""
    if not form.is_valid():
        raise Invalid(str(next(iter(form.errors.values()))[0]))
    given, comments = form.cleaned_data, form.comments()
    action = Action(given["action"])
    if action == Action.REJECT and not comments:
        raise Invalid("Please say what should change.", field="comment")
    needs_code = bool(settings.EMAIL_URL)
    if needs_code and (not given["code"] or "again" in form.data):
        codes.send(link)
        return False
    if needs_code:
        codes.use(link, given["code"])
    guests.answer(link, revision=given["revision"], action=action, comments=comments, by_code=needs_code)
    return True


def _page(request: HttpRequest, link: GuestLink, form: AnswerForm, *, status: int = 200, **more: Any) -> HttpResponse:
    item = _item(link)
    closed = guests.why_closed(link, item)
    is_waiting = bool(closed) and link.is_live and item.is_open
    has_asked = is_waiting and item.guest_links.objecting().filter(pk=link.pk).exists()
    context = {"link": link, "team": item.team, "form": form, "closed": closed, "has_asked": has_asked, **more}
    if item.shown and not closed:
        context |= _draft(item, item.shown, guests.last_seen(link, item))
        if form.is_bound and form.data.get("revision") != str(item.shown.number):
            # Their answer was about another draft, so no code may carry it over to this one.
            context |= {"asks_for_code": False, "has_changed": True, "refusal": None}
    return render(request, "signoff/guest.html", context, status=status if link.is_live else 410)


def _draft(item: Item, draft: Revision, earlier: Revision | None) -> dict[str, Any]:
    changes = []
    if earlier:
        shape = item.spec.shape.of(draft.fields)
        titles = {"": "", **{field.name: field.title for field in shape.fields}}
        old, new = earlier.content.parts, draft.content.parts
        pairs = [(titles.get(name, name), old.get(name, ""), new.get(name, "")) for name in old | new]
        pairs += [
            (name, earlier.files.get(name, ""), draft.files.get(name, "")) for name in earlier.files | draft.files
        ]
        changes = [(title, diff.compare(was, now, shorten=True).html) for title, was, now in pairs if was != now]
    return {
        "revision": draft.number,
        "content": drafts.render_whole(draft.content, item.spec.shape, language=item.spec.language),
        "files": draft.files,
        "changes": changes,
        "invisible": unseen.count(draft.plain_text, *draft.files.values()),
    }


def _item(link: GuestLink) -> Item:
    return Item.objects.with_versions().select_related("team", "shown").get(pk=link.item_id)
