"""A history of decisions, for backtests and proposals."""

from reviews.models import Comment

PLAIN = [
    "Hello, your lamp ships today. Best regards",
    "Hello, the refund reached your card this morning. Best regards",
    "Hello, a new shade is in the post. Best regards",
    "Hello, we have changed the address. Best regards",
]
ASSURING = [
    "Hello, rest assured that the parcel left on Monday. Best regards",
    "Hello, the cable was faulty. Rest assured, another is coming. Best regards",
    "Hello, you can rest assured: nothing was charged. Best regards",
    "Hello, rest assured we found the invoice. Best regards",
    "Hello, bulbs are back in stock, so rest assured. Best regards",
    "Hello, please rest assured about the warranty. Best regards",
]


def decided(world, draft, action="approve", comment="", *, quote="", ticket="Where is my lamp?", **options):
    """An item whose first draft is `draft`, with a decision on it. After a rejection nothing more is written."""
    item = world.decide(
        world.drafted(ticket, draft=draft), action, comments=[Comment(text=comment, quote=quote)], **options
    )
    item.steps.all().delete()
    return item


def history(world, *, rejected=3):
    """Approved drafts, and drafts that were rejected for one phrase."""
    for draft in PLAIN:
        decided(world, draft)
    comments = ["Don't say “rest assured”.", 'We never write "rest assured" here.', "Drop rest assured, it is stiff."]
    return [decided(world, draft, "reject", comments[n % 3]) for n, draft in enumerate(ASSURING[:rejected])]
