"""The data folder and the secrets generated in it."""

import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs
from django.core.exceptions import ImproperlyConfigured

DATABASE_FILE = "redraft.sqlite3"

replaced_keys: list[Path] = []
"""Key files that this process generated beside an older database. They are logged once logging is set up."""


def prepare(folder: str) -> Path:
    home = Path(folder or platformdirs.user_data_dir("redraft")).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"REDRAFT_HOME: cannot use {home} as a folder ({error.strerror}).") from None
    return home


def secret(path: Path, generate: Callable[[], str]) -> str:
    """Read a secret, generating it on first use. Processes that start together all get the same one."""
    try:
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as file, suppress(FileExistsError):
                file.write(generate())
                file.flush()
                os.fsync(file.fileno())
                is_replacement = path.with_name(DATABASE_FILE).exists()
                os.link(file.name, path)
                if is_replacement:
                    replaced_keys.append(path)
        return path.read_text().strip()
    except OSError as error:
        raise ImproperlyConfigured(f"REDRAFT_HOME: cannot use {path} ({error.strerror}).") from None
