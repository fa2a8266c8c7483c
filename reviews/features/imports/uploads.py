"""The stages of an uploaded file: checking, ready, importing, then done or stopped."""

import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import IO, Any

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from agents.words import storable
from reviews.core.errors import Conflict, Invalid, Refused
from reviews.core.tables.table import MAX_COLUMNS, Options, loosely
from reviews.engine.steps import queue
from reviews.engine.steps.job import Lane, StepKind
from reviews.models import Membership, Pipeline, Step
from reviews.models.base import new_public_id
from reviews.models.imports import Import, ImportPart, SheetRow

from .checking import Check, Report
from .storing import pack, pack_others

CHECK = StepKind("check_import", Lane.BULK)
IMPORT = StepKind("import", Lane.BULK)

Stage = Import.Stage

PIECE_BYTES = 1_000_000
SMALL_BYTES = 50_000
"""A file up to this size is checked within the request, so that its preview appears at once."""
KEPT = timedelta(days=1)
REST_KEPT = timedelta(days=30)
"""For how long the rest of a stopped import can be imported."""


def receive(member: Membership, pipeline: Pipeline, file: UploadedFile) -> Import:
    options = Options(earlier=pipeline.column_choices)
    upload = Import.objects.create(
        member=member,
        pipeline=pipeline,
        name=storable(file.name or ""),
        size=file.size or 0,
        options=options.model_dump(),
    )
    try:
        # One transaction for each piece, so that none holds the database for long.
        while piece := file.read(PIECE_BYTES):
            upload.parts.create(data=zlib.compress(piece, 1))
    except BaseException:
        discard(upload)
        raise
    _check_if_small(upload, _plan_check(upload))
    return upload


def change(upload: Import, options: Options) -> None:
    """Check the file again, read or mapped in another way."""
    with transaction.atomic():
        upload = _lock(upload, Stage.READY)
        upload.parts.exclude(check_id="").delete()
        update(upload, options=options.model_dump(), stage=Stage.CHECKING, check_id="")
        step = _plan_check(upload)
    _check_if_small(upload, step)


@transaction.atomic
def start(upload: Import, *, skip_bad_rows: bool, first: int | None = None) -> None:
    """Import the rows that the check found new, or only the `first` so many for now."""
    upload = _lock(upload, Stage.READY)
    report = Report(**upload.report)
    if report.error or not report.new:
        raise Invalid(report.error or "The file has no new rows.")
    if report.bad and not skip_bad_rows:
        raise Invalid("Nothing was imported. Mend the bad rows, or choose to skip them.")
    kept = report.model_dump(mode="json", exclude={"preview", "headings", "cancelled"})
    update(upload, stage=Stage.IMPORTING, stops_at=first, headings=report.headings, report=kept)
    _remember_choices(upload.pipeline, report)
    # Only the batches are needed from here on. The file would keep the text of an item that is erased meanwhile.
    upload.parts.exclude(check_id=upload.check_id).delete()
    queue.enqueue(IMPORT, upload=upload.pk)


@transaction.atomic
def stop(upload: Import) -> None:
    update(_lock(upload, Stage.IMPORTING), stage=Stage.STOPPED)


@transaction.atomic
def resume(member: Membership, upload: Import, *, first: int | None = None) -> None:
    upload = _lock(upload, Stage.STOPPED)
    update(upload, stage=Stage.IMPORTING, error="", member=member, stops_at=first and upload.created + first)
    queue.enqueue(IMPORT, upload=upload.pk)


@transaction.atomic
def drop_rest(upload: Import) -> None:
    """The rows that are imported stay, as items and in the sheet."""
    upload = _lock(upload, Stage.STOPPED)
    upload.parts.all().delete()
    update(upload, stage=Stage.DONE, error="")


def discard(upload: Import) -> None:
    """Forget the file. The items that it made stay."""
    Import.objects.filter(pk=upload.pk).delete()


def discard_old() -> None:
    """Uploads that were never started, the rest of those long stopped, and imports whose items are all gone."""
    now, imports = timezone.now(), Import.objects.defer("report")
    for upload in imports.filter(stage=Stage.STOPPED, updated_at__lt=now - REST_KEPT):
        with suppress(Conflict):
            drop_rest(upload)
    has_items = Exists(SheetRow.objects.filter(upload=OuterRef("pk"), item__isnull=False))
    for upload in imports.filter(~has_items, updated_at__lt=now - KEPT).exclude(stage=Stage.IMPORTING):
        discard(upload)


def check(upload: Import) -> tuple[str, Report]:
    """Check the whole file, and store its rows in batches under a new check id.

    Two checks of one upload can overlap. Only the batches of the one that `finish_check` accepts are imported.
    """
    check_id = new_public_id()

    @transaction.atomic
    def keep(data: bytes, *, is_new: bool) -> None:
        _lock(upload, Stage.CHECKING).parts.create(check_id=check_id, is_new=is_new, data=data)

    options = Options(**upload.options)
    checking = Check(upload.pipeline, options, on_others=lambda others: keep(pack_others(others), is_new=False))
    try:
        with _file(upload) as file:
            for batch in checking.batches(file, upload.name):
                keep(pack(batch), is_new=True)
    except Refused as refusal:
        checking.report.error = storable(refusal.message)
        checking.report.error_option = refusal.field
    return check_id, checking.report


@transaction.atomic
def finish_check(upload: Import, check_id: str, report: Report) -> None:
    current = locked(upload.pk, Stage.CHECKING).first()
    if current and current.options == upload.options:
        update(current, stage=Stage.READY, check_id=check_id, report=report.model_dump(mode="json"))


def locked(upload_id: int, stage: Stage) -> QuerySet[Import]:
    return Import.objects.select_for_update().filter(pk=upload_id, stage=stage)


def update(upload: Import, **changes: Any) -> None:
    for name, value in changes.items():
        setattr(upload, name, value)
    upload.save(update_fields=[*changes, "updated_at"])


def _remember_choices(pipeline: Pipeline, report: Report) -> None:
    """Choices for columns that this file lacks are kept too, as a team may have several kinds of file."""
    in_file = {loosely(column) for column, _ in report.columns}
    others = [(column, target) for column, target in pipeline.column_choices.items() if loosely(column) not in in_file]
    choices = dict([*others, *report.departures.items()][-MAX_COLUMNS:])
    Pipeline.objects.filter(pk=pipeline.pk).update(column_choices=choices)


def _lock(upload: Import, stage: Stage) -> Import:
    if found := locked(upload.pk, stage).filter(check_id=upload.check_id).first():
        return found
    raise Conflict("This import has moved on meanwhile. Here is where it stands.")


def _plan_check(upload: Import) -> Step:
    # For a small file, the step matters only if this process dies before it has checked the file itself.
    wait = timedelta(seconds=30 if upload.size <= SMALL_BYTES else 0)
    # A person is waiting for it, so it goes before the batches of running imports.
    step = queue.build(CHECK, priority=1, run_at=timezone.now() + wait, upload=upload.pk)
    queue.enqueue_all([step])
    return step


def _check_if_small(upload: Import, step: Step) -> None:
    if upload.size <= SMALL_BYTES:
        finish_check(upload, *check(upload))
        step.delete()


@contextmanager
def _file(upload: Import) -> Iterator[IO[bytes]]:
    with tempfile.TemporaryFile() as file:
        for pk in list(upload.parts.filter(check_id="").order_by("pk").values_list("pk", flat=True)):
            for data in ImportPart.objects.filter(pk=pk).values_list("data", flat=True):
                file.write(zlib.decompress(data))
        yield file
