import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def clean_environment():
    """This process's environment without any setting of Redraft's, and with bytecode cached for quick starts."""
    ours = ("REDRAFT_", "OPENAI_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)}


def unavailable(reason):
    """Skip the test, except in CI, which installs everything."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(*names):
    """The path of the first of these programs that is installed."""
    folders = [os.environ.get("PATH", ""), *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    for name in names:
        if found := shutil.which(name, path=os.pathsep.join(folders)):
            return found
    return unavailable(f"{names[0]} is not installed")


def chromium_path():
    return program("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
