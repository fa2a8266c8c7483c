"""What is dumped can be applied, and gives the same."""

import pytest

from reviews.core import yaml_text
from reviews.core.errors import Invalid
from reviews.engine.config import file, lifecycle, store
from reviews.features.editors import library
from reviews.models import Team

SPARE = {"slug": "spare", "provider": "local", "model": "writer", "task": "{{ ticket }}", "critics": ["short"]}


def copy_of(team):
    other = Team.objects.create(slug="other", name="Other")
    file.apply(other, yaml_text.load(yaml_text.dump(file.dump(team)).encode()))
    return other


@pytest.fixture
def archived(world):
    critic = {"slug": "short", "kind": "rules", "rules": [{"max_words": 5}], "archived": True}
    world.apply(critics=[critic], pipelines=[SPARE | {"archived": True}])


def test_what_is_paused_or_archived_stays_so(world, archived):
    lifecycle.set_paused(world.team.pipelines.get(slug="support"), True, actor=world.admin.user)
    other = copy_of(world.team)
    assert set(other.pipelines.values_list("slug", "paused", "archived")) == {
        ("support", True, False),
        ("spare", False, True),
    }
    assert other.critics.get(slug="short").archived


def test_a_file_that_says_nothing_of_them_leaves_them(world, archived):
    world.apply(pipelines=[SPARE])
    assert world.team.pipelines.get(slug="spare").archived


def test_a_pipeline_that_is_brought_back_brings_its_critics(world, archived):
    world.apply(pipelines=[SPARE | {"archived": False}])
    assert not world.team.critics.get(slug="short").archived


def test_an_archived_critic_joins_no_pipeline(world, archived):
    with pytest.raises(Invalid, match="is archived"):
        world.pipeline(critics=["short"])


def test_a_template_leaves_out_an_archived_critic(world, admin):
    page = "/pipelines/-/new/?template=support-replies"
    slug = library.templates()["support-replies"].spec.critics[0]
    assert f'value="{slug}"' in admin.get(page).text
    world.apply(critics=[{"slug": slug, "kind": "rules", "rules": [{"max_words": 5}], "archived": True}])
    assert f'value="{slug}"' not in admin.get(page).text


def test_a_default_model_in_use_cannot_be_cleared(world):
    provider = {"slug": "local", "base_url": world.models.url}
    world.apply(providers=[provider | {"model": "writer"}])
    world.pipeline(model="")
    with pytest.raises(Invalid, match="default model is used by"):
        store.save_provider(world.team, provider)
    with pytest.raises(Invalid, match="default model is used by"):
        world.apply(providers=[provider])
    assert copy_of(world.team).providers.get().spec.model == "writer"


def test_a_dump_of_many_megabytes_can_be_applied(world):
    for number in range(7):
        world.pipeline(slug=f"long-{number}", references=[{"title": "Manual", "text": "word " * 160_000}])
    assert copy_of(world.team).pipelines.count() == 8
