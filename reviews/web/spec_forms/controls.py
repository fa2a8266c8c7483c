"""The controls that hold one value."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from django.http import QueryDict

from reviews.core.comparisons import OPERATORS, Comparison
from reviews.core.values import normalize_newlines

ABSENT: Any = object()
"""The value of a key that is left out."""


class Choice(NamedTuple):
    value: Any
    label: str
    help: str = ""
    tag: str = ""

    @property
    def key(self) -> str:
        """The value as a browser posts it."""
        return "" if self.value is None else str(self.value)


@dataclass(frozen=True)
class Setting:
    """What a control stands for."""

    name: str
    """Its name and id in the page."""
    label: str = ""
    help: str = ""
    stored: Any = ABSENT
    default: Any = ABSENT

    @property
    def initial(self) -> Any:
        value = self.default if self.stored is ABSENT else self.stored
        return None if value is ABSENT else value


class Control:
    template: ClassVar[str]
    wide = True

    def __init__(self, setting: Setting) -> None:
        self.setting, self.name, self.label, self.help = setting, setting.name, setting.label, setting.help
        self.errors: list[str] = []
        self.focus = False

    @property
    def template_name(self) -> str:
        return f"web/controls/{self.template}.html"

    @property
    def changed(self) -> bool:
        raise NotImplementedError

    def read(self, post: QueryDict) -> None:
        raise NotImplementedError

    def entered(self) -> Any:
        """What the control now holds, as the config file would write it. The spec judges whether it is valid."""
        raise NotImplementedError

    def value(self) -> Any:
        return self.entered() if self.changed else self.setting.stored

    def parts(self) -> dict[str, "Control"]:
        """The controls that make up its value, by their step in an error's path: `.key` or `[2]`."""
        return {}

    def walk(self) -> Iterator["Control"]:
        yield self
        for part in self.parts().values():
            yield from part.walk()

    def at(self, place: str) -> "Control":
        """The innermost control that an error's path leads to."""
        for step, part in sorted(self.parts().items(), key=lambda pair: -len(pair[0])):
            if place.startswith(step) and place[len(step) :][:1] in ("", ".", "["):
                return part.at(place[len(step) :])
        return self

    @property
    def needs_attention(self) -> bool:
        return any(control.errors or control.focus for control in self.walk())


class Single(Control):
    """One HTML control, which held `shown` when the page opened and holds `typed` now."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting)
        self.typed = self.shown = self.show(setting.initial)

    def show(self, value: Any) -> Any:
        raise NotImplementedError

    @property
    def changed(self) -> bool:
        return self.typed != self.shown


class Text(Single):
    """Text or a number. Numbers go to the spec as text, so that a mistyped one comes back as it was typed."""

    template = "text"
    secret = False
    from_file = False
    suggestions: Sequence[str] = ()

    def __init__(self, setting: Setting, *, rows: int = 0, code: bool = False, numeric: bool = False) -> None:
        super().__init__(setting)
        self.rows = rows or (3 if "\n" in self.shown else 0)
        self.code, self.numeric = code, numeric
        self.wide = bool(self.rows or code)

    def show(self, value: Any) -> str:
        if isinstance(value, float):
            return str(value).removesuffix(".0")
        return "" if value is None else normalize_newlines(str(value))

    def read(self, post: QueryDict) -> None:
        self.typed = normalize_newlines(str(post.get(self.name, self.typed)))

    def entered(self) -> Any:
        text = self.typed if self.rows or self.code else self.typed.strip()
        may_be_empty = isinstance(self.setting.default, str) and not self.numeric
        return text if text or may_be_empty else ABSENT


class Password(Text):
    """Never sent back to the browser. Left empty, its key is left out."""

    secret = True

    def entered(self) -> Any:
        return self.typed.strip() or ABSENT


class SecretPairs(Password):
    """Lines of `name: value`, or a dash for none at all."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting, rows=2, code=True)

    def entered(self) -> Any:
        if self.typed.strip() in ("", "-"):
            return {} if self.typed.strip() else ABSENT
        # A line with no colon may be a bare secret. As a name it would be quoted in the error.
        lines = [line if ":" in line else f":{line}" for line in self.typed.split("\n") if line.strip()]
        return dict(line.partition(":")[::2] for line in lines)


class Lines(Text):
    def __init__(self, setting: Setting) -> None:
        super().__init__(setting, rows=3)
        self.help = f"{self.help} One on each line.".strip()

    def show(self, value: Any) -> str:
        return normalize_newlines("\n".join(value or ()))

    def entered(self) -> list[str]:
        return [line.strip() for line in self.typed.split("\n") if line.strip()]


class When(Text):
    """A condition: always, one comparison made of choices, or one that is written out."""

    template = "when"
    OWN = "own"
    operators = OPERATORS

    def __init__(self, setting: Setting, subjects: Sequence[Choice]) -> None:
        super().__init__(setting, code=True)
        self.comparison = Comparison.parse(self.shown) or Comparison(self.shown and self.OWN, ">", "")
        self._subjects = [Choice("", "Always"), *subjects, Choice(self.OWN, "A condition of my own")]
        self._opened_with = self.comparison

    @property
    def subjects(self) -> list[Choice]:
        return _with_stored(self._subjects, [self.comparison.subject])

    def read(self, post: QueryDict) -> None:
        super().read(post)
        if f"{self.name}-subject" not in post:
            return
        self.comparison = Comparison(*(str(post.get(f"{self.name}-{part}", "")).strip() for part in Comparison._fields))
        if self.comparison.subject != self.OWN:
            built = self.comparison.subject and self.comparison.condition
            self.typed = self.shown if self.comparison == self._opened_with else built


class Json(Text):
    """A JSON Schema, or free-form data. Text that is not JSON goes to the spec as it is."""

    def __init__(self, setting: Setting) -> None:
        super().__init__(setting, rows=5, code=True)

    def show(self, value: Any) -> str:
        return (
            json.dumps(value, indent=2, ensure_ascii=False) if isinstance(value, dict | list) else super().show(value)
        )

    def entered(self) -> Any:
        try:
            return json.loads(self.typed)
        except (ValueError, RecursionError):
            return self.typed.strip() or ABSENT


class Check(Single):
    template = "check"

    def show(self, value: Any) -> bool:
        return bool(value)

    def read(self, post: QueryDict) -> None:
        self.typed = self.name in post

    def entered(self) -> bool:
        return self.typed

    def value(self) -> Any:
        return self.entered()


class Select(Single):
    template, wide = "select", False

    def __init__(self, setting: Setting, choices: Sequence[Choice]) -> None:
        super().__init__(setting)
        self.choices = _with_stored(choices, [setting.initial])

    def show(self, value: Any) -> str:
        return Choice(value, "").key

    def read(self, post: QueryDict) -> None:
        self.typed = post.get(self.name, self.typed)

    def entered(self) -> Any:
        return next((choice.value for choice in self.choices if choice.key == self.typed), self.typed)


class Ticks(Single):
    """Any of some choices. Those that were stored come first and keep their order. `true` is all of them."""

    template = "ticks"

    def __init__(self, setting: Setting, choices: Sequence[Choice], *, all_is_true: bool = False) -> None:
        self.all_is_true = all_is_true
        stored = setting.initial if isinstance(setting.initial, list) else []
        self.choices = sorted(_with_stored(choices, stored), key=lambda each: [*stored, each.value].index(each.value))
        self.explained = any(choice.help for choice in self.choices)
        super().__init__(setting)

    @property
    def shown_and_folded(self) -> tuple[list[Choice], list[Choice]]:
        """Of a long list with explanations, only the first few and the ticked ones are in view."""
        few = 4 if self.explained and len(self.choices) > 6 else len(self.choices)
        folded = [choice for choice in self.choices[few:] if choice.key not in self.typed]
        return [choice for choice in self.choices if choice not in folded], folded

    def show(self, value: Any) -> list[str]:
        everything = self.all_is_true and not isinstance(value, list)
        return [choice.key for choice in self.choices if everything or choice.value in (value or ())]

    def read(self, post: QueryDict) -> None:
        self.typed = post.getlist(self.name)

    def entered(self) -> Any:
        return True if self.all_is_true and len(self.typed) == len(self.choices) else self.typed

    def value(self) -> Any:
        return self.entered() if self.setting.stored is ABSENT else super().value()


class Fixed(Control):
    """A key with one possible value, such as a kind. It has nothing to show."""

    template, changed = "fixed", False

    def read(self, post: QueryDict) -> None:
        pass

    def value(self) -> Any:
        return self.setting.default


def _with_stored(choices: Sequence[Choice], stored: Sequence[Any]) -> list[Choice]:
    """A stored value that is no longer on offer must not be changed by merely saving."""
    offered = {choice.key for choice in choices}
    more = [Choice(value, str(value or "Choose…")) for value in stored]
    return [*choices, *(choice for choice in more if choice.key not in offered)]
