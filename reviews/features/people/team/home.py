from django.http import HttpResponse
from django.shortcuts import redirect

from reviews.models import Role
from reviews.web import navigation
from reviews.web.access import MemberRequest, requires


@requires(Role.VIEWER)
def settings_home(request: MemberRequest) -> HttpResponse:
    return redirect(navigation.entries("settings", request.member)[0].url)
