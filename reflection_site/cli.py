"""The `redraft` command: Django's management commands, with set-up mistakes reported in one line."""

import gc
import os
import sys
from importlib import metadata

from django.core.exceptions import ImproperlyConfigured


def main() -> None:
    _refuse_module_clash()
    os.environ["DJANGO_SETTINGS_MODULE"] = "reflection_site.settings"
    import django
    from django.core.management import execute_from_command_line

    # Nearly all that start-up makes lives for ever, so the collector need not look at it, now or later.
    gc.disable()
    try:
        django.setup()
    except (ImproperlyConfigured, ValueError) as error:
        sys.exit(str(error))
    gc.freeze()
    gc.set_threshold(20_000)  # The default, 700, collects many times in every request.
    gc.enable()
    arguments = sys.argv[1:]
    if arguments in ([], ["help"], ["-h"], ["--help"]):
        print(_overview())
    elif arguments in (["version"], ["--version"]):
        print(_installed("redraft") or "unknown (not installed)")
    else:
        execute_from_command_line(["redraft", *arguments])


def _installed(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _refuse_module_clash() -> None:
    if _installed("openai-agents"):
        sys.exit(
            "The package openai-agents is installed here, and its module `agents` overwrites Redraft's. "
            "Install Redraft in an environment of its own, for example with pipx or `uv tool install`."
        )


def _overview() -> str:
    from django.core.management import get_commands, load_command_class

    lines = [
        f"  {name:<10} {load_command_class(app, name).help}"
        for name, app in sorted(get_commands().items())
        if app in ("reviews", "reflection_site")
    ]
    closing = "`redraft COMMAND --help` says more. Django's own commands, such as migrate, work too."
    return "\n".join(["usage: redraft COMMAND", "", *lines, "", closing])
