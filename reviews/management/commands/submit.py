import io
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandError, CommandParser
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from agents.words import storable
from reviews.core.errors import Refused
from reviews.features.exports.lines import json_line
from reviews.features.imports import storing, uploads
from reviews.features.imports.checking import Check, Report, explain
from reviews.features.imports.identity import Entry
from reviews.management.base import TeamCommand
from reviews.management.lookups import named
from reviews.management.streams import piped
from reviews.management.tables import HINTS, add_file_options, file_options, opened
from reviews.models.imports import Import

Batch = tuple[list[Entry], list[storing.Other]]


class Command(TeamCommand):
    help = "Make one item for each row of a CSV, TSV, xlsx, JSON or JSON Lines file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("pipeline", help="its slug")
        parser.add_argument("file", help="a path, or - for standard input")
        parser.add_argument("--dry-run", action="store_true", help="store nothing; print each row's inputs as JSON")
        parser.add_argument("--skip-bad-rows", action="store_true", help="import the good rows and list the others")
        parser.add_argument("--first", type=int, metavar="N", help="import only N new rows; run it again to go on")
        add_file_options(parser)
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        pipeline, skip = named(self.team.pipelines, options["pipeline"]), options["skip_bad_rows"]
        dry = options["dry_run"]
        if options["first"] is not None and options["first"] < 1:
            raise CommandError("--first takes a number of rows, from 1.")
        check = Check(
            pipeline, file_options(options), on_inputs=self._print if dry else None, on_bad=self._skip if skip else None
        )
        try:
            with piped(self.stdout), tempfile.TemporaryFile() as spool:
                size = self._check(check, options["file"], None if dry else spool)
                self._announce(check.report, skip)
                if not dry:
                    name = "Standard input" if options["file"] == "-" else Path(options["file"]).name
                    upload = Import(pipeline=pipeline, name=storable(name), size=size, stops_at=options["first"])
                    self._store(upload, check.report, _unspooled(spool))
        except KeyboardInterrupt:
            raise CommandError("Interrupted. Run the same command again to import the rest.", returncode=130) from None

    def _check(self, check: Check, name: str, spool: IO[bytes] | None) -> int:
        """Set the rows aside, so that none is stored before all are checked. Returns the file's size."""
        if spool:
            check.on_others = lambda others: pickle.dump(([], others), spool)
        with opened(name) as file, self._progress("Checking", None, shown=spool is not None) as progress:
            size = file.seek(0, io.SEEK_END)
            try:
                for batch in check.batches(file, name):
                    progress.update(progress.task_ids[0], completed=check.report.rows)
                    if spool:
                        pickle.dump((batch, []), spool)
            except Refused as refusal:
                raise CommandError(f"{refusal.message} {HINTS.get(refusal.field, '')}".strip()) from None
        return size

    def _announce(self, report: Report, skip: bool) -> None:
        if report.bad and not (skip and report.bad < report.rows):
            causes = " ".join(f"{cause.numbers(20)}: {cause.message}" for cause in report.causes)
            advice = "" if report.bad == report.rows else " Mend the file, or use --skip-bad-rows."
            verb = "is" if report.bad == 1 else "are"
            raise CommandError(
                f"Nothing was imported: {report.bad:,} of {_rows(report.rows)} {verb} bad. {causes}{advice}"
            )
        for note in report.notes:
            self.stderr.write(note)
        self.stderr.write(
            f"{_rows(report.rows)}: {report.new:,} new, {report.known:,} already imported, {report.bad:,} bad."
        )
        if report.estimate:
            self.stderr.write(str(report.estimate))

    def _store(self, upload: Import, report: Report, batches: Iterator[Batch]) -> None:
        late = left = 0
        storing.enlarge_sqlite_cache()
        if report.new:
            upload.stage, upload.headings = Import.Stage.DONE, report.headings
            upload.report = report.model_dump(mode="json", exclude={"preview", "headings"})
            upload.save()
        with self._progress("Importing", upload.stops_at or report.new) as progress:
            for count, (waiting, others) in enumerate(batches if report.new else (), 1):
                entries = storing.first(waiting, upload.stops_at - upload.created) if upload.stops_at else waiting
                storing.store_others(upload, others)
                stored = storing.store(None, upload, entries)
                uploads.update(upload, created=upload.created + stored.created)
                late += len(stored.refused)
                left += sum(not entry.is_repeat for entry in waiting[len(entries) :])
                for number, refusal in stored.refused:
                    self._skip(number, refusal)
                progress.advance(progress.task_ids[0], len(entries))
                storing.yield_to_other_writers(count)
        bad = report.bad + late
        known, rest = report.rows - upload.created - bad - left, f" {_rows(left)} left for later." if left else ""
        done = f"Imported {_rows(upload.created)} into {upload.pipeline.slug}"
        self.stdout.write(f"{done}; {known:,} already there, {bad:,} skipped.{rest}")
        if late:
            raise CommandError(f"{_rows(late)} clashed with items that were submitted during the import.")

    @contextmanager
    def _progress(self, label: str, total: int | None, *, shown: bool = True) -> Iterator[Progress]:
        with Progress(
            label,
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            disable=not (shown and self.stderr.isatty()),
        ) as progress:
            progress.add_task(label, total=total)
            yield progress

    def _print(self, inputs: dict[str, Any]) -> None:
        self.stdout.write(json_line(inputs))

    def _skip(self, number: int, refusal: Refused) -> None:
        self.stderr.write(f"Skipping row {number}: {explain(refusal)}")


def _unspooled(spool: IO[bytes]) -> Iterator[Batch]:
    end = spool.tell()
    spool.seek(0)
    while spool.tell() < end:
        yield pickle.load(spool)


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
