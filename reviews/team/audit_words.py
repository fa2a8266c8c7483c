"""Audit events in plain words. A type without a sentence here is read from its name and data."""

from string import Formatter
from typing import Any, NamedTuple

from django.utils.text import Truncator, capfirst

from ..models import Event

SENTENCES = {
    "member.added": "Added {email} as {role}",
    "member.role_changed": "Changed the role of {email} from {old} to {role}",
    "member.deactivated": "Deactivated {email}",
    "member.reactivated": "Reactivated {email}",
    "invitation.added": "Invited {email} as {role}",
    "invitation.withdrawn": "Withdrew the invitation for {email}",
    "invitation.accepted": "Accepted the invitation for {email}, as {role}",
    "key.added": "Made the API key {prefix}… for {email}",
    "key.revoked": "Revoked the API key {prefix}… of {email}",
    "auto_approval.turned_on": "Turned on auto-approval for “{slug}”",
    "auto_approval.turned_off": "Turned off auto-approval for “{slug}”",
    "auto_approval.changed": "Changed the limits of auto-approval for “{slug}”",
    "auto_approval.suspended": "Suspended auto-approval for “{slug}”",
    "team.added": "Added the team “{name}”",
    "team.renamed": "Renamed the team from “{old}” to “{name}”",
    "account.password_changed": "Changed the password of {email}",
    "account.two_step_on": "Turned on two-step sign-in for {email}",
    "account.two_step_off": "Turned off two-step sign-in for {email}",
    "account.codes_replaced": "Made new recovery codes for {email}",
    "account.sso_linked": "Moved {email} from a password to single sign-on",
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
