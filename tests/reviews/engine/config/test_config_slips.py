import pytest

from reviews.core import yaml_text
from reviews.core.errors import Invalid
from reviews.engine.config import file
from reviews.models import Team


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pipelines:\n\t- slug: a", "Line 2.* not tabs"),
        ("```yaml\npipelines: []\n```", "Remove the ``` lines"),
        ("pipelines:\n  - slug:\xa0a\n    name: A", "no-break space"),
        ("pipelines:\n  - slug: a\n    critics:", r"pipelines\[0\].critics: This has no value"),
        ("pipelines:\n  - slug: my pipeline", "slug: Use only letters"),
        ("pipelines:\n  - slug: [a]", "slug: This must be text.$"),
        ("pipelines:\n  - {slug: a, references: [], team_references: 5}", "team_references: Expected a list"),
        ("providers:\n  - slug: a\n    timeout: -1", r"timeout: This must be greater than (or equal to )?\d+\.$"),
        ("providers:\n  - slug: a\n    preset: b", "preset: This must be 'openai', "),
    ],
)
def test_a_slip_of_pasting_or_typing_is_named(db, text, cause):
    with pytest.raises(Invalid, match=cause):
        file.apply(Team.default(), yaml_text.load(text.encode()))
