import pytest

from reviews.core.errors import Invalid
from reviews.engine.config import store


def save(world, **settings):
    entry = {"slug": "replies", "provider": "local", "model": "writer", "task": "Reply to {{ ticket }}."}
    return store.save_pipeline(world.team, entry | settings)


@pytest.mark.parametrize(
    ("settings", "field", "message"),
    [
        ({"inputs": [{"name": "ticket"}, {"name": "ticket", "label": "Text"}]}, "inputs[1].name", "listed twice"),
        ({"title_input": "Tickt"}, "title_input", "Did you mean “ticket”"),
    ],
)
def test_a_repeated_or_misspelt_input_is_refused(world, settings, field, message):
    with pytest.raises(Invalid, match=message) as caught:
        save(world, **settings)
    assert caught.value.problems[0].field == field
    assert not world.team.pipelines.filter(slug="replies").exists()


@pytest.mark.parametrize(
    ("settings", "notice"),
    [
        ({"title_input": "customer"}, "“customer” is in no prompt"),
        ({"task": "Reply to {ticket}."}, "write {{ ticket }}"),
        ({"system": "Sell {Product Name}.", "inputs": [{"name": "Product Name"}]}, '{{ ["Product Name"] }}'),
    ],
)
def test_an_input_that_would_not_be_used_as_meant_is_pointed_out(world, settings, notice):
    assert notice in save(world, **settings).notice


def test_single_braces_in_a_critic_are_pointed_out(world):
    store.save_critic(world.team, {"slug": "fit", "kind": "llm", "name": "Fit", "prompt": "Does {output} fit?"})
    assert "“Fit” has {output}" in save(world, critics=["fit"]).notice


def test_braces_round_other_words_and_a_listed_title_input_are_fine(world):
    saved = save(world, system="Sign as {your name}.", inputs=[{"name": "tickets"}], title_input="tickets")
    assert saved.notice == ""
