from reviews.engine.config import references


def test_archiving_a_reference_twice_is_one_line_in_the_audit_log(world):
    reference = world.apply(references=[{"slug": "guide", "text": "Be kind."}])[0][1].entry
    for _ in range(2):
        references.set_archived(reference, True, actor=world.admin.user)
    assert world.team.events.filter(type="reference.archived").count() == 1
