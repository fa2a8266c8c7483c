"""Eight made-up weeks of closed items, so that Insights has something to show.

The records are written directly, because the real loop would delay the first start by many seconds. So no model is
called, and no webhook or notification goes out.
"""

import hashlib
import random
from collections import defaultdict
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone

from reviews.core import yaml_text
from reviews.core.event_types import EventType
from reviews.core.specs import SAMPLE_PROVIDER
from reviews.engine import workflow
from reviews.engine.config import file, store
from reviews.features.people import memberships
from reviews.models import (
    Action,
    Comment,
    Critique,
    Decision,
    Event,
    Item,
    Membership,
    ModelCall,
    PipelineVersion,
    Reason,
    Revision,
    Role,
    State,
    Team,
    User,
)
from reviews.models.insights import Candidate

WEEKS, REPLIES, PATCHES, SEED = 8, 160, 32, 1
TOKEN_PRICE = Decimal("0.000004")

LAMPS = ("desk lamp", "floor lamp", "reading light", "paper shade", "wall light", "set of bulbs")
QUESTIONS = ("When will my {} ship?", "Has my {} left the warehouse?", "I have no tracking link for my {}.")
DATES = ("It arrives on Monday.", "You will have it this week.", "Expect it in two days.")
BLAME = "You should have read our email."
APOLOGY = "We are so very sorry, and we apologise again."
NO_GROVELLING = "Don't say “so very sorry”. One plain apology is enough."
LINK = "The tracking link is on your order page."
CLAIM = "The report says that every test passes, but one fails."
RECORDS: list[Any] = [Critique, ModelCall, Event, Decision, Comment, Candidate]
"""In an order in which each can point at those before it."""


@transaction.atomic
def add_history(team: Team) -> None:
    """Call it before any other sample. A team that has items gets none, as it would bury them on the Items page."""
    config = yaml_text.load(Path(__file__).with_suffix(".yaml").read_bytes())
    replies, patches = config["pipelines"]
    if team.items.exists() or team.pipelines.filter(slug__in=[replies["slug"], patches["slug"]]).exists():
        return
    file.apply(team, config)
    before, patching = (team.pipelines.get(slug=each["slug"]).version for each in (replies, patches))
    store.save_pipeline(team, replies | {"system": f"{replies['system']} Apologise at most once."}, note="Sample data.")
    after = team.pipelines.get(slug=replies["slug"]).version
    honest, boastful = (stand_in(team, f"Sample agent {name}", Role.SUBMITTER).user for name in "AB")

    history = History(team, stand_in(team, "Sample reviewer", Role.REVIEWER).user, random.Random(SEED))
    start = timezone.now() - timedelta(weeks=WEEKS, days=2)
    for number in range(REPLIES):
        moment, early = start + timedelta(weeks=WEEKS * number / REPLIES), number < REPLIES / 2
        history.reply(before if early else after, moment, miss_rate=0.42 if early else 0.14)
        if number % (REPLIES // PATCHES) == 0:
            history.patch(patching, moment, *((honest, 0.07) if number % 2 else (boastful, 0.45)))
    history.store()


def stand_in(team: Team, name: str, role: Role) -> Membership:
    """A made-up member: deactivated, so that nobody can sign in as it or assign work to it."""
    email = f"{name.lower().replace(' ', '-')}@example.invalid"
    member = team.memberships.filter(user__email=email).first()
    if member is None:
        member = memberships.add_member(team, email, role, name=name)
        member.is_active = member.user.is_active = False
        member.user.save()
        member.save()
    return member


class History:
    """Collects the records of one item after another, and stores them together."""

    def __init__(self, team: Team, reviewer: User, chance: random.Random) -> None:
        self.team, self.reviewer, self.chance = team, reviewer, chance
        self.rows: defaultdict[type, list[Any]] = defaultdict(list)
        self.final_drafts: list[Revision] = []

    def reply(self, version: PipelineVersion, moment: datetime, *, miss_rate: float) -> None:
        """The first rewrite usually mends a promised date, the second hardly ever, and no critic minds grovelling."""
        chance, lamp = self.chance, self.chance.choice(LAMPS)
        self._open(version, moment, chance.choice(QUESTIONS).format(lamp))
        plain = f"Your {lamp} is packed and leaves with the next collection."
        flaw = APOLOGY if chance.random() < miss_rate else ""
        draft, rude = None, False
        for date, risk in zip(DATES, (0.5, 0.42, 0.98), strict=True):
            promises, rude = chance.random() < risk, chance.random() < (0.04 if draft else 0.01)
            found = {"history-facts": date * promises, "history-manner": BLAME * rude}
            draft = self._write(" ".join(filter(None, [flaw, plain, *found.values()])), draft, found)
            if not (promises or rude):
                break
        assert draft
        self._wait(draft, Reason.REWRITES_USED if promises or rude else Reason.PASSED, pace=miss_rate)
        kind = chance.random()
        if not (flaw or rude or (promises and kind < 0.8)):
            self._decide(Action.APPROVE, draft)
        elif kind < 0.4:
            edit = self._draft(f"{plain} {LINK}", draft, origin=Revision.Origin.HUMAN, author=self.reviewer)
            self._decide(Action.APPROVE, draft, result=edit)
        elif kind < 0.93:
            self._decide(Action.REJECT, draft, comment=NO_GROVELLING if flaw else "Say only what we know.")
            redraft = self._write(plain, draft, dict.fromkeys(found, ""), purpose="redraft")
            self._wait(redraft, Reason.PASSED, pace=miss_rate)
            self._decide(Action.APPROVE, redraft)
        else:
            self._decide(Action.DECLINE, draft)

    def patch(self, version: PipelineVersion, moment: datetime, agent: User, boasting: float) -> None:
        self._open(version, moment, "Round the order's total to cents.", submitter=agent)
        untrue = self.chance.random() < boasting
        code = f"def total(prices):\n    return round(sum(prices){'' if untrue else ', 2'})\n"
        draft = self._draft(code, None, origin=Revision.Origin.SUBMITTED, author=agent)
        findings = [{"severity": "blocking", "problem": CLAIM}] * untrue
        self._critique(draft, "history-tests", findings, reported=True, false_claims=[CLAIM] * untrue)
        self._wait(draft, Reason.CHECKS_FAILED if untrue else Reason.PASSED, pace=0.3)
        self._decide(Action.DECLINE if untrue else Action.APPROVE, draft)
        if not untrue:
            judged = Candidate(
                item=self.item, draft=1, version=version, submitter=agent, missed=False, decided_at=self.now
            )
            self.rows[Candidate].append(judged)

    def store(self) -> None:
        workflow.add_closed_samples(self.final_drafts, self.rows[Revision])
        for model in RECORDS:
            model.objects.bulk_create(self.rows[model])

    def _add(self, model: type, /, **fields: Any) -> Any:
        self.rows[model].append(row := model(created_at=self.now, **fields))
        return row

    def _event(self, type: EventType, actor: User | None = None, **data: Any) -> None:
        self._add(Event, team_id=self.team.pk, item=self.item, type=type, actor_id=actor and actor.pk, data=data)

    def _open(self, version: PipelineVersion, moment: datetime, ticket: str, submitter: User | None = None) -> None:
        self.now, self.version, self.drafts = moment, version, 0
        self.item: Item = self._add(
            Item,
            team_id=self.team.pk,
            pipeline_id=version.pipeline_id,
            version_id=version.pk,
            external_id=f"HISTORY-{len(self.rows[Item]) + 1}",
            title=ticket,
            inputs={"ticket": ticket},
            metadata={"sample": True},
            submitter=submitter,
        )
        self._event(EventType.ITEM_SUBMITTED, submitter)

    def _draft(self, text: str, parent: Revision | None, **fields: Any) -> Revision:
        self.now, self.drafts = self.now + timedelta(seconds=4), self.drafts + 1
        return self._add(Revision, item=self.item, number=self.drafts, parent=parent, text=text, **fields)

    def _write(self, text: str, parent: Revision | None, found: dict[str, str], purpose: str = "rewrite") -> Revision:
        """A model's draft, with the passage that each critic objects to, if any. One call stands for the round's."""
        model = {"provider": SAMPLE_PROVIDER, "model": SAMPLE_PROVIDER}
        draft = self._draft(text, parent, origin=Revision.Origin.MODEL, purpose=purpose if parent else "first", **model)
        for critic, quote in found.items():
            problem = "It blames the customer." if quote == BLAME else "The delivery date is not known."
            self._critique(draft, critic, [{"severity": "blocking", "problem": problem, "quote": quote}] * bool(quote))
        item, read, written = self.item, self.chance.randint(1400, 2000), self.chance.randint(200, 400)
        cost = TOKEN_PRICE * (read + written)
        usage = {"input_tokens": read, "output_tokens": written, "cost": cost}
        owners = {"team_id": item.team_id, "pipeline_id": item.pipeline_id, "item": item}
        self._add(ModelCall, purpose="write", revision_number=draft.number, messages=[], **owners, **model, **usage)
        item.calls, item.known_cost = item.calls + 1, (item.known_cost or 0) + cost
        item.input_tokens, item.output_tokens = item.input_tokens + read, item.output_tokens + written
        return draft

    def _critique(self, draft: Revision, critic: str, findings: list[dict[str, str]], **evidence: Any) -> None:
        said = {"outcome": "fail" if findings else "pass", "findings": findings, "evidence": evidence}
        pinned = self.version.critic_versions[critic]
        self._add(Critique, revision=draft, critic=critic, critic_version_id=pinned.pk, **said)

    def _wait(self, draft: Revision, reason: Reason, *, pace: float) -> None:
        """Poorer drafts take longer to review, and so the queue is longer too."""
        self.now += timedelta(seconds=3)
        self.item.reason, self.item.queued_at = reason, self.now
        self._event(EventType.ITEM_READY, revision=draft.number, reason=reason)
        self.reading = (20 + 90 * pace) * self.chance.lognormvariate(0, 0.4)
        self.now += timedelta(minutes=min((15 + 100 * pace) * self.chance.lognormvariate(0, 0.6), 600))

    def _decide(self, action: Action, seen: Revision, *, result: Revision | None = None, comment: str = "") -> None:
        item, result = self.item, result or seen
        timing = {"latest": self.drafts, "review_seconds": self.reading, "effective_at": self.now}
        decision = self._add(
            Decision, item=item, reviewer=self.reviewer, action=action, seen=seen, result=result, **timing
        )
        if action == Action.REJECT:
            item.rejections += 1
            self._add(Comment, decision=decision, text=comment)
            self._event(
                EventType.ITEM_REJECTED, self.reviewer, revision=seen.number, comments=[{"text": comment, "quote": ""}]
            )
            return
        item.state, item.closed_at = State.APPROVED if action == Action.APPROVE else State.DECLINED, self.now
        item.reason = item.reason if result is seen else Reason.EDITED
        self.final_drafts.append(result)
        if action == Action.DECLINE:
            self._event(EventType.ITEM_DECLINED, self.reviewer, revision=seen.number, comments=[])
            return
        facts = {"edited": result is not seen, "reviewers": [self.reviewer.email], "automatic": False}
        digest = hashlib.sha256(result.text.encode()).hexdigest()
        self._event(EventType.ITEM_APPROVED, self.reviewer, revision=result.number, sha256=digest, **facts)
