"""A proposal's change, made to whatever the setting is now, so that it keeps other changes made meanwhile."""

from itertools import count
from typing import Any, NamedTuple

from agents.critics import parse_critic
from agents.critics.base import CriticSpec
from agents.critics.llm import LlmCritic
from agents.critics.rules import parse_rule
from reviews.core.errors import Conflict
from reviews.models import Critic, Pipeline
from reviews.models.learning import Proposal

Config = dict[str, Any]
Kind = Proposal.Kind


class Target(NamedTuple):
    """What a kind of proposal changes."""

    critic_kind: str
    """Empty for the pipeline itself."""
    setting: str


TARGETS: dict[str, Target] = {
    Kind.FORBID: Target("rules", "rules"),
    Kind.REQUIRE: Target("rules", "rules"),
    Kind.RELAX: Target("rules", "rules"),
    Kind.CHECKLIST: Target("llm", "checklist"),
    Kind.EXCEPTION: Target("llm", "prompt"),
    Kind.INSTRUCTION: Target("", "system"),
}
_OWN = {"rules": "rules", "llm": "checklist"}
"""By kind, the one setting of a critic that is made for proposals."""


def literal(text: str) -> str:
    """Reviewers' words inside a template, where they must stay text."""
    return text.replace("{", '{{ "{" }}')


def rule(**settings: Any) -> Config:
    """A rule as a stored version spells it."""
    return parse_rule(settings).model_dump(mode="json")


def changed(config: Config, proposal: Proposal, *, undo: bool = False) -> Config:
    old, new = (proposal.new, proposal.old) if undo else (proposal.old, proposal.new)
    setting = TARGETS[proposal.kind].setting
    if setting == "rules":
        old, new = (entry and rule(**entry) for entry in (old, new))
    value = config[setting]
    entries = value.split("\n") if isinstance(value, str) and value else list(value)
    if old is None:
        if new in entries:
            raise Conflict("This change has been made already.")
        entries.append(new)
    elif old in entries:
        place = entries.index(old)
        entries[place : place + 1] = [] if new is None else [new]
    else:
        raise Conflict("That setting has been changed by hand since. Make this change in its editor.")
    return config | {setting: "\n".join(entries) if isinstance(value, str) else entries}


def is_in_force(proposal: Proposal) -> bool:
    """Whether the pipeline still has what accepting it added."""
    version = proposal.pipeline.version
    critic = next((each for each in version.recipe.critics if each.slug == proposal.critic), None)
    if proposal.critic and (critic is None or critic.kind != TARGETS[proposal.kind].critic_kind):
        return False
    config = (critic or version.spec).model_dump(mode="json")
    if proposal.kind in (Kind.FORBID, Kind.REQUIRE):
        # The phrase may have been moved into another rule's list.
        return any(literal(proposal.text) in each.get(proposal.kind, ()) for each in config["rules"])
    try:
        changed(config, proposal, undo=True)
    except Conflict:
        return False
    return True


def users_of(critic: str, pipeline: Pipeline) -> list[Pipeline]:
    """The team's other pipelines that use a critic."""
    others = pipeline.team.pipelines.exclude(pk=pipeline.pk).select_related("current")
    return [other for other in others if critic in other.version.spec.critics]


def home_for(pipeline: Pipeline, kind: str) -> str:
    """The slug of the critic that takes a new rule or line: one that blocks in this pipeline only, or a new one."""
    for critic in pipeline.version.recipe.critics:
        if critic.kind == kind and critic.blocking and not users_of(critic.slug, pipeline):
            return critic.slug
    taken = {critic.slug: critic for critic in pipeline.team.critics.select_related("current")}
    slugs = (f"{pipeline.slug[:40]}-learned-{_OWN[kind]}{f'-{n}' if n > 1 else ''}" for n in count(1))
    return next(slug for slug in slugs if slug not in taken or _is_spare(taken[slug], pipeline, kind))


def critic_config(pipeline: Pipeline, proposal: Proposal) -> Config:
    """The settings that the proposal is to change: its critic's, or those of an empty new one."""
    kind = TARGETS[proposal.kind].critic_kind
    saved = pipeline.team.critics.filter(slug=proposal.critic).first()
    if saved and saved.slug in pipeline.version.spec.critics and saved.version.spec.kind == kind:
        return saved.version.spec.model_dump(mode="json")
    if proposal.kind in (Kind.RELAX, Kind.EXCEPTION) or (saved and not _is_spare(saved, pipeline, kind)):
        raise Conflict(f"The pipeline no longer uses “{saved}” as it did. Look for proposals again.")
    name = f"Learned {_OWN[kind]} for {pipeline}"
    return {
        "slug": proposal.critic,
        "name": name,
        "kind": kind,
        _OWN[kind]: [],
        **(critic_model(pipeline) if kind == "llm" else {}),
    }


def under_test(pipeline: Pipeline, proposal: Proposal) -> CriticSpec:
    """The critic to backtest. Past drafts cannot be written again, so an instruction is put to them as a check."""
    if proposal.critic:
        return parse_critic(changed(critic_config(pipeline, proposal), proposal))
    point = f"The draft follows this instruction: {proposal.new}"
    slug = f"instruction-{proposal.public_id}"
    return LlmCritic(slug=slug, name="The instruction, as a check", checklist=(point,), **critic_model(pipeline))


def critic_model(pipeline: Pipeline) -> Config:
    """The provider and model of the pipeline's first model critic; nothing stands for the pipeline's own."""
    first = next((critic for critic in pipeline.version.recipe.critics if isinstance(critic, LlmCritic)), None)
    return {"provider": first.provider, "model": first.model} if first else {}


def has_model(pipeline: Pipeline) -> bool:
    writer = pipeline.version.spec.writer
    return bool(critic_model(pipeline) or (writer and writer.max_calls()))


def _is_spare(critic: Critic, pipeline: Pipeline, kind: str) -> bool:
    """Whether it is what an undone proposal left behind."""
    used = critic.slug in pipeline.version.spec.critics or users_of(critic.slug, pipeline)
    return critic.archived and "-learned-" in critic.slug and critic.version.spec.kind == kind and not used
