"""How items, and drafts made elsewhere, come in."""

import hashlib
import json
import random
from collections.abc import Sequence
from datetime import timedelta
from itertools import islice
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone
from pydantic import Field

from agents.transcript import Content
from agents.values import Value
from reviews.core import limits
from reviews.core.errors import Conflict, Invalid, Missing, NotFound, Problem, Refused, path
from reviews.core.event_types import EventType
from reviews.core.specs import InputSpec, PipelineSpec
from reviews.core.values import at_path, is_blank, leaves
from reviews.engine import events
from reviews.engine.steps import queue
from reviews.models import Event, Item, Membership, Pipeline, Reason, Revision, Role, SearchText, State, Team, User
from reviews.models.experiments import Entrant, LiveTrial
from reviews.models.search import searchable

from . import item_steps, threads
from .drafting import advance
from .eligibility import require, require_handler, review_refusal
from .formats import submitted_draft
from .moves import LockedItem, add_revision, expect, lock_for, present

chance: random.Random = random.SystemRandom()


class Submission(Value):
    inputs: dict[str, Any] = {}
    external_id: str | None = Field(None, max_length=limits.EXTERNAL_ID)
    thread: str | None = Field(None, max_length=limits.EXTERNAL_ID)
    assignee: str | None = Field(None, max_length=254)
    metadata: dict[str, Any] = {}
    priority: int = Field(0, ge=-limits.PRIORITY, le=limits.PRIORITY)
    draft: str | None = None
    fields: dict[str, Any] | None = None
    files: dict[str, str] = {}
    report: dict[str, Any] = {}

    @property
    def has_draft(self) -> bool:
        return self.draft is not None or self.fields is not None or bool(self.files)

    def content(self, spec: PipelineSpec) -> Content:
        sent = Content.model_construct(text=self.draft or "", files=self.files, report=self.report)
        return submitted_draft(spec, sent, self.fields, name="draft")

    @property
    def fingerprint(self) -> str:
        content = json.dumps(self.model_dump(exclude={"priority", "assignee"}, exclude_defaults=True), sort_keys=True)
        return hashlib.sha256(content.encode()).hexdigest()


class Submitted(NamedTuple):
    item: Item
    created: bool
    """False when the same content was submitted before under the same external id, or last in its thread."""


def submit(member: Membership, pipeline: Pipeline, submission: Submission) -> Submitted:
    (result,) = submit_all(member, pipeline, [submission])
    if isinstance(result, Refused):
        raise result
    return result


def submit_all(
    member: Membership | None,
    pipeline: Pipeline,
    submissions: Sequence[Submission],
    *,
    imported: bool = False,
    batch: str = "",
    anew: bool = False,
) -> list[Submitted | Refused]:
    """One result for each submission, in order: a refused one does not stop the others. Pass up to about 1,000.

    `member` is None when the operator's command or a router submits. `batch` names the import that these are part of.
    With `anew`, saying the same as the newest item of a thread is no repeat.
    """
    if member:
        require(member, Role.SUBMITTER)
        if member.team_id != pipeline.team_id:
            raise NotFound("There is no such pipeline.", field="pipeline")
    prepared = [_prepare_or_refuse(pipeline, submission) for submission in submissions]
    results: list[Submitted | Refused] = []
    fresh: list[tuple[Item, Submission]] = []
    with transaction.atomic():
        known, newest = _known(pipeline, submissions)
        for item, submission in zip(prepared, submissions, strict=True):
            earlier = known.get(submission.external_id or "")
            last = earlier or (None if anew else newest.get(submission.thread or ""))
            # A repeat is answered as such even when the pipeline would no longer take it.
            if last and last.fingerprint == submission.fingerprint:
                results.append(Submitted(last, False))
            elif pipeline.archived:
                raise Conflict(f"The pipeline “{pipeline}” is archived and takes no new items.", field="pipeline")
            elif isinstance(item, Refused):
                results.append(item)
            elif earlier:
                results.append(_clash(item))
            else:
                item.submitter, item.imported = member.user if member else None, imported
                if item.external_id:
                    known[item.external_id] = item
                if item.thread:
                    newest[item.thread] = item
                fresh.append((item, submission))
                results.append(Submitted(item, True))
        entrants = _draw_for_trial(pipeline, [item for item, sent in fresh if not sent.has_draft])
        _store(fresh, group=item_steps.import_group(pipeline, batch) if imported else "")
        Entrant.objects.bulk_create(entrants)
        threads.supersede(item for item, _ in fresh)
    return results


def check_submission(pipeline: Pipeline, submission: Submission) -> None:
    version, inputs = pipeline.version, submission.inputs
    limits.check(inputs, field="inputs")
    limits.check(submission.metadata, field="metadata", limit=limits.METADATA)
    limits.check(submission.external_id, field="external_id")
    limits.check(submission.thread, field="thread")
    limits.check(submission.assignee, field="assignee")
    if missing := missing_inputs(version.inputs, inputs):
        raise Missing.of([Problem(path(["inputs", name]), "This is required.") for name in missing])
    if submission.has_draft or submission.report:
        submission.content(version.spec)
    elif version.spec.writer is None:
        name = "fields" if version.spec.fields else "draft"
        raise Missing(f"This pipeline has no writer, so send the {name} to review.", field=name)


def missing_inputs(asked: Sequence[InputSpec], inputs: dict[str, Any]) -> list[str]:
    return [entry.name for entry in asked if entry.required and is_blank(inputs.get(entry.name))]


def prepare(pipeline: Pipeline, submission: Submission) -> Item:
    """Check a submission and return the item that it would make, unsaved."""
    check_submission(pipeline, submission)
    version, inputs = pipeline.version, submission.inputs
    names = ["title", "subject", *(entry.name for entry in version.inputs), *inputs]
    chosen = version.spec.title_input
    titles = [inputs.get(chosen), chosen and at_path(inputs, chosen), *map(inputs.get, names)]
    title = next((each for each in titles if not is_blank(each)), submission.draft or submission.fields)
    due = version.spec.due_minutes
    return Item(
        team_id=pipeline.team_id,
        pipeline=pipeline,
        version=version,
        external_id=submission.external_id or "",
        thread=submission.thread or "",
        assignee=_assignee(pipeline, submission.assignee) if submission.assignee else None,
        title=_title(title) or _title(submission.external_id or pipeline.name),
        inputs=inputs,
        metadata=submission.metadata,
        fingerprint=submission.fingerprint if submission.external_id or submission.thread else "",
        priority=submission.priority,
        state=State.CHECKING if submission.has_draft else State.DRAFTING,
        due_at=timezone.now() + timedelta(minutes=due) if due else None,
    )


@transaction.atomic
def revise(member: Membership, item: Item, content: Content, fields: dict[str, Any] | None = None) -> Item:
    """Take the submitter's next draft after a rejection in a pipeline without a writer."""
    item = lock_for(member, item)
    require_handler(member, item)
    content = submitted_draft(item.spec, content, fields, name="text")
    expect(item, State.AWAITING_REVISION)
    origin = Revision.Origin.SUBMITTED
    add_revision(item, content, parent=item.shown, origin=origin, purpose="redraft", author=member.user)
    advance(item, State.CHECKING)
    return item


@transaction.atomic
def flag(team: Team, text: str, *, action: str, arguments: dict[str, Any], metadata: dict[str, Any]) -> Item:
    """Put a router's proposed action in the review queue. Approving it sends the webhook."""
    created = Item.objects.create(
        team=team,
        kind=Item.Kind.FLAG,
        title=_title(f"{action}: {text}"),
        proposal={"action": action, "arguments": arguments},
        metadata=metadata,
    )
    item = LockedItem(created)  # Nobody else can see it before the commit.
    SearchText.objects.create(item=item)
    events.record(EventType.ITEM_SUBMITTED, item)
    present(item, add_revision(item, Content(text=text), origin=Revision.Origin.SUBMITTED), Reason.FLAGGED)
    return item


def _prepare_or_refuse(pipeline: Pipeline, submission: Submission) -> Item | Refused:
    try:
        return prepare(pipeline, submission)
    except Refused as refusal:
        return refusal


def _assignee(pipeline: Pipeline, email: str) -> User:
    member = pipeline.team.memberships.active().filter(user__email__iexact=email.strip()).first()
    if member is None or review_refusal(member, Item(team_id=pipeline.team_id, pipeline=pipeline)):
        raise Invalid(f"{email} is not one of this pipeline’s reviewers.", field="assignee")
    return member.user


def lock_pipeline(pipeline: Pipeline) -> None:
    """Keeps a twin of a submission, or another message of its thread, from arriving before the commit."""
    Pipeline.objects.select_for_update(no_key=True).only("pk").get(pk=pipeline.pk)


def _known(pipeline: Pipeline, submissions: Sequence[Submission]) -> tuple[dict[str, Item], dict[str, Item]]:
    """Earlier items with these external ids, and the newest of each of these threads."""
    ids = [each.external_id for each in submissions if each.external_id and limits.is_storable(each.external_id)]
    names = {each.thread for each in submissions if each.thread and limits.is_storable(each.thread)}
    if not (ids or names):
        return {}, {}
    lock_pipeline(pipeline)
    earlier = pipeline.items.filter(external_id__in=ids).exclude(external_id="")
    newest = filter(None, (Item.objects.in_thread(pipeline.pk, name).first() for name in names))
    return {item.external_id: item for item in earlier}, {item.thread: item for item in newest}


def _draw_for_trial(pipeline: Pipeline, items: Sequence[Item]) -> list[Entrant]:
    """Chance gives some items to a live trial's candidate, and as many to the version that it is compared with."""
    if not (items and pipeline.trial_id):
        return []
    running = LiveTrial.objects.filter(pk=pipeline.trial_id, state=LiveTrial.State.RUNNING)
    trial = running.select_related("candidate").defer("candidate__config").first()
    if trial is None:
        return []
    entrants = []
    for item in items:
        draw = chance.random() * 100
        if draw < 2 * trial.percent and not missing_inputs(trial.candidate.inputs, item.inputs):
            entrants.append(Entrant(trial=trial, item=item, with_candidate=draw < trial.percent))
            item.version = trial.candidate if draw < trial.percent else item.version
    return entrants


def _clash(item: Item) -> Conflict:
    return Conflict(f"“{item.external_id}” was submitted before with different content.", field="external_id")


def _store(fresh: list[tuple[Item, Submission]], *, group: str) -> None:
    items = Item.objects.bulk_create(item for item, _ in fresh)
    SearchText.objects.bulk_create(SearchText(item_id=item.pk, text=searchable(item)) for item in items)
    drafts = ((item, sent.content(item.spec)) for item, sent in fresh if sent.has_draft)
    Revision.objects.bulk_create(
        Revision(item=item, number=1, origin=Revision.Origin.SUBMITTED, author=item.submitter, **dict(content))
        for item, content in drafts
    )
    Event.objects.bulk_create(
        Event(type=EventType.ITEM_SUBMITTED, team_id=item.team_id, item_id=item.pk, actor_id=item.submitter_id)
        for item in items
    )
    queue.enqueue_all([item_steps.build(item_steps.DRAFT, item, group=group) for item in items])


def _title(value: Any) -> str:
    line = " ".join(" · ".join(filter(str.strip, islice(leaves(value), 80))).strip()[:400].split())
    if len(line) <= 80:
        return line
    # Text without spaces, such as Chinese, has no word to cut at.
    words = line[:80].rpartition(" ")[0]
    return f"{words if len(words) >= 40 else line[:79]}…"
