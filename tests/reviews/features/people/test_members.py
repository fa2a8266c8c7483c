import re
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from reviews.core.errors import Forbidden
from reviews.engine import workflow
from reviews.features.people import invitations, keys, memberships
from reviews.models import ApiKey, Item, Membership, Role, Team
from reviews.web import navigation
from tests.support.together import together


def change(client, member, **fields):
    return client.post(reverse("member_change", args=[member.public_id]), fields, follow=True)


def fresh(member):
    return Membership.objects.get(pk=member.pk)


def test_a_new_role_holds_at_once_in_open_browsers(world):
    theirs = world.browser(world.reviewer)
    assert theirs.get("/settings/people/").status_code == 403
    change(world.browser(world.admin), world.reviewer, role="admin")
    assert theirs.get("/settings/people/").status_code == 200


def test_an_unknown_role_changes_nothing(world):
    assert "one of the four roles" in change(world.browser(world.admin), world.reviewer, role="owner").text
    assert fresh(world.reviewer).role == "reviewer"


def test_deactivation_shuts_pages_and_keys_and_reactivation_brings_no_key_back(world):
    admin, theirs, api = world.browser(world.admin), world.browser(world.reviewer), world.api(world.reviewer)
    change(admin, world.reviewer, active="no")
    assert (theirs.get("/settings/keys/").status_code, api.get("/items").status_code) == (403, 401)
    assert "not in a team" in theirs.get("/accounts/").text
    change(admin, world.reviewer, active="yes")
    assert (theirs.get("/settings/keys/").status_code, api.get("/items").status_code) == (200, 401)


@pytest.mark.parametrize("fields", [{"active": "no"}, {"role": "submitter"}])
def test_someone_who_can_no_longer_review_holds_no_item(world, fields):
    mine, others = world.drafted(), world.drafted()
    workflow.assign(world.admin, mine, to=world.reviewer)
    workflow.assign(world.admin, others, to=world.colleague)
    user, later = world.reviewer.user, timezone.now() + timedelta(minutes=5)
    Item.objects.update(claimed_by=user, claimed_until=later, returns_to=user)
    change(world.browser(world.admin), world.reviewer, **fields)
    held = Item.objects.order_by("id").values_list("assignee", "claimed_by", "claimed_until", "returns_to")
    assert list(held) == [(None,) * 4, (world.colleague.user_id, None, None, None)]


@pytest.mark.parametrize("fields", [{"active": "no"}, {"role": "reviewer"}])
def test_the_last_admin_stays_until_there_is_another(world, fields):
    client, second = world.browser(world.admin), world.member("second", Role.ADMIN)
    assert world.outsider
    memberships.set_active(world.admin, second, False)
    assert "last admin" in change(client, world.admin, **fields).text
    assert (fresh(world.admin).role, fresh(world.admin).is_active) == ("admin", True)
    memberships.set_active(world.admin, second, True)
    assert change(client, world.admin, **fields).status_code == 200
    assert Membership.objects.at_least(Role.ADMIN).get(team=world.team) == second


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("targets", [(0, 1), (1, 0)], ids=["themselves", "each other"])
def test_two_admins_who_step_down_at_once_leave_one(world, targets):
    admins = [world.admin, world.member("second", Role.ADMIN)]
    first, second = map(world.browser, admins)
    for _ in range(5):
        Membership.objects.update(role=Role.ADMIN, is_active=True)
        together(
            lambda: change(first, admins[targets[0]], role="viewer"),
            lambda: change(second, admins[targets[1]], active="no"),
        )
        assert Membership.objects.at_least(Role.ADMIN).count() == 1


def test_an_admin_who_was_just_demoted_changes_nothing(world):
    stale = world.member("second", Role.ADMIN)
    memberships.set_role(world.admin, stale, Role.VIEWER)
    with pytest.raises(Forbidden):
        memberships.set_role(stale, world.reviewer, Role.ADMIN)


def test_an_admin_of_another_team_sees_and_reaches_nobody_here(world):
    keys.add_key(world.reviewer)
    invitation, token = invitations.invite(world.admin, "invited@example.com", Role.VIEWER)
    client, key = world.browser(world.outsider), ApiKey.objects.get()
    for name, target in {
        "member_change": world.reviewer,
        "invitation_withdraw": invitation,
        "api_key_revoke": key,
    }.items():
        assert client.post(reverse(name, args=[target.public_id]), {"active": "no"}).status_code == 404
    assert client.post(reverse("team_switch"), {"team": world.team.public_id}).status_code == 404
    pages = "".join(client.get(reverse(name)).text for name in ("people", "api_keys", "audit_log", "teams"))
    assert not [word for word in ("reviewer@", "admin@", "invited@", key.prefix, "Default team") if word in pages]
    assert invitations.find(token)


def test_deactivation_in_one_team_leaves_the_persons_other_team_alone(world):
    item = workflow.assign(world.admin, world.drafted(), to=world.reviewer)
    there = memberships.add_member(world.outsider.team, world.reviewer.user.email, Role.REVIEWER)
    api = world.api(world.reviewer)
    change(world.browser(world.outsider), there, active="no")
    assert not fresh(there).is_active
    assert api.get("/items").status_code == world.browser(world.reviewer).get("/settings/keys/").status_code == 200
    assert Item.objects.get(pk=item.pk).assignee == world.reviewer.user


def test_a_key_is_shown_once_and_works_until_it_is_revoked(world, client):
    mine = world.browser(world.submitter)
    page = mine.post("/settings/keys/", {"name": "Help desk"})
    key = page.context["new_key"]
    assert key in page.text
    assert "no-store" in page["Cache-Control"]
    assert key not in mine.get("/settings/keys/").text
    assert client.get("/api/v1/items", headers={"authorization": f"Bearer {key}"}).status_code == 200
    mine.post(reverse("api_key_revoke", args=[ApiKey.objects.get().public_id]))
    assert client.get("/api/v1/items", headers={"authorization": f"Bearer {key}"}).status_code == 401


def test_only_admins_see_and_revoke_the_keys_of_others(world):
    keys.add_key(world.submitter, name="Help desk")
    revoke = reverse("api_key_revoke", args=[ApiKey.objects.get().public_id])
    for member, allowed in ((world.reviewer, False), (world.admin, True)):
        client = world.browser(member)
        assert ("Help desk" in client.get("/settings/keys/").text) == allowed
        client.post(revoke)
        assert bool(ApiKey.objects.get().revoked_at) == allowed


def test_an_admin_adds_renames_and_switches_teams(world):
    client = world.browser(world.admin)
    page = client.post(reverse("team_add"), {"new-name": "客服"}, follow=True)
    assert (page.wsgi_request.member.team.name, page.wsgi_request.member.role) == ("客服", "admin")
    client.post(reverse("team_rename"), {"name": "Support"})
    assert list(Team.objects.order_by("id").values_list("slug", "name")) == [
        ("default", "Default team"),
        ("team", "Support"),
    ]
    assert "Look in Default team" in client.post(reverse("member_change", args=[world.admin.public_id])).text
    for target, expected in (("/settings/keys/", "/settings/keys/"), ("//elsewhere.example/", "/")):
        assert client.post(reverse("team_switch"), {"team": world.team.public_id, "next": target}).url == expected
    assert client.get("/accounts/").wsgi_request.member == world.admin


def test_only_admins_of_the_first_team_add_teams_and_a_name_is_needed(world):
    assert world.browser(world.outsider).post(reverse("team_add"), {"new-name": "Mine"}).status_code == 403
    assert world.browser(world.admin).post(reverse("team_add"), {"new-name": " "}).status_code == 422
    assert Team.objects.count() == 2
    assert memberships.add_team(world.admin, "Other").team.slug == "other-2"


def test_the_side_navigation_offers_what_the_role_may_open(world):
    for member in (world.viewer, world.admin):
        client = world.browser(member)
        sections = navigation.entries("settings", member)
        assert ('href="/settings/people/"' in client.get("/settings/keys/").text) == member.is_admin
        assert {client.get(section.url).status_code for section in sections} == {200}
        assert client.get("/settings/").url == sections[0].url


def test_pages_name_the_team_for_someone_who_is_in_several(world):
    client, tag = world.browser(world.admin), 'class="tag team"'
    assert tag not in client.get("/review/").text
    memberships.add_member(world.outsider.team, world.admin.user.email, Role.ADMIN)
    assert re.search(rf"{tag}.*>Default team<", client.get("/review/").text)
