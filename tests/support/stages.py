"""A pipeline with stages: Support, Finance when the refund is over 100, and a client who is a guest."""

import re

from reviews.engine.workflow import guests
from reviews.models import Item
from tests.support.fields import WRITTEN, use_fields, write_next

SUPPORT = {"name": "Support", "reviewers": ["reviewer@example.com"]}
FINANCE = {"name": "Finance", "reviewers": ["colleague@example.com"], "when": "fields.refund > 100"}
CLIENT = {"name": "Client", "guest": True}
GUEST = "client@example.org"


def staged(world, *stages, refund=249, **changes):
    """An item in review, in a pipeline with these stages."""
    assert world.reviewer != world.colleague
    use_fields(world, stages=stages or [SUPPORT, FINANCE], **changes)
    write_next(world, WRITTEN | {"refund": refund})
    return world.drafted("My name is Zebediah")


def invite(world, item, email=GUEST, **options):
    """The link's path."""
    _, token = guests.invite(world.reviewer, item, email, revision=fresh(item).shown.number, **options)
    return f"/guest/{token}/"


def fresh(item):
    return Item.objects.get(pk=item.pk)


def code_in(email):
    return re.search(r"\d{6}", email.body)[0]
