"""An item with every part of the review screen in use. It gets there through the real loop."""

import json

from reviews.engine import workflow
from reviews.models import Action, Comment
from tests.support.model_server import fails, passes

PROMISE = "You will have the money back on Wednesday."
STIFF = "Kindly contact us without delay"
ONCE = "One apology is enough."
FIRST = (
    "Hello,\n\nI'm so sorry, and sorry again, that we charged you twice for order 1182. Sorry for the trouble.\n\n"
    "The second $49.00 went back to your card today.\n\nBest regards,\nCustomer support"
)
REDRAFT = (
    "Hello,\n\nI'm sorry we billed order 1182 twice, and that your first message went unanswered.\n\n"
    f"The second $49.00 went back to your card today. {PROMISE} Your lamp still ships as planned.\n\n"
    f"{STIFF} if the refund doesn't arrive, and I'll take it up with your bank.\n\nBest regards,\nCustomer support"
)
INPUTS = {
    "subject": "Billed twice for a desk lamp",
    "ticket": "My card shows two payments of $49.00 for the lamp I bought on Monday. Nobody answered my message "
    "yesterday. I need that money back before Friday.",
    "order": "1182",
    "plan": "Pro",
    "refund": "Issued today",
    "refund_policy": "A double payment is refunded in full to the card that paid. Never promise a date: banks "
    "usually take 3 to 5 working days, and we cannot hurry them. A lamp can be returned within 30 days, for any "
    "reason, if it is in its box. We pay the postage when the lamp is faulty or is not the one ordered. A refund "
    "of more than $200 needs a team lead's agreement. Vouchers are offered only when the customer asks for one, and "
    "never in place of money that we owe.",
}


def set_up(world, **changes):
    suggestion = {"severity": "suggestion", "quote": STIFF, "problem": "This is stiff.", "fix": "Try “Write back”."}
    tone = json.dumps(json.loads(passes()) | {"findings": [suggestion]})
    broken = fails("We may not name a day.", PROMISE, "Say that banks usually take 3 to 5 working days.")
    world.models.script("writer", lambda body: REDRAFT if ONCE in str(body) else FIRST)
    world.models.script("policy", lambda body: broken if PROMISE in str(body) else passes())
    world.models.script("judge", lambda body: tone if STIFF in str(body) and "courteous" in str(body) else passes())
    prices = {model: {"input": 2, "output": 10} for model in ("writer", "judge", "policy")}
    world.apply(
        providers=[{"slug": "local", "base_url": world.models.url, "prices": prices}],
        critics=[
            {"slug": "policy", "name": "Refund policy", "kind": "llm", "model": "policy", "prompt": "Is it allowed?"},
            {"slug": "length", "name": "Under 120 words", "kind": "rules", "rules": [{"max_words": 120}]},
        ],
    )
    usual = {
        "task": "Reply to this ticket: {{ ticket }}\n{{ order }} {{ plan }} {{ refund }}\n{{ refund_policy }}",
        "inputs": [{"name": name} for name in INPUTS],
        "critics": ["house-rules", "length", "tone", "policy"],
        "max_rewrites": 0,
        "due_minutes": 19,
        "review_guide": "Is every question answered? Is each amount right? Is all that it promises allowed?",
        "rejection_reasons": ["Too long", "Wrong tone", "Misses a question"],
    }
    world.pipeline(**usual | changes)


def redrafted(world, external_id="T-4812"):
    """Rejected once by `world.reviewer`, and back with one failed check and one suggestion."""
    item = world.drafted(inputs=INPUTS, external_id=external_id)
    comments = [Comment(text=ONCE), Comment(text="Mention that the order goes ahead.")]
    workflow.decide(world.reviewer, item, revision=1, action=Action.REJECT, comments=comments)
    return world.work(item)
