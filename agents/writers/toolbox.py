"""The tools that a writer may use."""

import json
from abc import abstractmethod
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny

from ..context import Context
from ..endpoint import Endpoint
from ..facts.calculator import FUNCTIONS, calculate, show
from ..references import quote_passages
from ..schemas import check_schema, violations
from ..values import Kind, invalid, parse_kind
from ..words import storable
from .base import Assignment

MAX_RESULT_CHARACTERS = 6_000


class Tool(Kind):
    @abstractmethod
    def definition(self) -> dict[str, Any]:
        """Its name, description and parameters, as the model is told them."""

    @abstractmethod
    def run(self, arguments: dict[str, Any], assignment: Assignment, context: Context) -> str:
        """What the model observes. `ValueError` is a mistake that the model can mend; a `Fault` is not."""

    def use(self, arguments: str, assignment: Assignment, context: Context) -> str:
        try:
            parsed = json.loads(arguments or "{}")
            if not isinstance(parsed, dict):
                raise ValueError("The arguments must be a JSON object.")
            if problem := next(violations(self.definition()["parameters"], parsed), None):
                raise ValueError(problem)
            result = storable(self.run(parsed, assignment, context))
        except (ValueError, RecursionError) as mistake:
            result = storable(f"Error: {mistake}")
        return result if len(result) <= MAX_RESULT_CHARACTERS else f"{result[:MAX_RESULT_CHARACTERS]}\n[Cut off here.]"


def _takes_text(name: str, description: str, parameter: str) -> dict[str, Any]:
    parameters = {"type": "object", "properties": {parameter: {"type": "string"}}, "required": [parameter]}
    return {"name": name, "description": description, "parameters": parameters}


class Calculator(Tool):
    """Exact arithmetic."""

    kind: Literal["calculator"] = "calculator"

    def definition(self) -> dict[str, Any]:
        description = f"Computes an arithmetic expression with + - * / ^ %, brackets and {', '.join(FUNCTIONS)}."
        return _takes_text("calculator", description, "expression")

    def run(self, arguments: dict[str, Any], assignment: Assignment, context: Context) -> str:
        # Models add currency signs, and their own guess after an equals sign.
        return show(calculate(arguments["expression"].partition("=")[0].replace("$", "")))


class Search(Tool):
    """Searches the pipeline's reference documents."""

    kind: Literal["search"] = "search"

    def definition(self) -> dict[str, Any]:
        return _takes_text("search", "Finds passages in the reference documents by keywords.", "query")

    def run(self, arguments: dict[str, Any], assignment: Assignment, context: Context) -> str:
        return quote_passages(assignment.references.search(arguments["query"])) or "No passage matches."


class HttpTool(Endpoint, Tool):
    """Your own service, called with the arguments that the model chooses."""

    kind: Literal["http"] = "http"
    name: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,63}$", title="Name", description="What the model calls it.")
    description: str = Field(min_length=1, title="Description", description="Tells the model when to use it.")
    parameters: Annotated[dict[str, Any], BeforeValidator(check_schema)] = Field(
        {"type": "object", "properties": {}}, title="Parameters", description="A JSON Schema for its arguments."
    )
    method: Literal["POST", "GET"] = Field(
        "POST", title="Method", description="POST sends the arguments as JSON, GET as the query."
    )

    def definition(self) -> dict[str, Any]:
        # Only declared arguments reach the service, so that a model cannot add to or override its query.
        parameters = {"additionalProperties": False, **self.parameters}
        return {"name": self.name, "description": self.description, "parameters": parameters}

    def run(self, arguments: dict[str, Any], assignment: Assignment, context: Context) -> str:
        response = self.send(arguments, context, method=self.method)
        text = response.body.decode(errors="replace")
        if response.status >= 300:
            raise ValueError(f"HTTP {response.status}. {text}")
        return text or "The answer is empty."


TOOLS: dict[str, type[Tool]] = {
    "calculator": Calculator,
    "search": Search,
    "http": HttpTool,
}


def parse_tool(data: Any) -> Tool:
    """A tool from a kind's name, or from a mapping, which is an HTTP tool unless it says otherwise."""
    if isinstance(data, Tool):
        return data
    if isinstance(data, Mapping):
        return parse_kind(TOOLS, {"kind": "http", **data})
    return parse_kind(TOOLS, {"kind": data})


def _names_differ(tools: tuple[Tool, ...]) -> tuple[Tool, ...]:
    names = [tool.definition()["name"] for tool in tools]
    for index, name in enumerate(names):
        if name in names[:index]:
            raise invalid((index,), f"There are two tools named “{name}”.", name)
    return tools


Tools = Annotated[
    tuple[Annotated[SerializeAsAny[Tool], BeforeValidator(parse_tool)], ...], AfterValidator(_names_differ)
]
