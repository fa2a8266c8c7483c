"""Audit events in plain words. A type without a sentence here is read from its name and data."""

from string import Formatter
from typing import Any, NamedTuple

from django.utils.text import Truncator, capfirst

from reviews.core.event_types import EventType
from reviews.models import Event

SENTENCES: dict[str, str] = {
    EventType.MEMBER_ADDED: "Added {email} as {role}",
    EventType.MEMBER_ROLE_CHANGED: "Changed the role of {email} from {old} to {role}",
    EventType.MEMBER_DEACTIVATED: "Deactivated {email}",
    EventType.MEMBER_REACTIVATED: "Reactivated {email}",
    EventType.INVITATION_ADDED: "Invited {email} as {role}",
    EventType.INVITATION_WITHDRAWN: "Withdrew the invitation for {email}",
    EventType.INVITATION_ACCEPTED: "Accepted the invitation for {email}, as {role}",
    EventType.KEY_ADDED: "Made the API key {prefix}… for {email}",
    EventType.KEY_REVOKED: "Revoked the API key {prefix}… of {email}",
    EventType.AUTO_APPROVAL_TURNED_ON: "Turned on auto-approval for “{slug}”",
    EventType.AUTO_APPROVAL_TURNED_OFF: "Turned off auto-approval for “{slug}”",
    EventType.AUTO_APPROVAL_CHANGED: "Changed the limits of auto-approval for “{slug}”",
    EventType.AUTO_APPROVAL_SUSPENDED: "Suspended auto-approval for “{slug}”",
    EventType.PIPELINE_TRIAL_STARTED: "Put version {version} of “{slug}” on trial, with {percent}% of new items",
    EventType.PIPELINE_TRIAL_STOPPED: "Stopped the trial of version {version} of “{slug}”",
    EventType.TEAM_ADDED: "Added the team “{name}”",
    EventType.TEAM_RENAMED: "Renamed the team from “{old}” to “{name}”",
    EventType.ACCOUNT_PASSWORD_CHANGED: "Changed the password of {email}",
    EventType.ACCOUNT_TWO_STEP_ON: "Turned on two-step sign-in for {email}",
    EventType.ACCOUNT_TWO_STEP_OFF: "Turned off two-step sign-in for {email}",
    EventType.ACCOUNT_CODES_REPLACED: "Made new recovery codes for {email}",
    EventType.ACCOUNT_SSO_LINKED: "Moved {email} from a password to single sign-on",
}
TOPICS = {"auto_approval": "Auto-approval", "member": "People", "key": "API keys", "account": "Sign-in"}
_NAMING_KEYS = ("name", "slug", "host", "email")


class Description(NamedTuple):
    sentence: str
    details: list[tuple[str, str]]
    """What the sentence does not already say."""


def describe(event: Event) -> Description:
    data = event.data if isinstance(event.data, dict) else {"details": event.data}
    facts = {key: _plain(value) for key, value in data.items() if value not in (None, "", [], {})}
    if "host" in facts:
        facts.pop("endpoint", None)  # A webhook's host says more than its id.
    pattern = SENTENCES.get(event.type, "")
    used = {key for _, key, _, _ in Formatter().parse(pattern) if key}
    if pattern and used <= facts.keys():
        sentence = pattern.format_map(facts)
    else:
        topic, _, what = event.type.partition(".")
        named_by = next((key for key in (topic, *_NAMING_KEYS) if key in facts), None)
        used = {named_by} if named_by else set()
        subject = f"“{facts[named_by]}”" if named_by else ""
        sentence = " ".join(filter(None, [capfirst(_words(topic)), subject, _words(what)]))
    return Description(sentence, [(capfirst(_words(key)) or "", v) for key, v in facts.items() if key not in used])


def topic_label(topic: str) -> str:
    return TOPICS.get(topic) or f"{capfirst(_words(topic).removesuffix('s'))}s"


def _words(name: str) -> str:
    return name.replace("_", " ").replace(".", " ")


def _plain(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case None:
            return "none"
        case list():
            text = ", ".join(map(_plain, value))
        case dict():
            text = ", ".join(f"{_words(key)} {_plain(inner)}" for key, inner in value.items())
        case _:
            text = str(value)
    return Truncator(text).chars(400)
