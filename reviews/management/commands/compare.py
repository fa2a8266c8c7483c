import json
from itertools import islice
from typing import IO, Any

from django.core.management import CommandError, CommandParser

from agents.loop import worst_case_calls
from reviews.core.errors import Refused
from reviews.core.tables import reading
from reviews.core.tables.table import Options
from reviews.engine import workflow
from reviews.engine.workflow.column_mapping import Mapping, expected_names
from reviews.engine.workflow.rows import RowReader
from reviews.features.experiments.comparing import Attempt, run_all, summary
from reviews.features.imports.checking import explain
from reviews.management.base import TeamCommand
from reviews.management.lookups import named
from reviews.management.tables import HINTS, add_file_options, file_options, opened
from reviews.models import Pipeline

MAX_ROWS = 10_000


class Command(TeamCommand):
    help = "Run a file's rows through several pipelines, and print pass rate, calls, tokens and time side by side."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("pipelines", nargs="+", metavar="pipeline", help="their slugs")
        parser.add_argument("file", help="as for submit: a path, or - for standard input")
        parser.add_argument("--limit", type=int, metavar="N", help="only the first N rows")
        parser.add_argument("--concurrency", type=int, default=4, metavar="N", help="rows at once (default: 4)")
        parser.add_argument("--json", action="store_true", help="print the totals as JSON")
        add_file_options(parser)
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        limit = options["limit"]
        if not (1 <= options["concurrency"] <= 64 and (limit is None or 1 <= limit <= MAX_ROWS)):
            raise CommandError(f"--concurrency takes 1 to 64, and --limit takes 1 to {MAX_ROWS:,}.")
        pipelines = [named(self.team.pipelines, slug) for slug in dict.fromkeys(options["pipelines"])]
        with opened(options["file"]) as file:
            groups = {each.slug: _read(each, file, options["file"], file_options(options), limit) for each in pipelines}
        # Row by row, so that a provider's slow minute falls on every pipeline alike.
        attempts = sorted((attempt for group in groups.values() for attempt in group), key=lambda each: each.row)
        most = sum(worst_case_calls(attempt.item.pinned.recipe) for attempt in attempts)
        self.stderr.write(f"Runs: {len(attempts):,}. Model calls: at most {most:,}.")
        try:
            for number, attempt in enumerate(run_all(attempts, concurrency=options["concurrency"]), 1):
                name = f"{attempt.item.spec.slug}, row {attempt.row}"
                ending = f"{attempt.reason.replace('_', ' ')}. {attempt.cause}".rstrip()
                self.stderr.write(f"{number}/{len(attempts)} {name}: {ending}")
        except KeyboardInterrupt:
            raise CommandError("Interrupted. The calls so far are logged.", returncode=130) from None
        totals = {slug: summary(group) for slug, group in groups.items()}
        self.stdout.write(json.dumps(totals) if options["json"] else _table(totals))


def _read(pipeline: Pipeline, file: IO[bytes], name: str, options: Options, limit: int | None) -> list[Attempt]:
    """Every row is checked before the first call is paid for."""
    version, attempts = pipeline.version, []
    try:
        table = reading.read(file, name, expected_names(version, options), options)
        mapping = Mapping(version, table, options)
        rows = list(islice(table.rows, limit or MAX_ROWS + 1))
        if table.columns:
            mapping.require_complete()
        reader = RowReader(mapping)
    except Refused as refusal:
        raise CommandError(f"{pipeline.slug}: {refusal.message} {HINTS.get(refusal.field, '')}".strip()) from None
    if not 0 < len(rows) <= MAX_ROWS:
        raise CommandError(f"The file has over {MAX_ROWS:,} rows. Use --limit." if rows else "The file has no rows.")
    for row in rows:
        try:
            submission = reader.submission(row)
            attempts.append(Attempt(row.number, workflow.prepare(pipeline, submission), submission))
        except Refused as refusal:
            raise CommandError(f"{pipeline.slug}, row {row.number}: {explain(refusal)}") from None
    return attempts


def _table(totals: dict[str, dict[str, Any]]) -> str:
    columns = [{"": slug} | _column(total) for slug, total in totals.items()]
    widths = [max(map(len, column.values())) for column in columns]
    return "\n".join(
        f"{label:<18}" + "".join(column[label].rjust(width + 3) for column, width in zip(columns, widths, strict=True))
        for label in columns[0]
    )


def _column(total: dict[str, Any]) -> dict[str, str]:
    rows, rate = total["rows"], total["pass_rate"]
    return {
        "Passed": "no critics" if rate is None else f"{total['passed']} of {rows}",
        "Pass rate": "-" if rate is None else f"{rate:.0%}",
        "At the first draft": "-" if rate is None else f"{total['passed_first_draft'] / rows:.0%}",
        "Errors": str(total["errors"]),
        "Drafts a row": f"{total['drafts'] / rows:.1f}",
        "Calls a row": f"{total['calls'] / rows:.1f}",
        "Tokens a row": f"{(total['input_tokens'] + total['output_tokens']) / rows:,.0f}",
        "Seconds a row": f"{total['seconds'] / rows:.2f}",
        "Cost a row": "unknown" if total["cost"] is None else f"${total['cost'] / rows:.4f}",
    }
