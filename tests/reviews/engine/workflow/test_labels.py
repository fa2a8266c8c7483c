import pytest
from django.db import connection

from reviews.engine import workflow
from reviews.engine.workflow.labels import label_of, labelled
from reviews.models import Critique, Decision, Item, Revision


def labels():
    return dict(labelled(Revision.objects.all()).values_list("number", "label"))


@pytest.mark.parametrize(
    ("action", "text", "label"),
    [
        ("approve", None, "approved"),
        ("approve", "My own words.", "edited"),
        ("reject", None, "rejected"),
        ("decline", None, "declined"),
    ],
)
def test_a_decision_labels_the_revision_that_was_seen(world, action, text, label):
    world.decide(world.drafted(), action, "Shorter.", text=text)
    assert labels() == {1: label}
    assert set(Critique.objects.filter(revision__number=1).values_list(label_of("revision"), flat=True)) == {label}


def test_a_decision_gives_no_label_until_its_undo_window_ends(world):
    item = world.decide(world.drafted(), undoable=True)
    assert labels() == {}
    world.work(item, hurry=True)
    assert labels() == {1: "approved"}


def test_an_undone_decision_gives_none_even_with_an_edit(world):
    item = world.decide(world.drafted(), text="My own words.", undoable=True)
    workflow.undo(world.reviewer, item.pending)
    assert labels() == {}


def test_an_automatic_decision_gives_none(world):
    world.decide(world.drafted())
    Decision.objects.update(reviewer=None)
    assert labels() == {}


def test_an_edit_saved_first_counts_once_it_is_decided_on(world):
    item = workflow.edit(world.reviewer, world.drafted(), revision=1, text="My own words.")
    assert labels() == {}
    world.decide(item)
    assert labels() == {1: "edited", 2: "approved"}


def test_an_edit_that_was_given_up_does_not_count(world):
    item = workflow.edit(world.reviewer, world.drafted(), revision=1, text="My own words.")
    world.decide(workflow.restore(world.reviewer, item, revision=2, number=1))
    assert labels() == {3: "approved"}


def test_the_last_of_several_decisions_is_the_one_label(world):
    world.pipeline(approvals=2)
    world.decide(world.decide(world.drafted()), "reject", "Wrong date.", by=world.colleague)
    assert labels() == {1: "rejected"}


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It reads SQLite's query plan.")
def test_labels_are_found_by_index_even_when_no_revision_has_a_parent(world):
    item = world.drafted()
    items = Item.objects.bulk_create(
        Item(team=item.team, pipeline=item.pipeline, version=item.version) for _ in range(300)
    )
    drafts = Revision.objects.bulk_create(Revision(item=each, number=1, origin="model") for each in items)
    Decision.objects.bulk_create(
        Decision(item=each.item, reviewer=world.reviewer.user, seen=each, result=each, latest=1) for each in drafts
    )
    connection.cursor().execute("ANALYZE")
    assert "SCAN" not in labelled(Revision.objects.filter(item=item)).explain()
