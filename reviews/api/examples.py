"""The bodies that the reference shows, by the name of their schema. The tests send each one."""

from typing import Any

_ITEM = {"pipeline": "support", "inputs": {"ticket": "Where is my lamp?"}, "external_id": "T-1042"}

BODIES: dict[str, dict[str, Any]] = {
    "ItemIn": {**_ITEM, "metadata": {"order": 5531}},
    "BatchIn": {"items": [{**_ITEM, "external_id": "T-1043"}]},
    "DecisionIn": {"revision": 1, "action": "reject", "comment": "Say when it will arrive."},
    "RevisionIn": {"text": "Your lamp arrives on Monday."},
    "RouterEventsIn": {"events": [{"text": "GET /admin 403", "key": "192.0.2.1", "id": "line-88"}]},
}
