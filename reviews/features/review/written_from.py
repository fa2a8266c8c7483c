"""What a draft was written from, for the card beside it."""

from dataclasses import dataclass
from functools import cached_property

from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from agents.background import LONGEST_QUESTION
from agents.references import Document, References
from reviews.engine.knowledge import looking_up
from reviews.engine.workflow.pipeline_cache import PipelineCache
from reviews.models import Item, Revision, Role
from reviews.models.knowledge import Lookup
from reviews.web.access import MemberRequest, requires

from .form_values import read_number
from .lookups import find_item


@dataclass
class WrittenFrom:
    item: Item
    draft: Revision | None

    @cached_property
    def lookup(self) -> Lookup | None:
        return looking_up.stored_for(self.item)

    @cached_property
    def references(self) -> References:
        return self.item.pinned.recipe.references_within(self.lookup.budget if self.lookup else None)

    @property
    def passages(self) -> list[Document]:
        """Those that the draft's own writer was given. For a person's text, those that were found for the item."""
        trace = self.draft.trace if self.draft else []
        given = (step.get("passages", ()) for step in trace if step.get("kind") == "references")
        found = self.lookup.passages if self.lookup else ()
        return [Document.model_validate(passage) for passage in next(given, found)]

    @property
    def whole(self) -> list[tuple[int, Document]]:
        return list(enumerate(self.references.whole))

    @cached_property
    def examples(self) -> list[Item]:
        if not (self.lookup and self.lookup.shown_examples):
            return []
        return list(self.lookup.examples.select_related("shown").defer("inputs", "metadata", "shown__trace"))

    @property
    def erased_examples(self) -> int:
        return self.lookup.shown_examples - len(self.examples) if self.lookup else 0


@requires(Role.VIEWER)
@require_safe
def whole(request: MemberRequest, public_id: str) -> HttpResponse:
    """One of the documents that were given in full."""
    item = find_item(request, public_id, PipelineCache(request.member.team))
    place = read_number(request.GET, "place", 0)
    found = WrittenFrom(item, None).references.whole[place : place + 1] if item.version else ()
    return render(request, "review/reference.html", {"document": found[0] if found else None})


@requires(Role.VIEWER)
@require_POST
def closest(request: MemberRequest, public_id: str) -> HttpResponse:
    """The passage that has the most in common with some selected words."""
    item = find_item(request, public_id, PipelineCache(request.member.team))
    words = request.POST.get("words", "")[:LONGEST_QUESTION]
    found = item.pinned.recipe.references_within().search(words) if item.version else ()
    return render(request, "review/reference.html", {"document": found[0] if found else None, "is_closest": True})
