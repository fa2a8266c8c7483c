from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "reflection_site"

    def ready(self) -> None:
        from . import celery  # noqa: F401
