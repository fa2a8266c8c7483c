import pytest

from reviews.engine.workflow.earned_for import earned_for


@pytest.mark.parametrize(
    ("pipeline", "provider", "is_the_same"),
    [
        ({}, {"extra_body": {"reasoning_effort": "low"}}, False),
        ({"examples": 1}, {"embedding_model": "meaning"}, False),
        ({"references": [{"title": "Guide", "text": "Be kind."}]}, {"context_size": 4096}, False),
        ({}, {"embedding_model": "meaning", "context_size": 4096}, True),
        ({"examples": 1}, {"timeout": 5, "max_concurrency": 2}, True),
    ],
)
def test_only_provider_settings_that_shape_drafts_need_it_earned_anew(world, pipeline, provider, is_the_same):
    version = world.pipeline(**pipeline).version
    before = earned_for(version)
    world.apply(providers=[{"slug": "local", "base_url": world.models.url, **provider}])
    assert (earned_for(version) == before) == is_the_same
