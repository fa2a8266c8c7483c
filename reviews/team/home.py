from django.http import HttpResponse
from django.shortcuts import redirect

from .. import navigation
from ..access import MemberRequest, requires
from ..models import Role


@requires(Role.VIEWER)
def settings_home(request: MemberRequest) -> HttpResponse:
    return redirect(navigation.entries("settings", request.member)[0].url)
