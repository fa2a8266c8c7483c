"""Query parameters to a set of items. The Items page, its export and links from other pages all use these."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django import forms
from django.db.models import Count, F, Q, QuerySet

from agents.words import storable
from reviews.engine.workflow import notes
from reviews.models import CLOSED, OPEN, WORKING, Item, Membership, Pipeline, Reason, State, WebhookDelivery
from reviews.models.imports import Import

from . import search
from .filters import FilterForm

STATE_GROUPS: dict[str, tuple[State, ...]] = {"open": OPEN, "working": WORKING}
MARKS = {
    "overdue": Q(overdue=True, closed_at=None),
    "escalated": Q(escalated=True, closed_at=None),
    "stuck": Q(stuck_since__isnull=False, closed_at=None),
    "undelivered": Q(
        pk__in=WebhookDelivery.objects.filter(state__in=("held", *WebhookDelivery.GIVEN_UP)).values("event__item")
    ),
    "guest": Q(with_guest=True),
    "outdated": Q(pk__in=Item.objects.outdated().values("pk")),
}
MARK_LABELS = {
    "": "Any or none",
    **{name: name.capitalize() for name in MARKS},
    "guest": "With a guest",
    "outdated": "On an older version",
    "notes": "Unread notes for me",
}
COUNTED = 10_000
"""Closed items are counted among this many of a team's newest."""


@dataclass(frozen=True)
class ItemCount:
    number: int
    at_least: bool
    """Older closed items were not counted."""

    def __str__(self) -> str:
        return f"{self.number:,}+" if self.at_least else f"{self.number:,}"


class ItemFilter(FilterForm):
    """`ItemFilter(member, request.GET).items()` is what the Items page lists for those parameters."""

    q = forms.CharField(label="Search", max_length=300)
    pipeline = forms.ChoiceField()
    state = forms.ChoiceField(choices=[(name, name) for name in (*STATE_GROUPS, *State.values)])
    reason = forms.ChoiceField(choices=[("", "Any reason"), *Reason.choices])
    assignee = forms.ChoiceField()
    submitter = forms.ChoiceField(label="Submitted by")
    mark = forms.ChoiceField(choices=MARK_LABELS)
    stage = forms.ChoiceField()
    order = forms.ChoiceField(choices=[("", "Newest first"), ("oldest", "Oldest first")])
    file = forms.ChoiceField(label="Import")
    view = forms.ChoiceField(choices=[("", "List"), ("table", "Table")])

    field_order = [
        "q",
        "pipeline",
        "state",
        "stage",
        "reason",
        "assignee",
        "submitter",
        "mark",
        "since",
        "until",
        "order",
    ]

    def __init__(self, member: Membership, parameters: Mapping[str, Any]) -> None:
        super().__init__(parameters)
        self.member = member
        # The choices are read only when they are shown or one is given. Polling the counts usually needs neither.
        self.offer("pipeline", self._pipeline_choices)
        self.offer("assignee", self._assignee_choices)
        self.offer("submitter", self._submitter_choices)
        self.offer("stage", lambda: [("", "Any stage"), *((name, name) for name in self.stages)])
        self.offer("file", lambda: [(self.upload.public_id, self.upload.name)] if self.upload else [])

    @cached_property
    def upload(self) -> Import | None:
        public_id = str(self.data.get("file", ""))
        imports = Import.objects.seen_by(self.member).only("public_id", "name", "stage")
        return imports.filter(public_id=public_id).first() if public_id.isalnum() else None

    @cached_property
    def pipelines(self) -> dict[str, Pipeline]:
        return {
            pipeline.slug: pipeline
            for pipeline in self.member.team.pipelines.annotate(stages=F("current__config__stages"))
        }

    @cached_property
    def stages(self) -> list[str]:
        """The names that the pipelines have now, and the chosen one if items still wait in it."""
        names = [stage["name"] for pipeline in self.pipelines.values() for stage in pipeline.stages or ()]  # type: ignore[attr-defined]
        chosen = storable(str(self.data.get("stage", "")))
        is_former = (
            chosen
            and chosen not in names
            and self.member.team.items.filter(stage=chosen, state=State.IN_REVIEW).exists()
        )
        return list(dict.fromkeys([*names, chosen] if is_former else names))

    @cached_property
    def members(self) -> dict[str, Membership]:
        """By public id. It has deactivated people too, since items and saved links may still name them."""
        everyone = self.member.team.memberships.select_related("user").order_by("user__name", "user__email")
        return {person.public_id: person for person in everyone}

    @cached_property
    def reviewers(self) -> list[Membership]:
        return [person for person in self.members.values() if person.is_active and person.can_review]

    def may_redo(self) -> bool:
        """Redoing is offered once the list is narrowed, to items that can be undecided."""
        given = self.given()
        return bool(given.keys() - {"view", "order"}) and given.get("state") not in (State.APPROVED, State.DECLINED)

    def main_selects(self) -> list[forms.BoundField]:
        return [self["pipeline"], self["reason"], self["assignee"]]

    def more_selects(self) -> list[forms.BoundField]:
        return [*([self["stage"]] if self.stages else []), self["submitter"], self["mark"], self["order"]]

    def clean_q(self) -> str:
        if len(search.terms(self.cleaned_data["q"])) > search.MAX_TERMS:
            raise forms.ValidationError(f"Search for up to {search.MAX_TERMS} words, or put a phrase in quotes.")
        return self.cleaned_data["q"]

    def items(self) -> QuerySet[Item]:
        """The team's items that match, in the chosen order."""
        given = self.given()
        items = self._in_any_state()
        if "state" in given:
            state = given["state"]
            items = items.filter(state__in=STATE_GROUPS.get(state, [state]))
        return items.order_by("id" if "order" in given else "-id")

    def counts(self) -> dict[str, ItemCount]:
        """How many items each value of `state` would give, the empty one too."""
        matching = self._in_any_state()
        # Counting a long history exactly would make the page slower as the history grows.
        newest_first = Item.objects.filter(team=self.member.team_id).order_by("-id")
        uncounted_id = newest_first.values_list("id", flat=True)[COUNTED:].first()
        uncounted_id = None if self.upload else uncounted_id
        if uncounted_id:
            parts = [matching.filter(state__in=OPEN), matching.filter(state__in=CLOSED, id__gt=uncounted_id)]
        else:
            parts = [matching]
        by_state: dict[str, int] = {}
        for part in parts:
            by_state.update(part.values_list("state").annotate(Count("id")))

        groups = {"": tuple(State), **STATE_GROUPS, **{state.value: (state,) for state in State}}
        counts = {}
        for name, states in groups.items():
            number = sum(by_state.get(state, 0) for state in states)
            includes_closed = any(state in CLOSED for state in states)
            counts[name] = ItemCount(number, at_least=includes_closed and uncounted_id is not None)
        return counts

    def _pipeline_choices(self) -> list[tuple[str, str]]:
        return [("", "All pipelines"), *((slug, pipeline.name) for slug, pipeline in self.pipelines.items())]

    def _assignee_choices(self) -> list[tuple[str, str]]:
        assignees = list(self.reviewers)
        chosen = self.members.get(self.data.get("assignee", ""))
        if chosen and chosen not in assignees:
            assignees.append(chosen)
        people = [(person.public_id, str(person.user)) for person in assignees]
        return [("", "Anyone"), ("me", "Me"), ("none", "Nobody"), *people]

    def _submitter_choices(self) -> list[tuple[str, str]]:
        return [("", "Anyone"), ("me", "Me"), *((id, str(person.user)) for id, person in self.members.items())]

    def _in_any_state(self) -> QuerySet[Item]:
        given = self.given()
        items = Item.objects.filter(self.in_days(), team=self.member.team_id)
        if "pipeline" in given:
            items = items.filter(pipeline=self.pipelines[given["pipeline"]])
        if "reason" in given:
            items = items.filter(reason=given["reason"])
        for role in ("assignee", "submitter"):
            if role in given:
                person = {"me": self.member, **self.members}.get(given[role])
                items = items.filter(**{role: person.user_id if person else None})
        if self.upload:
            items = items & self.upload.items()
        if "stage" in given:
            items = items.filter(state=State.IN_REVIEW, stage=given["stage"])
        if given.get("mark") == "notes":
            items = items.filter(pk__in=notes.unread(self.member).values("item"))
        elif "mark" in given:
            items = items.filter(MARKS[given["mark"]])
        return items.filter(search.matching(given.get("q", "")))
