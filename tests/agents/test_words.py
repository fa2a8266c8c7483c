import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Indel

from agents.words import count_characters, count_words, find_phrase, similarity, storable_json, tokens


@given(st.text())
def test_tokens_join_back_to_the_text(text):
    assert "".join(tokens(text)) == text


def test_tokens_keep_marks_with_their_letters_and_split_cjk():
    assert tokens("cafe\u0301 don't 3.50 你好 नमस्ते👩‍💻") == [
        *("cafe\u0301", " ", "don't", " ", "3.50", " ", "你", "好", " ", "नमस्ते", "👩‍💻")
    ]


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("", 0),
        ("A well-known lamp - $3.50, isn't it?", 6),
        ("yes—no", 2),
        ("See https://example.com/a/b", 2),
        ("你好，世界。", 4),
        ("コーヒーを飲む", 7),
        ("用iPhone拍", 3),
        ("안녕하세요 여러분", 2),
    ],
)
def test_words_are_counted_in_any_script(text, count):
    assert count_words(text) == count


def test_characters_are_counted_as_a_reader_sees_them():
    assert count_characters("e\u0301👩‍💻好") == 3


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("guarantee", "We GUARANTEE it", ["GUARANTEE"]),
        ("guarantee", "guaranteed", []),
        ("cafe", "cafe\u0301", []),
        ("café", "cafe\u0301!", ["cafe\u0301"]),
        ("best regards", "Best\nregards", ["Best\nregards"]),
        ("can't", "We can’t", ["can’t"]),
        ("保证", "我们保证退款", ["保证"]),
        ("VIP", "您是vip客户", ["vip"]),
        ("보장", "보장합니다", ["보장"]),
        ("C++", "in C++.", ["C++"]),
        ("straße", "STRASSE", ["STRASSE"]),
        ("free", "_free_", ["free"]),
    ],
)
def test_phrases_match_whole_words_where_the_script_has_them(phrase, text, found):
    assert find_phrase(phrase, text) == found


def test_what_a_database_cannot_store_is_cleaned():
    assert storable_json({"a\0": ["b\ud800", float("nan"), 1]}) == {"a": ["b\ufffd", None, 1]}


def test_long_texts_are_as_alike_as_an_exact_comparison_says():
    chance = random.Random(1)
    old = [chr(0x4E00 + chance.randrange(3000)) for _ in range(20_000)]
    new = [*old[:5000], *"新" * 300, *(sign for sign in old[5000:] if chance.random() > 0.03)]
    for other in (new, old[10_000:] + old[:10_000], old[::-1]):
        exact = Indel.normalized_similarity(old, other)
        found = similarity("".join(old), "".join(other))
        assert found <= exact + 1e-9
        assert found == pytest.approx(exact, abs=0.001) if other is new else found < 0.6
