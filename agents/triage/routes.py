"""What a classifier chooses between, and what it answers."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, Any, Self

import regex
from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, model_validator

from ..values import Slug, Value, invalid, valid_pattern
from ..words import CJK

UNSURE = "unsure"
PATTERN_SECONDS = 0.25
LONGEST_ARGUMENT = 500

_WORD = rf"[[\p{{L}}\p{{N}}_]--{CJK}]"
_IS_WORD = regex.compile(rf"(?V1){_WORD}")


@lru_cache(maxsize=1024)
def compiled(pattern: str) -> "regex.Pattern[str]":
    return regex.compile(pattern)


Pattern = Annotated[str, StringConstraints(max_length=5000), AfterValidator(valid_pattern)]
Choice = Annotated[str, StringConstraints(min_length=1, max_length=100, strip_whitespace=True)]


@dataclass(frozen=True)
class Verdict:
    route: str
    arguments: dict[str, str] = field(default_factory=dict)
    reason: str = ""
    """Why it is unsure, in plain words."""

    @classmethod
    def unsure(cls, reason: str) -> Self:
        return cls(UNSURE, reason=reason)


class Argument(Value):
    """One of `choices`, or else a piece of the event's own text."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=64)] = Field(
        title="Name", description="Such as address or severity."
    )
    description: str = Field("", max_length=500, title="Description", description="Tells the model what to give.")
    choices: tuple[Choice, ...] = Field(
        (), title="Choices", description="The model picks one. With none, the value must stand in the event."
    )
    pattern: Pattern = Field("", title="Pattern", description="A regular expression that the whole value must fit.")
    default: str = Field("", max_length=100, title="Default", description="Used when no value is given.")
    required: bool = Field(True, title="Required", description="An event without it counts as unsure.")

    @model_validator(mode="before")
    @classmethod
    def _a_name_is_enough(cls, data: Any) -> Any:
        return {"name": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _default_is_a_choice(self) -> Self:
        if self.choices and self.default and self.default not in self.choices:
            raise invalid(("default",), f"Choose one of: {', '.join(self.choices)}.")
        return self

    def accept(self, value: str, text: str) -> str:
        """The value to act on, which is empty for an optional one left out. `ValueError` says why there is none."""
        if not (value := value.strip()):
            if self.required and not self.default:
                raise ValueError(f"No {self.name} was given.")
            return self.default
        if self.choices:
            if chosen := next((choice for choice in self.choices if choice.casefold() == value.casefold()), ""):
                return chosen
            raise ValueError(f"The {self.name} “{value[:80]}” is not one of {', '.join(self.choices)}.")
        if len(value) > LONGEST_ARGUMENT:
            raise ValueError(f"The {self.name} is longer than {LONGEST_ARGUMENT} characters.")
        if not _stands_in(value, text):
            raise ValueError(f"The {self.name} “{value[:80]}” is not in the event.")
        try:
            if self.pattern and not compiled(self.pattern).fullmatch(value, timeout=PATTERN_SECONDS):
                raise ValueError(f"The {self.name} “{value[:80]}” does not fit its pattern.")
        except TimeoutError:
            raise ValueError(f"The pattern of {self.name} took too long.") from None
        return value


def _stands_in(value: str, text: str) -> bool:
    """Whether the text has the value whole: 192.0.2.1 is not in 192.0.2.17, nor example.com in my-example.com."""
    joiners = "." + (":" if ":" in value else "") + ("-+" if "." in value else "")

    def runs_on(edge: str, beyond: str) -> bool:
        neighbour = beyond[1:] if beyond[:1] in joiners else beyond
        return bool(_IS_WORD.match(edge) and _IS_WORD.match(neighbour))

    start = -1
    while (start := text.find(value, start + 1)) >= 0:
        end = start + len(value)
        if not (runs_on(value[0], text[max(start - 2, 0) : start][::-1]) or runs_on(value[-1], text[end : end + 2])):
            return True
    return False


class Route(Value):
    name: Slug = Field(title="Name", description="Shown in counts, alerts and the review queue.")
    description: str = Field(
        "", max_length=2000, title="Description", description="Tells the model which events belong here."
    )
    pattern: Pattern = Field(
        "", title="Pattern", description="A regular expression. Its named groups become arguments."
    )
    pattern_only: bool = Field(False, title="Pattern only", description="The model may not pick this route.")
    arguments: tuple[Argument, ...] = Field(
        (), max_length=10, title="Arguments", description="Values that the action needs, such as an address."
    )

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.name.lower() == UNSURE:
            raise invalid(("name",), "This name is kept for events that fit no route. Choose another.")
        if self.pattern_only and not self.pattern:
            raise invalid(("pattern",), "No event can reach this route. Give a pattern, or let the model pick it.")
        _no_repeats("arguments", [argument.name for argument in self.arguments])
        groups = compiled(self.pattern).groupindex
        for each in self.arguments if self.pattern else ():
            if each.required and not (each.name in groups or each.pattern or each.default):
                advice = f"Add a group (?P<{each.name}>…), or give the argument a pattern or a default."
                raise invalid(("pattern",), f"This pattern does not give the argument {each.name}. {advice}")
        return self

    @property
    def all_arguments(self) -> tuple[Argument, ...]:
        """The declared ones, and an optional one for each other named group, so that the model can give it too."""
        declared = {argument.name for argument in self.arguments}
        groups = [name for name in compiled(self.pattern).groupindex if name not in declared]
        return (*self.arguments, *(Argument.model_construct(name=name, required=False) for name in groups))

    def verdict(self, given: dict[str, str], text: str) -> Verdict:
        """This route with the arguments that it takes, or unsure when one of them cannot be trusted."""
        try:
            values = {each.name: each.accept(given.get(each.name, ""), text) for each in self.all_arguments}
        except ValueError as error:
            return Verdict.unsure(f"It looked like {self.name}. {error}")
        return Verdict(self.name, {name: value for name, value in values.items() if value})


class Triage(Value):
    routes: tuple[Route, ...] = Field(
        min_length=1, max_length=200, title="Routes", description="Patterns are tried in this order."
    )
    instructions: str = Field(
        "", max_length=20_000, title="Instructions", description="What the model should know about these events."
    )
    key_pattern: Pattern = Field(
        "",
        title="Key pattern",
        description="Finds the key of an event that came without one: the first group, or else the whole match.",
    )
    max_tokens: int | None = Field(
        None, ge=1, title="Longest reply", description="In tokens; just enough when empty. Reasoning models need more."
    )

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        _no_repeats("routes", [route.name for route in self.routes])
        return self

    @property
    def offered(self) -> list[Route]:
        """The routes that a model may pick."""
        return [route for route in self.routes if not route.pattern_only]


def _no_repeats(place: str, names: list[str]) -> None:
    for index, name in enumerate(names):
        if name.lower() in map(str.lower, names[:index]):
            raise invalid((place, index, "name"), "An earlier one has this name too.")
