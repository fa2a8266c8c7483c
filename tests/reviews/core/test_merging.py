import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews.core.merging import merge

REFUNDS = {"title": "Refunds", "text": "Refunds are paid within 14 days of the return."}
LONGER = REFUNDS | {"text": "Refunds are paid within 30 days of the return."}
RETITLED = REFUNDS | {"title": "Returns"}
TONE = {"title": "Tone", "text": "Be brief and kind."}


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "merged"),
    [
        ("ab", "Ab", "aB", "AB"),
        ("ab", "abc", "abd", "abdc"),
        ("abc", "bc", "ab", "b"),
        ("abc", "cab", "abcd", "cabd"),
        ("ab", "abx", "abx", "abx"),
        ([REFUNDS, TONE], [LONGER, TONE], [TONE, RETITLED], [TONE, LONGER | {"title": "Returns"}]),
    ],
)
def test_changes_to_different_parts_of_a_list_are_all_kept(base, mine, theirs, merged):
    assert merge(list(base), list(mine), list(theirs)) == (list(merged), False)


@pytest.mark.parametrize(
    ("base", "mine", "theirs", "merged"),
    [
        ({"name": "a"}, {"name": "b"}, {"name": "c"}, {"name": "b"}),
        ([REFUNDS, TONE], [TONE], [LONGER, TONE], [LONGER, TONE]),
        ([REFUNDS, TONE], [LONGER, TONE], [TONE], [LONGER, TONE]),
        ({"kind": "a", "n": 1}, {"kind": "b"}, {"kind": "a", "n": 2}, {"kind": "b"}),
    ],
)
def test_changes_to_the_same_value_are_reported_as_a_clash(base, mine, theirs, merged):
    assert merge(base, mine, theirs) == (merged, True)


lines = st.lists(st.sampled_from("abcdefg"), unique=True)


@given(lines, lines, lines)
def test_a_line_is_kept_unless_one_of_the_two_removed_it(base, mine, theirs):
    removed = {line for line in base if line not in mine or line not in theirs}
    assert sorted(merge(base, mine, theirs).value) == sorted({*mine, *theirs} - removed)
