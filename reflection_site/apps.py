import logging

from django.apps import AppConfig

from . import home

logger = logging.getLogger(__name__)


class SiteConfig(AppConfig):
    name = "reflection_site"

    def ready(self) -> None:
        from . import celery  # noqa: F401

        for path in home.replaced_keys:
            logger.warning("%s was missing, so a new key was made. If you have the old one, put it back.", path)
