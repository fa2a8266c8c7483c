"""The choices that depend on the team, for every editor."""

from reviews.core.specs import SAMPLE_PROVIDER
from reviews.models import Team

from .spec_forms import Choice, Hint

SAMPLE = Choice(SAMPLE_PROVIDER, "Sample model (scripted, only for looking around)")


def provider_choices(team: Team) -> list[Choice]:
    return [*(Choice(row.slug, str(row)) for row in team.providers.all() if row.spec), SAMPLE]


def common_hints(team: Team) -> dict[str, Hint]:
    secrets = [Choice(secret.name, secret.name) for secret in team.secrets.exclude(name="")]
    served = {name for names in team.providers.values_list("served_models", flat=True) for name in names}
    return {
        "model": Hint(suggestions=sorted(served, key=str.casefold)),
        "slug": Hint(help="Its lasting name in the API and the config file; made from the name when empty."),
        "auth_secret": Hint([Choice("", "None"), *secrets], help="Sent in a header. Add one under Settings, Secrets."),
        **dict.fromkeys(("url", "description", "message"), Hint(wide=True)),
    }
