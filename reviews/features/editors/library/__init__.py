"""The starter library: critics and pipeline templates, each written as in the config file with a summary beside it."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from agents.critics import parse_critic
from agents.critics.base import CriticSpec
from reviews.core import yaml_text
from reviews.core.specs import PipelineSpec

S = TypeVar("S")


class Starter(NamedTuple, Generic[S]):
    summary: str
    spec: S


@cache
def critics() -> dict[str, Starter[CriticSpec]]:
    return _read("critics.yaml", parse_critic)


@cache
def templates() -> dict[str, Starter[PipelineSpec]]:
    return _read("pipelines.yaml", PipelineSpec.model_validate)


def _read(name: str, parse: Callable[[Any], S]) -> dict[str, Starter[S]]:
    entries = yaml_text.load(Path(__file__).with_name(name).read_bytes())
    return {entry["slug"]: Starter(entry.pop("summary"), parse(entry)) for entry in entries}
