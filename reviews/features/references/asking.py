"""What a question would find in a pipeline, and which examples an admin has pinned or excluded."""

from django.db import transaction
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from agents.background import LONGEST_QUESTION
from agents.words import storable
from reviews.engine.knowledge import examples, looking_up
from reviews.engine.providers.calls import Calls
from reviews.engine.providers.textless import log_without_text
from reviews.models import Role
from reviews.models.knowledge import ExampleMark
from reviews.web.access import MemberRequest, requires

MARKS = {"pin": True, "exclude": False, "clear": None}
LISTED_MARKS = 200


@requires(Role.ADMIN)
def ask(request: MemberRequest, slug: str) -> HttpResponse:
    """The question is posted, since it may be a customer's, and addresses end up in logs."""
    team = request.member.team
    pipeline = get_object_or_404(team.pipelines.select_related("current"), slug=slug)
    version, approved = pipeline.version, examples.approved_by_people(pipeline)
    action, _, public_id = request.POST.get("mark", "").partition(":")
    if action:
        if action not in MARKS:
            raise Http404
        examples.mark(get_object_or_404(approved, public_id=storable(public_id)), MARKS[action])
    question = storable(request.POST.get("question", "")).strip()[:LONGEST_QUESTION]
    if request.method == "POST" and not request.htmx and not question:
        return redirect("pipeline_ask", slug)
    calls = Calls(team, provider=version.spec.provider, model="")
    found = None
    if question:
        found = looking_up.Search(calls, version.spec, version.recipe, pipeline).for_question(question)
    with transaction.atomic():
        log_without_text(calls)
    items = approved.select_related("example_mark").in_bulk(found.examples if found else ())
    marks = ExampleMark.objects.filter(item__pipeline=pipeline).select_related("item").order_by("-pinned", "-pk")
    context = {
        "entry": pipeline,
        "noun": "pipeline",
        "tab": "ask",
        "question": question,
        "found": found,
        "references": version.recipe.references_within(looking_up.budget_within(calls, version.providers)),
        "examples": [(items[pk], each) for pk, each in found.examples.items() if pk in items] if found else [],
        "marks": marks[:LISTED_MARKS],
    }
    return render(request, "references/ask.html", context)
