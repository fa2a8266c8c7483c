import shutil
from io import BufferedRandom
from typing import Any

from django.core.management import CommandError, CommandParser

from reviews.features.exports.formats import FORMATS
from reviews.management.base import TeamCommand
from reviews.management.lookups import named
from reviews.management.streams import piped
from reviews.models import State


class Command(TeamCommand):
    help = "Print items, oldest first, or training data made from reviewers' decisions."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--pipeline", metavar="SLUG")
        parser.add_argument("--state", choices=State.values)
        parser.add_argument("--format", choices=list(FORMATS), default="jsonl", help="default: %(default)s")
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        items = self.team.items.order_by("id")
        if options["pipeline"] is not None:
            items = items.filter(pipeline=named(self.team.pipelines, options["pipeline"]))
        if options["state"]:
            items = items.filter(state=options["state"])
        if options["format"] == "xlsx" and self.stdout.isatty():
            raise CommandError("A workbook is no text. Send it to a file, with > items.xlsx")
        content = FORMATS[options["format"]].write(items)
        with piped(self.stdout):
            if isinstance(content, BufferedRandom):
                with content:
                    shutil.copyfileobj(content, self.stdout.buffer)
            else:
                for line in content:
                    self.stdout.write(line, ending="")
