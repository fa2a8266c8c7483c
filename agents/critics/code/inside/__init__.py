"""Programs that run in the sandbox, which cannot see this package: each travels as its source text."""

import sys
from functools import cache
from importlib.resources import files


def program(name: str, *options: str) -> list[str]:
    """The command for one of them. Isolated mode keeps a draft's modules from standing in for those it imports."""
    return [sys.executable, "-I", "-B", "-X", "utf8", *options, "-c", _source(name)]


@cache
def _source(name: str) -> str:
    return files(__name__).joinpath(f"{name}.py").read_text(encoding="utf-8")
