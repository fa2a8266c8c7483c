"""Blind votes between an item's old draft and its new one."""

from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.crypto import salted_hmac

from reviews.engine.workflow.eligibility import blind_review_items, blind_review_refusal
from reviews.models import Membership, Role
from reviews.models.experiments import Experiment, Pairing, Vote
from reviews.web.access import MemberRequest, requires

from .sides import Side
from .views import rendered

CHOICES = {"left": 1, "right": -1, "neither": 0}
"""The score of each when the new draft is on the left."""


@requires(Role.REVIEWER)
def vote(request: MemberRequest, public_id: str) -> HttpResponse:
    member = request.member
    experiment = get_object_or_404(Experiment, version__pipeline__team=member.team, public_id=public_id)
    if refusal := blind_review_refusal(member, experiment.version.pipeline):
        raise PermissionDenied(refusal)
    offered = _offered(member, experiment)
    if request.method == "POST":
        item, choice = request.POST.get("item", ""), request.POST.get("choice")
        if choice in CHOICES and item.isalnum() and (voted := offered.filter(item__public_id=item).first()):
            score = CHOICES[choice] * (1 if _new_is_left(member, voted) else -1)
            Vote.objects.get_or_create(pairing=voted, user=member.user, defaults={"score": score})
        return redirect("experiment_vote", public_id)
    remaining = offered.exclude(votes__user=member.user)
    pairing = remaining.order_by("id").first()
    context = {"experiment": experiment, "remaining": remaining.count(), "pairing": pairing}
    if pairing:
        sides = [(pairing.new, experiment.spec), (pairing.old, pairing.item.spec)]
        drafts = [rendered(Side.model_validate(side).draft, spec) for side, spec in sides]
        context["drafts"] = drafts if _new_is_left(member, pairing) else drafts[::-1]
    return render(request, "experiments/vote.html", context)


def _offered(member: Membership, experiment: Experiment) -> QuerySet[Pairing]:
    """Those with two drafts that differ, of items that this person could have reviewed."""
    items = blind_review_items(member, experiment.version.pipeline)
    written = experiment.pairings.filter(done=True, item__in=items, new__draft__has_key="text")
    return written.exclude(new__draft=F("old__draft"))


def _new_is_left(member: Membership, pairing: Pairing) -> bool:
    return salted_hmac("vote", f"{pairing.pk}:{member.pk}").digest()[0] % 2 == 0
