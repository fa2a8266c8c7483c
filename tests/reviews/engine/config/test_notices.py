from reviews.engine.providers.pausing import adopt_environment
from reviews.models import Worker


def test_no_missing_provider_is_reported_while_a_worker_has_it_from_its_environment(world, settings):
    def notice():
        return world.apply(pipelines=[{"slug": "notes", "task": "Write."}])[0][1].notice

    worker = Worker.objects.create(name="server", concurrency=1)
    assert "No provider `default`" in notice()
    settings.OPENAI_BASE_URL = world.models.url
    adopt_environment()
    settings.OPENAI_BASE_URL = ""
    assert notice() == ""
    worker.delete()
    assert "No provider `default`" in notice()
