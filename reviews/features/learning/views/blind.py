"""Blind review: the next draft of a person's sample, or else what the samples have shown."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from reviews.core.errors import Invalid, Refused
from reviews.core.text import drafts
from reviews.engine.workflow import eligibility
from reviews.features.learning import blind
from reviews.features.learning.samples import earlier_comments
from reviews.models import Role
from reviews.models.learning import BlindReview
from reviews.web.access import MemberRequest, requires


@requires(Role.REVIEWER)
def blind_review(request: MemberRequest) -> HttpResponse:
    member = request.member
    if request.method == "POST":
        try:
            _act(request)
        except Refused as refusal:
            messages.error(request, refusal.message)
        return redirect("blind_review")
    if review := blind.waiting(member).select_related("revision__item__pipeline").first():
        return render(request, "learning/blind_draft.html", _draft_context(review))
    rows = [
        {
            "pipeline": pipeline,
            "disagreement": blind.disagreement(pipeline),
            "may_review": not eligibility.blind_review_refusal(member, pipeline),
            "unseen": blind.unseen_failures(member, pipeline).exists(),
        }
        for pipeline in member.team.pipelines.filter(archived=False).select_related("current", "team")
        if pipeline.version.spec.critics
    ]
    return render(request, "learning/blind_review.html", {"rows": rows})


def _act(request: MemberRequest) -> None:
    member, sent = request.member, request.POST
    if "stop" in sent:
        blind.stop(member)
    elif "pipeline" in sent:
        pipeline = next((each for each in member.team.pipelines.all() if each.slug == sent["pipeline"]), None)
        if pipeline is None:
            raise Invalid("There is no such pipeline.")
        blind.draw(member, pipeline)
    elif (review := sent.get("review", "")[:18]).isdecimal() and sent.get("answer") in blind.Answer.values:
        blind.answer(member, int(review), blind.Answer(sent.get("answer", "")))
        if not blind.waiting(member).exists():
            messages.success(request, "That was the last draft of your sample. Your answers are counted below.")


def _draft_context(review: BlindReview) -> dict[str, Any]:
    revision, item = review.revision, review.revision.item
    labels = {entry.name: entry.label for entry in item.pinned.inputs}
    sample = BlindReview.objects.filter(reviewer=review.reviewer_id, drawn_at=review.drawn_at)
    return {
        "review": review,
        "item": item,
        "html": drafts.render_whole(revision.content, item.spec.shape, language=item.spec.language),
        "inputs": [(labels.get(name, name), value) for name, value in item.inputs.items()],
        "comments": earlier_comments([revision])[revision.pk],
        "place": sample.exclude(answer="").count() + 1,
        "size": sample.count(),
    }
