"""Slips in how a pipeline names its inputs.

They are checked on saving and not by the spec, which must go on reading the versions that were stored with them.
"""

import difflib
from collections.abc import Iterator, Sequence

from agents.critics.base import CriticSpec
from agents.templates.mistakes import in_single_braces, spelling
from reviews.core.errors import Invalid, Problem
from reviews.core.specs import PipelineSpec
from reviews.core.values import steps_of
from reviews.models.pipelines import inputs_of, recipe_of

from .variables import BUILT_IN


def check(spec: PipelineSpec, critics: Sequence[CriticSpec]) -> None:
    """Refuse what can only be a mistake."""
    problems = []
    listed: set[str] = set()
    for index, entry in enumerate(spec.inputs):
        if entry.name in listed:
            problems.append(Problem(f"inputs[{index}].name", f"The input “{entry.name}” is listed twice."))
        listed.add(entry.name)
    names = _names(spec, critics)
    meant = _resembling(spec.title_input, names)
    if meant and not _has_title_input(spec, names):
        advice = f"Did you mean “{meant}”? If not, first list it under the inputs."
        problems.append(Problem("title_input", f"There is no input “{spec.title_input}”. {advice}"))
    if problems:
        raise Invalid.of(problems)


def warnings(spec: PipelineSpec, critics: Sequence[CriticSpec]) -> Iterator[str]:
    """What is likely a mistake, but may be meant: a program can send inputs that the pipeline does not list."""
    names = _names(spec, critics)
    if spec.title_input and not _has_title_input(spec, names):
        yield (
            f"The title input “{spec.title_input}” is in no prompt and not among the inputs, so nobody is asked for "
            "it. List it under the inputs."
        )
    for place, source in (("The task", spec.task), ("The system prompt", spec.system)):
        # Where nothing else is filled in, a name in braces was surely meant to be.
        yield from (_not_filled_in(place, name) for name in in_single_braces(source) if name in names or not names)
    for critic in critics:
        braced = in_single_braces("\n".join(critic.templates()))
        place = f"The critic “{critic.name or critic.slug}”"
        yield from (_not_filled_in(place, name) for name in braced if name in (*names, *BUILT_IN))


def _names(spec: PipelineSpec, critics: Sequence[CriticSpec]) -> list[str]:
    return [entry.name for entry in inputs_of(spec, recipe_of(spec, list(critics)))]


def _has_title_input(spec: PipelineSpec, names: list[str]) -> bool:
    return spec.title_input in names or not set(names).isdisjoint(steps_of(spec.title_input)[:1])


def _resembling(name: str, names: list[str]) -> str:
    by_lower_case = {each.lower(): each for each in names}
    alike = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.8) if name else []
    return by_lower_case[alike[0]] if alike else ""


def _not_filled_in(place: str, name: str) -> str:
    return f"{place} has {{{name}}}, which stays as it is. To put the input there, write {{{{ {spelling(name)} }}}}."
