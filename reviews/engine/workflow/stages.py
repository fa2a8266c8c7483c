"""Which stages apply to a draft, and how far it has come through them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models.functions import Lower

from agents.faults import LastingFault
from agents.templates import holds
from agents.transcript import Content
from reviews.core.comparisons import Comparison
from reviews.core.specs import PipelineSpec, StageSpec
from reviews.models import Action, Decision, Item, User


class Verdict(NamedTuple):
    applies: bool
    doubt: str = ""
    """Why the condition could not be evaluated. The stage then applies."""


@dataclass
class Stage:
    """One that applies to a draft."""

    spec: StageSpec
    doubt: str
    approvals: list[Decision]

    def __str__(self) -> str:
        return self.spec.name

    @property
    def missing(self) -> int:
        return max(0, self.spec.approvals - len(self.approvals))

    @property
    def why(self) -> str:
        """What follows "since". Empty for a stage that always applies."""
        if self.doubt:
            return "its condition could not be checked"
        return str(Comparison.parse(self.spec.when) or self.spec.when)


class SignOff:
    """A draft's way to approval. Without stages, it is one stage with no name."""

    def __init__(self, item: Item, draft: Content, approvals: Sequence[Decision] = ()) -> None:
        self.approvals = list(approvals)
        self.stages = [
            Stage(spec, verdict.doubt, [each for each in approvals if each.stage == spec.name])
            for spec in item.spec.path
            if (verdict := judge(spec, item, draft)).applies
        ]

    @classmethod
    def of(cls, item: Item, *, with_pending: bool = True) -> "SignOff":
        """Of the shown draft. A decision in its undo window counts, unless it is left out."""
        assert item.shown
        # As `Decision.objects.approvals()`, whose subquery takes longer to build than these few rows take to read.
        approvals: list[Decision] = []
        for each in Decision.objects.filter(result=item.shown.pk, undo=None).with_people():
            if (each.pk == item.pending_id and not with_pending) or each.latest <= item.redone_after:
                continue
            if each.action != Action.APPROVE:
                approvals = []
            elif each.by:
                approvals.append(each)
        return cls(item, item.shown.content, approvals)

    @property
    def current(self) -> Stage | None:
        """None once every stage is passed."""
        return next((stage for stage in self.stages if stage.missing), None)

    @property
    def missing(self) -> int:
        return sum(stage.missing for stage in self.stages)

    @property
    def after_one_more(self) -> Stage | None:
        """The stage that the draft would wait in after the next approval."""
        unpassed = [stage for stage in self.stages if stage.missing]
        return next((stage for stage in unpassed if stage is not self.current or stage.missing > 1), None)

    def stage(self, name: str) -> Stage | None:
        return next((stage for stage in self.stages if stage.spec.name == name), None)


def barred(item: Item, stage: Stage, sign_off: SignOff) -> str:
    """For `Item.barred`. Those who host a guest approve nothing, so nobody is barred from that."""
    if stage.spec.guest:
        return ""
    approvals = stage.approvals if item.spec.several_stages else sign_off.approvals
    ids = {each.reviewer_id for each in approvals if each.reviewer_id}
    if guests := [each.guest.email for each in approvals if each.guest]:
        ids.update(User.objects.alias(address=Lower("email")).filter(address__in=guests).values_list("pk", flat=True))
    return "".join(sorted(f",{each}," for each in ids))


def judge(stage: StageSpec, item: Item, draft: Content) -> Verdict:
    if not stage.when:
        return Verdict(True)
    values = {"inputs": item.inputs, "fields": draft.fields or {}, "metadata": item.metadata, "text": draft.text}
    try:
        return Verdict(holds(stage.when, values))
    except LastingFault as fault:
        return Verdict(True, str(fault))


def edit_can_be_approved(item: Item, edit: Content) -> bool:
    """A change starts again at the first stage, so only there can someone approve their own edit."""
    return SignOff(item, edit).stages[0].spec.name == item.stage and not item.awaits_guest


def people_of(name: str, pinned: PipelineSpec, newest: PipelineSpec) -> tuple[str, ...]:
    """The addresses of those who act in a stage, or with no name in any stage. Empty for every reviewer.

    They follow the newest version, so that taking someone off works at once. A stage that it lacks keeps its own.
    """
    if name:
        stage = newest.stage(name) or pinned.stage(name)
        return (stage.reviewers if stage else ()) or newest.reviewers
    if all(stage.reviewers for stage in newest.path):
        return tuple(email for stage in newest.path for email in stage.reviewers)
    return ()


def kept_for_later(name: str, pinned: PipelineSpec, newest: PipelineSpec) -> set[str]:
    """Those who are not offered an open stage, since approving there would bar them from their own, later one."""
    stage = pinned.stage(name)
    if stage is None or stage.guest or pinned.several_stages or people_of(name, pinned, newest):
        return set()
    later = pinned.path[pinned.path.index(stage) + 1 :] if name else ()
    return {email for each in later if not each.guest for email in people_of(each.name, pinned, newest)}
