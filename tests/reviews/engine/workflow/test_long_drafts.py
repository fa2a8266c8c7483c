import pytest
from django.db import connection

from agents.critics.rules import RulesCritic
from reviews.engine.workflow.drafting import INLINE_CHARACTERS


@pytest.mark.parametrize(("size", "in_transaction"), [(INLINE_CHARACTERS, True), (INLINE_CHARACTERS + 1, False)])
def test_only_a_short_draft_is_checked_under_the_write_lock(world, monkeypatch, size, in_transaction):
    world.pipeline(critics=["house-rules"])
    world.models.script("writer", "x" * size)
    check, outside, seen = RulesCritic.check, len(connection.atomic_blocks), []

    def watched(*arguments):
        seen.append(len(connection.atomic_blocks) > outside)
        return check(*arguments)

    monkeypatch.setattr(RulesCritic, "check", watched)
    assert world.drafted().reason == "passed"
    assert seen == [in_transaction]
