"""Keeping what prompts share out of each call's row: references, examples, instructions, task and draft."""

from collections.abc import Iterable
from typing import Any

from reviews.models import Item, ModelCall, Team
from reviews.models.base import derived_public_id
from reviews.models.steps import PromptPart

SHORTEST = 200
"""A shorter text is cheaper where it is."""


class PromptParts:
    def __init__(self, team: Team) -> None:
        self.team = team
        self.known: dict[str, PromptPart] = {}

    def expect(self, text: str, *, item_id: int | None = None, shortest: int = SHORTEST) -> None:
        """`item_id` is that of the item whose words it has, if any."""
        if text not in self.known and len(text) >= shortest:
            self.known[text] = PromptPart(
                team=self.team, key=derived_public_id(text, item_id), item_id=item_id, text=text
            )

    def take_from(self, calls: Iterable[ModelCall]) -> None:
        """Shorten their messages, and store the parts that are new."""
        used = set()
        for call in calls if self.known else ():
            call.messages = [self._shortened(message) for message in call.messages]
            used |= {key for message in call.messages for _, key in message.get("parts", ())}
        if not used:
            return
        used -= set(PromptPart.objects.filter(team=self.team, key__in=used).values_list("key", flat=True))
        new = [each for each in self.known.values() if each.key in used]
        # An example that has been erased since it was read stays erased.
        quoted = Item.objects.filter(pk__in=[each.item_id for each in new if each.item_id])
        alive = {None, *quoted.values_list("pk", flat=True)}
        PromptPart.objects.bulk_create([each for each in new if each.item_id in alive], ignore_conflicts=True)

    def _shortened(self, message: dict[str, Any]) -> dict[str, Any]:
        content = message.get("content")
        if not isinstance(content, str) or "parts" in message:
            return message
        kept, places = "", []
        while found := [(content.index(text), -len(text), text) for text in self.known if text in content]:
            start, _, text = min(found)
            kept, content = kept + content[:start], content[start + len(text) :]
            places.append([len(kept), self.known[text].key])
        return message | {"content": kept + content, "parts": places} if places else message
