"""The critic that applies plain rules, with no model."""

from collections.abc import Mapping
from itertools import islice
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny

from ...context import Context
from ...transcript import Critique
from ...values import invalid
from ..base import Case, CriticSpec
from .base import Rule
from .evidence import Arithmetic, Grounded
from .length import MaxChars, MaxParagraphs, MaxSentences, MaxWords, MinChars, MinParagraphs, MinSentences, MinWords
from .structure import JsonSchema, ValidJson
from .wording import EndsWith, Forbid, ForbidPattern, Require, RequirePattern, StartsWith

MAX_FINDINGS_A_RULE = 25

RULES: dict[str, type[Rule]] = {
    "max_words": MaxWords,
    "min_words": MinWords,
    "max_chars": MaxChars,
    "min_chars": MinChars,
    "max_sentences": MaxSentences,
    "min_sentences": MinSentences,
    "max_paragraphs": MaxParagraphs,
    "min_paragraphs": MinParagraphs,
    "forbid": Forbid,
    "require": Require,
    "forbid_pattern": ForbidPattern,
    "require_pattern": RequirePattern,
    "starts_with": StartsWith,
    "ends_with": EndsWith,
    "valid_json": ValidJson,
    "json_schema": JsonSchema,
    "grounded": Grounded,
    "arithmetic": Arithmetic,
}


def parse_rule(data: Any) -> Rule:
    """A rule from `{name: value}` with any options beside it. A bare name means `{name: true}`."""
    if isinstance(data, Rule):
        return data
    data = {data: True} if isinstance(data, str) else data
    if not isinstance(data, Mapping) or data.keys() <= Rule.model_fields.keys():
        raise invalid((), "Give a rule and its value, such as max_words: 120.", data)
    names = [name for name in data if name in RULES]
    if not names:
        raise invalid((str(next(iter(data))),), f"There is no such rule. Choose one of: {', '.join(RULES)}.", data)
    if len(names) > 1:
        raise invalid((names[1],), "Give each rule an entry of its own in the list.", data)
    return RULES[names[0]].model_validate(data)


def _not_empty(rules: tuple[Rule, ...]) -> tuple[Rule, ...]:
    if not rules:
        raise ValueError("Give at least one rule.")
    return rules


class RulesCritic(CriticSpec):
    """Plain rules on length, wording, structure and facts. They call no model and cost nothing."""

    free: ClassVar[bool] = True
    verifier: ClassVar[bool] = True

    kind: Literal["rules"] = "rules"
    rules: Annotated[
        tuple[Annotated[SerializeAsAny[Rule], BeforeValidator(parse_rule)], ...], AfterValidator(_not_empty)
    ] = Field(title="Rules", description="Every rule is applied. A value may come from an input, as {{ name }}.")

    def templates(self) -> list[str]:
        return [source for rule in self.rules for source in rule.templates()]

    def named_fields(self) -> list[str]:
        return [*self.fields, *(name for rule in self.rules for name in rule.fields)]

    def view(self, case: Case) -> Case:
        """Each rule is given its own fields, one at a time."""
        return case

    def check(self, case: Case, context: Context) -> Critique:
        return self.critique(
            finding.model_copy(update={"field": part.field})
            for rule in self.rules
            for part in [case.only([name]) for name in rule.fields or self.fields] or [case]
            for finding in islice(rule.check(part), MAX_FINDINGS_A_RULE)
        )
