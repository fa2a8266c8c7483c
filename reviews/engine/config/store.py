"""Saving configuration. The config file and the forms both come through here, so they share one validation.

Each function takes the entry as the config file writes it, raises `Invalid` naming the field, and changes
nothing when the entry is the same as what is stored.
"""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from agents.critics import parse_critic
from agents.values import Value
from reviews.core import limits
from reviews.core.connection_specs import WebhookSpec
from reviews.core.errors import Invalid
from reviews.core.event_types import EventType
from reviews.core.specs import (
    BUILT_IN_CRITICS,
    PipelineSpec,
    ProviderSpec,
    SecretSpec,
    as_config,
)
from reviews.engine import events
from reviews.engine.providers import budgets, pausing, throttle
from reviews.engine.providers.secrets import new_signing_secret
from reviews.engine.steps import queue
from reviews.models import (
    Critic,
    CriticVersion,
    Membership,
    Pipeline,
    PipelineVersion,
    Provider,
    Role,
    Team,
    User,
    WebhookEndpoint,
)
from reviews.models.pipelines import newest_references
from reviews.models.providers import Secret

from . import inputs, variables
from .model_choice import check_model, find_provider, require_default_model
from .parsing import parse

Change = Literal["added", "changed", "unchanged"]


class Saved(NamedTuple):
    entry: Any
    change: Change
    notice: str = ""
    """Something the person who saved it should know."""


def lock_team(team: Team) -> None:
    """Changes to one team's configuration take turns, so that version numbers and pins stay consistent."""
    Team.objects.select_for_update(no_key=True).get(pk=team.pk)


@transaction.atomic
def save_provider(team: Team, data: Any, *, actor: User | None = None, check_users: bool = True) -> Saved:
    """A caller that will save pipelines afterwards passes `check_users=False`, and calls `require_default_model`."""
    spec = parse(ProviderSpec.model_validate, data)
    lock_team(team)
    provider = team.providers.filter(slug=spec.slug).first() or Provider(team=team, slug=spec.slug)
    stored = ProviderSpec.model_validate(provider.config) if provider.config else None
    notice = "OPENAI_API_KEY or OPENAI_BASE_URL is set, and overrides it." if provider.from_environment else ""
    given = {"stored_key": spec.api_key, "stored_headers": _headers_as_text(spec.headers)}
    new_key = any(value is not None and not provider.holds(name, value) for name, value in given.items())
    if stored and as_config(stored) == as_config(spec) and not new_key:
        return Saved(provider, "unchanged", notice)

    if stored:
        provider.note_first_address()
        del provider.spec
    if stored and stored.base_url != spec.base_url:
        notice = _forget_server(provider, spec) or notice
    for name, value in given.items():
        if value is not None:
            setattr(provider, name, value)
    provider.config = spec.model_dump(mode="json")
    provider.next_call_at = None
    provider.save()
    if check_users:
        require_default_model(provider)
    change: Change = "changed" if stored else "added"
    event_type = EventType.PROVIDER_CHANGED if stored else EventType.PROVIDER_ADDED
    addresses = {"address": _without_secrets(spec.base_url)}
    if stored and stored.base_url != spec.base_url:
        addresses["old_address"] = _without_secrets(stored.base_url)
    events.audit(event_type, team, actor=actor, slug=spec.slug, new_key=new_key, **addresses)
    pausing.resume(provider, actor=actor)
    queue.release(throttle.hold_key(provider))
    return Saved(provider, change, notice)


def _headers_as_text(headers: dict[str, str] | None) -> str | None:
    if headers is None:
        return None
    return json.dumps(headers, sort_keys=True) if headers else ""


def _forget_server(provider: Provider, spec: ProviderSpec) -> str:
    """What was meant for one server never goes to another. Returns a notice of what is not given again."""
    lost = {
        "key": provider.stored_key_encrypted and spec.api_key is None,
        "headers": provider.stored_headers_encrypted and spec.headers is None,
    }
    provider.stored_key, provider.stored_headers, provider.served_models = "", "", []
    names = " and ".join(name for name, is_lost in lost.items() if is_lost)
    return names and f"Its address changed, so its {names} {'was' if names == 'key' else 'were'} cleared."


def _without_secrets(url: str) -> str:
    """A login or a query may hold a key, and the audit log can never be changed."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


@transaction.atomic
def save_critic(team: Team, data: Any, *, actor: User | None = None, note: str = "", repin: bool = True) -> Saved:
    """Pipelines that use the critic get a new version too, and its variables are checked against their inputs.

    A caller that will save pipelines afterwards passes `repin=False` and does both itself.
    """
    spec = parse(parse_critic, data)
    limits.check(note, field="note", limit=limits.COMMENT)
    if spec.slug in BUILT_IN_CRITICS:
        raise Invalid("This name belongs to a built-in check. Choose another.", field="slug")
    lock_team(team)
    for slug in spec.providers():
        find_provider(team, slug)
    critic, created = Critic.objects.get_or_create(team=team, slug=spec.slug)
    if not created and critic.version.spec == spec:
        return Saved(critic, "unchanged")

    if repin:
        variables.check(team, spec, before=None if created else critic.version.spec, allow_new=True)
    number = 1 if created else critic.version.number + 1
    critic.name = spec.name or spec.slug
    critic.current = CriticVersion.objects.create(
        critic=critic, number=number, config=spec.model_dump(mode="json"), author=actor, note=note
    )
    critic.save()
    change: Change = "added" if created else "changed"
    event_type = EventType.CRITIC_ADDED if created else EventType.CRITIC_CHANGED
    events.audit(event_type, team, actor=actor, slug=spec.slug, version=number)
    if repin:
        repin_pipelines(team, actor=actor)
    return Saved(critic, change)


@transaction.atomic
def save_pipeline(team: Team, data: Any, *, actor: User | None = None, note: str = "") -> Saved:
    spec = parse(PipelineSpec.model_validate, data)
    limits.check(note, field="note", limit=limits.COMMENT)
    lock_team(team)
    critics = _find_critics(team, spec.critics)
    critic_specs = [version.spec for version in critics]
    notices = [
        check_model(team, spec, critic_specs),
        reviewer_shortage(team, spec),
        *inputs.warnings(spec, critic_specs),
    ]
    notice = " ".join(filter(None, notices))
    if spec.reviewers and len(spec.reviewers) < spec.approvals:
        raise Invalid(f"{spec.approvals} approvals need at least as many reviewers.", field="reviewers")
    pipeline, created = Pipeline.objects.get_or_create(team=team, slug=spec.slug)
    _require_references(team, spec)
    if not created and pipeline.version.spec == spec and _pins_are_newest(pipeline, critics):
        return Saved(pipeline, "unchanged", notice)
    inputs.check(spec, critic_specs)
    _refuse_archived_critics(pipeline, spec)
    if pipeline.running_trial:
        notice = (
            f"{notice} Its live trial has ended, since the version that it was compared with is out of use.".strip()
        )
    _add_version(pipeline, spec, critics, actor=actor, note=note)
    return Saved(pipeline, "added" if created else "changed", notice)


def _require_references(team: Team, spec: PipelineSpec) -> None:
    known = team.references.filter(slug__in=spec.team_references, archived=False).values_list("slug", flat=True)
    if unknown := set(spec.team_references).difference(known):
        raise Invalid(f"There is no reference “{min(unknown)}”, or it is archived.", field="references")


def _pins_are_newest(pipeline: Pipeline, critics: list[CriticVersion]) -> bool:
    version = pipeline.version
    is_same = set(version.critics.all()) == set(critics)
    return is_same and version.reference_versions == newest_references(pipeline.team_id, version.spec)


def _refuse_archived_critics(pipeline: Pipeline, spec: PipelineSpec) -> None:
    used = pipeline.current.spec.critics if pipeline.current else ()
    archived = pipeline.team.critics.filter(slug__in=spec.critics, archived=True).exclude(slug__in=used).first()
    if archived and not pipeline.archived:
        message = f"The critic “{archived}” is archived. Bring it back first, or choose another."
        raise Invalid(message, field=f"critics[{spec.critics.index(archived.slug)}]")


def repin_pipelines(team: Team, *, actor: User | None = None) -> None:
    """Give each pipeline whose critics or references have newer versions a version that pins those."""
    for pipeline in team.pipelines.select_related("current"):
        current = pipeline.version
        critics = _find_critics(team, current.spec.critics)
        newer = [
            (each.spec.name or each.spec.slug, each) for each in critics if each not in current.critic_versions.values()
        ]
        references = set(newest_references(team, current.spec)).difference(current.reference_versions)
        names = [f"{name} version {each.number}" for name, each in newer]
        names += sorted(f"{each.reference} version {each.number}" for each in references)
        if names:
            _add_version(pipeline, current.spec, critics, actor=actor, note=f"Now uses {'; '.join(names)}.")


@transaction.atomic
def save_webhook(team: Team, data: Any, *, actor: User | None = None) -> Saved:
    """An endpoint is known by its address and pipeline."""
    spec = parse(WebhookSpec.model_validate, data)
    lock_team(team)
    pipeline = team.pipelines.filter(slug=spec.pipeline).first() if spec.pipeline else None
    if spec.pipeline and not pipeline:
        raise Invalid(f"There is no pipeline “{spec.pipeline}”.", field="pipeline")
    stored = team.endpoints.filter(url=spec.url, pipeline=pipeline).first()
    require_secret(team, spec.auth_secret)
    is_same = stored and (stored.events, stored.shape_config) == (list(spec.events), spec.shape)
    if stored and is_same and (not spec.secret or stored.holds("secret", spec.secret)):
        return Saved(stored, "unchanged")

    endpoint, notice = stored or WebhookEndpoint(team=team, url=spec.url, pipeline=pipeline), ""
    if spec.secret or not stored:
        endpoint.secret = spec.secret or new_signing_secret()
        notice = "" if spec.secret or spec.body is not None else f"Its signing secret is {endpoint.secret}"
    endpoint.events, endpoint.shape_config = list(spec.events), spec.shape
    endpoint.save()
    change: Change = "changed" if stored else "added"
    event_type = EventType.WEBHOOK_CHANGED if stored else EventType.WEBHOOK_ADDED
    events.audit(event_type, team, actor=actor, endpoint=endpoint.public_id, host=endpoint.host)
    return Saved(endpoint, change, notice)


@transaction.atomic
def save_secret(team: Team, data: Any, *, actor: User | None = None) -> Saved:
    spec = parse(SecretSpec.model_validate, data)
    lock_team(team)
    stored = team.secrets.filter(name=spec.name).first()
    if stored and stored.holds("value", spec.value):
        return Saved(stored, "unchanged")
    secret = stored or Secret(team=team, name=spec.name)
    secret.value, secret.changed_at = spec.value, timezone.now()
    secret.save()
    change: Change = "changed" if stored else "added"
    event_type = EventType.SECRET_CHANGED if stored else EventType.SECRET_ADDED
    events.audit(event_type, team, actor=actor, name=spec.name)
    return Saved(secret, change)


def _add_version(
    pipeline: Pipeline, spec: PipelineSpec, critics: list[CriticVersion], *, actor: User | None, note: str
) -> None:
    make_current(pipeline, new_version(pipeline, spec, critics, actor=actor, note=note), actor=actor)


def new_version(
    pipeline: Pipeline, spec: PipelineSpec, critics: list[CriticVersion], *, actor: User | None, note: str
) -> PipelineVersion:
    """Store one, which is not in use yet. The caller holds the team's lock."""
    _require_named_fields(spec, critics)
    before = pipeline.current
    references = newest_references(pipeline.team_id, spec)
    is_renaming = (
        before
        and before.reference_versions == references
        and _substance(before.spec, before.recipe.critics) == _substance(spec, [each.spec for each in critics])
    )
    version = pipeline.versions.create(
        number=pipeline.versions.count() + 1,
        config=spec.model_dump(mode="json"),
        author=actor,
        note=note,
        same_as_id=before.substance_id if before and is_renaming else None,
    )
    version.critics.set(critics)
    version.references.set(references)
    return version


def make_current(pipeline: Pipeline, version: PipelineVersion, *, actor: User | None) -> None:
    """A live trial ends here: its candidate is either this version, or has lost what it was compared with."""
    if trial := pipeline.running_trial:
        trial.state = trial.State.PROMOTED if trial.candidate_id == version.pk else trial.State.OVERTAKEN
        trial.ended_at = timezone.now()
        trial.save()
    spec = version.spec
    pipeline.name, pipeline.current = spec.name or spec.slug, version
    pipeline.save(update_fields=["name", "current"])
    event_type = EventType.PIPELINE_ADDED if version.number == 1 else EventType.PIPELINE_CHANGED
    events.audit(event_type, pipeline.team, actor=actor, slug=spec.slug, version=version.number)
    queue.release(budgets.hold_key(pipeline))


def _require_named_fields(spec: PipelineSpec, critics: list[CriticVersion]) -> None:
    """With no writer and no declared fields, what is submitted may have any."""
    if not (spec.fields or spec.writer):
        return
    for version in critics:
        if missing := [name for name in version.spec.named_fields() if not spec.shape.field(name)]:
            critic, pipeline = version.spec.name or version.spec.slug, spec.name or spec.slug
            raise Invalid(f"“{critic}” judges the field “{missing[0]}”, which “{pipeline}” lacks.", field="fields")


def _substance(spec: PipelineSpec, critics: Sequence[Value]) -> list[dict[str, Any]]:
    return [each.model_dump(exclude={"name", "description"}) for each in (spec, *critics)]


def _find_critics(team: Team, slugs: Sequence[str]) -> list[CriticVersion]:
    found = {critic.slug: critic.version for critic in team.critics.filter(slug__in=slugs).select_related("current")}
    for index, slug in enumerate(slugs):
        if slug not in found:
            raise Invalid(f"There is no critic “{slug}”.", field=f"critics[{index}]")
    return [found[slug] for slug in slugs]


def require_secret(team: Team, name: str) -> None:
    if name and not team.secrets.filter(name=name).exists():
        raise Invalid(f"There is no secret “{name}”. Add it first.", field="auth_secret")


def reviewer_shortage(team: Team, spec: PipelineSpec) -> str:
    """Why the team could not finish this pipeline's items. It refuses no save, since people may be invited later."""
    if not (spec.reviewers or spec.collects_approvals):
        return ""
    active = Membership.objects.at_least(Role.REVIEWER).filter(team=team).values_list("user__email", flat=True)
    emails = {email.lower() for email in active}
    absent = dict.fromkeys(email for stage in spec.path for email in stage.reviewers if email not in emails)
    sentences = [f"Not an active reviewer or admin in this team: {', '.join(absent)}."] if absent else []
    able = [emails & set(stage.reviewers or emails) for stage in spec.path]
    for stage, people in zip(spec.path, able, strict=True):
        if not people:
            where = f" in the stage “{stage.name}”" if stage.name else ""
            return " ".join([*sentences, f"Nobody can decide its items{where} until it has a reviewer."])
    by_members = [(stage.approvals, people) for stage, people in zip(spec.path, able, strict=True) if not stage.guest]
    together = (sum(needed for needed, _ in by_members), set[str]().union(*(people for _, people in by_members)))
    for needed, people in by_members if spec.several_stages else [*by_members, together]:
        if len(people) < needed:
            few = "1 person" if len(people) == 1 else f"{len(people)} people"
            sentences.append(f"It asks for {needed} approvals, and only {few} can give one, so items get stuck.")
            break
    return " ".join(sentences)
