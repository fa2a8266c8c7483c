"""The user's own verifier judges the draft."""

from typing import ClassVar, Literal

from ..context import Context
from ..endpoint import Endpoint
from ..faults import LastingFault
from ..transcript import Critique
from .base import Case, CriticSpec
from .replies import read_object


class HttpCritic(Endpoint, CriticSpec):
    """Your own service checks the draft, in a signed call."""

    verifier: ClassVar[bool] = True

    kind: Literal["http"] = "http"

    def check(self, case: Case, context: Context) -> Critique:
        references = case.references
        whole = references.whole or references.corpus.rules
        passages = [each for each in case.passages if not each.rules]
        data = {
            "critic": self.slug,
            "task": case.task,
            "inputs": case.inputs,
            "draft": case.draft.model_dump(mode="json", include={"number", "text", "files", "report"})
            | ({"fields": case.draft.fields} if case.draft.has_fields else {})
            | ({"field": case.field} if case.field else {}),
            "comments": [comment.model_dump() for comment in case.comments],
            "passages": [passage.model_dump() for passage in (*whole, *passages)],
        }
        answer = self.ask("draft.check", data, context)
        judgement = read_object(answer)
        if judgement is None or not (judgement.approved or judgement.blocks):
            raise LastingFault(f"{self.host} gave neither the verdict “pass” nor a blocking finding.")
        evidence = {"host": self.host, "details": answer.get("evidence"), **references.coverage(passages)}
        critique = self.critique(
            judgement.findings, score=judgement.score, evidence={key: value for key, value in evidence.items() if value}
        )
        if judgement.blocks and not critique.blocking:
            raise LastingFault(f"{self.host} marked a point as not met, but gave no blocking finding.")
        return critique
