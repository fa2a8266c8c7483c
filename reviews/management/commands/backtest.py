import json
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress

from reviews.core.errors import Invalid
from reviews.core.formatting import money
from reviews.core.statistics import Rate
from reviews.engine.studies import batches
from reviews.features.learning import backtests, examples
from reviews.features.learning.checking import BacktestBatch
from reviews.features.learning.results import Results
from reviews.features.learning.samples import samples_of
from reviews.management.base import TeamCommand
from reviews.management.lookups import named
from reviews.models import Pipeline
from reviews.models.learning import Backtest


class Command(TeamCommand):
    help = "Run a critic over a pipeline's decided drafts, and compare its verdicts with people's. No item changes."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("critic", help="its slug")
        parser.add_argument("--pipeline", metavar="SLUG", required=True)
        parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")
        parser.add_argument("--limit", type=int, metavar="N", help="only the newest N drafts")
        parser.add_argument("--examples", type=Path, metavar="FILE", help="first import these labelled examples")
        parser.add_argument("--estimate", action="store_true", help="say what it would cost, and run nothing")
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        pipeline = named(self.team.pipelines, options["pipeline"])
        critic = named(self.team.critics, options["critic"])
        if options["limit"] is not None and not 0 < options["limit"] < 10**9:
            raise Invalid("Give a number from 1 to 999,999,999.", field="--limit")
        if options["examples"]:
            self._import(pipeline, options["examples"])
        samples = samples_of(pipeline, options["limit"])
        backtest = backtests.plan(pipeline, critic.version.spec, samples)
        self.stderr.write(f"Labelled drafts: {len(samples):,}. {Results(backtest).estimate}")
        if options["estimate"]:
            backtest.delete()
            return
        self._run(backtest, len(samples))
        results = Results(backtest)
        self.stdout.write(json.dumps(results.as_json()) if options["json"] else _table(results))
        if backtest.calls:
            self.stderr.write(f"Model calls made: {backtest.calls:,} ({money(backtest.cost)}).")
        if results.decided:
            self.stderr.write(
                "People mostly see drafts that critics passed, so this understates catches and false alarms."
            )
        elif not samples:
            self.stderr.write("No draft here has a label yet. Decide on some, or import some with --examples.")

    def _import(self, pipeline: Pipeline, path: Path) -> None:
        try:
            with path.open("rb") as file:
                self.stderr.write(str(examples.add(pipeline, file, path.name)))
        except OSError as error:
            raise Invalid(f"{path} cannot be read: {error.strerror or error}.") from None

    def _run(self, backtest: Backtest, total: int) -> None:
        columns = ("Checking", BarColumn(), MofNCompleteColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True, disable=not self.stderr.isatty()) as bar:
            task, done = bar.add_task("", total=total), backtest.verdicts.filter(done=True)
            batches.run_here(backtest, BacktestBatch, lambda: bar.update(task, completed=done.count()))


def _table(results: Results) -> str:
    counts, kappa = results.tested, results.tested.kappa
    rows = [
        ("Drafts", f"{counts.samples:,}", ""),
        ("Caught", f"{counts.caught:,}", _share(counts.catch_rate, "bad")),
        ("Missed", f"{counts.missed:,}", ""),
        ("False alarms", f"{counts.false_alarms:,}", _share(counts.false_alarm_rate, "good")),
        ("Agreed", f"{counts.agreed:,}", ""),
        ("Errors", f"{counts.errors:,}", ""),
        ("Cohen's kappa", "undefined" if kappa is None else f"{kappa:.2f}", ""),
    ]
    return "\n".join(f"{name:14}{figure:>9}  {note}".rstrip() for name, figure, note in rows)


def _share(rate: Rate, kind: str) -> str:
    if not rate.interval:
        return ""
    return f"{rate.value:.0%} of {kind} drafts (95% interval {rate.interval.low:.0%} to {rate.interval.high:.0%})"
