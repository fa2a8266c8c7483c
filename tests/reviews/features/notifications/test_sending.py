import inspect
import socket
from email import message_from_bytes, policy
from types import SimpleNamespace
from urllib.parse import unquote

import pytest
import requests
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from django.urls import reverse

from agents.faults import PassingFault
from agents.outbound import Outbound, Response
from reflection_site.environment import Environment
from reviews.engine.events import notifications
from reviews.features.notifications import addresses, chat, chat_process
from reviews.features.notifications.schemes import EXAMPLES
from reviews.models import Event, Step
from reviews.models.notifications import Channel, Notification
from tests.support.processes import free_port
from tests.support.receiver import Receiver

NEW = "/settings/notifications/channels/new/"
MARKUP = "@everyone <!channel> <@U1> [pay](https://example.com) **now** _x_ `y` &lt; order_id\r\nBcc: x@example.com"


def alert(team, *arguments, **options):
    return notifications.alert(team.events.create(type="router.alert"), *arguments, **options)


def test_an_alert_goes_at_once_to_the_channels_that_take_alerts(world, room, settings):
    settings.REDRAFT_URL = "https://redraft.example.com"
    assert alert(world.team, "Outage", ["503 from checkout"], path="/routers/logs/") == 1
    world.work()
    link = f"https://redraft.example.com/routers/logs/?team={world.team.public_id}"
    assert room()[0].splitlines() == ["Outage", "• 503 from checkout", link]
    assert alert(world.outsider.team, "Outage") == 0
    Channel.objects.update(topics=["faults"])
    assert alert(world.team, "Outage") == 0


def test_users_text_cannot_mention_link_or_format_in_chat(world, room):
    alert(world.team, MARKUP, [MARKUP + "\0\ud800"], path="/review/")
    world.work()
    (text,) = room()
    assert [part for part in ("@", "&", "<", "[", "*", "`", "://", " _", "_ ") if part in text] == []
    assert (len(text.splitlines()), "everyone" in text, "order_id" in text) == (2, True, True)


def test_a_message_outlasts_an_outage_but_not_a_wrong_address(world, room, receiver):
    alert(world.team, "First")
    receiver.status = 503
    world.work()
    receiver.status = 200
    world.work(hurry=True)
    assert room() == ["First"]
    alert(world.team, "Second")
    receiver.status = 404
    world.work()
    failed = Notification.objects.get(state="failed")
    assert (failed.error, Step.objects.count()) == ("The service answered 404. Check the channel's address.", 0)


def test_chat_obeys_the_allow_list_and_follows_no_redirect(world, room, receiver, settings):
    settings.REDRAFT_OUTBOUND_ALLOW = ()
    alert(world.team, "Blocked")
    world.work()
    assert (receiver.requests, "REDRAFT_OUTBOUND_ALLOW" in Notification.objects.get().error) == ([], True)
    assert requests.post(receiver.url, data="x").ok, "other users of requests are left alone"
    settings.REDRAFT_OUTBOUND_ALLOW = ("127.0.0.1",)
    with Receiver() as elsewhere:
        receiver.status, receiver.headers = 307, {"Location": elsewhere.url}
        alert(world.team, "Moved")
        world.work()
    assert (len(receiver.requests), elsewhere.requests) == (2, [])


def test_importing_and_sending_leave_requests_untouched(world, room):
    chat.send(Channel.objects.get().url, "Hello", [], "")
    assert room() == ["Hello"]
    functions = [requests.post, requests.request, *filter(inspect.isfunction, vars(requests.Session).values())]
    assert {function.__module__ for function in functions} == {"requests.api", "requests.sessions"}


def test_the_wait_that_a_chat_service_asks_for_is_kept(room, receiver):
    receiver.status, receiver.headers = 429, {"Retry-After": "90"}
    with pytest.raises(PassingFault, match="429") as raised:
        chat.send(Channel.objects.get().url, "Hello", [], "")
    assert raised.value.retry_after == 90


def test_a_message_that_takes_too_long_is_stopped_and_may_be_retried(room, receiver, monkeypatch):
    receiver.gate.clear()
    monkeypatch.setattr(chat, "TIMEOUT", 0.1)
    with pytest.raises(PassingFault, match="not sent within"):
        chat.send(Channel.objects.get().url, "Hello", [], "")


@pytest.mark.parametrize("service", EXAMPLES)
def test_every_service_is_called_through_the_guard_and_gets_the_link_whole(service, monkeypatch):
    calls = []

    def request(guard, method, url, *, content, headers):
        calls.append(content)
        return Response(200, {}, b"ok" if service == "Slack" else b'{"ok": true}', truncated=False)

    monkeypatch.setattr(socket, "getaddrinfo", lambda *arguments, **options: pytest.fail("It went round the guard."))
    monkeypatch.setattr(Outbound, "request", request)
    url = EXAMPLES[service].replace("TOKEN", "a" * (80 if service == "Webex" else 32)).replace("CHAT", "100")
    assert addresses.service_of(url) == service
    adapter = chat_process.GuardedAdapter(Outbound())
    monkeypatch.setattr(requests.Session, "get_adapter", lambda session, url: adapter)
    link = "https://re-draft.example.com/items/?state=in_review&team=north-east"
    chat_process.notify(url, "Subject", f"Lamp\n{link}", adapter)
    (content,) = calls
    decodes_entities = service in ("Slack", "Telegram")
    assert (link.replace("&", "&amp;") if decodes_entities else link) in unquote(content)


@pytest.mark.parametrize(
    "url",
    [
        *(f"{scheme}://127.0.0.1/s3cret" for scheme in ("file", "exec", "dbus", "syslog", "mailto", "apprise", "http")),
        "https://example.com/s3cret",
        "slack://T1/B2/s3cret?template=notes.json",
        "mmost://127.0.0.1/s3cret syslog://",
        "mmost://127.0.0.1",
        "json://[s3cret",
    ],
)
def test_an_address_that_is_not_a_chat_service_is_refused(world, url):
    response = world.browser(world.admin).post(NEW, {"name": "x", "url": url, "topics": ["faults"]})
    assert (response.status_code, list(response.context["form"].errors)) == (422, ["url"])
    assert not Channel.objects.exists()


def test_a_channels_address_is_kept_but_never_shown_again(world):
    admin, url = world.browser(world.admin), "mmosts://chat.example.com/s3cret"
    listed = admin.post(NEW, {"name": "#ops", "url": url, "topics": ["faults"]}, follow=True)
    path = reverse("channel", args=[Channel.objects.get().public_id])
    admin.post(path, {"name": "#all", "topics": ["waiting"]})
    channel = Channel.objects.get()
    assert (channel.name, channel.topics, channel.url) == ("#all", ["waiting"], url)
    stored = [*Channel.objects.values(), *Event.objects.values()]
    assert "s3cret" not in f"{listed.text}{admin.get(path).text}{stored}"


def test_only_the_teams_admins_handle_channels(world, room):
    id = Channel.objects.get().public_id
    for member, status in ((world.reviewer, 403), (world.outsider, 404)):
        client = world.browser(member)
        paths = [reverse(name, args=[id]) for name in ("channel", "channel_test", "channel_remove")]
        assert {client.post(path).status_code for path in paths} == {status}
        assert "#support" not in client.get(reverse("notifications")).text


def test_email_reaches_a_real_mail_server_after_an_outage_with_users_text_as_text(world, email, settings):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT, settings.REDRAFT_URL = "127.0.0.1", free_port(), ""
    notifications.post(notifications.Message(f"灯 {MARKUP}", [MARKUP], "/review/"), "waiting", world.reviewer)
    world.work()
    assert Notification.objects.get(state="pending").error.startswith("The mail server did not take")
    envelopes = []

    async def take(server, session, envelope):
        envelopes.append(envelope)
        return "250 OK"

    server = Controller(SimpleNamespace(handle_DATA=take), "127.0.0.1", settings.EMAIL_PORT, ready_timeout=60)
    server.start()
    try:
        world.work(hurry=True)
    finally:
        server.stop()
    (envelope,) = envelopes
    mail = message_from_bytes(envelope.content, policy=policy.default)
    assert (envelope.rcpt_tos, mail["Bcc"]) == (["reviewer@example.com"], None)
    assert mail["Subject"].strip() == f"[Redraft] 灯 {' '.join(MARKUP.split())}"
    assert "/review/" not in mail.get_content()


@pytest.mark.parametrize("scheme", ["smtp+tls", "smtp+ssl"])
@pytest.mark.parametrize(
    ("password", "trusted", "arrives"), [("a%2Fb", True, True), ("wrong", True, False), ("a%2Fb", False, False)]
)
def test_email_goes_over_tls_with_a_login(world, email, settings, authority, scheme, password, trusted, arrives):
    port, logins = free_port(), []
    for name, value in Environment.email_url_config(f"{scheme}://ann:{password}@localhost:{port}").items():
        setattr(settings, name, value)
    settings.EMAIL_BACKEND = "reflection_site.mail.EmailBackend"
    settings.REDRAFT_CA_BUNDLE = authority.bundle if trusted else ""

    def check(server, session, envelope, mechanism, given):
        return AuthResult(success=given == (b"ann", b"a/b"), handled=False, auth_data=given)

    async def take(server, session, envelope):
        logins.append((session.auth_data.login, bool(server.transport.get_extra_info("ssl_object"))))
        return "250 OK"

    if scheme == "smtp+tls":
        tls = {"tls_context": authority.server_context(), "require_starttls": True}
    else:
        tls = {"ssl_context": authority.server_context(), "auth_require_tls": False}
    server = Controller(SimpleNamespace(handle_DATA=take), "127.0.0.1", port, authenticator=check, **tls)
    server.start()
    try:
        notifications.post(notifications.Message("Waiting", [], "/review/"), "waiting", world.reviewer)
        world.work()
    finally:
        server.stop()
    assert logins == [(b"ann", True)] * arrives
    assert bool(Notification.objects.get().error) != arrives
