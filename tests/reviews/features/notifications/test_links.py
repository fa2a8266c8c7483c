import re

import pytest
from django.test import Client

from reviews.features.people import memberships
from reviews.models import Role


@pytest.fixture
def links(world, email, later):
    """The paths in a reviewer's email about one waiting item: the item, and the page that turns such email off."""
    reviewer = world.reviewer
    world.drafted()
    later(minutes=1)
    (message,) = [each for each in email if each.to == [reviewer.user.email]]
    return re.findall(r"https://redraft.example.com(\S+)", message.body)


def test_a_link_opens_in_its_team_whichever_team_its_reader_was_last_in(world, links):
    elsewhere = memberships.add_member(world.outsider.team, world.reviewer.user.email, Role.VIEWER)
    browser = world.browser(world.reviewer)
    assert len(links) == 2
    for link in links:
        browser.post("/settings/teams/switch/", {"team": elsewhere.team.public_id})
        page = browser.get(link, follow=True)
        assert (page.status_code, page.wsgi_request.member) == (200, world.reviewer)


def test_a_link_keeps_its_team_through_signing_in(world, links):
    assert world.team.public_id in Client().get(links[0]).url


def test_a_link_says_so_to_someone_who_is_not_in_its_team(world, links):
    refusal = world.browser(world.outsider).get(links[1])
    assert (refusal.status_code, "a team that you are not in" in refusal.text) == (403, True)
