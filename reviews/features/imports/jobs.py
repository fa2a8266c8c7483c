"""The steps of an upload. Each finds nothing to do once the upload has left its stage or is gone."""

from django.utils import timezone

from reviews.core.errors import Forbidden, Refused
from reviews.engine.steps.connections import release_connection
from reviews.engine.steps.job import Job, Later
from reviews.models import Membership
from reviews.models.imports import Import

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
        part = upload.parts.filter(check_id=upload.check_id).order_by("pk").first()
        if part is None:
            upload.parts.all().delete()
            uploads.update(upload, stage=Stage.DONE)
            return None
        entries = storing.unpack(part.data)
        try:
            stored = storing.store(_importer(upload), upload.pipeline, entries, batch=str(upload.pk))
        except Refused as refusal:
            return self.give_up(refusal.message)
        report = Report(**upload.report)
        for number, problem in stored.refused:
            report.add_bad(number, problem)
        report.known += len(entries) - stored.created - len(stored.refused)
        report.new -= len(entries) - stored.created
        part.delete()
        uploads.update(upload, created=upload.created + stored.created, report=report.model_dump(mode="json"))
        # A step is given up after too many takeovers. Count them for each batch, so that a long import is not given up.
        self.step.takeovers = 0
        return Later(timezone.now())

    def give_up(self, cause: str) -> Later | None:
        if upload := uploads.locked(self.step.args["upload"], Stage.IMPORTING).first():
            uploads.update(upload, stage=Stage.STOPPED, error=cause)
        return None


def _importer(upload: Import) -> Membership:
    if member := Membership.objects.active().filter(pk=upload.member_id).first():
        return member
    raise Forbidden("The person who started this import is no longer in the team.")
