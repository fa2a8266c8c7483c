"""Uploaded files, which a worker makes into references one by one."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import PurePosixPath

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.text import slugify

from agents.words import storable
from reviews.core import documents
from reviews.core.errors import Invalid, Refused
from reviews.engine.config import references, store
from reviews.engine.steps import queue
from reviews.engine.steps.job import Job, Lane, Later, Obsolete, StepKind
from reviews.models import Membership, Pipeline
from reviews.models.references import Drop, DroppedFile, Reference
from reviews.web.slugs import free_slug

READ = StepKind("read_file", Lane.BULK)
KEPT = timedelta(days=1)


def receive(
    member: Membership,
    files: Sequence[UploadedFile],
    *,
    pipeline: Pipeline | None = None,
    replaces: Reference | None = None,
) -> Drop:
    drop = Drop.objects.create(team=member.team, author=member.user, pipeline=pipeline, replaces=replaces)
    names = set()
    for file in files:
        row = DroppedFile(drop=drop, name=storable(file.name or "")[-255:])
        try:
            documents.require_size(file.size or 0)
            if row.name in names:
                raise Invalid("Another of these files has the same name. Rename it, or send them in a zip.")
            row.content = file.read()
        except Invalid as invalid:
            row.outcome, row.detail = "refused", invalid.message
        names.add(row.name)
        row.save()
    queue.enqueue(READ, group=f"drop:{drop.pk}", drop=drop.pk)
    return drop


def forget_old() -> None:
    Drop.objects.filter(created_at__lt=timezone.now() - KEPT, done=True).delete()


class ReadJob(Job):
    """Pipelines get one new version at the end, however many files there are."""

    def prepare(self) -> None:
        drop = Drop.objects.select_related("team", "author", "replaces").filter(pk=self.step.args["drop"]).first()
        if drop is None:
            raise Obsolete
        self.drop, self.file = drop, drop.files.filter(outcome="").first()

    def call(self) -> None:
        try:
            self.read = documents.read(self.file.name, bytes(self.file.content)) if self.file else documents.Read()
        except Invalid as invalid:
            self.read = documents.Read(refusal=invalid.message)

    def finish(self) -> Later | None:
        store.lock_team(self.drop.team)
        if not self.file:
            self._end()
            return None
        self.file.content, self.file.outcome, self.file.detail = b"", "refused", self.read.refusal
        if not self.read.refusal:
            self.file.reference, self.file.outcome, _ = self._save(self.file.name)
            users = references.users_of(self.file.reference) if self.file.reference else []
            used = [f"It is used by {', '.join(map(str, users))}."] if users and self.file.outcome == "changed" else []
            self.file.detail = " ".join([*used, *self.read.notes])
        self.file.save()
        return Later.at_once()

    def give_up(self, cause: str) -> None:
        DroppedFile.objects.filter(drop=self.step.args["drop"], outcome="").update(content=b"", outcome="refused")
        Drop.objects.filter(pk=self.step.args["drop"]).update(done=True, error=cause)

    def _save(self, name: str) -> store.Saved:
        team, stem = self.drop.team, PurePosixPath(name).stem
        known = self.drop.replaces or self._earlier(name)
        if known:
            given = {"slug": known.slug, "title": known.version.spec.title, "rules": known.version.rules}
        else:
            given = {"slug": free_slug(stem, team.references.values_list("slug", flat=True), default="reference")}
            if len(self.read.documents) > 1:
                given["title"] = stem[:200]
        entry = references.entry_for(self.read, given)
        note = " ".join([f"From {name}.", *self.read.notes])
        saved = references.save_reference(team, entry, actor=self.drop.author, note=note, repin=False)
        Reference.objects.filter(pk=saved.entry.pk).update(file_name=name)
        return saved

    def _earlier(self, name: str) -> Reference | None:
        """The reference that this file is a new version of. A file for one pipeline never replaces only another's."""
        named = Q(file_name=name) | Q(file_name="", slug=slugify(PurePosixPath(name).stem))
        for reference in self.drop.team.references.filter(named, archived=False).order_by("-pk"):
            users = references.users_of(reference)
            if not (self.drop.pipeline and users) or self.drop.pipeline in users:
                return reference
        return None

    def _end(self) -> None:
        drop = self.drop
        if drop.pipeline:
            config = drop.pipeline.version.spec.model_dump(mode="json")
            added = drop.files.exclude(reference=None).values_list("reference__slug", flat=True)
            config["team_references"] = list(dict.fromkeys([*drop.pipeline.version.spec.team_references, *added]))
            try:
                with transaction.atomic():
                    store.save_pipeline(drop.team, config, actor=drop.author, note="With uploaded references.")
            except Refused as refusal:
                drop.error = f"They could not be added to “{drop.pipeline}”. {refusal.message}"
        store.repin_pipelines(drop.team, actor=drop.author)
        drop.done = True
        drop.save(update_fields=["done", "error"])
