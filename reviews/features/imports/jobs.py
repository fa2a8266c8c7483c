"""The steps of an upload. Each finds nothing to do once the upload has left its stage or is gone."""

from django.utils import timezone

from reviews.core.errors import Forbidden, Refused
from reviews.engine.steps.connections import release_connection
from reviews.engine.steps.job import Job, Later
from reviews.models import Membership
from reviews.models.imports import Import, ImportPart

from . import storing, uploads
from .checking import Report
from .uploads import Stage


class CheckJob(Job):
    upload: Import | None = None

    def prepare(self) -> None:
        self.upload = Import.objects.filter(pk=self.step.args["upload"], stage=Stage.CHECKING).first()

    def call(self) -> None:
        if self.upload:
            self.result = uploads.check(self.upload)
            release_connection()

    def finish(self) -> None:
        if self.upload:
            uploads.finish_check(self.upload, *self.result)

    def give_up(self, cause: str) -> None:
        self.prepare()
        if self.upload:
            uploads.finish_check(self.upload, "", Report(error=f"The file could not be checked. {cause}"))


class ImportJob(Job):
    """Stores one batch and returns for the next. The items, the count and the batch's removal commit together."""

    def call(self) -> None:
        storing.yield_to_other_writers(self.step.fence)

    def finish(self) -> Later | None:
        upload = uploads.locked(self.step.args["upload"], Stage.IMPORTING).first()
        if upload is None:
            return None
        # Known rows go first, so that a stopped import holds no text that erasing their items would miss.
        part = upload.parts.filter(check_id=upload.check_id).order_by("is_new", "pk").first()
        if part is None:
            upload.parts.all().delete()
            uploads.update(upload, stage=Stage.DONE)
            return None
        if not part.is_new:
            storing.store_others(upload, storing.unpack_others(part.data))
            part.delete()
        elif upload.created == upload.stops_at:
            uploads.update(upload, stage=Stage.STOPPED)
            return None
        else:
            try:
                _store(upload, part)
            except Refused as refusal:
                return self.give_up(refusal.message)
        # A step is given up after too many takeovers. Count them for each batch, so that a long import is not given up.
        self.step.takeovers = 0
        return Later(timezone.now())

    def give_up(self, cause: str) -> Later | None:
        if upload := uploads.locked(self.step.args["upload"], Stage.IMPORTING).first():
            uploads.update(upload, stage=Stage.STOPPED, error=cause)
        return None


def _store(upload: Import, part: ImportPart) -> None:
    waiting = storing.unpack(part.data)
    entries = storing.first(waiting, upload.stops_at - upload.created) if upload.stops_at else waiting
    stored = storing.store(_importer(upload), upload, entries)
    report = Report(**upload.report)
    for number, problem in stored.refused:
        report.add_bad(number, problem)
    not_new = sum(not entry.is_repeat for entry in entries) - stored.created
    report.known += not_new - len(stored.refused)
    report.new -= not_new
    if rest := waiting[len(entries) :]:
        upload.parts.filter(pk=part.pk).update(data=storing.pack(rest))
    else:
        part.delete()
    uploads.update(upload, created=upload.created + stored.created, report=report.model_dump(mode="json"))


def _importer(upload: Import) -> Membership:
    if member := Membership.objects.active().filter(pk=upload.member_id or 0).first():
        return member
    raise Forbidden("The person who started this import is no longer in the team.")
