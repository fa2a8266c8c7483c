from django.urls import path

from reviews.web.versions import versioned

from . import critics, pipelines, providers, secrets, start, trial_result

# No slug starts with a dash, so nothing under /-/ can clash with an entry.
urlpatterns = [
    path("start/", start.start, name="start"),
    path("trials/<slug:public_id>/", trial_result.trial, name="trial"),
    path("pipelines/", pipelines.pipelines, name="pipelines"),
    path("pipelines/-/new/", pipelines.pipeline_new, name="pipeline_new"),
    path("pipelines/-/preview/", pipelines.pipeline_preview, name="pipeline_preview"),
    path("pipelines/-/try/", pipelines.pipeline_try, name="pipeline_try"),
    path("pipelines/<slug:slug>/", pipelines.pipeline, name="pipeline"),
    path("pipelines/<slug:slug>/pause/", pipelines.pipeline_pause, name="pipeline_pause"),
    *versioned("pipeline"),
    path("critics/", critics.critics, name="critics"),
    path("critics/-/new/", critics.critic_new, name="critic_new"),
    path("critics/-/advice/", critics.critic_advice, name="critic_advice"),
    path("critics/-/try/", critics.critic_try, name="critic_try"),
    path("critics/<slug:slug>/", critics.critic, name="critic"),
    *versioned("critic"),
    path("settings/providers/", providers.providers, name="providers"),
    path("settings/providers/-/new/", providers.provider_new, name="provider_new"),
    path("settings/providers/<slug:slug>/", providers.provider, name="provider"),
    path("settings/providers/<slug:slug>/test/", providers.provider_test, name="provider_test"),
    path("settings/providers/<slug:slug>/resume/", providers.provider_resume, name="provider_resume"),
    path("settings/providers/<slug:slug>/delete/", providers.provider_delete, name="provider_delete"),
    path("settings/secrets/", secrets.secrets, name="secrets"),
    path("settings/secrets/-/reveal/", secrets.signing_secret_reveal, name="signing_secret_reveal"),
    path("settings/secrets/-/rotate/", secrets.signing_secret_rotate, name="signing_secret_rotate"),
    path("settings/secrets/<slug:name>/delete/", secrets.secret_delete, name="secret_delete"),
]
