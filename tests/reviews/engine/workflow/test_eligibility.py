import random

import pytest

from reviews.engine import workflow
from reviews.engine.workflow import eligibility, stuck
from reviews.engine.workflow.eligibility import PERMISSION_RULES, QUEUE_RULES, Eligibility
from reviews.engine.workflow.moves import follow_stages
from reviews.engine.workflow.pipeline_cache import PipelineCache
from reviews.models import Action, Decision, Item, Revision, State, Undo


def random_pipeline(world, chance, slug, members):
    def people():
        named = chance.sample([member.user.email for member in members], chance.choice([0, 0, 2, 3]))
        return {"reviewers": named, "approvals": chance.choice([1, 2])}

    names = chance.sample(["Editor", "Legal", "Client"], chance.choice([0, 0, 2, 3]))
    stages = [{"name": name, "guest": name == "Client", **people()} for name in names]
    policy = {"stages": stages, "several_stages": chance.random() < 0.3} if stages else people()
    return world.pipeline(slug, self_review=chance.random() < 0.5, **policy)


def random_item(chance, team, versions, users):
    """Stored directly, so that it also covers combinations which the workflow reaches only in many steps."""
    version = chance.choice([*versions, None])
    item = Item.objects.create(
        team=team,
        kind=Item.Kind.DRAFT if version else Item.Kind.FLAG,
        pipeline=version and version.pipeline,
        version=version,
        state=State.IN_REVIEW if chance.random() < 0.8 else chance.choice(State.values),
        submitter=chance.choice([None, *users]),
        assignee=chance.choice([None, chance.choice(users)]),
        escalated=chance.random() < 0.3,
    )
    drafts = [Revision.objects.create(item=item, number=number) for number in (1, 2)]
    item.shown = drafts[1]
    stages = [stage.name for stage in item.spec.path]
    for _ in range(chance.randrange(4)):
        (draft,) = chance.choices(drafts, weights=[1, 4])
        (action,) = chance.choices([Action.APPROVE, Action.REJECT], weights=[3, 1])
        reviewer = chance.choice(users)
        decision = item.decisions.create(
            reviewer=reviewer, stage=chance.choice(stages), action=action, seen=draft, result=draft, latest=2
        )
        if chance.random() < 0.2:
            Undo.objects.create(decision=decision, author=reviewer)
        elif item.state == State.IN_REVIEW and chance.random() < 0.1:
            item.pending = decision
    item.save()
    follow_stages(item)
    Item.objects.filter(pk=item.pk).update(with_guest=item.awaits_guest and chance.random() < 0.5)


@pytest.mark.parametrize("seed", range(3))
def test_the_predicate_and_the_filter_of_every_rule_agree(world, seed):
    chance = random.Random(seed)
    members = [world.viewer, world.submitter, world.reviewer, world.colleague, world.admin]
    # Each pipeline is saved twice, so that some items are pinned to a version that is no longer the newest.
    versions = [random_pipeline(world, chance, slug, members).version for slug in "abcdefabcdef"]
    staged = [{"name": "Editor"}, {"name": "Legal", "reviewers": [world.admin.user.email]}]
    versions += [world.pipeline("staged", stages=staged).version] * 2
    versions += [world.pipeline("for-guests", stages=[{"name": "Client", "guest": True}]).version] * 2
    for _ in range(100):
        random_item(chance, world.team, versions, [member.user for member in members])
    pipelines = PipelineCache(world.team)
    items = [pipelines.attach_to(item) for item in Item.objects.all()]

    rules = {*PERMISSION_RULES, *QUEUE_RULES}
    rules_that_refused = set()
    for member in [*members, world.outsider]:
        cases = [Eligibility(member, item) for item in items]
        for rule in rules:
            allowed = {case.item.pk for case in cases if rule.allows(case)}
            selected = Item.objects.filter(rule.condition(member, pipelines))
            assert set(selected.values_list("pk", flat=True)) == allowed, (rule, member.user)
            if len(allowed) < len(items):
                rules_that_refused.add(rule)
        queue = {case.item for case in cases if case.is_in_their_queue}
        assert set(eligibility.waiting_for(member, pipelines)) == queue
    assert rules_that_refused == rules

    awaiting = {item.pk for item in items if item.state == State.IN_REVIEW and not (item.pending_id or item.with_guest)}
    offered = {item.pk for member in members for item in eligibility.waiting_for(member, pipelines)}
    reported = {pk: group.obstacle for group in stuck.find(world.team) for pk in group.item_ids}
    assert set() < awaiting - offered <= reported.keys()
    assert reported == {item.pk: obstacle for item in items if (obstacle := stuck.obstacle_for(item))}


def test_an_escalated_item_can_be_assigned_to_a_reviewer_who_could_not_decide_it_before(world):
    item = workflow.escalate(world.colleague, world.drafted())
    assert "escalated" in eligibility.review_refusal(world.reviewer, item)
    assert eligibility.may_be_assigned(world.reviewer, item)
    assert not eligibility.may_be_assigned(world.submitter, item)
    assert not eligibility.may_be_assigned(world.outsider, item)
    assert item.assignee is None


def test_only_standing_approvals_of_the_shown_draft_since_its_last_rejection_count(world):
    world.pipeline(approvals=3, max_rejections=1)
    item = world.decide(world.drafted())
    world.decide(item, by=world.colleague)
    assert item.decisions.approvers() == [world.reviewer.user, world.colleague.user]

    # At the limit of rejections the same draft stays in review, for the admins.
    world.decide(item, "reject", "No.", by=world.admin)
    assert item.decisions.approvers() == []

    world.decide(item, by=world.admin, undoable=True)
    assert item.decisions.approvers() == [world.admin.user]
    workflow.undo(world.admin, Decision.objects.last())
    assert item.decisions.approvers() == []
