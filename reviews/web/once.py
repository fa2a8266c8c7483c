"""A form does its work once, however often the browser sends it.

Every form carries a random token. The token and the values sent with it identify one submission, so a person who
goes back and changes the text sends a new one. htmx requests are left alone: they do not leave the page, `hx-sync`
drops a double click, and pressing Try again is meant to try again.
"""

import base64
import hashlib
import json
import time
from collections.abc import Callable
from datetime import timedelta
from http.cookies import SimpleCookie
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render, resolve_url
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import salted_hmac
from django.utils.http import url_has_allowed_host_and_scheme

from reviews.models.requests import SentForm

TOKEN_FIELD = "_once"

DOUBLE_CLICK = timedelta(seconds=10)
"""A browser drops the first answer when it sends a form again, so for this long a repeat gets that answer whole."""
KEPT = timedelta(days=1)
WAIT_SECONDS = 20
POLL_SECONDS = 0.05


class OnceMiddleware:
    """It stands outside the session, CSRF and message middleware, so that a stored answer has their cookies."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: Any) -> HttpResponse:
        request.submission = None
        response = self.get_response(request)
        if request.submission:
            request.submission.finish(response)
        return response

    def process_view(self, request: Any, view: Any, args: Any, kwargs: Any) -> HttpResponse | None:
        is_from_page = request.method == "POST" and not getattr(view, "csrf_exempt", False)
        if not is_from_page or request.htmx or not request.POST.get(TOKEN_FIELD):
            return None
        submission = Submission(request)
        first = submission.start()
        if first:
            return submission.answer_again(first)
        request.submission = submission
        return None


class Submission:
    """One sending of a form.

    Its answer may hold a session cookie, a new API key or an item's text. It is therefore encrypted with a key that
    follows from the token, which only the browser has.
    """

    def __init__(self, request: HttpRequest) -> None:
        self.request = request
        fingerprint = _fingerprint(request)
        self.digest = salted_hmac("form.digest", fingerprint, algorithm="sha256").hexdigest()
        key = salted_hmac("form.key", fingerprint, algorithm="sha256").digest()
        self.cipher = Fernet(base64.urlsafe_b64encode(key))
        self.session_cookie = request.COOKIES.get(settings.SESSION_COOKIE_NAME)

    def start(self) -> SentForm | None:
        """None if this request is to do the work; else the record of the one that came first.

        The record commits before the view runs. One transaction round both would hold SQLite's write lock while a
        view hashes a password or sends an email.
        """
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            first, is_new = SentForm.objects.get_or_create(digest=self.digest)
            if is_new:
                return None
            if first.answered_at or time.monotonic() >= deadline:
                return first
            time.sleep(POLL_SECONDS)

    def finish(self, response: HttpResponse) -> None:
        record = SentForm.objects.filter(digest=self.digest)
        if not self._was_accepted(response):
            record.delete()
            return
        answer = {
            "session_cookie": self.session_cookie,
            "status": response.status_code,
            "headers": {name: response[name] for name in ("Content-Type", "Location") if name in response},
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "body": response.text,
        }
        location = response.get("Location") or self._page_of_form()
        record.update(answered_at=timezone.now(), location=self._encrypt(location), answer=self._encrypt(answer))

    def answer_again(self, first: SentForm) -> HttpResponse:
        if first.answered_at is None:
            return render(self.request, "web/form_unanswered.html", status=409)
        if first.answer and timezone.now() - first.answered_at < DOUBLE_CLICK:
            answer = self._decrypt(first.answer)
            if answer["session_cookie"] == self.session_cookie:
                return _replay(answer)
        messages.info(self.request, "That form was sent before, so nothing was done a second time.")
        return HttpResponseRedirect(self._decrypt(first.location))

    def _was_accepted(self, response: HttpResponse) -> bool:
        if isinstance(response, HttpResponseRedirect):
            return not response.url.startswith(resolve_url(settings.LOGIN_URL))
        # A team's pages refuse with a 4xx status, but allauth's show a form's errors under 200.
        match = self.request.resolver_match
        return response.status_code == 200 and match is not None and hasattr(match.func, "required_role")

    def _page_of_form(self) -> str:
        page = self.request.headers.get("referer", "")
        return page if url_has_allowed_host_and_scheme(page, {self.request.get_host()}) else "/"

    def _encrypt(self, value: Any) -> str:
        return self.cipher.encrypt(json.dumps(value).encode()).decode()

    def _decrypt(self, text: str) -> Any:
        return json.loads(self.cipher.decrypt(text))


def sent_values(request: HttpRequest) -> list[tuple[str, str]]:
    """The form's names and values, without the CSRF token, which differs each time that the page is drawn."""
    names = sorted(request.POST.keys() - {"csrfmiddlewaretoken"})
    return [(name, value) for name in names for value in request.POST.getlist(name)]


def forget_old_forms() -> None:
    now = timezone.now()
    SentForm.objects.filter(created_at__lt=now - KEPT).delete()
    SentForm.objects.filter(answered_at__lt=now - DOUBLE_CLICK).exclude(answer="").update(answer="")


def _fingerprint(request: HttpRequest) -> bytes:
    digest = hashlib.sha256(json.dumps([request.path, sent_values(request)]).encode())
    for _, files in request.FILES.lists():
        for file in files:
            for chunk in file.chunks():
                digest.update(chunk)
            file.seek(0)
    return digest.digest()


def _replay(answer: dict[str, Any]) -> HttpResponse:
    response = HttpResponse(answer["body"], status=answer["status"], headers=answer["headers"])
    for cookie in answer["cookies"]:
        response.cookies.update(SimpleCookie(cookie))
    add_never_cache_headers(response)
    return response
