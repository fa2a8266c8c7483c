import pytest

from agents import LastingFault
from agents.templates import render, requirements, variables


def test_variables_come_in_order_of_appearance_without_the_templates_own():
    source = (
        "{{ z }} {% assign own = b %}{{ own }} {% for row in rows %}{{ row.x }}{{ forloop.index }}{% endfor %}{{ z }}"
    )
    assert variables(source) == ["z", "b", "rows"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{ a | default: b }}", {"a": False, "b": True}),
        ("{{ a | default: 'x' }} {{ a }}", {"a": True}),
        ("{% if a %}{{ a.name }} {{ b }}{% endif %}", {"a": False, "b": True}),
        ("{% if a %}x{% elsif b %}{{ b }}{% endif %}", {"a": False, "b": False}),
        ("{% unless a %}x{% endunless %}", {"a": False}),
        ("{% if a %}x{% endif %}{{ a }}", {"a": True}),
        ("{{ limit }} {% for x in required limit: 2 %}{{ x }}{% endfor %}", {"limit": True, "required": True}),
        ("{{ a[b] }} {{ 客户 }}", {"a": True, "b": True, "客户": True}),
    ],
)
def test_a_variable_is_optional_when_every_use_is_guarded(source, expected):
    assert requirements(source) == expected


@pytest.mark.parametrize("values", [{}, {"a": ""}, {"a": None}])
def test_an_optional_input_may_be_absent_or_empty(values):
    assert render("{% if a %}Note: {{ a }}{% endif %}{{ a.b | default: 'none' }}", values) == "none"


@pytest.mark.parametrize(
    ("value", "text"),
    [(["a", 1], '["a", 1]'), ({"é": None}, '{"é": null}'), (True, "true"), (0, "0"), ("{{ b }} <i>", "{{ b }} <i>")],
)
def test_values_render_as_json_and_text_stays_text(value, text):
    assert render("{{ a }}", {"a": value}) == text


@pytest.mark.parametrize(
    ("source", "where"),
    [("ok\n{{ a | nope }}", "line 2, column 8"), ("{% if a %}", "line 1, column 11"), ("{% include 'x' %}", "line 1")],
)
def test_a_mistake_names_its_line_and_column(source, where):
    with pytest.raises(ValueError, match=where):
        variables(source)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{{ missing }}", "“missing”"),
        ("{{ a.nope }}", "nope"),
        ("{{ a.__class__ }}", "__class__"),
        ("{{ 1 | divided_by: 0 }}", "could not be filled in"),
        ("{% for i in (1..200) %}{% for j in (1..200) %}x{% endfor %}{% endfor %}", "too often"),
        ("{{ (1..999999999) | join }}", "too much"),
        ("{% assign x = 'x' %}{% for i in (1..60) %}{% assign x = x | append: x %}{% endfor %}", "too much"),
    ],
)
def test_a_template_that_cannot_be_filled_in_says_why(source, cause):
    with pytest.raises(LastingFault, match=cause):
        render(source, {"a": {"b": 1}})
