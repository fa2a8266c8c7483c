"""What an agent claims about its own work."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError


class Report(BaseModel):
    """None is no claim. Keys that are not listed here are kept with the draft, and not checked."""

    model_config = ConfigDict(frozen=True, strict=True, allow_inf_nan=False, extra="allow")

    files_added: list[str] | None = None
    files_changed: list[str] | None = None
    files_removed: list[str] | None = None
    tests_passed: bool | int | list[str] | None = None
    functions: list[str] | None = None
    dependencies: list[str] | None = None
    time_ratio: float | None = Field(None, gt=0)
    confidence: float | None = Field(None, ge=0, le=1)


_SHAPES = {
    "tests_passed": "true, false, a count or a list of the tests' names",
    "time_ratio": "a number above 0",
    "confidence": "a number from 0 to 1",
}


def parse_report(data: Any) -> tuple[Report, list[str]]:
    """The claims that can be read, and what is wrong with the others."""
    if not isinstance(data, dict):
        return Report(), [] if data is None else ["The report is not a JSON object."]
    try:
        return Report.model_validate(data), []
    except ValidationError as error:
        wrong = dict.fromkeys(str(each["loc"][0]) for each in error.errors())
    mistakes = [f"The report's {key} must be {_SHAPES.get(key, 'a list of strings')}." for key in wrong]
    return Report.model_validate({key: value for key, value in data.items() if key not in wrong}), mistakes
