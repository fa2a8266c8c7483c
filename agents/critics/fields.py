"""The built-in check that each of a draft's fields has its type and keeps its limits."""

from typing import ClassVar, Literal

from ..context import Context
from ..transcript import Critique, Finding
from .base import Case, CriticSpec

SLUG = "declared-fields"


class FieldsCritic(CriticSpec):
    free: ClassVar[bool] = True
    verifier: ClassVar[bool] = True

    kind: Literal["fields"] = "fields"
    slug: str = SLUG

    def check(self, case: Case, context: Context) -> Critique:
        problems = case.shape.problems(case.draft.fields or {})
        return self.critique(Finding(severity="blocking", problem=each, field=name) for name, each in problems.items())
