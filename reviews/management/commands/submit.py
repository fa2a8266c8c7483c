import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.core.management import CommandError, CommandParser
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from reviews.core.errors import Refused
from reviews.features.exports.lines import json_line
from reviews.features.imports import storing
from reviews.features.imports.checking import Check, Report, explain
from reviews.features.imports.identity import Entry
from reviews.management.base import TeamCommand
from reviews.management.lookups import pipeline_named
from reviews.management.streams import piped
from reviews.management.tables import HINTS, add_file_options, file_options, opened
from reviews.models import Pipeline


class Command(TeamCommand):
    help = "Make one item for each row of a CSV, TSV, xlsx, JSON or JSON Lines file."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("pipeline", help="its slug")
        parser.add_argument("file", help="a path, or - for standard input")
        parser.add_argument("--dry-run", action="store_true", help="store nothing; print each row's inputs as JSON")
        parser.add_argument("--skip-bad-rows", action="store_true", help="import the good rows and list the others")
        add_file_options(parser)
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        pipeline, skip = pipeline_named(self.team, options["pipeline"]), options["skip_bad_rows"]
        dry = options["dry_run"]
        check = Check(
            pipeline, file_options(options), on_inputs=self._print if dry else None, on_bad=self._skip if skip else None
        )
        try:
            with piped(self.stdout), tempfile.TemporaryFile() as spool:
                batches = self._check(check, options["file"], None if dry else spool)
                self._announce(check.report, skip)
                if not dry:
                    spool.seek(0)
                    self._store(pipeline, check.report, (pickle.load(spool) for _ in range(batches)))
        except KeyboardInterrupt:
            raise CommandError("Interrupted. Run the same command again to import the rest.", returncode=130) from None

    def _check(self, check: Check, name: str, spool: IO[bytes] | None) -> int:
        """Set the new rows aside, so that none is stored before all are checked. Returns the number of batches."""
        count = 0
        with opened(name) as file, self._progress("Checking", None, shown=spool is not None) as progress:
            try:
                for batch in check.batches(file, name):
                    count += 1
                    progress.update(progress.task_ids[0], completed=check.report.rows)
                    if spool:
                        pickle.dump(batch, spool)
            except Refused as refusal:
                raise CommandError(f"{refusal.message} {HINTS.get(refusal.field, '')}".strip()) from None
        return count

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

    def _store(self, pipeline: Pipeline, report: Report, batches: Iterator[list[Entry]]) -> None:
        created = late = 0
        storing.enlarge_sqlite_cache()
        with self._progress("Importing", report.new) as progress:
            for count, entries in enumerate(batches, 1):
                stored = storing.store(None, pipeline, entries)
                created, late = created + stored.created, late + len(stored.refused)
                for number, refusal in stored.refused:
                    self._skip(number, refusal)
                progress.advance(progress.task_ids[0], len(entries))
                storing.yield_to_other_writers(count)
        bad = report.bad + late
        known = report.rows - created - bad
        self.stdout.write(f"Imported {_rows(created)} into {pipeline.slug}; {known:,} already there, {bad:,} skipped.")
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


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
