import json
import os
import re
import shutil
from pathlib import Path

import pytest
import yaml

from agents.critics import parse_critic
from agents.critics.code.report import Report
from agents.critics.code.runners import Runner
from tests.support.environment import ROOT

PAGE = (ROOT / "docs/code-critic.md").read_text()
RIGHT = "export function add(a: number, b: number): number {\n  return a + b;\n}\n"
TESTS = """\
import assert from "node:assert";
import { test } from "node:test";
import { add } from "./solution.js";

test("twos", () => assert.equal(add(2, 2), 4));
test("small", () => assert.equal(add(1, 2), 3));
"""


def blocks(language):
    return [text for _, text in re.findall(rf"(?ms)^(`{{3,}}){language}\n(.*?)^\1$", PAGE)]


def problems(critique):
    return "\n".join(finding.problem for finding in critique.findings)


@pytest.fixture
def declare(tmp_path, monkeypatch):
    def write(text):
        (file := tmp_path / "runners.yaml").write_text(text)
        monkeypatch.setenv("REDRAFT_RUNNERS", str(file))

    return write


@pytest.fixture
def shell(check, declare):
    """A runner whose module is a shell script that writes the results itself."""

    def run(script, report=None, **runner):
        declare(yaml.safe_dump({"sh": {"suffix": ".sh", "test_file": "names", "test": "sh solution.sh", **runner}}))
        return check(script, runner="sh", tests="one two", report=report, types="suggest")

    return run


def junit(cases):
    return f"echo '<testsuite>{cases}</testsuite>' > $RESULT\n"


ONE, TWO = '<testcase name="one"/>', '<testcase classname="Sums" name="two"/>'


def test_junit_results_are_compared_with_the_report(shell):
    assert shell(junit(ONE + TWO), {"tests_passed": ["one", "two"]}, test_names=r"\w+").outcome == "pass"
    failing = '<testcase name="two"><failure message="Off by one">at line 3</failure></testcase>'
    critique = shell(junit(ONE + failing), {"tests_passed": ["two"]})
    assert "two fails: Off by one\nat line 3" in problems(critique)
    assert critique.evidence["false_claims"] == ["Claimed to pass, but fails: two"]


@pytest.mark.parametrize("script", ["exit 0", junit(""), junit(ONE), junit(ONE + TWO) + "exit 3", junit(ONE + "<")])
def test_missing_or_partial_results_are_no_pass(shell, script):
    assert "ended early" in problems(shell(script, test_names=r"\w+"))


def test_a_checkers_lines_are_sorted_by_the_runners_patterns(shell):
    lines = "echo T1 vague; echo S1 broken; echo 2 errors; exit 1"
    critique = shell(junit(ONE), inspect=lines, problems={"types": "^T", "blocking": "^S"})
    assert [(each.severity, each.problem) for each in critique.findings] == [
        ("blocking", "S1 broken"),
        ("suggestion", "T1 vague"),
    ]
    assert shell(junit(ONE), inspect=lines).outcome == "fail"


def test_a_runner_that_is_not_installed_is_an_error(shell):
    assert "command was not found" in shell("x", test="no-such-program").error


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("", "There is no runner “go”. Use pytest"),
        ("go: [", "not valid YAML"),
        ("go: {suffix: .go, test_file: a_test.go}", "go: Give the command `test`"),
        ("go: {suffix: .go, test_file: a_test.go, test: x, mounts: [tools]}", "go.mounts.0: Give the full path"),
    ],
)
def test_a_mistake_in_the_runners_is_named(check, declare, declared, message):
    declare(declared)
    assert message in check("x", runner="go").error


@pytest.fixture
def typescript(check, declare):
    """The page's runner, with the folder that holds the `tsc` on the path."""
    tsc, node = shutil.which("tsc"), shutil.which("node")
    folder = tsc and next((each.parent for each in Path(tsc).resolve().parents if each.name == "node_modules"), None)
    if not (folder and node and (folder / "node_modules/@types/node").exists()):
        pytest.skip("needs node, and tsc on the path from `npm install typescript @types/node`")
    runners = yaml.safe_load(blocks("yaml")[-1].replace("/opt/typescript", str(folder)))
    runners["typescript"]["mounts"].append(home := str(Path(node).resolve().parent))
    runners["typescript"]["environment"]["PATH"] = os.pathsep.join([home, "/usr/bin", "/bin"])
    declare(yaml.safe_dump(runners))
    return lambda code, **more: check(code, runner="typescript", tests=TESTS, types="suggest", **more)


def test_the_typescript_example_passes_right_code(typescript):
    slow = RIGHT.replace("return", "for (const end = Date.now() + 300; Date.now() < end; );\n  return")
    benchmark = 'import { add } from "./solution.js";\nadd(1, 2);'
    critique = typescript(RIGHT, base={"solution.ts": slow}, benchmark=benchmark, report={"functions": ["add(a, b)"]})
    assert (critique.error, critique.findings) == ("", ())
    assert [check["outcome"] for check in critique.evidence["checks"]] == ["pass"] * 4


def test_the_typescript_example_finds_what_is_wrong(typescript):
    wrong = RIGHT.replace("a + b;", "a * b;\n  a++;") + "export const name: string = 1;\n"
    critique = typescript(wrong, report={"tests_passed": ["small"]})
    assert critique.evidence["false_claims"] == ["Claimed to pass, but fails: test::small"]
    suggestions = " ".join(each.problem for each in critique.findings if each.severity == "suggestion")
    assert sorted(re.findall(r"TS\d+", suggestions)) == ["TS2322", "TS7027"]
    assert "TS2307" in typescript('import { x } from "./nowhere.js";\n' + RIGHT).blocking[0].problem
    assert "ended early" in problems(typescript(RIGHT.replace("return", "if (a === 1) process.exit(0);\n  return")))


def test_the_pages_example_draft_and_report_agree(check):
    settings = parse_critic(yaml.safe_load(blocks("yaml")[0])["critics"][0])
    tests = "from shop.cart import total\ndef test_total():\n    assert total([1, 2]) == 3\n"
    critique = check(blocks("markdown")[0], report=json.loads(blocks("json")[0]), module=settings.module, tests=tests)
    assert (critique.outcome, critique.findings) == ("pass", ())


def test_the_page_lists_every_key_of_a_runner_and_a_report():
    keys = {*Runner.model_fields, *Report.model_fields}
    assert [key for key in keys if f"`{key}`" not in PAGE] == []
