"""Measure the `arithmetic` rule on GSM8K.

    python -m benchmarks.arithmetic example_model_solutions.jsonl [--rows 150:300] [--show]

The data set's <<calculator>> notes are removed first, so the rule sees only prose.
"""

import argparse
import json
import random
import re
import time
from pathlib import Path

from agents import Case, Draft
from agents.critics.rules import parse_rule

NOTE = re.compile(r"<<.*?>>")
RESULT = re.compile(r"(?<=>>)\d+(?![\d,./]\d|\d)")


def plant_error(solution: str, rng: random.Random) -> str | None:
    """Change one whole-number result of a calculator note, by 1 to 9."""
    if not (results := list(RESULT.finditer(solution))):
        return None
    result = rng.choice(results)
    return f"{solution[: result.start()]}{int(result[0]) + rng.randint(1, 9)}{solution[result.end() :]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solutions", type=Path)
    parser.add_argument("--rows", default=":", help="a slice of the problems, such as 150:300")
    parser.add_argument("--show", action="store_true", help="print the findings on solutions marked correct")
    options = parser.parse_args()
    rows = [json.loads(line) for line in options.solutions.read_text().splitlines()]
    rows = rows[slice(*(int(end) if end else None for end in options.rows.split(":")))]
    by_models = [value for row in rows for value in row.values() if isinstance(value, dict)]
    rng = random.Random(0)
    groups = {
        "Correct, by people": [row["ground_truth"] for row in rows],
        "Correct, by models": [each["solution"] for each in by_models if each["is_correct"]],
        "Wrong, by models": [each["solution"] for each in by_models if not each["is_correct"]],
        "One planted error": [text for row in rows if (text := plant_error(row["ground_truth"], rng))],
    }
    rule, start = parse_rule("arithmetic"), time.perf_counter()
    for name, solutions in groups.items():
        found = [list(rule.check(Case(draft=Draft(number=1, text=NOTE.sub("", text))))) for text in solutions]
        flagged = sum(map(bool, found))
        print(f"{name:20} {flagged:4} of {len(solutions):4} flagged  {flagged / len(solutions):6.1%}")
        if options.show and name.startswith("Correct"):
            print(*(f"    {finding.problem}\n" for findings in found for finding in findings), sep="", end="")
    print(f"{(time.perf_counter() - start) / sum(map(len, groups.values())) * 1000:.1f} ms a solution")


if __name__ == "__main__":
    main()
