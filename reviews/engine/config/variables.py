"""A critic's template variables. One that no pipeline has becomes a new input, so a misspelt one must be caught."""

import difflib
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from agents.critics.base import CriticSpec
from agents.templates import is_template, requirements
from reviews.core.errors import Invalid, Problem, path
from reviews.models import Pipeline, Team

BUILT_IN = ("task", "output")
_MEANT = {"draft": "output"}


def pipelines_using(team: Team, critic: str) -> list[Pipeline]:
    return list(team.pipelines.filter(current__critics__critic__slug=critic).select_related("current"))


def _known(team: Team, critic: str) -> tuple[list[str], list[str]]:
    """The names that any pipeline with this critic has, and those that all have. An unused critic may have any's."""
    users = pipelines_using(team, critic)
    specs = [pipeline.version.spec for pipeline in users or team.pipelines.select_related("current")]
    inputs = [[*requirements(spec.task, spec.system), *(entry.name for entry in spec.inputs)] for spec in specs]
    in_any = list(dict.fromkeys(chain(BUILT_IN, *inputs)))
    return in_any, [name for name in in_any if not users or name in BUILT_IN or all(name in each for each in inputs)]


def check(team: Team, spec: CriticSpec, *, before: CriticSpec | None, allow_new: bool) -> None:
    """Refuse a variable that this version adds and a pipeline lacks. With `allow_new`, only one that looks misspelt."""
    added = [name for name in spec.variables() if not (before and name in before.variables())]
    if not added:
        return
    (in_any, known), problems = _known(team, spec.slug), []
    for name in (name for name in added if name not in known):
        alike = difflib.get_close_matches(name.lower(), in_any, cutoff=0.8)
        meant = "" if name in in_any else _MEANT.get(name) or next(iter(alike), "")
        if meant:
            advice = f"Did you mean “{meant}”? If not, first list it under the pipeline's inputs."
        elif not allow_new:
            advice = f"Use one of: {', '.join(known)}. Or make it a new input."
        else:
            continue
        field, place = _find(spec, name)
        problems.append(Problem(field, f"The variable “{name}”{place} is not known. {advice}"))
    if problems:
        raise Invalid.of(problems)


def _find(spec: CriticSpec, name: str) -> tuple[str, str]:
    for place, text in _strings(spec.model_dump(mode="json"), []):
        found = text in spec.templates() and is_template(text) and name in requirements(text)
        if found and (use := re.search(rf"\{{[{{%][^}}]*?(?<![\w.])({re.escape(name)})(?!\w)", text)):
            line, column = text.count("\n", 0, use.start(1)) + 1, use.start(1) - text.rfind("\n", 0, use.start(1))
            return path(place), f" at line {line}, column {column}"
    return "", ""


def _strings(value: Any, place: list[str | int]) -> Iterator[tuple[list[str | int], str]]:
    if isinstance(value, str):
        yield place, value
    elif isinstance(value, dict | list):
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(each, [*place, key])
