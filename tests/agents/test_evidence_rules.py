from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents import Case, Draft
from agents.critics.rules import parse_rule
from agents.facts.calculator import calculate
from agents.facts.equations import equations
from agents.references import References
from agents.transcript import Comment


def quotes(rule, text, **fields):
    return [finding.quote for finding in parse_rule(rule).check(Case(draft=Draft(number=1, text=text), **fields))]


@pytest.mark.parametrize(
    ("template", "right", "wrong"),
    [
        ("So she has 16 - 3 - 4 = {} eggs.", "9", "10"),
        ("2 + 3 * 4={}", "14", "20"),
        ("Total: (2 + 3) x $4.50 = ${}.", "22.50", "22.00"),
        ("3 lamps × €1,200 = €{}", "3,600", "3,500"),
        ("1.200,50 € + 0,50 € = {} €", "1.201", "1.202"),
        ("10 / 3 = {}", "3.33", "3.43"),
        ("2000 / 75 = {}", "26.666666666666668", "26.666666766666668"),
        ("$4.99 * 3 = ${}", "15", "14"),
        ("15% of 80 = {}", "12", "13"),
        ("5 / 20 = {}%", "25", "20"),
        ("$80 + 25% = ${}", "100", "110"),
        ("2 + 3 = {} * 2 = 10", "5", "6"),
        ("1 1/2 + 1/4 = {}", "7/4", "5/4"),
        ("3 - 5 = {}", "-2", "2"),
        ("2^10 = {}", "1024", "1000"),
        ("1.5 million * 2 = {} million", "3", "4"),
        ("- 4 hours * $20/hour = **${}**", "80", "90"),
        (r"\(6 \times 7 = {}\)", "42", "48"),
        ("一共是12＋30＝{}元。", "42", "43"),
        ("It is big (7 * 6 = {}), I think", "42", "41"),
        ("<<16-3={}>>", "13", "12"),
    ],
)
def test_an_equation_is_recomputed(template, right, wrong):
    assert quotes("arithmetic", template.format(right)) == []
    assert quotes("arithmetic", template.format(wrong))


@pytest.mark.parametrize(
    "text",
    [
        "x + 3 + 4 = 10",
        "2x + 3 = 7",
        "3 + 4 = 2x",
        "3 + 4 = 10 - y",
        "2 hours + 30 minutes = 150 minutes",
        "$1 + 50 cents = $1.50",
        "1 foot = 12 inches",
        "Half of 10 + 2 = 7",
        "17:00 - 9:00 = 8 hours",
        "2(3 + 4) = 14",
        "sqrt(9 + 16) = 5",
        "1 / 0 = 5",
        "9^9^9 = 1",
        "assert 1 + 1 != 3 and 1 + 1 <= 3",
        "```\n1 + 1 = 3\n```",
        "Day 1-3 = $40 and days 4-7 = $60",
        "10-20 units = 5% off",
        "2026-03-04 = 3 days late",
        "Option 2 – 3 x $5 = $15",
        "Open 24/7 = 168 hours a week",
    ],
)
def test_what_is_not_plain_arithmetic_is_left_alone(text):
    assert quotes("arithmetic", text) == []


def test_the_finding_gives_the_right_result():
    (finding,) = parse_rule("arithmetic").check(Case(draft=Draft(number=1, text="You owe 3 * $4.50 = $14.50.")))
    assert (finding.quote, finding.problem) == ("3 * $4.50 = $14.50", "3 * $4.50 is 13.5, not $14.50.")


@given(st.integers(1, 10**6), st.sampled_from("+-*"), st.integers(1, 10**6), st.integers(0, 9))
@settings(deadline=None)
def test_a_sum_of_whole_numbers_holds_only_when_exact(first, sign, second, slip):
    result = {"+": first + second, "-": first - second, "*": first * second}[sign] + slip
    assert [each.holds for each in equations(f"We get {first} {sign} {second} = {result}.")] == [slip == 0]


@given(
    st.lists(st.sampled_from([*"0123456789+-*/=().,%$^ :x年月日\n", " = ", "May ", " of ", "am", "k", "１", "http://"]))
)
@settings(deadline=None, max_examples=300)
def test_no_text_breaks_the_rules_and_a_text_grounds_itself(pieces):
    text = "".join(pieces)
    quotes("arithmetic", text)
    assert quotes("grounded", text, inputs={"source": text}) == []


@pytest.mark.parametrize(
    ("expression", "value"), [("0.1 + 0.2", Fraction(3, 10)), ("2^3 × -1", -8), ("round(2.665, 2)", Fraction("2.67"))]
)
def test_the_calculator_is_exact(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize(
    "expression", ["print(1)", "a.b", "'a' * 9", "9**9**9", "1/0", "1e999", "(-1)^0.5", "", "-" * 499 + "x"]
)
def test_the_calculator_refuses_all_else(expression):
    with pytest.raises(ValueError, match=r"Use only|too large|zero"):
        calculate(expression)


@pytest.mark.parametrize(
    ("source", "same", "other"),
    [
        (1234.5, "$1,234.50", "$1,243.50"),
        ("1.234,50 EUR", "€1,234.50", "$1,234.50"),
        ("USD 40", "$40.00", "40%"),
        ("1,200,000 users", "1.2 million", "1.3 million"),
        ("30000", "3万", "4万"),
        ("rate: 0.15", "15%", "16%"),
        ("within twenty-one days", "21", "22"),
        ("订单４８１２", "4812", "4813"),
        ("2026-03-04T14:30:00Z", "March 4th, 2026", "March 5th, 2026"),
        ("2026-03-04T14:30:00Z", "2:30 pm", "2:30 am"),
        ("4 Mar 2026", "2026年3月4日", "2025年3月4日"),
        ("04/03/2026", "4 March", "4 May"),
        ("am 4. März 2026", "04.03.2026", "05.03.2026"),
        ("(555) 123-4567", "555 123 4567", "555 123 4568"),
        ("+1 555 123 4567", "5551234567", "5551234568"),
        ("See https://Example.com/help/?a=1.", "www.example.com/help", "https://example.com/refunds"),
        ("example.com/v2/a1", "https://example.com/v2/a1", "https://example.com/v3/a1"),
        ("Ann@Example.com", "ann@example.com", "anne@example.com"),
        ("ann@example.com", "example.com", "example.org"),
        ({"order": {"ids": ["T-4812"]}}, "4812", "481"),
    ],
)
def test_a_fact_is_grounded_whatever_its_formatting(source, same, other):
    assert quotes("grounded", f"It is {same}.", inputs={"x": source}) == []
    assert quotes("grounded", f"It is ({other}).", inputs={"x": source}) == [other]


def test_the_system_prompt_references_comments_and_shown_sums_ground_facts_too():
    text = "1. We refund 2 * $15 = $30 within 14 days, plus $5.\n2. Our B2B line is open 24 hours. Code 99."
    assert quotes(
        {"grounded": True, "allow": ["24"]},
        text,
        system="Lamps cost $15.",
        task="She bought two.",
        comments=[Comment(text="Add $5")],
        references=References(documents=[{"title": "Refunds", "text": "They take 14 days."}]),
    ) == ["99"]


def test_grounding_can_be_limited_to_some_kinds():
    assert quotes({"grounded": ["urls"]}, "Get 5 at [our shop](https://example.com/a).") == ["https://example.com/a"]
