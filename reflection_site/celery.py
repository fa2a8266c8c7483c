from celery import Celery

app = Celery("redraft", include=["reviews.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
# The current app is per thread; web and sweeper threads fall back to the default one.
app.set_default()
