import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from reviews.core import decoding, documents, yaml_text
from reviews.core.errors import Invalid
from reviews.engine.config import file
from reviews.engine.config.references import entry_for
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
        self._read_files(document, Path(name).parent)
        for section, saved in file.apply(self.team, document):
            entry = f"{section.removesuffix('s')} {getattr(saved.entry, 'slug', saved.entry)}"
            self.stdout.write(f"{entry}: {saved.change}. {saved.notice}".rstrip())

    def _read_files(self, document: Any, folder: Path) -> None:
        """Put each reference's text in place of its `file`."""
        entries = document.get("references") if isinstance(document, dict) else None
        for index, entry in enumerate(entries if isinstance(entries, list) else ()):
            if isinstance(entry, dict) and "file" in entry and not entry.keys() & {"text", "documents"}:
                path, place = folder / str(entry.pop("file")), f"references[{index}]"
                try:
                    with path.open("rb") as source:
                        read = documents.read(path.name, source.read(documents.MOST_BYTES + 1))
                except (OSError, ValueError) as error:
                    raise CommandError(f"{place}.file: Cannot read it. {error}") from None
                except Invalid as invalid:
                    raise invalid.under(place) from None
                for note in read.notes:
                    self.stderr.write(note)
                entry.update(entry_for(read, entry))
