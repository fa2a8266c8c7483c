"""Measure how often the rules agree with the published verdicts on IFEval's constraints.

python -m benchmarks.ifeval prompts.jsonl verdicts.jsonl
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from agents import reflect

Rules = list[dict[str, Any]]


def bound(relation: str, number: int, unit: str) -> Rules:
    return [{f"min_{unit}": number} if relation == "at least" else {f"max_{unit}": number - 1}]


def times(relation: str, number: int, value: str, kind: str = "", **options: Any) -> Rules:
    if relation == "at least":
        return [{f"require{kind}": value, "min_count": number, **options}]
    return [{f"forbid{kind}": value, "max_count": number - 1, **options}]


def matches(pattern: str, at_least: int = 1) -> Rules:
    return times("at least", at_least, pattern, "_pattern")


def exactly(pattern: str, number: int) -> Rules:
    return matches(pattern, number) + times("less than", number + 1, pattern, "_pattern")


# The language of a response is the one constraint that no rule expresses.
CONSTRAINTS: dict[str, Callable[[dict[str, Any]], Rules]] = {
    "no_comma": lambda k: [{"forbid": ","}],
    "number_words": lambda k: bound(k["relation"], k["num_words"], "words"),
    "number_sentences": lambda k: bound(k["relation"], k["num_sentences"], "sentences"),
    "forbidden_words": lambda k: [{"forbid": k["forbidden_words"]}],
    "existence": lambda k: [{"require": k["keywords"], "whole_words": False}],
    "frequency": lambda k: times(k["relation"], k["frequency"], k["keyword"], whole_words=False),
    "letter_frequency": lambda k: times(k["let_relation"], k["let_frequency"], k["letter"], whole_words=False),
    "repeat_prompt": lambda k: [{"starts_with": k["prompt_to_repeat"]}],
    "end_checker": lambda k: [{"ends_with": k["end_phrase"]}],
    "quotation": lambda k: [{"starts_with": '"'}, {"ends_with": '"'}],
    "json_format": lambda k: [{"valid_json": True, "allow_fence": True}],
    "english_lowercase": lambda k: [{"forbid_pattern": r"\p{Lu}"}],
    "english_capital": lambda k: [{"forbid_pattern": r"\p{Ll}"}],
    "capital_word_frequency": lambda k: times(
        k["capital_relation"], k["capital_frequency"], r"\b\p{Lu}+(?:-\p{Lu}+)*\b", "_pattern"
    ),
    "number_highlighted_sections": lambda k: matches(r"\*[^\n*]*[^\s*][^\n*]*\*", k["num_highlights"]),
    "title": lambda k: matches(r"<<[^\n]+>>"),
    "number_bullet_lists": lambda k: exactly(r"(?m)^[ \t]*[-*] ", k["num_bullets"]),
    "number_placeholders": lambda k: matches(r"\[.*?\]", k["num_placeholders"]),
    "number_paragraphs": lambda k: exactly(r"\S\s*\*\*\*(?=\s*\S)", k["num_paragraphs"] - 1),
    "postscript": lambda k: [{"require": k["postscript_marker"]}],
    "two_responses": lambda k: exactly(r"\S\s*\*{6}(?=\s*\S)", 1),
    "multiple_sections": lambda k: matches(rf"{re.escape(k['section_spliter'])}\s?\d+", k["num_sections"]),
    "constrained_response": lambda k: matches(r"My answer is (yes|no|maybe)\."),
    "nth_paragraph_first_word": lambda k: [
        {"min_paragraphs": k["num_paragraphs"]},
        {"max_paragraphs": k["num_paragraphs"]},
        *matches(rf"(?i)\A(?:(?:.+\n)+\n+){{{k['nth_paragraph'] - 1}}}\W*{re.escape(k['first_word'])}\b"),
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompts", type=Path)
    parser.add_argument("verdicts", type=Path)
    options = parser.parse_args()
    prompts, verdicts = (map(json.loads, path.read_text().splitlines()) for path in (options.prompts, options.verdicts))
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for prompt, verdict in zip(prompts, verdicts, strict=True):
        constraints = zip(
            prompt["instruction_id_list"], prompt["kwargs"], verdict["follow_instruction_list"], strict=True
        )
        for identifier, arguments, followed in constraints:
            if (name := identifier.rpartition(":")[2]) in CONSTRAINTS:
                critic = {"kind": "rules", "rules": CONSTRAINTS[name](arguments)}
                passed = reflect(writer=None, draft=verdict["response"], critics=[critic]).passed
                outcome = ("agreed" if passed else "false alarm") if followed else ("missed" if passed else "caught")
                counts[name][outcome] += 1
    columns = ("agreed", "caught", "missed", "false alarm")
    total = sum(counts.values(), Counter[str]())
    print(f"{'':28}", *(f"{column:>12}" for column in columns))
    for name, count in [*sorted(counts.items()), ("all", total)]:
        print(f"{name:28}", *(f"{count[column]:12}" for column in columns))
    same = total["agreed"] + total["caught"]
    print(f"The same verdict on {same} of {total.total()} constraints: {same / total.total():.1%}")


if __name__ == "__main__":
    main()
