"""Templates keep to the floors of the code."""

import re

from django.template.loader import get_template

from tests.support.environment import ROOT

TEMPLATES = ROOT / "templates"
FEATURES = {path.parent.name for path in (ROOT / "reviews/features").glob("*/__init__.py")}
NAMED_BY_ALLAUTH = {"account", "mfa"}


def uses():
    """Each template's name, with each name that it includes or extends."""
    return [
        (path.relative_to(TEMPLATES).as_posix(), used)
        for path in TEMPLATES.rglob("*.html")
        for used in re.findall(r'{% (?:include|extends) "([^"]+)"', path.read_text())
    ]


def feature_of(name):
    folder = name.partition("/")[0]
    if folder in NAMED_BY_ALLAUTH:
        return "people"
    return folder if folder in FEATURES else None


def test_only_a_feature_itself_includes_or_extends_its_templates():
    own = [(name, used) for name, used in uses() if feature_of(used)]
    assert own
    assert [(name, used) for name, used in own if feature_of(name) != feature_of(used)] == []


def test_every_included_template_exists_and_parses():
    for used in {used for _, used in uses()}:
        assert get_template(used).origin.template_name == used


def test_no_loop_calls_a_method_of_a_mapping_that_a_key_could_hide():
    loop = re.compile(r"{% for [^%]*\.(items|keys|values) %}")
    assert [path.name for path in TEMPLATES.rglob("*.html") if loop.search(path.read_text())] == []
