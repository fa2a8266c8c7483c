"""Drafts that must be JSON."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NoReturn

from pydantic import BeforeValidator, Field

from ...faults import LastingFault
from ...schemas import check_schema, violations
from ...templates import checked, is_template, render
from ...transcript import Finding
from ..base import Case
from .base import Rule

_FENCED = re.compile(r"```(?:json)?\s*(.*?)```", re.DOTALL | re.IGNORECASE)


class _JsonRule(Rule):
    allow_fence: bool = Field(
        False, title="Allow a code fence", description="Accept JSON inside ``` marks, which are delivered with it."
    )

    def problems(self, case: Case, schema: dict[str, Any] | None) -> Iterator[Finding]:
        text = case.draft.text.strip()
        if fenced := _FENCED.fullmatch(text):
            text = fenced[1]
            if not self.allow_fence:
                yield self.finding("The JSON is inside a code fence.", "Give the JSON alone, without ``` marks.", "```")
        try:
            value = json.loads(text, parse_constant=_refuse)
        except (ValueError, RecursionError) as error:
            yield self.finding(
                f"The {case.subject} is not valid JSON: {error}.", "Give one JSON value and nothing else."
            )
            return
        for violation in violations(schema, value) if schema else ():
            yield self.finding(violation, "Make it fit the schema.")


class ValidJson(_JsonRule):
    valid_json: Literal[True] = Field(title="Valid JSON", description="The whole draft must be one JSON value.")

    def check(self, case: Case) -> Iterator[Finding]:
        return self.problems(case, None)


def _schema(value: Any) -> dict[str, Any] | str:
    if value == "":
        raise ValueError('Give a schema, such as {"type": "object", "required": ["reply"]}.')
    return checked(value) if isinstance(value, str) and is_template(value) else check_schema(value)


class JsonSchema(_JsonRule):
    json_schema: Annotated[dict[str, Any] | str, BeforeValidator(_schema)] = Field(
        title="JSON Schema", description="The draft must be JSON that fits this schema."
    )

    def check(self, case: Case) -> Iterator[Finding]:
        if isinstance(self.json_schema, dict):
            return self.problems(case, self.json_schema)
        try:
            return self.problems(case, check_schema(render(self.json_schema, case.values) or {}))
        except ValueError as error:
            raise LastingFault(f"{self.json_schema} gives no usable schema. {error}") from None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not a JSON value")
