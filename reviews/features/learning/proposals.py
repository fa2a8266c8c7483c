"""What an admin does with a proposal. Accepting and undoing each save a new version, as the editors do."""

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from reviews.core.errors import Conflict
from reviews.core.event_types import EventType
from reviews.core.statistics import Rate
from reviews.engine import events
from reviews.engine.config import store
from reviews.engine.workflow.eligibility import require
from reviews.engine.workflow.labels import GOOD, labelled
from reviews.models import Item, Membership, Pipeline, Revision, Role, Team, User
from reviews.models.learning import Backtest, Proposal

from . import changes

State = Proposal.State
COMPARED = 200

_EVENT_TYPES = {
    State.OPEN: EventType.PROPOSAL_REOPENED,
    State.ACCEPTED: EventType.PROPOSAL_ACCEPTED,
    State.DISMISSED: EventType.PROPOSAL_DISMISSED,
    State.UNDONE: EventType.PROPOSAL_UNDONE,
}


@transaction.atomic
def accept(member: Membership, proposal: Proposal, *, backtest: str) -> Proposal:
    """`backtest` is the public id of the one that the admin saw; a proposal that is drawn anew gets another."""
    proposal = _lock(member, proposal, State.OPEN)
    if proposal.backtest.public_id != backtest:
        raise Conflict("This proposal was drawn again from newer decisions. Look at it once more.")
    if proposal.backtest.state != Backtest.State.DONE:
        raise Conflict("Run its backtest first.")
    pipeline, user = proposal.pipeline, member.user
    note = f"Accepted a proposal: {proposal.get_kind_display().lower()}."
    config = pipeline.version.spec.model_dump(mode="json")
    if not proposal.critic:
        store.save_pipeline(member.team, changes.changed(config, proposal), actor=user, note=note)
    else:
        critic = changes.changed(changes.critic_config(pipeline, proposal), proposal)
        store.save_critic(member.team, critic, actor=user, note=note)
        if proposal.critic not in config["critics"]:
            member.team.critics.filter(slug=proposal.critic).update(archived=False)
            config["critics"].append(proposal.critic)
            store.save_pipeline(member.team, config, actor=user, note=note)
    return _settle(proposal, State.ACCEPTED, user)


@transaction.atomic
def undo(member: Membership, proposal: Proposal) -> Proposal:
    proposal = _lock(member, proposal, State.ACCEPTED)
    pipeline, user = proposal.pipeline, member.user
    note = f"Undid a proposal: {proposal.get_kind_display().lower()}."
    config = pipeline.version.spec.model_dump(mode="json")
    if not proposal.critic:
        store.save_pipeline(member.team, changes.changed(config, proposal, undo=True), actor=user, note=note)
        return _settle(proposal, State.UNDONE, user)
    saved = member.team.critics.get(slug=proposal.critic)
    if saved.version.spec.kind != changes.TARGETS[proposal.kind].critic_kind:
        raise Conflict(f"“{saved}” is another kind of critic now, without this change.")
    critic = changes.changed(saved.version.spec.model_dump(mode="json"), proposal, undo=True)
    if any(critic.get(setting) for setting in ("rules", "checklist", "prompt", "min_score", "min_improvements")):
        store.save_critic(member.team, critic, actor=user, note=note)
    else:
        # A critic cannot be empty, so one that was made for the proposal leaves the pipeline.
        config["critics"] = [slug for slug in config["critics"] if slug != saved.slug]
        store.save_pipeline(member.team, config, actor=user, note=note)
        saved.archived = not changes.users_of(saved.slug, pipeline)
        saved.save(update_fields=["archived"])
    return _settle(proposal, State.UNDONE, user)


@transaction.atomic
def dismiss(member: Membership, proposal: Proposal) -> Proposal:
    """It is not proposed again."""
    return _settle(_lock(member, proposal, State.OPEN), State.DISMISSED, member.user)


@transaction.atomic
def reopen(member: Membership, proposal: Proposal) -> Proposal:
    return _settle(_lock(member, proposal, State.DISMISSED, State.UNDONE), State.OPEN, member.user)


def follow_edits(team: Team) -> None:
    """An accepted change that was taken out again by hand is undone, by whoever saved the pipeline's newest version."""
    accepted = Proposal.objects.filter(pipeline__team=team, state=State.ACCEPTED)
    for proposal in accepted.exclude(version=F("pipeline__current")).select_related("pipeline__current"):
        if not changes.is_in_force(proposal):
            version = proposal.pipeline.version
            undone = {"version": version, "decided_by": version.author_id, "decided_at": version.created_at}
            accepted.filter(pk=proposal.pk).update(state=State.UNDONE, **undone)


def before_and_since(proposal: Proposal) -> tuple[Rate, Rate]:
    """How many drafts were approved unedited, in the newest items from before it was accepted and from since."""
    assert proposal.version
    items, since = proposal.pipeline.items, Q(version__number__gte=proposal.version.number)

    def rate(some: QuerySet[Item]) -> Rate:
        revisions = Revision.objects.filter(item__in=some).exclude(origin=Revision.Origin.HUMAN)
        labels = list(labelled(revisions).order_by("-item").values_list("label", flat=True)[:COMPARED])  # type: ignore[misc]
        return Rate(labels.count(GOOD), len(labels))

    return rate(items.exclude(since)), rate(items.filter(since))


def _lock(member: Membership, proposal: Proposal, *states: str) -> Proposal:
    require(member, Role.ADMIN)
    store.lock_team(member.team)
    found = Proposal.objects.filter(pk=proposal.pk, pipeline__team=member.team).first()
    if found is None or found.state not in states:
        raise Conflict(f"This proposal is {found.state if found else 'gone'} now, so nothing was changed.")
    return found


def _settle(proposal: Proposal, state: Proposal.State, user: User) -> Proposal:
    pipeline = Pipeline.objects.select_related("current").get(pk=proposal.pipeline_id)
    proposal.state, proposal.decided_by, proposal.decided_at = state, user, timezone.now()
    proposal.version = pipeline.version if state in (State.ACCEPTED, State.UNDONE) else None
    proposal.save()
    events.audit(_EVENT_TYPES[state], pipeline.team, actor=user, pipeline=pipeline.slug, kind=proposal.kind)
    return proposal
