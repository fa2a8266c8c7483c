from typing import Any

from django import forms
from django.db import transaction

from reviews.core import limits
from reviews.core.errors import Invalid
from reviews.core.event_types import EventType
from reviews.engine import events
from reviews.models import Membership, Team, User
from reviews.models.notifications import CHANNEL_TOPICS, Channel, MutedTopic, Topic
from reviews.web.forms import PlainForm

from .digests import READERS

EMAIL_LABELS = {
    Topic.WAITING: "Items are waiting for me",
    Topic.OVERDUE: "Items are overdue",
    Topic.NOTES: "A note mentions or answers me",
    Topic.FAULTS: "Something is broken: a provider, a webhook endpoint, an item or an agent's claim",
}


class EmailForm(PlainForm):
    topics = forms.MultipleChoiceField(label="Email me when", widget=forms.CheckboxSelectMultiple, required=False)

    def __init__(self, member: Membership, data: Any = None) -> None:
        super().__init__(data, prefix="email")
        self.member = member
        self.offered = [topic for topic, role in READERS.items() if member.has(role)]
        self.offer("topics", [(topic.value, EMAIL_LABELS[topic]) for topic in self.offered])
        muted = set(member.muted_topics.values_list("topic", flat=True))
        self.initial["topics"] = [topic.value for topic in self.offered if topic not in muted]

    @transaction.atomic
    def save(self) -> None:
        wanted = self.cleaned_data["topics"]
        self.member.muted_topics.filter(topic__in=wanted).delete()
        muted = [MutedTopic(member=self.member, topic=topic) for topic in self.offered if topic not in wanted]
        MutedTopic.objects.bulk_create(muted, ignore_conflicts=True)


class ChannelForm(PlainForm):
    name = forms.CharField(max_length=100, widget=forms.TextInput({"placeholder": "#support"}))
    url = forms.CharField(
        label="Address",
        max_length=2000,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false", "class": "mono"}),
        help_text="It is stored encrypted, and is not shown again.",
    )
    topics = forms.MultipleChoiceField(
        label="Post about",
        choices=[(topic.value, topic.label) for topic in CHANNEL_TOPICS],
        initial=[topic.value for topic in CHANNEL_TOPICS],
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one."},
    )

    def __init__(self, team: Team, channel: Channel | None, data: Any = None) -> None:
        super().__init__(data, initial={"name": channel.name, "topics": channel.topics} if channel else {})
        self.channel = channel or Channel(team=team)
        if channel:
            self.fields["url"].required = False
            self.fields["url"].help_text = f"Leave it empty to keep the stored {channel.service} address."

    def clean_url(self) -> str:
        from . import addresses

        if url := self.cleaned_data["url"]:
            try:
                limits.check(url, field="url")
                self.channel.service = addresses.service_of(url)
            except Invalid as refusal:
                raise forms.ValidationError(refusal.message) from None
        return url

    @transaction.atomic
    def save(self, actor: User) -> Channel:
        channel = self.channel
        event_type = EventType.CHANNEL_CHANGED if channel.pk else EventType.CHANNEL_ADDED
        channel.name, channel.topics = self.cleaned_data["name"], self.cleaned_data["topics"]
        if self.cleaned_data["url"]:
            channel.url = self.cleaned_data["url"]
        channel.save()
        events.audit(event_type, channel.team, actor=actor, name=channel.name)
        return channel
