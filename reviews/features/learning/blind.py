"""Blind review: people judge past drafts without their checks, among them drafts that critics kept from the queue."""

import random
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from reviews.core.errors import Conflict, Forbidden
from reviews.core.statistics import Rate
from reviews.engine.config.store import lock_team
from reviews.engine.workflow import eligibility
from reviews.engine.workflow.labels import label_of
from reviews.models import Critique, Membership, Pipeline, Revision
from reviews.models.learning import BlindReview

HALF = 5
"""A sample holds at most this many failed drafts, and as many passed ones."""
POOL = 500
"""They are drawn from this many of the newest."""

Answer = BlindReview.Answer


class Disagreement(NamedTuple):
    """Of the drafts that critics failed, how many people would have approved; of the passed, how many not."""

    failed: Rate
    passed: Rate
    by_critic: list[tuple[str, Rate]]


def unseen_failures(member: Membership, pipeline: Pipeline) -> QuerySet[Revision]:
    """Drafts that a critic failed and no person has judged, newest first."""
    return _candidates(member, pipeline).filter(_said(Critique.Outcome.FAIL), label=None)


def waiting(member: Membership) -> QuerySet[BlindReview]:
    return BlindReview.objects.filter(reviewer=member.user, revision__item__team=member.team, answer="")


@transaction.atomic
def draw(member: Membership, pipeline: Pipeline) -> None:
    """Give the person a new sample, unless they have one."""
    refusal = eligibility.blind_review_refusal(member, pipeline)
    if refusal:
        raise Forbidden(refusal)
    lock_team(member.team)
    if waiting(member).exists():
        return
    chosen = _some(unseen_failures(member, pipeline), HALF)
    if not chosen:
        raise Conflict("Every draft that a critic failed here has been judged already.")
    passed = _candidates(member, pipeline).filter(_said("pass"), ~_said("fail"), ~_said("error"))
    # Decided drafts make up the number, so that nobody can tell which kind is before them. A failed draft's own
    # rewrite would give it away, so those come last.
    size = 2 * len(chosen)
    related = Q(item__in=Revision.objects.filter(pk__in=list(chosen)).values("item"))
    for pool in (
        passed.filter(~related, label=None),
        passed.exclude(related).exclude(label=None),
        passed.filter(related),
    ):
        chosen += _some(pool, size - len(chosen))
    random.shuffle(chosen)
    now = timezone.now()
    BlindReview.objects.bulk_create(BlindReview(revision_id=pk, reviewer=member.user, drawn_at=now) for pk in chosen)


def answer(member: Membership, review: int, given: Answer) -> None:
    """A second answer to the same draft, such as a double click, changes nothing."""
    waiting(member).filter(pk=review).update(answer=given)


def stop(member: Membership) -> None:
    """Hand back the rest of the sample."""
    waiting(member).delete()


def disagreement(pipeline: Pipeline) -> Disagreement:
    answered = BlindReview.objects.filter(revision__item__pipeline=pipeline, answer__in=[Answer.GOOD, Answer.BAD])
    failures = Critique.objects.filter(outcome=Critique.Outcome.FAIL)
    failed = Exists(failures.filter(revision=OuterRef("revision")))
    good = Q(revision__blind_review__answer=Answer.GOOD)
    critics = failures.filter(revision__in=answered.values("revision")).values_list("critic").order_by("critic")
    names = dict(pipeline.team.critics.values_list("slug", "name"))
    return Disagreement(
        Rate(answered.filter(failed, answer=Answer.GOOD).count(), answered.filter(failed).count()),
        Rate(answered.filter(~failed, answer=Answer.BAD).count(), answered.filter(~failed).count()),
        [
            (names.get(slug) or slug.replace("-", " ").capitalize(), Rate(fine, total))
            for slug, fine, total in critics.annotate(fine=Count("pk", filter=good), total=Count("pk"))
        ],
    )


def _candidates(member: Membership, pipeline: Pipeline) -> QuerySet[Any]:
    written = (Revision.Origin.MODEL, Revision.Origin.SUBMITTED)
    items = eligibility.blind_review_items(member, pipeline)
    found = Revision.objects.filter(item__in=items, origin__in=written)
    return found.filter(blind_review=None).alias(label=label_of()).order_by("-item")


def _said(outcome: str) -> Exists:
    return Exists(Critique.objects.filter(revision=OuterRef("pk"), outcome=outcome))


def _some(revisions: QuerySet[Revision], count: int) -> list[int]:
    pool = list(revisions.values_list("pk", flat=True)[:POOL]) if count else []
    return random.sample(pool, min(count, len(pool)))
