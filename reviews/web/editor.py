"""What the editors of providers, critics, pipelines and routers share: opening, saving, and two admins at once."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

from django.contrib import messages
from django.core import signing
from django.core.exceptions import BadRequest
from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.values import Value
from reviews.core import limits, merging
from reviews.core.errors import Conflict, Invalid, Refused
from reviews.engine.config import parsing, store
from reviews.engine.workflow import auto_approval

from .access import MemberRequest
from .changes import Change, changes
from .slugs import free_slug
from .spec_forms import SpecForm

Config = dict[str, Any]


class Editor:
    """One entry's form. The page carries the config that it opened with, signed, so any URL can read the form back."""

    noun: ClassVar[str]
    """It names the page's URL. With an s, it is the team's related manager."""
    template_name: ClassVar[str]

    def __init__(self, request: MemberRequest, config: Config, *, slug: str = "", base: Config | None = None) -> None:
        """`slug` is that of the entry being edited, and empty for a new one.

        The form opens with `config`. Where that is not what was stored at the time, `base` is.
        """
        self.request = request
        self.team = request.member.team
        self.config = config
        self.base = base
        self.slug = slug
        self.entry = self.entries.filter(slug=slug).first() if slug else None
        self.form = self._form()
        self.overtaken: list[Change] = []
        """What someone else saved after this form was opened."""
        self.clashes: list[str] = []
        """The labels of the settings in which both changed the same value."""
        self.forgotten: list[str] = []
        """The labels of the secrets that were typed, which a page never sends back."""

    def build(self, without: Sequence[str]) -> SpecForm:
        raise NotImplementedError

    def parse(self, data: Config) -> Value:
        raise NotImplementedError

    def write(self, data: Config, note: str) -> store.Saved:
        raise NotImplementedError

    def context(self) -> dict[str, Any]:
        return {}

    @classmethod
    def config_of(cls, entry: Any) -> Config:
        return entry.version.spec.model_dump(mode="json")

    @classmethod
    def copy_of(cls, entries: Any, slug: str) -> Config:
        """What a clone starts as."""
        original = entry_named(entries, slug)
        return cls.config_of(original) | {"slug": "", "name": f"{original} (copy)"}

    @classmethod
    def edit(cls, request: MemberRequest, entry: Any) -> HttpResponse:
        """The page of a stored entry."""
        return cls._respond(request, cls.config_of(entry), entry.slug)

    @classmethod
    def add(cls, request: MemberRequest, config: Config) -> HttpResponse:
        """The page of a new entry, which starts as `config`."""
        return cls._respond(request, config, "")

    @classmethod
    def posted(cls, request: MemberRequest) -> Self:
        """The form as it was sent, saved or not. A panel that posts the form reads it with this and `spec`."""
        try:
            slug, config, base = cls._signer(request).unsign_object(request.POST.get("_opened", ""))
        except signing.BadSignature:
            raise BadRequest("The form is incomplete, or belongs to another team.") from None
        editor = cls(request, config, slug=slug, base=base)
        editor.form.read(request.POST)
        return editor

    def try_out(self, run: Callable[[Any], HttpResponse]) -> HttpResponse:
        """What `run` answers for the form's spec, or else a notice of why the form cannot be tried."""
        try:
            spec = self.spec()
        except Invalid as invalid:
            self.form.refuse(invalid)
            context: dict[str, Any] = {"faulty": self.form.faulty}
        else:
            try:
                return run(spec)
            except Refused as refusal:
                context = {"refusal": refusal.message}
        return render(self.request, "web/editor/not_tried.html", context, status=422)

    @property
    def entries(self) -> Any:
        return getattr(self.team, f"{self.noun}s")

    @property
    def opened(self) -> str:
        return self._signer(self.request).sign_object([self.slug, self.config, self.base], compress=True)

    @property
    def note(self) -> str:
        return self.request.POST.get("_note", "").strip()

    def data(self) -> Config:
        data = self.form.data()
        return data | {"slug": self.slug or data.get("slug") or self._free_slug(data.get("name", ""))}

    def spec(self) -> Any:
        """What the form holds, or `Invalid`."""
        return parsing.parse(self.parse, self.data())

    def _free_slug(self, name: str) -> str:
        return free_slug(name.replace(".", " "), self.entries.values_list("slug", flat=True), default=self.noun)

    def page(self, status: int = 200) -> HttpResponse:
        context = {"editor": self, "form": self.form, "entry": self.entry, **self.context()}
        context["auto_approving"] = auto_approval.relying_on(self.entry)
        return render(self.request, self.template_name, context, status=status)

    def submit(self) -> HttpResponse:
        """What the form's buttons do. A `Refused` is shown on the form."""
        return self.saved(self._save())

    def saved(self, saved: store.Saved) -> HttpResponse:
        announce(self.request, saved)
        return redirect(self.noun, saved.entry.slug)

    @classmethod
    def _respond(cls, request: MemberRequest, config: Config, slug: str) -> HttpResponse:
        if request.method != "POST":
            return cls(request, config, slug=slug).page()
        editor = cls.posted(request)
        if editor.slug != slug:
            raise BadRequest("The form belongs to another page.")
        if instruction := request.POST.get("_edit"):
            editor.form.edit(instruction)
            return editor.page()
        try:
            return editor.submit()
        except Refused as refusal:
            if not editor.overtaken:
                editor.form.refuse(refusal)
            return editor.page(refusal.status)

    @transaction.atomic
    def _save(self) -> store.Saved:
        store.lock_team(self.team)
        spec = self.spec()
        entry = self.entries.filter(slug=spec.slug).first()
        if entry and not self.slug and self.is_taken_by(entry):
            raise Invalid(f"There is a {self.noun} with this slug already.", field="slug")
        if entry and self.slug:
            stored = self.config_of(entry)
            typed = spec.model_dump(mode="json")
            if stored not in (self.base or self.config, typed):
                self._rebase(entry, typed, stored)
        return self.write(self.data(), self.note)

    def _rebase(self, entry: Any, typed: Config, stored: Config) -> None:
        """Someone else has saved the entry: show both sets of changes in one form, and ask for a second save."""
        base = self.base or self.config
        self.overtaken = changes(self.parse(base), self.parse(stored))
        if not self.overtaken:
            return
        self.clashes = [
            control.label
            for key, control in self.form.root.controls.items()
            if merging.merge(base.get(key), typed.get(key), stored.get(key)).clash
        ]
        self.forgotten = [control.label for control in self.form.typed_secrets]
        self.entry = entry
        self.base = stored
        self.config = merging.merge(base, typed, stored).value
        self.form = self._form()
        raise Conflict("Someone else saved it meanwhile.")

    def is_taken_by(self, entry: Any) -> bool:
        return True

    def _form(self) -> SpecForm:
        return self.build(["slug"] if self.slug else [])

    @classmethod
    def _signer(cls, request: MemberRequest) -> signing.Signer:
        # With no timestamp, a form that Back draws again is the same form, and is not saved twice.
        return signing.Signer(salt=f"editor:{cls.noun}:{request.member.team_id}")


def announce(request: MemberRequest, saved: store.Saved) -> None:
    if saved.change == "unchanged":
        messages.info(request, "Nothing has changed, so nothing was saved.")
    elif version := getattr(saved.entry, "current", None):
        kept = " Items under way keep the version that they began with." if version.number > 1 else ""
        messages.success(request, f"Saved “{saved.entry}” as version {version.number}.{kept}")
    else:
        messages.success(request, f"Saved “{saved.entry}”.")
    if saved.notice:
        messages.warning(request, saved.notice)


def entry_named(entries: Any, slug: str) -> Any:
    """For a slug from the query string, which may hold what PostgreSQL refuses even to compare."""
    if not limits.is_storable(slug):
        raise Http404
    return get_object_or_404(entries, slug=slug)
