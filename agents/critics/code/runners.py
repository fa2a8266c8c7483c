"""How a language's tests and checks are run. Only the operator declares runners, since they are commands."""

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal, Self

import yaml
from pydantic import AfterValidator, Field, TypeAdapter, ValidationError, model_validator

from ...faults import LastingFault
from ...values import Slug, Value, valid_pattern, validation_message

BUILT_IN = "pytest"


def _exists(path: str) -> str:
    if not (Path(path).is_absolute() and Path(path).exists()):
        raise ValueError("Give the full path of a folder that exists")
    return path


Pattern = Annotated[str, AfterValidator(valid_pattern)]


class Runner(Value):
    suffix: str = Field(pattern=r"^\.\w+$")
    test_file: str
    """Where the pipeline's tests go. `{module}` stands for the module's name."""
    test: str = ""
    """A shell command that writes JUnit XML to $RESULT."""
    test_names: Pattern = ""
    """Its first group finds the names of the tests in a test file. Each must have a result."""
    test_patterns: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    build: str = ""
    inspect: str = ""
    problems: dict[Literal["unreachable", "types", "blocking"], Pattern] = {}
    """What kind of problem a line of the inspection's output is. The first match counts."""
    benchmark: str = ""
    mounts: tuple[Annotated[str, AfterValidator(_exists)], ...] = ()
    environment: dict[str, str] = {}


class _Declared(Runner):
    @model_validator(mode="after")
    def _runs_tests(self) -> Self:
        if not self.test.strip():
            raise ValueError("Give the command `test`")
        return self


PYTEST = Runner(
    suffix=".py",
    test_file="test_{module}.py",
    test_patterns=("test_*.py", "*_test.py"),
    protect=("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    environment={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
)


def find_runner(name: str) -> Runner:
    runners = {BUILT_IN: PYTEST} if name == BUILT_IN else {**_declared(), BUILT_IN: PYTEST}
    if name not in runners:
        raise LastingFault(
            f"There is no runner “{name}”. Use {' or '.join(runners)}, or declare it in the file that "
            "REDRAFT_RUNNERS names."
        )
    return runners[name]


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern fits the path, its last part, or a folder that holds it."""
    file = PurePosixPath(path)
    names = [path, file.name, *map(str, file.parents[:-1])]
    return any(fnmatchcase(name, pattern.rstrip("/")) for pattern in patterns for name in names)


def _declared() -> dict[str, _Declared]:
    if not (name := os.environ.get("REDRAFT_RUNNERS")):
        return {}
    try:
        return TypeAdapter(dict[Slug, _Declared]).validate_python(yaml.safe_load(Path(name).read_bytes()) or {})
    except OSError as error:
        cause = error.strerror
    except yaml.YAMLError:
        cause = "it is not valid YAML"
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {validation_message(first)}"
    raise LastingFault(f"The file that REDRAFT_RUNNERS names cannot be used: {cause}.")
