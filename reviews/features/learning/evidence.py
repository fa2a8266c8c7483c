"""What reviewers said and did in a pipeline, less a third of its items, which is held out to test proposals on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agents.transcript import Finding
from reviews.engine.workflow.labels import Label, counted
from reviews.models import Action, Comment, Critique, Pipeline, Revision
from reviews.models.review import FindingMark

from .samples import Sample, decided

WINDOW = 1500
"""The newest labelled drafts that are read."""
HELD_OUT = 3
"""One item in this many."""


class Clue(NamedTuple):
    """One thing that a reviewer said or did about one draft."""

    revision: Revision
    words: str = ""
    comment: Comment | None = None


class Dismissal(NamedTuple):
    revision: Revision
    critic: str
    finding: Finding


@dataclass
class Evidence:
    items: set[int]
    """Those that proposals are drawn from."""
    held_out: int
    """How many items are not."""
    good: list[str] = field(default_factory=list)
    bad: list[str] = field(default_factory=list)
    comments: list[Clue] = field(default_factory=list)
    edits: list[tuple[Revision, str]] = field(default_factory=list)
    """A draft, and what a reviewer made of it."""
    dismissals: list[Dismissal] = field(default_factory=list)

    @property
    def least(self) -> int:
        """On how many items something must happen to count as recurring."""
        return 2 if len(self.bad) < 10 else 3


def items_in(clues: Iterable[Clue]) -> int:
    return len({clue.revision.item_id for clue in clues})


def gather(pipeline: Pipeline) -> Evidence:
    samples = decided(pipeline, WINDOW)
    items = _drawn_from(samples)
    evidence = Evidence(items, len({sample.item for sample in samples}) - len(items))
    labels = {sample.revision: sample.basis for sample in samples if sample.revision and sample.item in items}
    drafts = Revision.objects.filter(pk__in=labels).defer("trace").select_related("item")
    revisions = {each.pk: each for each in drafts.prefetch_related("item__version").order_by("id")}
    for revision in revisions.values():
        (evidence.good if labels[revision.pk] == Label.APPROVED else evidence.bad).append(revision.plain_text)

    objections = counted().filter(seen__in=revisions).exclude(action=Action.APPROVE)
    for comment in Comment.objects.filter(decision__in=objections.values("pk")).select_related("decision"):
        evidence.comments.append(Clue(revisions[comment.decision.seen_id], comment=comment))

    changed = [pk for pk in revisions if labels[pk] != Label.APPROVED]
    edits = Revision.objects.filter(parent__in=changed, origin=Revision.Origin.HUMAN).order_by("id")
    newest = {edit.parent_id or 0: edit.plain_text for edit in edits.defer("trace")}
    evidence.edits = [(revisions[pk], text) for pk, text in newest.items()]

    marks = FindingMark.objects.filter(revision__in=revisions, verdict=FindingMark.Verdict.DISMISSED)
    dismissed = set(marks.values_list("revision", "critic", "finding"))
    evidence.dismissals = [
        Dismissal(revisions[critique.revision_id], critique.critic, finding)
        for critique in Critique.objects.filter(revision__in={revision for revision, _, _ in dismissed})
        for finding in critique.value.blocking
        if (critique.revision_id, critique.critic, finding.id) in dismissed
    ]
    return evidence


def _drawn_from(samples: Sequence[Sample]) -> set[int]:
    """Split by item, since its drafts are alike, and apart for good and bad, so that both sides have both."""
    troubled = {sample.item or 0 for sample in samples if not sample.good}
    smooth = {sample.item or 0 for sample in samples} - troubled
    return {item for group in (troubled, smooth) for place, item in enumerate(sorted(group), 1) if place % HELD_OUT}
