"""A pipeline with fields, and what its writer answers."""

import json

FIELDS = [
    {"name": "subject", "max_chars": 30},
    {"name": "reply", "type": "markdown"},
    {"name": "steps", "type": "list", "max_items": 3},
    {"name": "refund", "type": "number"},
    {"name": "status", "type": "choice", "choices": ["open", "solved"]},
]
WRITTEN = {
    "subject": "Your lamp",
    "reply": "We are **sorry**. It ships on Friday. Best regards",
    "steps": ["Keep the box", "Wait for the van"],
    "refund": 49,
    "status": "open",
}


def write_next(world, *replies):
    world.models.script("writer", *(json.dumps(each) if isinstance(each, dict) else each for each in replies))


def use_fields(world, **changes):
    write_next(world, WRITTEN)
    return world.pipeline(**{"fields": FIELDS, **changes})
