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


def holds(condition, **values):
    return render(f"{{% if {condition} %}}yes{{% else %}}no{{% endif %}}", values) == "yes"


@pytest.mark.parametrize("value", ["FALSE", "false", " False ", "FALSCH", "No", "0", 0, False, " ", [], None])
def test_what_a_spreadsheet_means_by_no_is_false(value):
    assert not holds("vip", vip=value)
    assert not holds("row.vip or other", row={"vip": value})
    assert render("{% unless vip %}a{% endunless %}{% if x %}{% elsif vip %}b{% endif %}", {"vip": value}) == "a"


@pytest.mark.parametrize(("value", "text"), [("No", "Said No"), (0, "Said 0"), ("FALSE", ""), (False, "")])
def test_a_condition_round_a_printed_value_asks_whether_there_is_one(value, text):
    assert render("{% if answer %}Said {{ answer }}{% endif %}", {"answer": value}) == text


@pytest.mark.parametrize(
    ("condition", "value", "expected"),
    [
        ("n", "TRUE", True),
        ("n", "gold", True),
        ("n > 100", "250", True),
        ("n > 100", "99", False),
        ("n >= 100", "$1,200.50", True),
        ("n <= 5", "5.0", True),
        ("n > '100'", "99", False),
        ("n > 100", "", False),
        ("n == 5", "5", True),
        ("n != 5", "5", False),
        ("n == '5'", 5, True),
        ("n == '7'", "007", False),
        ("n == 5", "five", False),
        ("n == true", "TRUE", True),
        ("n == false", "FALSE", True),
        ("n == 'FALSE'", "FALSE", True),
        ("n == blank", " ", True),
        ("n == ''", "", True),
        ("n != ''", "", False),
        ("n != ''", "0", True),
        ("n == empty", [], True),
        ("n.nope == nil", {}, True),
        ("n contains 5", ["4", "5"], True),
        ("n contains 'no'", "not so", True),
        ("n > '2027-01-01'", "13.04.2026", False),
        ("n < 'b'", "a", True),
    ],
)
def test_text_compares_as_the_value_that_it_spells(condition, value, expected):
    assert holds(condition, n=value) is expected


@pytest.mark.parametrize(
    ("source", "value", "text"),
    [
        ("{{ p | times: 2 }}", "$49.90", "99.8"),
        ("{{ p | plus: 1 }}", "1,200.50", "1201.5"),
        ("{{ 1 | plus: p }}", "1.200,50 €", "1201.5"),
        ("{{ p | plus: 1 }}", "1 200", "1201"),
        ("{{ p | abs }} {{ p }}", "-$5", "5 -$5"),
        ("{{ p | round }} {{ 2.675 | round: 2 }}", "2.5", "3 2.68"),
        ("{{ p | sum }}", ["$1.10", 2, "", "2.20"], "5.3"),
        ("{{ p | map: 'n' | sum }}", [{"n": "$2"}, {}], "2"),
        ("{{ p | sort | join }}", ["10", "9", "100"], "9 10 100"),
        ("{{ p | where: 'vip' | size }} {{ p | reject: 'n', 5 | size }}", [{"vip": "FALSE", "n": "5"}], "0 0"),
        ("{% case p %}{% when 4, 5 %}few{% else %}many{% endcase %}", "5", "few"),
        ("{{ p | default: 'yes' }}", False, "false"),
        ("{{ p.size }} {{ p.first }} {{ p.last }}", ["a", "b"], "2 a b"),
        ("{{ p.size }} {{ p.first | default: 'none' }}", {"size": "XL"}, "XL none"),
        ("{% for x in p %}{{ forloop.first }} {% endfor %}", [1, 2], "true false "),
    ],
)
def test_filters_read_text_as_the_value_that_it_spells(source, value, text):
    assert render(source, {"p": value}) == text


@pytest.mark.parametrize(
    "value", ["20270413", 20270413, "2027-04-13", "2027/4/13", "13.04.2027", "4/13/2027", "13 April 2027", 1807617600]
)
def test_a_date_is_read_however_it_is_written(value):
    assert render("{{ d | date: '%d %B %Y' }}", {"d": value}) == "13 April 2027"


@pytest.mark.parametrize(("value", "text"), [("20270403", "April 2027"), ("Apr 2027", "April 2027"), ("soon", "soon")])
def test_a_date_needs_only_the_parts_that_are_shown(value, text):
    assert render("{{ d | date: '%B %Y' }}", {"d": value}) == text


@pytest.mark.parametrize(
    ("source", "value", "message"),
    [
        ("{{ row.p | times: 2 }}", "about 5", "“row.p” is “about 5”, but a number is needed"),
        ("{{ row.p | times: other }}", "", "“row.p” is empty"),
        ("{{ other | times: row.p }}", "15%", "“row.p” is “15%”"),
        ("{{ row.p | strip | plus: 1 }}", " x ", "“row.p”"),
        ("{{ row.p | plus: 1 }}", "€1.200", "two ways"),
        ("{% if 100 < row.p %}{% endif %}", "many", "“row.p” is “many”"),
        ("{{ row.p | date: '%d %B' }}", "03.04.2027", "“row.p” is “03.04.2027”.*YYYY-MM-DD"),
        ("{{ row.p | date: '%d %B' }}", "April 2027", "unclear"),
        ("{{ row.p | date: '%Y' }}", "46480", "a date is needed"),
        ("{{ row.p.size }}", {"colour": "red"}, "row.p.size is undefined"),
        ("{{ row.p.first }}", {"colour": "red"}, "row.p.first is undefined"),
        ("{{ row.q | plus: 1 }}", 1, "row.q is undefined"),
    ],
)
def test_a_value_that_would_have_to_be_guessed_is_an_error_that_names_it(source, value, message):
    with pytest.raises(LastingFault, match=message):
        render(source, {"row": {"p": value}, "other": 2})


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("Sell {{ Product Name }}.", '{{ ["Product Name"] }}'),
        ("{{ Product Name | upcase }}", '{{ ["Product Name"] | upcase }}'),
        ("{% if Is VIP %}x{% endif %}", '{% if ["Is VIP"] %}'),
        ('Answer as {{"a": 1}}', "{% raw %}"),
        ("{% if a = 1 %}x{% endif %}", "=="),
        ("{{ a + 1 }}", "{{ name | plus: 1 }}"),
        ("Hello {{ name", "not closed"),
    ],
)
def test_a_mistake_shows_what_to_write(source, advice):
    with pytest.raises(ValueError, match="line 1") as caught:
        variables(source)
    assert advice in str(caught.value)


def test_the_advised_spelling_of_a_name_with_spaces_works():
    source = '{% if ["Is VIP"] %}{{ ["Product Name"] | upcase }}{% endif %}'
    assert render(source, {"Is VIP": "TRUE", "Product Name": "mug"}) == "MUG"
