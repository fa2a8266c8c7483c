import json
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser
from django.db import OperationalError

from agents.triage import UNSURE, Matcher
from reviews.core import decoding
from reviews.core.errors import Refused
from reviews.features.routers import receiving
from reviews.features.routers.lines import LineReader
from reviews.management.base import TeamCommand
from reviews.models.routers import Router


class Command(TeamCommand):
    help = "Send each line of a file or a pipe to a router as an event."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("router", help="the router's slug")
        parser.add_argument("file", nargs="?", default="-", help="text or gzip; standard input when left out or -")
        parser.add_argument("--encoding", default="", help="such as cp1251; detected when left out")
        parser.add_argument("--dry-run", action="store_true", help="store nothing; print what the patterns decide")
        super().add_arguments(parser)

    def run_for_team(self, **options: Any) -> None:
        router, name = receiving.find_router(self.team, options["router"]), options["file"]
        self.routes: Counter[str] = Counter()
        try:
            decoding.check_name(options["encoding"] or decoding.UTF8)
            with sys.stdin.buffer if name == "-" else Path(name).open("rb") as source:
                # Not through the buffer, whose lock a thread that waits on a pipe would hold at exit.
                read = partial(os.read, source.fileno())
                reader = LineReader(read, encoding=options["encoding"], warn=self.stderr.write)
                with self._stoppable():
                    for lines in reader.batches():
                        (self._try if options["dry_run"] else self._store)(router, lines)
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except OSError as error:
            raise CommandError(f"Cannot read {name}: {error.strerror}.{self._so_far()}") from None
        except OperationalError as error:
            raise OperationalError(f"{error}{self._so_far()}") from None
        except Refused as refusal:
            raise CommandError(f"{refusal.message}{self._so_far()}") from None
        if not options["dry_run"]:
            self._report()

    def _store(self, router: Router, lines: list[str]) -> None:
        self.storing = True
        # Found again for each batch, so that a stream follows changes to the router.
        receipt = receiving.receive(receiving.find_router(self.team, router.slug), [*map(receiving.Incoming, lines)])
        self.routes.update(event.route for event in receipt.events)
        self.storing = False
        if self.stopped:
            raise KeyboardInterrupt

    def _try(self, router: Router, lines: list[str]) -> None:
        spec = router.version.spec
        matcher = Matcher(spec)
        for text in lines:
            verdict = matcher.match(text)
            route = verdict.route if verdict else None if spec.asks_model else UNSURE
            arguments = verdict.arguments if verdict else {}
            result = {"text": text, "key": matcher.key(text) or None, "route": route, "arguments": arguments}
            self.stdout.write(json.dumps(result, ensure_ascii=False))
        self.stdout.flush()

    @contextmanager
    def _stoppable(self) -> Iterator[None]:
        """Ctrl-C and SIGTERM are how an endless pipe ends. The batch in hand is stored and counted first."""
        self.storing = self.stopped = False

        def stop(*arguments: Any) -> None:
            self.stopped = True
            if not self.storing:
                raise KeyboardInterrupt

        before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        except KeyboardInterrupt:
            self.stderr.write(f"Stopped.{self._so_far()}")
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def _so_far(self) -> str:
        return f" The first {self.routes.total():,} events are stored." if self.routes else ""

    def _report(self) -> None:
        accepted, pending = self.routes.total(), self.routes.pop("", 0)
        self.stdout.write(json.dumps({"accepted": accepted, "pending": pending, "counts": self.routes}))
        if pending:
            self.stderr.write(f"{pending:,} matched no pattern. `redraft serve` or a worker asks the model about them.")
