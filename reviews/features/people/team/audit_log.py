"""The audit log page: the team's events that belong to no item and are not a router's alerts."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render

from reviews.core.errors import Invalid
from reviews.core.event_types import EventType
from reviews.models import Event, Role, Team
from reviews.web.access import MemberRequest, requires
from reviews.web.audit_words import describe, topic_label
from reviews.web.filters import FilterForm
from reviews.web.paging import page_of


class AuditFilter(FilterForm):
    topic = forms.ChoiceField(label="About")
    by = forms.ChoiceField()

    field_order = ["topic", "by", "since", "until"]

    def __init__(self, team: Team, parameters: Mapping[str, Any]) -> None:
        super().__init__(parameters)
        self.everything = Event.objects.filter(team=team, item=None).exclude(type=EventType.ROUTER_ALERT)
        self.types = list(self.everything.order_by().values_list("type", flat=True).distinct())
        topics = {type.partition(".")[0] for type in self.types}
        choices = [(topic, topic_label(topic)) for topic in sorted(topics, key=topic_label)]
        self.offer("topic", [("", "Anything"), *choices])
        members = team.memberships.select_related("user").order_by("id")
        people = [(member.user.public_id, member.user.email) for member in members]
        self.offer("by", [("", "Anyone"), ("server", "The server or a command"), *people])

    def events(self) -> QuerySet[Event]:
        given = self.given()
        events = self.everything.filter(self.in_days())
        if topic := given.get("topic"):
            events = events.filter(type__in=[type for type in self.types if type.partition(".")[0] == topic])
        if by := given.get("by"):
            events = events.filter(actor=None) if by == "server" else events.filter(actor__public_id=by)
        return events.select_related("actor").order_by("-id")


@requires(Role.ADMIN)
def audit_log(request: MemberRequest) -> HttpResponse:
    form = AuditFilter(request.member.team, request.GET)
    try:
        page = page_of(form.events(), form.everything, request.GET)
    except Invalid as refusal:
        return render(request, "people/audit_log.html", {"filter": form, "refusal": refusal}, status=422)
    changes = [(event, describe(event)) for event in page.rows]
    return render(request, "people/audit_log.html", {"filter": form, "page": page, "changes": changes})
