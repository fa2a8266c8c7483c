"""Every route, as every kind of person. A route that is not listed here fails the test."""

from copy import deepcopy

import pytest
from django.db import transaction
from django.test import Client
from django.utils import timezone

from reviews.features.people import keys
from reviews.models import ApiKey, Role
from reviews.models.bulk_runs import Redo
from reviews.models.imports import Import
from reviews.models.trials import Trial
from tests.support.routes import PRIVATE, make_things, path_of, routes
from tests.support.sources import ticket
from tests.support.stages import CLIENT, invite, staged

# By URL name: who is the least that may use it.
LEAST = {
    "anyone": """healthz readyz metrics docs openapi api-root setup join sso openid_connect_callback mfa_authenticate
        account_login account_logout account_inactive account_reset_password account_reset_password_done
        account_reset_password_from_key account_reset_password_from_key_done account_set_password mfa_index
        guest""",
    "signed in": """account account_reauthenticate account_change_password
        mfa_reauthenticate mfa_activate_totp mfa_deactivate_totp mfa_view_recovery_codes mfa_generate_recovery_codes
        mfa_download_recovery_codes""",
    "viewer": """notifications email_test
        home review_item item item_pulse item_leave item_changes item_history item_prompt items item_counts
        item_source item_closest reference item_writing item_record get_record import_detail import_download
        item_export settings api_keys api_key_revoke teams team_switch routers router_live router_event insights
        list_items get_item list_pipelines get_pipeline list_events list_routers get_router list_router_events""",
    "submitter": """item_act item_autosave item_bulk item_new item_import item_people router_send
        send_to_source submit_item submit_batch submit_revision cancel_item retry_item send_events""",
    "reviewer": """review review_act review_pulse item_assignees item_bulk_undo decide
        blind_review redo redo_plan redo_item experiment_vote""",
    "admin": """people member_change invitation_withdraw audit_log team_add team_rename start trial
        pipelines pipeline pipeline_new pipeline_preview pipeline_pause pipeline_history pipeline_restore
        references reference_drop pipeline_ask pipeline_try experiments experiment experiment_of_version live_trial
        pipeline_archive critics critic critic_new critic_advice critic_try critic_history critic_restore critic_archive
        providers provider provider_new provider_test provider_resume provider_delete
        secrets secret_delete signing_secret_reveal signing_secret_rotate
        status status_retry_items status_retry_item status_retry_deliveries status_retry_delivery
        sources source source_new source_edit source_preview source_act
        webhooks webhook webhook_new webhook_edit webhook_act webhook_delivery webhook_replay
        channel channel_new channel_test channel_remove
        router router_new router_try router_history router_restore router_archive
        backtests backtest backtest_unsaved backtest_panel examples examples_remove proposals proposal
        auto_approval auto_approval_pipeline auto_approval_on auto_approval_off""",
}
WHO = {name: least for least, names in LEAST.items() for name in names.split()}

# A well-formed body for each API route that takes one, so that the refusal is about the person.
ITEM = {"pipeline": "support", "inputs": {"ticket": "x"}}
API_POSTS = {
    "submit_item": ITEM,
    "submit_batch": {"items": [ITEM]},
    "submit_revision": {"text": "x"},
    "decide": {"revision": 1, "action": "approve"},
    "send_to_source": ticket("x"),
    "cancel_item": {},
    "retry_item": {},
    "redo_item": {},
    "send_events": {"events": [{"text": "x"}]},
}


@pytest.fixture
def things(world, receiver):
    return make_things(world, receiver)


def answers(client, name, path):
    """Each method's answer, with whatever it changed rolled back."""
    if path.startswith("/api/"):
        post = {"data": API_POSTS.get(name), "content_type": "application/json"}
        calls = [lambda: client.post(path, **post)] if name in API_POSTS else [lambda: client.get(path)]
    else:
        calls = [lambda: client.get(path), lambda: client.post(path)]
    found, cookies = [], deepcopy(client.cookies)
    for call in calls:
        with transaction.atomic():
            response = call()
            found.append((response.status_code, response.get("location", ""), response.getvalue().decode()))
            transaction.set_rollback(True)
        client.cookies = deepcopy(cookies)
    return [answer for answer in found if answer[0] != 405]


def is_right(person, least, route, found):
    statuses = {status for status, _, _ in found}
    sent_to_sign_in = [status == 401 or location.startswith("/accounts/login/") for status, location, _ in found]
    leaks = any(PRIVATE in body for _, _, body in found)
    if not found or 500 in statuses:
        return False
    if least == "anyone" or (least == "signed in" and person != "anonymous"):
        return not leaks
    if person == "anonymous":
        return all(sent_to_sign_in)
    if person == "outsider":
        return not leaks and ("<" not in route or statuses == {404})
    if Role.values.index(person) < Role.values.index(least):
        return statuses == {403}
    # Without a parameter, a 404 is about the empty form that was sent.
    return not any(sent_to_sign_in) and bool(statuses - {403} - ({404} if "<" in route else set()))


def test_every_route_is_listed():
    assert {name for name, _ in routes()} == WHO.keys()


@pytest.mark.parametrize("person", ["anonymous", "outsider", *Role.values])
def test_every_route_admits_only_who_it_should(world, things, person):
    member = None if person == "anonymous" else getattr(world, person)
    browser = world.browser(member) if member else Client()
    api = Client(headers={"authorization": f"Bearer {keys.add_key(member)}"} if member else {})
    # These are a person's own, so one who may reach them is given their own.
    if member and member.team == world.team:
        Import.objects.update(member=member)
        Redo.objects.update(member=member)
        Trial.objects.update(author=member.user)
        ApiKey.objects.update(member=member)
    wrong = {}
    for name, route in routes():
        path = path_of(route, things)
        found = answers(api if path.startswith("/api/") else browser, name, path)
        if not is_right(person, WHO[name], route, found):
            wrong[name] = [status for status, _, _ in found]
    assert not wrong, str(wrong)


@pytest.mark.parametrize("link", ["live", "expired", "withdrawn"])
def test_a_guests_token_opens_no_other_route(world, things, link):
    item = staged(world, CLIENT)
    own_page = invite(world, item)
    ends = {"live": {}, "expired": {"expires_at": timezone.now()}, "withdrawn": {"withdrawn_at": timezone.now()}}
    item.guest_links.update(**ends[link])
    guest = Client(headers={"authorization": f"Bearer {own_page.split('/')[2]}"})
    page = guest.get(own_page)
    assert (page.status_code, "van" in page.text, PRIVATE in page.text) == (
        200 if link == "live" else 410,
        link == "live",
        False,
    )
    things |= {"items": item.public_id, "review": item.public_id}
    walked = {name: (route, answers(guest, name, path_of(route, things))) for name, route in routes()}
    assert [name for name, found in walked.items() if not is_right("anonymous", WHO[name], *found)] == []
