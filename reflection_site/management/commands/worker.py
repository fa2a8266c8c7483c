import os
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser
from django.utils import timezone

from reviews.engine.steps.runner import host
from reviews.features.maintenance.rotation import log_unreadable
from reviews.features.status.health import ALIVE
from reviews.management import base
from reviews.models import Worker

from ... import worker


class Command(base.Command):
    help = "Run a Celery worker, for set-ups with Redis."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--concurrency", type=int, metavar="N", help="items worked on at once (default: 16)")
        parser.add_argument("--check", action="store_true", help="only tell whether a worker on this host is alive")

    def run(self, **options: Any) -> None:
        if options["check"]:
            if not Worker.objects.filter(name__startswith=f"{host()}:", swept_at__gte=timezone.now() - ALIVE).exists():
                raise CommandError("No worker on this host is alive.")
            return
        if not settings.REDIS_URL:
            raise CommandError("A separate worker needs REDIS_URL. Without it, `redraft serve` runs the worker itself.")
        if options["concurrency"] is not None:
            if options["concurrency"] < 1:
                raise CommandError("--concurrency must be at least 1.")
            settings.REDRAFT_CONCURRENCY = options["concurrency"]
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every page's code into the worker.
        self.stderr.write(f"Working on up to {settings.REDRAFT_CONCURRENCY} items at once.")
        log_unreadable()
        worker.run()
