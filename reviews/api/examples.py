"""What the reference shows. The tests send each body, and compare each answer with a real one."""

from typing import Any, NamedTuple

_ITEM = {"pipeline": "support", "inputs": {"ticket": "Where is my lamp?"}, "external_id": "T-1042"}

BODIES: dict[str, dict[str, Any]] = {
    "ItemIn": {**_ITEM, "metadata": {"order": 5531}},
    "BatchIn": {"items": [{**_ITEM, "external_id": "T-1043"}]},
    "DecisionIn": {"revision": 1, "action": "reject", "comment": "Say when it will arrive."},
    "RevisionIn": {"text": "Your lamp arrives on Monday."},
    "RouterEventsIn": {"events": [{"text": "GET /admin 403", "key": "192.0.2.1", "id": "line-88"}]},
}
"""By the name of their schema."""


class Answer(NamedTuple):
    status: int
    body: dict[str, Any]


_TEXT = "Your lamp is on its way."
_NAMES = {"id": "664cfvj5leijjmklu7j3ctll", "pipeline": "support", "external_id": "T-1042", "thread": None}
_SUBMITTED = {
    **_NAMES,
    **BODIES["ItemIn"],
    "kind": "draft",
    "version": 2,
    "priority": 0,
    "state": "drafting",
    **dict.fromkeys(("stage", "reason", "detail", "revision", "text", "fields")),
    "usage": {"calls": 0, "input_tokens": 0, "output_tokens": 0, "cost": None},
    "created_at": "2026-03-02T09:30:00.020Z",
    "due_at": None,
    "revisions": [],
    "decisions": [],
    "deliveries": [],
}
_CRITIQUE: dict[str, Any] = {
    "critic": "house-rules",
    "outcome": "pass",
    "findings": [],
    "weakest_point": "",
    "score": None,
    "error": "",
    "evidence": {},
}
_REVISION = {
    "number": 1,
    "origin": "model",
    "text": _TEXT,
    "fields": None,
    "files": {},
    "model": "writer",
    "sample": False,
    "created_at": "2026-03-02T09:30:04.759Z",
    "critiques": [_CRITIQUE],
}
_REJECTION = {
    "action": "reject",
    "revision": 1,
    "reviewer": "admin@example.com",
    "guest": False,
    "stage": None,
    "comments": [{"text": BODIES["DecisionIn"]["comment"], "quote": "", "start": None}],
    "scope": "all",
    "effective_at": "2026-03-02T09:41:12.790Z",
}
_DRAFTED = _SUBMITTED | {
    "revision": 1,
    "text": _TEXT,
    "usage": {"calls": 1, "input_tokens": 100, "output_tokens": 20, "cost": None},
    "revisions": [_REVISION],
}
_EVENT = {
    "id": "k3j7xkevg2pkmwa24bf5yeec",
    "type": "item.ready",
    "timestamp": "2026-03-02T09:30:04.770158+00:00",
    "data": {**_NAMES, "metadata": _SUBMITTED["metadata"], "revision": 1, "reason": "passed"},
}

ANSWERS = {
    "submit_item": Answer(202, _SUBMITTED),
    "get_item": Answer(200, _DRAFTED | {"state": "in_review", "reason": "passed"}),
    "decide": Answer(201, _DRAFTED | {"decisions": [_REJECTION]}),
    "redo_item": Answer(200, _DRAFTED | {"version": 3, "decisions": [_REJECTION]}),
    "list_events": Answer(200, {"results": [_EVENT], "next": "9-bf1427a70cc5", "more": False}),
}
"""By the id of their operation. They follow one item: submitted, drafted, rejected, and redone on a new version."""
