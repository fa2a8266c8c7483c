"""Every form, sent twice and sent from a page of another team. A form that is not listed here fails the test."""

import re
from contextlib import contextmanager
from copy import deepcopy
from urllib.parse import urljoin, urlsplit

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import resolve, reverse
from django.utils import timezone

from reviews.core.specs import as_config
from reviews.features.imports import uploads
from reviews.features.people import first_admin, memberships
from reviews.models import ApiKey, Membership, Pause, Role, Step, User, WebhookDelivery
from reviews.models.learning import Backtest
from reviews.models.trials import Trial
from tests.support.environment import ROOT
from tests.support.html_forms import forms_in
from tests.support.model_server import refuses
from tests.support.routes import make_things, path_of, routes
from tests.support.world import DRAFT, PASSWORD

TICKETS = "ticket\nHi\n"
EXAMPLES = "ticket,draft,label\nHi,Hello,good\n"

NEW_PASSWORD = "another long password"

ONE_BUTTON = """api_key_revoke auto_approval_off backtest backtests blind_review channel_remove channel_test
    critic_archive critic_restore email_test examples_remove invitation_withdraw item_bulk_undo
    pipeline_archive pipeline_pause pipeline_restore provider_delete provider_resume
    router_archive router_restore secret_delete signing_secret_reveal signing_secret_rotate
    status_retry_deliveries status_retry_delivery status_retry_item status_retry_items webhook_replay"""
# By the URL name that a form is sent to: what a person fills in, and the button where it matters.
FORMS = {
    **{name: {} for name in ONE_BUTTON.split()},
    "api_keys": {"name": "Laptop"},
    "auto_approval_pipeline": {"sample_rate": "50"},
    "channel": {"name": "Renamed", "topics": "alerts"},
    "channel_new": {"name": "Chat", "url": "json://127.0.0.1:9/chat"},
    "critic": {"prompt": "Is it kind?"},
    "critic_new": {"name": "Kind", "prompt": "Is it kind?"},
    "experiment": {"do": "start"},
    "experiment_of_version": {},
    "reference": {},
    "references": {"files": TICKETS},
    "redo": {},
    "redo_plan": {},
    "examples": {"file": EXAMPLES},
    "import_detail": {"action": "start"},
    "item_act": {"do": "decline", "comment": "Not needed"},
    "item_bulk": {"action": "cancel", "selected": "{items}:1"},
    "item_import": {"file": TICKETS},
    "item_new": {"inputs.ticket": "Where is it?"},
    "member_change": {"role": "submitter"},
    "notifications": {"email-topics": "overdue"},
    "people": {"email": "invited@example.com", "role": "viewer"},
    "pipeline": {"description": "Changed"},
    "pipeline_new": {"name": "Second", "model": "writer"},
    "proposal": {"action": "dismiss"},
    "proposals": {},
    "provider": {"name": "Renamed"},
    "provider_new": {"name": "Third", "base_url": "http://127.0.0.1:9/v1"},
    "review_act": {},
    "provider_test": {"model": "writer"},
    "router": {"description": "Changed"},
    "router_event": {"route": "outage"},
    "router_new": {"name": "Second", "routes-0-name": "first", "routes-0-pattern": "x", "model": "fast"},
    "router_send": {"lines": "One line"},
    "secrets": {"name": "shop", "value": "s3cret"},
    "source_act": {"remove": "1"},
    "source_edit": {"name": "Renamed"},
    "source_new": {"name": "Second"},
    "team_rename": {"name": "Renamed"},
    "webhook_act": {"action": "rotate"},
    "webhook_edit": {"url": "http://127.0.0.1:9/other"},
    "webhook_new": {"url": "http://127.0.0.1:9/new"},
}
# These change nothing in the state that `things` sets up, so only their answers are compared.
WITHOUT_EFFECT = {"auto_approval_on": {}, "pipeline_ask": {}}
# These belong to a person and to no team.
PERSONAL = {
    "account": {"name": "Ada"},
    "account_change_password": {"oldpassword": PASSWORD, "password1": NEW_PASSWORD, "password2": NEW_PASSWORD},
    "team_add": {"new-name": "Third"},
}
# These change only the session. The two forms that make an account have a test of their own below.
SIGNING_IN = """account_login account_logout account_reauthenticate account_reset_password mfa_activate_totp
    mfa_authenticate mfa_deactivate_totp mfa_generate_recovery_codes team_switch"""
BOOKKEEPING = {"sessions.Session", "reviews.SentForm", "reviews.ItemVisit"}
WITH_QUERY = ["/critics/-/new/?kind=llm", "/pipelines/-/new/?template=support-replies"]


@pytest.fixture
def things(world, receiver, settings):
    """Beyond the usual things, the states in which the rarer forms are shown."""
    settings.EMAIL_URL = "smtp://mail.example"
    world.models.script("writer", refuses(), "We guarantee it.", "We guarantee it!", DRAFT)
    world.drafted("This one fails")
    things = make_things(world, receiver)
    router = world.team.routers.get().version.spec
    world.pipeline(review_guide="A second version")
    world.apply(
        critics=[{"slug": "spare", "kind": "rules", "rules": [{"max_words": 5}]}],
        providers=[{"slug": "spare", "base_url": world.models.url}],
        routers=[as_config(router) | {"description": "A second version"}],
    )
    world.apply(critics=[{"slug": "spare", "kind": "rules", "rules": [{"max_words": 6}]}])
    WebhookDelivery.objects.update(state="failed")
    Step.objects.all().delete()
    Pause.objects.create(provider=world.team.providers.get(slug="spare"), reason="Down", probe_at=timezone.now())
    ApiKey.objects.update(member=world.admin)
    Trial.objects.update(author=world.admin.user)
    upload = uploads.receive(world.admin, world.team.pipelines.get(), SimpleUploadedFile("a.csv", TICKETS.encode()))
    backtest = Backtest.objects.get()
    own = Backtest.objects.create(version=backtest.version, config=backtest.config, estimate=backtest.estimate)
    return things | {"backtests": own.public_id, "import": upload.public_id, "providers": "spare"}


@pytest.fixture
def second_team(world):
    return memberships.add_member(world.outsider.team, world.admin.user.email, Role.ADMIN).team


def find_forms(client, things):
    """By the URL name that it is sent to: the last such form's address and values."""
    pages = [path_of(route, things) for _, route in routes() if not route.startswith(("api/", "readyz"))]
    spare = ["/critics/spare/", "/critics/spare/history/"]
    found = {}
    for page in [*spare, *pages, *WITH_QUERY]:
        response = client.get(page)
        if response.status_code != 200 or response.streaming:
            continue
        for form in forms_in(response.text):
            for button in (form.buttons or [{}]) if form.attributes.get("method") == "post" else ():
                address = urljoin(page, button.get("formaction") or form.attributes.get("action"))
                pressed = {button["name"]: button.get("value", "")} if "name" in button else {}
                # An editor's own buttons save nothing, and a critic that is in use cannot be archived.
                if not pressed.keys() & {"_edit", "_test", "_experiment"} and not address.endswith("tone/archive/"):
                    found[resolve(urlsplit(address).path).url_name] = address, form.values | pressed
    return found


def send(client, form, typed, things):
    address, values = form
    data = values | {name: value.format(**things) for name, value in typed.items()}
    for name in typed.keys() & {"file", "files"}:
        data[name] = SimpleUploadedFile("rows.csv", typed[name].encode())
    response = client.post(address, data)
    return response.status_code, response.get("location")


def database():
    models = [model for model in apps.get_models() if model._meta.label not in BOOKKEEPING]
    return {model._meta.label: list(model.objects.order_by("pk").values()) for model in models}


def rows_of(team):
    return {label: [row for row in rows if row.get("team_id") == team.pk] for label, rows in database().items()}


@contextmanager
def undone(client):
    cookies = deepcopy(client.cookies)
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
    client.cookies = cookies


@pytest.fixture
def forms(world, admin, things):
    found = find_forms(admin, things)
    # These appear only after an approval, and while auto-approval is on.
    tokens = {name: found["item_bulk"][1][name] for name in ("_once", "_member")}
    approval = world.decide(world.drafted(), by=world.admin, undoable=True).pending
    found["item_bulk_undo"] = reverse("item_bulk_undo"), tokens | {"decision": approval.public_id}
    found["review_act"] = reverse("review_act"), tokens | {"do": f"undo:{approval.public_id}"}
    found["auto_approval_off"] = reverse("auto_approval_off", args=["support"]), tokens
    return found


def test_every_form_is_listed(forms):
    templates = "".join(path.read_text() for path in (ROOT / "templates").rglob("*.html"))
    named = re.findall(r"""(?:method="post" |form)action="{% url '(\w+)'""", templates)
    listed = {*FORMS, *WITHOUT_EFFECT, *PERSONAL, *SIGNING_IN.split()}
    assert {*forms, *named} - listed == set()


def test_a_form_that_is_sent_twice_does_its_work_once(admin, things, forms):
    wrong = {}
    for name, typed in (FORMS | WITHOUT_EFFECT | PERSONAL).items():
        with undone(admin):
            before, cookies = database(), deepcopy(admin.cookies)
            first = send(admin, forms[name], typed, things)
            after = database()
            # In a double click the browser has not taken the first answer's cookies.
            admin.cookies = cookies
            second = send(admin, forms[name], typed, things)
            if first[0] >= 400 or (after == before) != (name in WITHOUT_EFFECT):
                wrong[name] = f"was not accepted: {first}"
            elif (second, database()) != (first, after):
                wrong[name] = f"was done again: {second}"
    assert not wrong, str(wrong)


def test_a_form_is_saved_in_the_team_of_its_page(world, admin, things, forms, second_team):
    admin.post(reverse("team_switch"), {"team": second_team.public_id})
    wrong = []
    for name, typed in FORMS.items():
        with undone(admin):
            before, others = database(), rows_of(second_team)
            status, _ = send(admin, forms[name], typed, things)
            if status >= 400 or database() == before or rows_of(second_team) != others:
                wrong.append(name)
    assert not wrong, str(wrong)


def test_a_form_from_a_team_that_the_person_has_left_is_refused(world, admin, things, forms, second_team):
    Membership.objects.filter(pk=world.admin.pk).update(is_active=False)
    before = database()
    answers = {name: send(admin, forms[name], typed, things)[0] for name, typed in (FORMS | WITHOUT_EFFECT).items()}
    answers["team_add"] = send(admin, forms["team_add"], PERSONAL["team_add"], things)[0]
    assert {name: status for name, status in answers.items() if status != 403} == {}
    assert database() == before


@pytest.mark.parametrize("page", ["setup", "join"])
def test_a_double_click_makes_one_account_and_signs_it_in(request, db, page):
    if page == "setup":
        link = reverse("setup", args=[first_admin.setup_token()])
    else:
        invited = request.getfixturevalue("admin").post(reverse("people"), FORMS["people"])
        link = urlsplit(invited.context["invited"]["link"]).path
    form = next(form for form in forms_in(Client().get(link).text) if "password" in form.values)
    typed = {"name": "Ada", "email": "invited@example.com", "password": PASSWORD}
    first, second = Client(), Client()
    assert send(first, (link, form.values), typed, {}) == send(second, (link, form.values), typed, {})
    assert second.get("/accounts/").wsgi_request.user == User.objects.get(email="invited@example.com")
