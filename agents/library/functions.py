"""Plain functions as writers and critics."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Literal

from ..context import Context
from ..critics.base import Case, CriticSpec
from ..faults import LastingFault
from ..prompts import paragraphs
from ..transcript import Critique, Finding
from ..writers.base import Assignment, WriterSpec, Written

WriterFunction = Callable[[str], str | Mapping[str, Any] | Written]
CriticFunction = Callable[[str], bool | str | Finding | Iterable[str | Finding] | None]


class FunctionWriter(WriterSpec):
    kind: Literal["function"] = "function"
    function: WriterFunction

    def max_calls(self) -> int:
        return 0

    def write(self, assignment: Assignment, context: Context) -> Written:
        answer = self.function(paragraphs(assignment.system, assignment.prompt))
        if isinstance(answer, Mapping) and assignment.shape.fields:
            answer = json.dumps(dict(answer))
        if not isinstance(answer, str | Written):
            raise TypeError(f"A writer must return text or Written, not {type(answer).__name__}.")
        written = Written(text=answer) if isinstance(answer, str) else answer
        if written.is_empty:
            raise LastingFault("The writer's draft was empty.")
        return written.model_copy(update={"trace": assignment.opening_trace() + written.trace})


class FunctionCritic(CriticSpec):
    free: ClassVar[bool] = True
    verifier: ClassVar[bool] = True

    kind: Literal["function"] = "function"
    function: CriticFunction

    def check(self, case: Case, context: Context) -> Critique:
        answer = self.function(case.draft.text)
        if isinstance(answer, bool):
            answer = None if answer else f"The check “{self.name}” fails."
        problems = [answer] if isinstance(answer, str | Finding) else answer or ()
        return self.critique(
            problem if isinstance(problem, Finding) else Finding(severity="blocking", problem=problem)
            for problem in problems
            if problem
        )
