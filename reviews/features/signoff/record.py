from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from reviews.core.text import drafts
from reviews.models import Role, State
from reviews.web.access import MemberRequest, requires
from reviews.web.record import Record


@requires(Role.VIEWER)
@require_safe
def record(request: MemberRequest, public_id: str) -> HttpResponse:
    item = get_object_or_404(request.member.team.items, public_id=public_id)
    if item.state != State.APPROVED or not item.shown:
        return render(request, "signoff/record.html", {"item": item}, status=409)
    found = Record.of(item)
    if request.GET.get("format") == "json":
        headers = {"Content-Disposition": f'attachment; filename="approval-{item.public_id}.json"'}
        return HttpResponse(found.model_dump_json(indent=2), content_type="application/json", headers=headers)
    content = drafts.render_whole(item.shown.content, item.spec.shape, language=item.spec.language)
    return render(request, "signoff/record.html", {"item": item, "record": found, "content": content})
