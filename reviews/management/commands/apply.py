import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from reviews.core import decoding, yaml_text
from reviews.engine.config import file
from reviews.management.base import TeamCommand


class Command(TeamCommand):
    help = "Merge a config file into the stored configuration, all or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="a YAML file, or - for standard input")
        parser.add_argument("--encoding", default="", metavar="NAME", help="such as cp1251; detected when left out")
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        name = options["file"]
        try:
            with sys.stdin.buffer if name == "-" else Path(name).open("rb") as source:
                content = source.read(yaml_text.MAX_BYTES + 1)
        except OSError as error:
            raise CommandError(f"Cannot read {name}: {error.strerror}.") from None
        encoding = options["encoding"] or decoding.detect(content)
        document = yaml_text.load(content, encoding)
        if not options["encoding"] and (note := decoding.describe(decoding.decode(content, encoding), encoding)):
            self.stderr.write(note)
        for section, saved in file.apply(self.team, document):
            entry = f"{section.removesuffix('s')} {getattr(saved.entry, 'slug', saved.entry)}"
            self.stdout.write(f"{entry}: {saved.change}. {saved.notice}".rstrip())
